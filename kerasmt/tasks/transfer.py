"""Zoph et al. (2016), "Transfer Learning for Low-Resource Neural Machine Translation"."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from kerasmt.corpora import ParallelCorpus
from kerasmt.layers import ClassFactoredOutput
from kerasmt.models.backbone import Backbone
from kerasmt.saving import zoo
from kerasmt.saving.preset import read_preset
from kerasmt.tasks.building import seeded, target_tokens
from kerasmt.text import Tokenizer, TranslatorPreprocessor
from kerasmt.text.preprocessor import SAMPLE_SIZE, length_ratio
from kerasmt.tokens.extending import extended, suits
from kerasmt.tokens.subwords import Subwords
from kerasmt.training.recipe import NEW_LANGUAGE, transfer_dropout

_PIECES_FOR_THE_ROOT_OF_CHARACTERS = 1.5
_MOST_NEW_PIECES = 8000


def suitable_parent(preset: str | os.PathLike[str], languages: tuple[str, str] | None) -> Any:
    """The zoo's preset of the opposite direction, if that writes or reads more of the languages."""
    if not languages or str(preset) not in zoo.presets():
        return preset
    *family, source, target = str(preset).split("_")
    wanted = [tag.partition("-")[0] for tag in languages]
    opposite = "_".join([*family, target, source])
    is_better = (wanted[1] == source, wanted[0] == target) > (
        wanted[1] == target,
        wanted[0] == source,
    )
    return opposite if is_better and opposite in zoo.presets() else preset


def _new_tokenizer(old: Subwords, sides: Sequence[Sequence[str]], size: int | None) -> Tokenizer:
    texts = [text for side in sides if not suits(old, side) for text in side]
    suited = round(_PIECES_FOR_THE_ROOT_OF_CHARACTERS * sum(map(len, texts)) ** 0.5)
    letters = len({*"".join(texts)} - {*old.get_vocabulary()})
    count = (
        letters + min(suited, _MOST_NEW_PIECES) if size is None else size - old.vocabulary_size()
    )
    if count < 0:
        raise ValueError(
            f"vocabulary_size must leave room for the preset's {old.vocabulary_size():,}."
        )
    return Tokenizer.of(extended(old, texts, count))


def _carried(table: np.ndarray, fresh: np.ndarray, old: Subwords, new: Tokenizer) -> np.ndarray:
    """A new piece starts from the mean of the old ones that spell it. A new letter has none."""
    rows = np.concatenate([table, fresh[len(table) :]])
    for at, piece in enumerate(new.get_vocabulary()[len(table) :], len(table)):
        ids = old.ids_within(piece.replace("▁", " "))
        if known := [each for each in ids if not old.pieces.is_byte(each)]:
            rows[at] = table[known].mean(axis=0) + rows[at] * (len(known) < len(ids))
    return rows


def _new_preprocessor(
    old: Sequence[Subwords], corpus: ParallelCorpus, size: int | None, max_length: int
) -> TranslatorPreprocessor:
    sample = corpus.sample(SAMPLE_SIZE)
    sources, targets = sample.sources, sample.targets
    if old[0].fingerprint() == old[1].fingerprint():
        source = target = _new_tokenizer(old[0], [sources, targets], size)
    else:
        source = _new_tokenizer(old[0], [sources], size)
        target = _new_tokenizer(old[1], [targets], size)
    if suits(old[0], sources):
        source.familiar_words = old[0].familiar_words
    ratio = length_ratio(source, target, sources, targets)
    return TranslatorPreprocessor(source, target, max_length, ratio)


def transferred(
    preset: str | os.PathLike[str],
    corpus: ParallelCorpus,
    vocabulary_size: int | None,
    max_length: int,
    dropout: float | None,
    seed: int,
) -> tuple[Backbone, TranslatorPreprocessor]:
    """The preset's network and subwords, with more of both for the corpus's languages."""
    parts = read_preset(preset, "Translator", with_weights=True)
    parent, old = parts["backbone"], list(parts["preprocessor"].tokenizers().values())
    is_factored = isinstance(parent.output_layer, ClassFactoredOutput)
    if is_factored or not all(isinstance(each, Subwords) for each in old):
        raise ValueError(f"start_from needs subwords and a plain softmax, which {preset} lacks.")
    preprocessor = _new_preprocessor(old, corpus, vocabulary_size, max_length)
    new = list(preprocessor.tokenizers().values())

    config = parent.get_config()
    for side, tokenizer in zip(("source", "target"), new, strict=True):
        config[f"{side}_vocabulary_size"] = tokenizer.vocabulary_size()
    if "dropout" in config or dropout is not None:
        suited = transfer_dropout(target_tokens(preprocessor, corpus))
        config["dropout"] = suited if dropout is None else dropout
    with seeded(seed):
        backbone = type(parent).from_config(config)
    of_the_source = getattr(getattr(backbone, "source_embedding", None), "table", None)
    for weight, value in zip(backbone.weights, parent.get_weights(), strict=True):
        at = int(weight is not of_the_source)
        is_longer = weight.shape != value.shape
        weight.assign(_carried(value, weight.numpy(), old[at], new[at]) if is_longer else value)
    backbone.provenance = parent.provenance | {NEW_LANGUAGE: "true"}
    return backbone, preprocessor
