"""`tf.data`, `PyDataset`s and generators keep Keras's contract."""

import itertools
import random
import signal

import keras
import numpy as np
import pandas
import pytest

import kerasmt
from kerasmt.callbacks import Resume
from tests import small
from tests.small import tf

pytestmark = pytest.mark.slow

CORPUS = small.counting(24)
SOURCES, TARGETS = CORPUS.sources, CORPUS.targets


def eager(name="rctm1", **options):
    model = small.task(name, **options)
    model.compile(
        keras.optimizers.SGD(0.5), run_eagerly=bool(tf)
    )  # a few steps are quicker than a trace
    return model


def steps_of(model, data, **options):
    before = int(model.optimizer.iterations)
    model.fit(data, verbose=0, **options)
    return int(model.optimizer.iterations) - before


class Pairs(keras.utils.PyDataset):
    epochs_ended = 0

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return np.array(SOURCES[12 * index :][:12]), np.array(TARGETS[12 * index :][:12])

    def on_epoch_end(self):
        self.epochs_ended += 1


@pytest.mark.tensorflow
def test_a_pipeline_is_read_in_each_epoch_and_keeps_its_batches():
    reads, model, pairs = [], eager(), Pairs()
    dataset = tf.data.Dataset.from_generator(
        lambda: reads.append(1) or iter(CORPUS),
        output_signature=(tf.TensorSpec([], tf.string),) * 2,
    )
    assert steps_of(model, dataset.batch(100), epochs=3) == 3 == len(reads)
    assert steps_of(model, dataset.batch(5)) == 5
    assert steps_of(model, pairs, epochs=2) == 4 == 2 * pairs.epochs_ended


@pytest.mark.tensorflow
def test_every_form_of_element_gives_the_updates_of_the_same_batches_of_a_corpus():
    model, pairs = eager(), CORPUS.to_dataset()
    start, preprocess = model.get_weights(), model.preprocessor
    model.fit(CORPUS, batch_size=12, shuffle=False, verbose=0)
    expected = model.get_weights()
    forms = [
        pairs.batch(12),
        pairs.batch(12).map(lambda e, f: {"source": e, "target": f}),
        pairs.map(lambda e, f: (e, f, 1.0)).batch(12),
        pairs.batch(12).map(preprocess),
        pairs.map(lambda e, f: {"source": e, "target": f, "weight": 1})
        .map(preprocess)
        .padded_batch(12),
        pairs.map(preprocess).ragged_batch(12),
        pairs.batch(12).map(lambda e, f: (e[:, None], f[:, None])),
        pairs.batch(12).map(lambda e, f: ({"source": e}, f)),
        (preprocess(*Pairs()[index]) for index in range(2)),
    ]
    for form in forms:
        model.set_weights(start)
        model.fit(form, shuffle=False, verbose=0)
        small.assert_same_weights(model.get_weights(), expected, 1e-6)


@pytest.mark.parametrize("name", ["rctm1", "rctm2"])
@pytest.mark.tensorflow
def test_a_weight_multiplies_its_pair_s_loss(name):
    model, weights = eager(name), np.arange(24.0)
    tokens = sum(len(target.split()) + 1 for target in TARGETS)
    expected = [-(weights * model.score(SOURCES, TARGETS)).sum() / tokens, model.perplexity(CORPUS)]
    dataset = tf.data.Dataset.from_tensor_slices((SOURCES, TARGETS, weights))
    for found in (
        model.evaluate(dataset, verbose=0),
        model.evaluate(SOURCES, TARGETS, sample_weight=weights, verbose=0),
        model.train_on_batch(SOURCES, TARGETS, sample_weight=weights),
    ):
        assert found == pytest.approx(expected, rel=1e-4)
    before = model.get_weights()
    model.fit(CORPUS, sample_weight=0 * weights, verbose=0)
    small.assert_same_weights(model.get_weights(), before)


