"""Settings that follow from the size of the corpus, for users who leave them out."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from kerasmt._support.options import check_choice, check_count
from kerasmt.models.attention import AttentionEncoderDecoder
from kerasmt.models.backbone import Backbone
from kerasmt.models.configuration import complete_options, declared_options

_SMALL_CORPUS_TOKENS = 1_000_000


def settled_seed(seed: int | None) -> int:
    """Python's generator supplies a missing seed, so `keras.utils.set_random_seed` covers it."""
    if seed is None:
        return random.randrange(2**31)
    check_count("seed", seed, least=0)
    return int(seed)


def suitable_dropout(tokens: float, hidden_dim: int) -> float:
    """The less text there is for each weight, the more dropout."""
    at_full_width = np.interp(np.log10(tokens), [4.7, 5.7, 6.2, 7.3], [0.4, 0.2, 0.1, 0.05])
    return round(float(at_full_width) * min(hidden_dim / 256, 1.0), 2)


def suitable_optimizer_options(model: type[Backbone], tokens: float) -> dict[str, float]:
    """Short epochs need more weight decay, and small batches a longer memory of the gradients."""
    is_tuned = issubclass(model, AttentionEncoderDecoder) and tokens < _SMALL_CORPUS_TOKENS
    return {"matrix_decay": 0.3, "beta_2": 0.998} if is_tuned else {}


def suitable_batch_tokens(tokens: float) -> int:
    """Large batches run faster, but a small corpus needs its updates."""
    return int(np.clip(2 ** round(np.log2(2 * tokens**0.5)), 128, 4096))


def backbone_class(
    model: str | type[Backbone], named: Mapping[str, type[Backbone]], options: dict[str, Any]
) -> type[Backbone]:
    """Resolve `model`, and refuse unknown options before any time goes into tokenizers."""
    if not (isinstance(model, type) and issubclass(model, Backbone)):
        check_choice("model", model, named)
        model = named[str(model)]
    complete_options(model, (), options)
    return model


def build_backbone(
    model: type[Backbone], options: dict[str, Any], tokens: float, seed: int
) -> Backbone:
    if "dropout" in declared_options(model) and "dropout" not in options:
        hidden_dim = complete_options(model, (), options).get("hidden_dim") or 256
        options = options | {"dropout": suitable_dropout(tokens, hidden_dim)}
    with _seeded(seed):
        backbone = model(**options)
    backbone.optimizer_options = suitable_optimizer_options(model, tokens)
    return backbone


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Keras's initialisers and dropout take their seeds from Python's generator. Borrow it."""
    before = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(before)
