"""Our classes in Keras's registry, so that `load_model` finds them before they are imported."""

import importlib
from collections.abc import Mapping
from types import ModuleType
from typing import Any, TypeVar

import wrapt

_Class = TypeVar("_Class", bound=type)

# The module of each class that a stored file may name. The backbones have their own list.
STORED_CLASSES = {
    "ConvolutionalNGramModel": "layers",
    "ConvolutionalSentenceModel": "layers",
    "InverseConvolutionalNGramModel": "layers",
    "Encoding": "models.symbolic",
    "LanguageModel": "tasks.language_model",
    "Translator": "tasks.translator",
    "CharacterTokenizer": "text",
    "LanguageModelPreprocessor": "text",
    "SubwordTokenizer": "text",
    "TranslatorPreprocessor": "text",
    "WhitespaceTokenizer": "text",
    "WordTokenizer": "text",
    "ScheduledAdam": "training.optimizer",
    "ScheduledMuon": "training.muon",
}


def register(cls: _Class) -> _Class:
    import keras

    return keras.saving.register_keras_serializable(package="kerasmt")(cls)


class _StandIn:
    """Holds a class's place until its module is imported."""

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, name

    def from_config(self, config: dict[str, Any]) -> Any:
        module = importlib.import_module(f"kerasmt.{self.module}")
        return getattr(module, self.name).from_config(config)


def hold_places(modules: Mapping[str, str]) -> None:
    """Register a stand-in for each class, as soon as Keras is imported.

    The classes themselves need KerasHub, which may be the one that is importing Keras just then.
    """

    def add_stand_ins(keras: ModuleType) -> None:
        for name, module in modules.items():
            keras.saving.get_custom_objects().setdefault(f"kerasmt>{name}", _StandIn(module, name))

    wrapt.register_post_import_hook(add_stand_ins, "keras")