@pytest.mark.tensorflow
def test_an_endless_pipeline_needs_steps_and_is_read_little_further():
    model, drawn = eager(), itertools.count()
    assert steps_of(model, CORPUS.to_dataset().repeat().batch(5), steps_per_epoch=2, epochs=2) == 4
    endless = (CORPUS[index % 24] for index in drawn)
    assert steps_of(model, endless, batch_size=4, steps_per_epoch=3) == 3
    assert next(drawn) <= 25
    with pytest.raises(ValueError, match="steps_per_epoch"):
        model.fit(CORPUS.to_dataset().repeat())
    with pytest.warns(UserWarning, match="ran out in epoch 2"):
        assert steps_of(model, iter([Pairs()[0]]), epochs=3) == 1
    assert steps_of(model, zip(SOURCES, TARGETS, strict=True), batch_size=24, epochs=2) == 2
    in_steps = {"steps_per_epoch": 2, "validation_data": iter(CORPUS), "validation_steps": 1}
    assert steps_of(model, iter(CORPUS), batch_size=12, epochs=3, **in_steps) == 6


@pytest.mark.parametrize(
    ("element", "message"),
    [
        ({"en": ["one"], "fr": ["un"]}, "not a dictionary of en, fr"),
        ([("one", "un"), ("two", "deux")], "pairs or columns"),
        ((["one", "two"], ["un"]), "as many sentences"),
        ((["one"], ["un"], [-1.0]), "finite number of 0 or more"),
        (([[2, 0, 3]], [[2]]), "0 may only end"),
        (([[2]], [[99]]), "target_ids run from 1 to 6"),
    ],
)
def test_a_wrong_element_is_refused(element, message):
    with pytest.raises(ValueError, match=message):
        eager().fit(iter([element]), steps_per_epoch=1, verbose=0)


@pytest.mark.tensorflow
def test_the_schedule_spans_a_pipeline_of_unknown_length():
    model, progress = small.task("feedforward"), []
    watch = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda *_, **__: progress.append(float(model.optimizer.progress))
    )
    dataset = kerasmt.TextCorpus(TARGETS).to_dataset().filter(lambda _: True).batch(6)
    model.fit(dataset, epochs=2, validation_data=dataset, callbacks=[watch], verbose=0)
    assert progress == sorted(progress)
    assert progress[4:] == pytest.approx((np.arange(4, 8) + 0.5) / 8)
    assert model.history.history["val_perplexity"][-1] == pytest.approx(
        model.perplexity(TARGETS), 1e-4
    )


@pytest.mark.tensorflow
def test_a_pipeline_that_repeats_itself_resumes_exactly(tmp_path):
    def run(folder, stop_at=None):
        def stop(batch, logs):
            if int(model.optimizer.iterations) == stop_at:
                signal.raise_signal(signal.SIGTERM)

        model = small.task("feedforward")
        callbacks = [keras.callbacks.LambdaCallback(on_train_batch_end=stop), Resume(folder)]
        dataset = kerasmt.TextCorpus(TARGETS).to_dataset().filter(lambda _: True).batch(6)
        model.fit(dataset, epochs=3, callbacks=callbacks, verbose=0)
        return model.get_weights()

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "a", stop_at=5)
    small.assert_same_weights(run(tmp_path / "a"), run(tmp_path / "b"))


@pytest.mark.tensorflow
def test_a_corpus_s_checkpoint_takes_a_pipeline_only_of_the_same_text(tmp_path):
    def fit(data, epochs):
        eager().fit(data, epochs=epochs, callbacks=[Resume(tmp_path)], verbose=0)

    fit(CORPUS, 1)
    with pytest.raises(ValueError, match="other settings: corpus"):
        fit(CORPUS[1:].to_dataset(), 2)
    fit(CORPUS.to_dataset(), 2)


class Drawn(keras.utils.PyDataset):
    """Other pairs of a corpus at every reading, for ever."""

    num_batches = None

    def __init__(self, corpus):
        super().__init__()
        self.corpus = corpus

    def __getitem__(self, index):
        pairs = [self.corpus[random.randrange(len(self.corpus))] for _ in range(500)]
        return tuple(map(list, zip(*pairs, strict=True)))


def batches_of(corpus):
    return (([source], [target]) for source, target in itertools.cycle(corpus))


LONG, OTHER = (small.counting(20_000, seed, longest=12) for seed in (0, 1))
OTHER = kerasmt.ParallelCorpus((source, f"un {target}") for source, target in OTHER)


