"""SavedModels that take and return strings."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf

from kerasmt._support import atomic
from kerasmt._support.options import LENGTH_MARGIN, MAX_SENTENCE_BYTES, MAX_TOKENS
from kerasmt.exports.sentences import doubtful, joined, split_sentences
from kerasmt.kernels.on_tensorflow import Graph
from kerasmt.kernels.tensors import Tensor
from kerasmt.models.backbone import Backbone
from kerasmt.prose.modes import Mode
from kerasmt.saving.formats import SAVED_MODEL_FILE
from kerasmt.search import Decoder, NoRepeatedNGrams, SearchOptions, draw_samples, search_beams
from kerasmt.search.averaging import mean_decoder, mean_log_probs
from kerasmt.search.options import HYPOTHESES_TO_SEARCH, TOKENS_TO_SCORE, TOKENS_TO_SEARCH
from kerasmt.text.operations import with_end_symbols
from kerasmt.text.preprocessor import (
    LanguageModelPreprocessor,
    Preprocessor,
    TranslatorPreprocessor,
)
from kerasmt.text.tokenizers import Tokenizer
from kerasmt.tokens.requests import SearchSettings


def _strings(name: str) -> tf.TensorSpec:
    return tf.TensorSpec([None], tf.string, name)


def _read(tokenizer: Tokenizer, texts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return padded ids, their lengths, and which texts are within the limits. The rest are blank.

    One more blank is added, since the layers cannot take an empty batch. `_answer` drops it.
    """
    texts = tf.concat([texts, [""]], axis=0)
    small = tf.strings.length(texts) <= MAX_SENTENCE_BYTES
    valid = tf.strings.unicode_transcode(tf.where(small, texts, ""), "UTF-8", "UTF-8")
    ids = tokenizer.operations().tokenize_sentences(valid)
    within = small & (ids.row_lengths() <= MAX_TOKENS)
    kept = tf.boolean_mask(ids.values, tf.gather(within, ids.value_rowids()))
    ids = tf.RaggedTensor.from_row_lengths(kept, tf.where(within, ids.row_lengths(), 0))
    return with_end_symbols(ids), tf.cast(ids.row_lengths(), tf.int32), within


def _answer(**outputs: Tensor) -> dict[str, Tensor]:
    return {name: output[:-1] for name, output in outputs.items()}


