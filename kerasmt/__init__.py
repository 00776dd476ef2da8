"""The models that started neural machine translation, for Keras 3.

    import kerasmt

    train, validation = kerasmt.read_parallel("train.en", "train.fr").split(1000)
    translator = kerasmt.Translator.from_corpus(train)
    translator.fit(train, validation_data=validation, minutes=10)
    translator.translate("The patient is sick.")

Names load on first use, because TensorFlow takes seconds to import.
"""

import importlib
from typing import TYPE_CHECKING, Any

from kerasmt import models
from kerasmt._support import registry, startup

if TYPE_CHECKING:
    from kerasmt import (
        baselines,
        callbacks,
        datasets,
        layers,
        optimizers,
        plots,
        prose,
        runtime,
        search,
        testing,
        text,
    )
    from kerasmt.baselines.mixture import Mixture
    from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus, read_parallel, read_text
    from kerasmt.documents import translate_file
    from kerasmt.evaluation.comparison import compare
    from kerasmt.evaluation.scores import bleu_by_length, evaluate, permuted_perplexity
    from kerasmt.prose.results import Translation, TranslationWarning
    from kerasmt.rescoring.nbest import read_nbest, write_nbest
    from kerasmt.rescoring.rescorer import Rescorer
    from kerasmt.saving.zoo import presets
    from kerasmt.tasks.ensemble import Ensemble
    from kerasmt.tasks.language_model import LanguageModel
    from kerasmt.tasks.results import Alignment, Candidate
    from kerasmt.tasks.translator import Translator

__version__ = "0.1.0"

__all__ = [
    "Alignment",
    "Candidate",
    "CorpusError",
    "Ensemble",
    "LanguageModel",
    "Mixture",
    "ParallelCorpus",
    "Rescorer",
    "TextCorpus",
    "Translation",
    "TranslationWarning",
    "Translator",
    "baselines",
    "bleu_by_length",
    "callbacks",
    "compare",
    "datasets",
    "evaluate",
    "layers",
    "models",
    "optimizers",
    "permuted_perplexity",
    "plots",
    "presets",
    "prose",
    "read_nbest",
    "read_parallel",
    "read_text",
    "runtime",
    "search",
    "testing",
    "text",
    "translate_file",
    "write_nbest",
]

_HOMES = {
    "evaluation.comparison": ["compare"],
    "evaluation.scores": ["bleu_by_length", "evaluate", "permuted_perplexity"],
    "baselines.mixture": ["Mixture"],
    "documents": ["translate_file"],
    "prose.results": ["Translation", "TranslationWarning"],
    "rescoring.nbest": ["read_nbest", "write_nbest"],
    "rescoring.rescorer": ["Rescorer"],
    "corpora": ["CorpusError", "ParallelCorpus", "TextCorpus", "read_parallel", "read_text"],
    "tasks.ensemble": ["Ensemble"],
    "tasks.language_model": ["LanguageModel"],
    "tasks.results": ["Alignment", "Candidate"],
    "tasks.translator": ["Translator"],
    "saving.zoo": ["presets"],
}
_NEED_TEXT = {"Ensemble", "LanguageModel", "Translator", "callbacks", "text"}
_NEED_KERAS = {"layers", "optimizers", "search", "testing"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'kerasmt' has no attribute {name!r}")
    with startup.explaining_light_install():
        return _load(name)


def _load(name: str) -> Any:
    if name in _NEED_TEXT:
        startup.import_text_stack()
    elif name in _NEED_KERAS:
        startup.import_quietly("keras_hub")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"kerasmt.{home}"), name)
    return importlib.import_module(f"kerasmt.{name}")


def __dir__() -> list[str]:
    return __all__


startup.prepare()
registry.hold_places(registry.STORED_CLASSES | dict.fromkeys(models.MODULES, "models"))