@pytest.mark.parametrize("pipeline", [Drawn, batches_of, iter])
def test_a_pipeline_resumes_only_its_own_run(pipeline, tmp_path):
    def fit(data, epochs):
        model, resume = eager(), [Resume(tmp_path)]
        model.fit(data, epochs=epochs, steps_per_epoch=1, callbacks=resume, verbose=0)
        return int(model.optimizer.iterations)

    random.seed(0)
    fit(pipeline(LONG), 1)
    with pytest.raises(ValueError, match="other settings: corpus"):
        fit(pipeline(OTHER), 2)
    assert fit(pipeline(LONG), 2) == 2


@pytest.mark.parametrize("pipeline", [Drawn, batches_of])
def test_a_corpus_s_checkpoint_refuses_an_endless_pipeline(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr("kerasmt.training.identity.MOST_TO_REPLAY", 100)
    options = {"steps_per_epoch": 1, "callbacks": [Resume(tmp_path)], "verbose": 0}
    eager().fit(CORPUS, **options)
    with pytest.raises(ValueError, match="other settings: corpus"):
        eager().fit(pipeline(CORPUS), epochs=2, **options)


def test_a_py_dataset_and_a_generator_give_the_updates_of_a_corpus():
    models = [eager() for _ in range(3)]
    forms = (CORPUS, 12), (Pairs(), None), ((Pairs()[index] for index in range(2)), None)
    for model, (form, batch_size) in zip(models, forms, strict=True):
        model.fit(form, batch_size=batch_size, shuffle=False, verbose=0)
        small.assert_same_weights(model.get_weights(), models[0].get_weights(), 1e-6)


@pytest.mark.tensorflow
def test_replicas_share_a_pipeline_s_batches():
    dataset = tf.data.Dataset.from_tensor_slices((SOURCES, TARGETS, np.arange(24.0) / 10)).batch(23)
    alone = eager()
    with small.replicas(2):
        shared = small.task("rctm1")
        shared.compile(keras.optimizers.SGD(0.5))
    for model in (alone, shared):
        model.fit(dataset, verbose=0)
    small.assert_same_weights(shared.get_weights(), alone.get_weights(), 1e-5)


def test_short_fits_in_a_loop_go_through_the_corpus():
    model, seen = eager(), []
    model.run_eagerly = True
    step = model.train_step
    model.train_step = lambda data: (
        seen.extend(model.target_tokenizer.decode(data[1])) or step(data)
    )
    for _ in range(3):
        model.fit(CORPUS, batch_size=4, steps_per_epoch=2, verbose=0)
    assert sorted(seen) == sorted(TARGETS)


@pytest.mark.tensorflow
def test_predict_takes_the_rows_of_a_table_or_refuses_it(translator):
    frame, expected = (
        pandas.DataFrame({"source": SOURCES, "target": TARGETS}),
        translator.translate(SOURCES),
    )
    for rows in (
        frame,
        frame.to_dict("list"),
        frame[["source"]],
        CORPUS.to_dataset().batch(5),
        Pairs(),
    ):
        assert translator.predict(rows) == expected
    endless = CORPUS.to_dataset().batch(5).map(translator.preprocessor).repeat()
    assert translator.predict(endless, steps=2) == expected[:10]
    with pytest.raises(TypeError, match="table of en, fr"):
        translator.predict({"en": SOURCES, "fr": TARGETS})


@pytest.mark.tensorflow
@pytest.mark.parametrize("chosen", [None, True])
@pytest.mark.parametrize("is_batched", [False, True])
def test_the_tuner_that_stalls_is_off_unless_it_is_asked_for(monkeypatch, chosen, is_batched):
    options, tuned, read = tf.data.Options(), [], tf.data.Dataset.__iter__
    if chosen:
        options.autotune.enabled = chosen
    monkeypatch.setattr(
        tf.data.Dataset,
        "__iter__",
        lambda dataset: tuned.append(dataset.options().autotune.enabled) or read(dataset),
    )
    dataset = CORPUS.to_dataset().with_options(options)
    small.task(corpus=CORPUS).fit(dataset.batch(8) if is_batched else dataset, verbose=0)
    assert set(tuned) == {bool(chosen)}
