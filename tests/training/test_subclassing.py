"""A subclass's own `call`, `compute_loss` and steps are what trains."""

import keras
import keras_hub
import numpy as np
import pytest
from keras import ops

import kerasmt
from tests import small
from tests.small import tf

pytestmark = pytest.mark.slow

CORPUS = small.counting(17)


def trained(kind=kerasmt.Translator, rate=0.5, name="rctm2", replicas=1, **options):
    with small.replicas(replicas):
        plain = small.task(name)
        model = kind(plain.backbone, plain.preprocessor, seed=0, dtype="float32")
        model.compile(keras.optimizers.SGD(rate), **{"label_smoothing": 0.1} | options)
    logs = model.fit(CORPUS, batch_size=17, verbose=0).history
    return model, {key: values[0] for key, values in logs.items()}


@pytest.fixture(scope="module")
def stock():
    return trained()


class Doubled(kerasmt.Translator):
    def compute_loss(self, x=None, y=None, y_pred=None, sample_weight=None):
        return 2 * super().compute_loss(x, y, y_pred, sample_weight)


class KerasStyle(kerasmt.Translator):
    def train_step(self, data):
        x, y, sample_weight = data
        with tf.GradientTape() as tape:
            loss = self.compute_loss(x, y, self(x, training=True), sample_weight)
        self.optimizer.apply(tape.gradient(loss, self.trainable_weights), self.trainable_weights)
        return {"loss": loss}


@pytest.mark.parametrize("replicas", [1, 2])
def test_compute_loss_is_what_is_minimised(stock, replicas):
    model, logs = trained(Doubled, 0.25, replicas=replicas)
    small.assert_same_weights(model.get_weights(), stock[0].get_weights(), 1e-5)
    assert logs == pytest.approx(stock[1] | {"loss": 2 * stock[1]["loss"]}, rel=1e-5)


@pytest.mark.tensorflow
def test_a_keras_style_train_step_gives_the_stock_update(stock):
    model, logs = trained(KerasStyle)
    assert logs == pytest.approx({"loss": stock[1]["loss"]}, rel=1e-5)
    for each in (model, trained(KerasStyle, replicas=2)[0]):
        small.assert_same_weights(each.get_weights(), stock[0].get_weights(), 1e-5)


def test_a_step_may_add_to_the_logs(stock):
    class Counting(kerasmt.Translator):
        def train_step(self, data):
            return super().train_step(data) | {"tokens": ops.sum(data[2])}

    tokens = sum(len(target.split()) + 1 for target in CORPUS.targets)
    assert trained(Counting)[1] == pytest.approx(stock[1] | {"tokens": tokens})


def test_call_is_what_predicts_and_its_own_weights_train(tmp_path):
    class Tempered(kerasmt.Translator):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self.sharpness = self.add_weight((), "zeros")

        def call(self, inputs, training=False):
            return super().call(inputs, training) * self.sharpness

    model, logs = trained(Tempered, name="rctm1")
    assert logs["perplexity"] == pytest.approx(model.target_tokenizer.vocabulary_size(), rel=1e-5)
    assert float(model.sharpness) != 0
    with pytest.raises(ValueError, match="this task has more"):
        model.save_to_preset(tmp_path)


def test_metrics_see_no_padding_and_only_weighted_ones_see_weights():
    model, weights = small.disturbed(small.task("rctm1")), np.arange(17.0)
    model.compile(metrics=["accuracy"], weighted_metrics=["accuracy"])
    ids = model.preprocessor(CORPUS.sources, CORPUS.targets)
    real = np.array(kerasmt.layers.sentence_mask(ids["target_ids"]))
    right = np.argmax(model(ids), axis=-1) == np.array(ids["target_ids"])
    expected = [np.average(right, weights=each) for each in (real, real * weights[:, None])]
    assert model.evaluate(CORPUS, sample_weight=weights, verbose=0)[2:] == pytest.approx(expected)


def test_a_metric_that_takes_logits_gets_them():
    model = small.disturbed(small.task("rctm1"))
    model.compile(
        metrics=[keras_hub.metrics.Perplexity(from_logits=True, name="theirs"), "accuracy"]
    )
    logs = model.evaluate(CORPUS, batch_size=len(CORPUS), verbose=0, return_dict=True)
    assert logs["theirs"] == pytest.approx(model.perplexity(CORPUS), rel=1e-4)
    with pytest.raises(ValueError, match="needs probabilities"):
        model.compile(
            metrics=[
                keras_hub.metrics.Perplexity(from_logits=True),
                "sparse_categorical_crossentropy",
            ]
        )


@pytest.mark.parametrize(
    "loss",
    [
        keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.1),
        keras.losses.CategoricalCrossentropy(label_smoothing=0.1),
    ],
)
def test_rctm2_has_its_true_loss_under_a_stock_loss(stock, loss):
    assert trained(loss=loss, label_smoothing=None, run_eagerly=True)[1] == pytest.approx(
        stock[1], 1e-4
    )


def test_a_loss_that_returns_one_mean_is_right_for_rctm2_too():
    def mean(labels, probabilities):
        return -ops.mean(ops.log(ops.take_along_axis(probabilities, labels[:, None], axis=1)))

    logs = trained(loss=mean, label_smoothing=None, run_eagerly=True)[1]
    assert logs["loss"] == pytest.approx(np.log(logs["perplexity"]), rel=1e-4)


def test_a_share_that_is_all_filler_does_not_spoil_a_mean_of_one_s_own():
    class Dividing(kerasmt.Translator):
        def compute_loss(self, x, y, y_pred, sample_weight):
            return -ops.sum(y_pred[:, :, 2] * sample_weight) / ops.sum(sample_weight)

    whole, parts = (
        trained(Dividing, name="rctm1", gradient_accumulation_steps=n)[0] for n in (1, 20)
    )
    small.assert_same_weights(parts.get_weights(), whole.get_weights(), 1e-5)


@pytest.mark.tensorflow
def test_a_step_that_reports_keras_s_metrics_learns_also_where_float16_is_the_default():
    class Reporting(KerasStyle):
        def train_step(self, data):
            self.metrics[0].update_state(super().train_step(data)["loss"])
            self.compute_metrics(*data[:2], self(data[0]), data[2])
            return {metric.name: metric.result() for metric in self.metrics}

    plain = small.task("rctm1")
    model = Reporting(plain.backbone, plain.preprocessor, dtype="mixed_float16")
    model.compile(keras.optimizers.SGD(0.5), metrics=["accuracy"])
    with pytest.warns(UserWarning, match="trains in float32"):
        logs = model.fit(CORPUS, epochs=3, verbose=0).history
    assert logs["loss"][-1] < 0.95 * logs["loss"][0]
    assert logs["accuracy"][-1] > 0
