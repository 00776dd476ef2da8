"""Makes `keras.saving.load_model` know our classes, without importing Keras before it is needed."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import wrapt

STORED_CLASSES = {
    "layers": [
        "ConvolutionalNGramModel",
        "ConvolutionalSentenceModel",
        "InverseConvolutionalNGramModel",
    ],
    "models": [
        "AttentionEncoderDecoder",
        "ChoEncoderDecoder",
        "FeedForwardLanguageModel",
        "RCTM1",
        "RCTM2",
        "RNNLanguageModel",
    ],
    "tasks.language_model": ["LanguageModel"],
    "tasks.translator": ["Translator"],
    "text": [
        "CharacterTokenizer",
        "LanguageModelPreprocessor",
        "SubwordTokenizer",
        "TranslatorPreprocessor",
        "WhitespaceTokenizer",
        "WordTokenizer",
    ],
    "training.optimizer": ["ScheduledAdam"],
}


class _StandIn:
    """Holds a class's place in Keras's registry until its module is imported."""

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, name

    def from_config(self, config: dict[str, Any]) -> Any:
        module = importlib.import_module(f"kerasmt.{self.module}")
        return getattr(module, self.name).from_config(config)


def _register_stand_ins(keras: ModuleType) -> None:
    # The classes themselves need KerasHub, which may be the one that is importing Keras just now.
    for module, names in STORED_CLASSES.items():
        for name in names:
            keras.saving.get_custom_objects().setdefault(f"kerasmt>{name}", _StandIn(module, name))


def prepare() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    wrapt.register_post_import_hook(_register_stand_ins, "keras")


@contextmanager
def native_stderr_discarded() -> Iterator[None]:
    sys.stderr.flush()
    saved = os.dup(2)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def import_keras_quietly() -> None:
    """TensorFlow writes its first lines before it reads `TF_CPP_MIN_LOG_LEVEL`."""
    if "keras_hub" in sys.modules or os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "0":
        return
    with native_stderr_discarded():
        importlib.import_module("keras_hub")
