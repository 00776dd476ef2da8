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

from kerasmt import startup

if TYPE_CHECKING:
    from kerasmt import baselines, callbacks, datasets, layers, models, testing, text
    from kerasmt.analysis import plots
    from kerasmt.analysis.comparison import compare
    from kerasmt.analysis.evaluation import bleu_by_length, evaluate, permuted_perplexity
    from kerasmt.analysis.mixture import Mixture
    from kerasmt.analysis.nbest import read_nbest, write_nbest
    from kerasmt.analysis.rescoring import Rescorer
    from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus, read_parallel, read_text
    from kerasmt.tasks.language_model import LanguageModel
    from kerasmt.tasks.results import Alignment, Candidate
    from kerasmt.tasks.translator import Translator
    from kerasmt.tasks.zoo import presets

__version__ = "0.1.0"

__all__ = [
    "Alignment",
    "Candidate",
    "CorpusError",
    "LanguageModel",
    "Mixture",
    "ParallelCorpus",
    "Rescorer",
    "TextCorpus",
    "Translator",
    "baselines",
    "bleu_by_length",
    "callbacks",
    "compare",
    "datasets",
    "evaluate",
    "layers",
    "models",
    "permuted_perplexity",
    "plots",
    "presets",
    "read_nbest",
    "read_parallel",
    "read_text",
    "testing",
    "text",
    "write_nbest",
]

_HOMES = {
    "analysis.comparison": ["compare"],
    "analysis.evaluation": ["bleu_by_length", "evaluate", "permuted_perplexity"],
    "analysis.mixture": ["Mixture"],
    "analysis.nbest": ["read_nbest", "write_nbest"],
    "analysis.rescoring": ["Rescorer"],
    "corpora": ["CorpusError", "ParallelCorpus", "TextCorpus", "read_parallel", "read_text"],
    "tasks.language_model": ["LanguageModel"],
    "tasks.results": ["Alignment", "Candidate"],
    "tasks.translator": ["Translator"],
    "tasks.zoo": ["presets"],
}
_NEED_TEXT = {"LanguageModel", "Translator", "callbacks", "text"}
_NEED_KERAS = {"layers", "models", "testing"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'kerasmt' has no attribute {name!r}")
    if name in _NEED_TEXT:
        startup.import_text_stack()
    elif name in _NEED_KERAS:
        startup.import_quietly("keras_hub")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"kerasmt.{home}"), name)
    package = "kerasmt.analysis" if name == "plots" else "kerasmt"
    return importlib.import_module(f"{package}.{name}")


def __dir__() -> list[str]:
    return __all__


startup.prepare()
