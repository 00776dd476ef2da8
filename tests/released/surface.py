"""The public surface as plain data: names, arguments, defaults and flags.

To pin a release, run this file in its checkout and keep the output beside it:

    python -m tests.released.surface > tests/released/COMMIT.json
"""

import importlib
import inspect
import json
import pkgutil
from types import ModuleType

import typer

from kerasmt.cli.application import app

# What the manual and the stored files name, beyond the `__all__` of each public module.
MODULES = [
    "kerasmt",
    *(f"kerasmt.{name}" for name in ("baselines", "callbacks", "corpora", "datasets", "layers")),
    *(f"kerasmt.{name}" for name in ("models", "search", "testing", "text", "cli")),
    "kerasmt.analysis.nbest",
    "kerasmt.analysis.plots",
]
PATHS = [
    "kerasmt.analysis.comparison.compare",
    "kerasmt.analysis.evaluation.bleu_by_length",
    "kerasmt.analysis.evaluation.evaluate",
    "kerasmt.analysis.evaluation.permuted_perplexity",
    "kerasmt.analysis.mixture.Mixture",
    "kerasmt.analysis.rescoring.Rescorer",
    "kerasmt.models.attention.AttentionEncoderDecoder",
    "kerasmt.models.cho.ChoEncoderDecoder",
    "kerasmt.models.feedforward.FeedForwardLanguageModel",
    "kerasmt.models.rctm1.RCTM1",
    "kerasmt.models.rctm2.RCTM2",
    "kerasmt.models.rnn.RNNLanguageModel",
    "kerasmt.layers.convolutions.ConvolutionalNGramModel",
    "kerasmt.layers.convolutions.ConvolutionalSentenceModel",
    "kerasmt.layers.convolutions.InverseConvolutionalNGramModel",
    "kerasmt.tasks.language_model.DynamicEvaluation",
    "kerasmt.tasks.language_model.LanguageModel",
    *(f"kerasmt.tasks.results.{n}" for n in ("Alignment", "Candidate", "Candidates", "Gates")),
    "kerasmt.tasks.task.Task",
    "kerasmt.tasks.translator.Translator",
    "kerasmt.text.preprocessor.LanguageModelPreprocessor",
    "kerasmt.text.preprocessor.TranslatorPreprocessor",
    "kerasmt.text.subword.SubwordTokenizer",
    *(f"kerasmt.text.words.{n}Tokenizer" for n in ("Character", "Whitespace", "Word")),
    "kerasmt.training.optimizer.ScheduledAdam",
    "kerasmt.training.trainer.Trainer",
]


def arguments(function):
    """Each argument as [name, kind] or [name, kind, default]."""
    return [
        [p.name, p.kind.name] + ([] if p.default is p.empty else [repr(p.default)])
        for p in inspect.signature(function).parameters.values()
    ]


def describe(value):
    """A function's arguments, or None for what is only read."""
    return arguments(value) if inspect.isroutine(value) else None


def members(cls):
    """What our own classes among its ancestors define."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("kerasmt")]
    names = {name for base in ours for name in vars(base)}
    public = (name for name in names if name == "__init__" or not name.startswith("_"))
    return sorted(name for name in public if hasattr(cls, name))


def names():
    found, seen = {}, []
    listed = [f"{m}.{name}" for m in MODULES for name in importlib.import_module(m).__all__]
    for path in [*listed, *PATHS]:
        value = pkgutil.resolve_name(path)
        found[path] = None if isinstance(value, ModuleType) else describe(value)
        if inspect.isclass(value) and value not in seen:
            seen.append(value)
            for name in members(value):
                found[f"{path}.{name}"] = describe(getattr(value, name))
    return found


def flags():
    """Each command's flags and positional arguments, and whether they are required."""
    return {
        name: {flag: p.required for p in command.params for flag in (*p.opts, *p.secondary_opts)}
        for name, command in typer.main.get_command(app).commands.items()
    }


if __name__ == "__main__":
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in names().items())
    print('{"flags": ' + json.dumps(flags()) + ',\n"names": {\n' + ",\n".join(lines) + "\n}}")
