"""The backbones: one paper's equations each, on token ids.

The two lists below load without TensorFlow, and each class loads on first use. A model that is
listed has its name in `from_corpus` and in the commands, opens from a stored file, and is covered
by the contract tests. Its file has that name too.
"""

from typing import TYPE_CHECKING, Any

from kerasmt._support.startup import import_quietly

if TYPE_CHECKING:
    from kerasmt.models.backbone import Backbone, Starts
    from kerasmt.models.language_backbone import LanguageBackbone

TRANSLATION_MODELS = {
    "attention": "AttentionEncoderDecoder",
    "cho": "ChoEncoderDecoder",
    "rctm1": "RCTM1",
    "rctm2": "RCTM2",
    "transformer": "Transformer",
}
LANGUAGE_MODELS = {
    "rnn": "RNNLanguageModel",
    "feedforward": "FeedForwardLanguageModel",
}

MODULES = {name: module for module, name in (TRANSLATION_MODELS | LANGUAGE_MODELS).items()}
_BASES = {"Backbone": "backbone", "LanguageBackbone": "language_backbone", "Starts": "backbone"}
_CLASSES_BY_NAME = {
    "TRANSLATION_BACKBONES": TRANSLATION_MODELS,
    "LANGUAGE_BACKBONES": LANGUAGE_MODELS,
}

__all__ = ["Backbone", "LanguageBackbone", "Starts"]
__all__ += MODULES


def __getattr__(name: str) -> Any:
    if name in _CLASSES_BY_NAME:
        return {model: __getattr__(found) for model, found in _CLASSES_BY_NAME[name].items()}
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_quietly(f"{__name__}.{(MODULES | _BASES)[name]}"), name)


def __dir__() -> list[str]:
    return __all__
