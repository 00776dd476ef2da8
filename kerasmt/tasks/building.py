"""Building a backbone that suits a corpus and its tokenizers."""

import random
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kerasmt._support.options import check_choice, check_count
from kerasmt.models.backbone import Backbone
from kerasmt.models.configuration import complete_options, declared_options
from kerasmt.tokens.extending import suits
from kerasmt.tokens.subwords import Subwords
from kerasmt.tokens.tokenizer import Tokenizer
from kerasmt.training.recipe import SMALL_CORPUS_TOKENS, suitable_dropout


def settled_seed(seed: int | None) -> int:
    """Python's generator supplies a missing seed, so `keras.utils.set_random_seed` covers it."""
    if seed is None:
        return random.randrange(2**31)
    check_count("seed", seed, least=0)
    return int(seed)


def check_vocabulary_sizes(backbone: Backbone, tokenizers: Mapping[str, Tokenizer]) -> None:
    for side, tokenizer in tokenizers.items():
        option = (
            side.replace("ids", "vocabulary_size") if len(tokenizers) > 1 else "vocabulary_size"
        )
        size = backbone.options.get(option, tokenizer.vocabulary_size())
        if size != tokenizer.vocabulary_size():
            raise ValueError(
                f"The backbone's {option} is {size:,}, but the tokenizer has "
                f"{tokenizer.vocabulary_size():,} ids."
            )


def warn_of_unsuited_subwords(tokenizers: Mapping[str, Tokenizer], corpus: Any) -> None:
    sample = corpus.sample(1000)
    sides = (sample.sources, sample.targets) if len(tokenizers) > 1 else ()
    for (side, tokenizer), texts in zip(tokenizers.items(), sides, strict=False):
        if isinstance(tokenizer, Subwords) and not suits(tokenizer, texts):
            warnings.warn(
                f"The preset's subwords do not suit the {side.removesuffix('_ids')}s, so it will "
                "learn them poorly. For another language, use from_corpus(corpus, languages=..., "
                "start_from=preset), or give --languages with --from.",
                stacklevel=3,
            )


def backbone_class(
    model: str | type[Backbone], named: Mapping[str, type[Backbone]], options: dict[str, Any]
) -> type[Backbone]:
    """Resolve `model`, and refuse unknown options before any time goes into tokenizers."""
    if not (isinstance(model, type) and issubclass(model, Backbone)):
        check_choice("model", model, named)
        model = named[str(model)]
    complete_options(model, (), options)
    return model


def target_tokens(preprocessor: Any, corpus: Any) -> float:
    """About how many the corpus has, judged by a sample."""
    lengths = preprocessor.target_tokenizer.encode(corpus.sample(1000).targets).lengths
    return len(corpus) * (lengths.mean() + 1)


def build_backbone(
    model: type[Backbone], options: dict[str, Any], tokens: float, seed: int
) -> Backbone:
    if "dropout" in declared_options(model) and "dropout" not in options:
        hidden_dim = complete_options(model, (), options).get("hidden_dim") or 256
        options = options | {"dropout": suitable_dropout(tokens, hidden_dim)}
    with seeded(seed):
        backbone = model(**options)
    if tokens < SMALL_CORPUS_TOKENS:
        backbone.optimizer_options = dict(model.small_corpus_options)
    return backbone


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras's initialisers and dropout take their seeds from Python's generator. Borrow it."""
    before = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(before)