def _by_length(
    compute: Callable[[Tensor], list[Tensor]],
    types: list[tf.DType],
    lengths: Tensor,
    most_tokens: int,
    most_rows: int,
) -> list[Tensor]:
    """Call `compute` on the row numbers of batches of like length, and put its results in order.

    In one batch, a single long sentence would make every other as costly as itself.
    """
    order = tf.argsort(lengths, direction="DESCENDING", stable=True)

    def next_batch(
        index: Tensor, start: Tensor, results: list[tf.TensorArray]
    ) -> tuple[Tensor, ...]:
        count = tf.clip_by_value(most_tokens // (lengths[order[start]] + 1), 1, most_rows)
        found = zip(results, compute(order[start : start + count]), strict=True)
        return index + 1, start + count, [array.write(index, values) for array, values in found]

    arrays = [tf.TensorArray(dtype, 0, dynamic_size=True, infer_shape=False) for dtype in types]
    *_, arrays = tf.while_loop(
        lambda _, start, __: start < tf.size(order),
        next_batch,
        (0, 0, arrays),
        parallel_iterations=1,
    )
    places = tf.math.invert_permutation(order)
    return [tf.ensure_shape(tf.gather(array.concat(), places), [None]) for array in arrays]


def _trimmed(ids: Tensor, lengths: Tensor, rows: Tensor) -> Tensor:
    return tf.gather(ids, rows)[:, : tf.reduce_max(tf.gather(lengths, rows)) + 1]


def _score(
    backbones: Sequence[Backbone], preprocessor: Preprocessor, *sides: Tensor
) -> dict[str, Tensor]:
    """A text past the limit scores NaN, and does not fail its batch."""
    read, within = {}, tf.constant(True)
    for (name, tokenizer), texts in zip(preprocessor.tokenizers().items(), sides, strict=True):
        tf.debugging.assert_equal(
            tf.size(texts), tf.size(sides[0]), "Give a target for each source."
        )
        *read[name], side_within = _read(tokenizer, texts)
        within &= side_within

    def score(rows: Tensor) -> list[Tensor]:
        inputs = {name: _trimmed(ids, lengths, rows) for name, (ids, lengths) in read.items()}
        log_probs, prior = mean_log_probs(backbones, inputs)
        return [tf.reduce_sum(log_probs, 1) + prior]

    longer = tf.reduce_max([lengths for _, lengths in read.values()], axis=0)
    (log_probs,) = _by_length(score, [tf.float32], longer, TOKENS_TO_SCORE, TOKENS_TO_SCORE)
    return _answer(log_prob=tf.where(within, log_probs, float("nan")))


@contextmanager
def _without_notices() -> Iterator[None]:
    """In a notebook, TensorFlow would announce the temporary folder as the model's place."""
    logger = tf.get_logger()
    level = logger.level
    logger.setLevel(max(level, logging.WARNING))
    try:
        yield
    finally:
        logger.setLevel(level)


def _save(
    backbones: Sequence[Backbone],
    preprocessor: Preprocessor,
    path: str | os.PathLike[str],
    **graphs: Graph,
) -> None:
    """Replace the files of an earlier export, and keep whatever else its folder holds."""
    path = Path(path)
    if path.is_file() or (atomic.entries(path) and not (path / SAVED_MODEL_FILE).exists()):
        raise FileExistsError(
            f"{path} is not a SavedModel, and holds other files. Choose a new folder."
        )
    # Keras's ExportArchive would store the weights twice.
    module = tf.Module()
    module.weights = [weight.value for backbone in backbones for weight in backbone.weights]
    module.tokenizers = [side.operations() for side in preprocessor.tokenizers().values()]
    signatures = {name: graph.function for name, graph in graphs.items()}
    for name, function in signatures.items():
        setattr(module, name.replace("serving_default", "serve"), function)
    with atomic.replacing_files(path, first=SAVED_MODEL_FILE) as staging, _without_notices():
        try:
            tf.saved_model.save(module, str(staging), signatures)
        except tf.errors.OpError as error:  # such as a full disk
            reason = error.message.rpartition("; ")[2].partition(" [Op:")[0].strip()
            raise OSError(None, reason.splitlines()[0], str(path)) from error


def export_translator(
    backbones: Sequence[Backbone],
    preprocessor: TranslatorPreprocessor,
    path: str | os.PathLike[str],
    settings: SearchSettings,
    prose: Mode,
    languages: tuple[str, str] | None,
) -> None:
    options, max_length = SearchOptions(*settings[:2]), settings.max_length
    rules = [NoRepeatedNGrams(size)] if (size := settings.no_repeat_ngram_size) else []

    def translate_each(source: Tensor) -> dict[str, Tensor]:
        source_ids, lengths, within = _read(preprocessor.source_tokenizer, source)
        scaled = tf.cast(tf.cast(lengths, tf.float32) * preprocessor.length_ratio, tf.int32)
        most_tokens = max_length or tf.minimum(scaled + LENGTH_MARGIN, MAX_TOKENS)
        limits = tf.where(lengths > 0, most_tokens, 0)

        def search(rows: Tensor) -> list[Tensor]:
            decoder = mean_decoder(backbones, _trimmed(source_ids, lengths, rows))
            found = search_beams(decoder, tf.gather(limits, rows), options, rules)
            texts = preprocessor.target_tokenizer.detokenize(found.token_ids[:, 0])
            return [texts, found.log_probs[:, 0], found.finished[:, 0]]

        most = max(HYPOTHESES_TO_SEARCH // options.beam_size, 1)
        types = [tf.string, tf.float32, tf.bool]
        texts, log_probs, finished = _by_length(search, types, lengths, TOKENS_TO_SEARCH, most)
        blank = tf.equal(lengths, 0)
        return _answer(
            translation=texts,
            log_prob=tf.where(within, tf.where(blank, 0.0, log_probs), float("-inf")),
            finished=within & (blank | finished),
        )

    def translate(source: Tensor) -> dict[str, Tensor]:
        source = tf.strings.unicode_transcode(source, "UTF-8", "UTF-8")
        if not prose:
            found = translate_each(source)
            return found | {"doubtful": ~found["finished"] | doubtful(source, found["translation"])}
        sentences, gaps = split_sentences(source)
        found = translate_each(sentences.values)
        faulty = ~found["finished"] | doubtful(sentences.values, found["translation"])
        return {
            "translation": joined(found["translation"], gaps),
            "log_prob": tf.reduce_sum(sentences.with_values(found["log_prob"]), axis=1),
            "finished": tf.reduce_all(sentences.with_values(found["finished"]), axis=1),
            "doubtful": tf.reduce_any(sentences.with_values(faulty), axis=1),
        }

    def score(source: Tensor, target: Tensor) -> dict[str, Tensor]:
        return _score(backbones, preprocessor, source, target)

    _save(
        backbones,
        preprocessor,
        path,
        serving_default=Graph(translate, _strings("source")),
        languages=Graph(lambda: {"languages": tf.constant(languages or [], tf.string)}),
        score=Graph(score, _strings("source"), _strings("target")),
    )


def export_language_model(
    backbone: Backbone,
    preprocessor: LanguageModelPreprocessor,
    path: str | os.PathLike[str],
    options: SearchOptions,
    max_length: int,
) -> None:
    def score(text: Tensor) -> dict[str, Tensor]:
        return _score([backbone], preprocessor, text)

    def generate(prompt: Tensor, seed: Tensor) -> dict[str, Tensor]:
        prompt_ids, _, within = _read(preprocessor.tokenizer, prompt)
        shape = (tf.shape(prompt_ids)[0], 1, max_length + 1)
        uniforms = tf.random.stateless_uniform(shape, tf.stack([seed, 0]))
        limits = tf.where(within, max_length, 0)
        found = draw_samples(Decoder.of(backbone, prompt_ids), uniforms, limits, options)
        whole = tf.concat([prompt_ids, found.token_ids[:, 0]], axis=1)
        return _answer(text=preprocessor.tokenizer.detokenize(whole), finished=found.finished[:, 0])

    scoring = Graph(score, _strings("text"))
    generating = Graph(generate, _strings("prompt"), tf.TensorSpec([], tf.int32, "seed"))
    _save(
        [backbone], preprocessor, path, serving_default=scoring, score=scoring, generate=generating
    )
