"""SavedModels that take and return strings."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tensorflow as tf

from kerasmt import atomic
from kerasmt.kernels.graphs import Graph
from kerasmt.kernels.tensors import Tensor
from kerasmt.options import MAX_SENTENCE_BYTES, MAX_TOKENS
from kerasmt.search import beam_search, sample, target_log_probs
from kerasmt.text.preprocessor import tokenize_sentences, with_end_symbols
from kerasmt.text.tokenizer import Tokenizer
from kerasmt.training.strategies import is_chief


def _strings(name: str) -> tf.TensorSpec:
    return tf.TensorSpec([None], tf.string, name)


def _read(tokenizer: Tokenizer, texts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return padded ids, their lengths, and which texts are within the limits. The rest are blank.

    One more blank is added, since the layers cannot take an empty batch. `_answer` drops it.
    """
    texts = tf.concat([texts, [""]], axis=0)
    small = tf.strings.length(texts) <= MAX_SENTENCE_BYTES
    valid = tf.strings.unicode_transcode(tf.where(small, texts, ""), "UTF-8", "UTF-8")
    ids = tokenize_sentences(tokenizer, valid)
    within = small & (ids.row_lengths() <= MAX_TOKENS)
    kept = tf.boolean_mask(ids.values, tf.gather(within, ids.value_rowids()))
    ids = tf.RaggedTensor.from_row_lengths(kept, tf.where(within, ids.row_lengths(), 0))
    return with_end_symbols(ids), tf.cast(ids.row_lengths(), tf.int32), within


def _answer(**outputs: Tensor) -> dict[str, Tensor]:
    return {name: output[:-1] for name, output in outputs.items()}


def _score(task: Any, *sides: Tensor) -> dict[str, Tensor]:
    """A text past the limit scores NaN, and does not fail its batch."""
    inputs, within = {}, tf.constant(True)
    for (name, tokenizer), texts in zip(task.preprocessor.tokenizers().items(), sides, strict=True):
        tf.debugging.assert_equal(
            tf.size(texts), tf.size(sides[0]), "Give a target for each source."
        )
        inputs[name], _, side_within = _read(tokenizer, texts)
        within &= side_within
    log_probs, prior = target_log_probs(task.backbone, inputs)
    return _answer(log_prob=tf.where(within, tf.reduce_sum(log_probs, 1) + prior, float("nan")))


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


def _save(task: Any, path: str | os.PathLike[str], **graphs: Graph) -> None:
    if not is_chief(task.distribute_strategy):
        return
    path = Path(path)
    if (
        path.exists()
        and not (path / "saved_model.pb").exists()
        and (path.is_file() or any(path.iterdir()))
    ):
        raise FileExistsError(
            f"{path} is not a SavedModel, and would be lost. Choose a new folder."
        )
    # Keras's ExportArchive would store the weights twice.
    module = tf.Module()
    module.weights = [weight.value for weight in task.backbone.weights]
    module.tokenizers = [side.resources() for side in task.preprocessor.tokenizers().values()]
    signatures = {name: graph.function for name, graph in graphs.items()}
    for name, function in signatures.items():
        setattr(module, name.replace("serving_default", "serve"), function)
    with atomic.replacing_folder(path) as staging, _without_notices():
        tf.saved_model.save(module, str(staging), signatures)


def export_translator(
    task: Any,
    path: str | os.PathLike[str],
    beam_size: int,
    length_penalty: float,
    max_length: int | None,
) -> None:
    def translate(source: Tensor) -> dict[str, Tensor]:
        source_ids, lengths, within = _read(task.source_tokenizer, source)
        limits = task.preprocessor.output_limits(lengths, max_length)
        found = beam_search(task.backbone, source_ids, beam_size, limits, float(length_penalty))
        blank = tf.equal(lengths, 0)
        return _answer(
            translation=task.target_tokenizer.detokenize(found.token_ids[:, 0]),
            log_prob=tf.where(within, tf.where(blank, 0.0, found.log_probs[:, 0]), float("-inf")),
            finished=within & (blank | found.finished[:, 0]),
        )

    def score(source: Tensor, target: Tensor) -> dict[str, Tensor]:
        return _score(task, source, target)

    _save(
        task,
        path,
        serving_default=Graph(translate, _strings("source")),
        score=Graph(score, _strings("source"), _strings("target")),
    )


def export_language_model(
    task: Any, path: str | os.PathLike[str], max_length: int, temperature: float, top_k: int | None
) -> None:
    def score(text: Tensor) -> dict[str, Tensor]:
        return _score(task, text)

    def generate(prompt: Tensor, seed: Tensor) -> dict[str, Tensor]:
        prompt_ids, _, within = _read(task.tokenizer, prompt)
        shape = (tf.shape(prompt_ids)[0], 1, max_length + 1)
        uniforms = tf.random.stateless_uniform(shape, tf.stack([seed, 0]))
        limits = tf.where(within, max_length, 0)
        found = sample(task.backbone, prompt_ids, uniforms, limits, float(temperature), top_k)
        text = task.tokenizer.detokenize(tf.concat([prompt_ids, found.token_ids[:, 0]], axis=1))
        return _answer(text=text, finished=found.finished[:, 0])

    scoring = Graph(score, _strings("text"))
    generating = Graph(generate, _strings("prompt"), tf.TensorSpec([], tf.int32, "seed"))
    _save(task, path, serving_default=scoring, score=scoring, generate=generating)
