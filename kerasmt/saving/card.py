"""The card of a saved preset: its settings, its scores, and the credit that it inherits."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras

from kerasmt.saving import hub
from kerasmt.training.optimizer import fixed_rate, innermost

FILE = "README.md"

_MARK = "<!-- Written by kerasmt. Remove this line, and saving again will leave the card alone. -->"
_SCORES = {
    "val_bleu": "Validation BLEU",
    "val_perplexity": "Validation perplexity",
    "perplexity": "Training perplexity",
}


class Figures(keras.callbacks.Callback):
    """Each epoch's logs, kept by its weights, so that a card never gives another model's scores."""

    order = 1

    def __init__(self) -> None:
        super().__init__()
        self._logs: dict[float, dict[str, Any]] = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._logs[_checksum(self.model)] = dict(logs)

    def of(self, model: keras.Model) -> dict[str, Any]:
        return self._logs.get(_checksum(model), {})


def _checksum(model: keras.Model) -> float:
    return sum(float(weight.numpy().sum(dtype="float64")) for weight in model.weights)


def may_write(folder: Path) -> bool:
    return not (folder / FILE).exists() or _MARK.encode() in (folder / FILE).read_bytes()


def inherited(metadata: dict[str, Any], preset: str | os.PathLike[str]) -> dict[str, str]:
    """What a model that starts from this preset must say of it."""
    name = str(preset) if str(preset).startswith(hub.PREFIX) else Path(preset).resolve().name
    return {"parent": name} | {
        key: str(metadata[key]) for key in ("credit", "licence") if metadata.get(key)
    }


def _plain(value: Any) -> str:
    """A downloaded parent's words stay text in Markdown."""
    return re.sub(r"([\\`*\[\]<>|#])", r"\\\1", " ".join(str(value).split()))


def _table(title: str, rows: dict[str, Any]) -> str:
    return f"| {title} | Value |\n|---|---|\n" + "".join(
        f"| {k} | {_plain(v)} |\n" for k, v in rows.items()
    )


def text(task: Any, weights_dtype: str, figures: dict[str, Any]) -> str:
    backbone, origin = task.backbone, task.provenance
    settings = {
        f"`{k}`": v["class_name"] if isinstance(v, dict) else json.dumps(v)
        for k, v in backbone.options.items()
    }
    settings["Tokenizer"] = type(task.preprocessor.tokenizers()["target_ids"]).__name__
    if steps := int(task.optimizer.iterations.numpy()):
        optimizer = type(innermost(task.optimizer)).__name__
        settings |= {"Optimiser": optimizer, "Steps": f"{steps:,}"}
        settings |= {"Learning rate": f"{rate:.3g}"} if (rate := fixed_rate(task.optimizer)) else {}
    parts = [
        "---\nlibrary_name: kerasmt\n---",
        _MARK,
        f"# A kerasmt {task.kind}",
        f"`{type(backbone).__name__}`, with {backbone.count_params():,} {weights_dtype} weights.",
        f'```python\nmodel = kerasmt.{task.kind}.from_preset("the path of this folder")\n```',
        "## Settings",
        _table("Setting", settings),
    ]
    if scores := {name: f"{figures[key]:.2f}" for key, name in _SCORES.items() if key in figures}:
        parts += [
            "## Scores",
            "These are from its own training run. Perplexity is per token.",
            _table("Measure", scores),
        ]
    return "\n\n".join(part.strip() for part in [*parts, *_credit([origin])]) + "\n"


def _credit(origins: list[dict[str, str]]) -> list[str]:
    forms = {
        "parent": "It derives from the weights of {}.",
        "credit": "{}",
        "licence": "Licence: {}. Keep this credit with the weights.",
    }
    lines = [
        form.format(_plain(one[key]))
        for one in origins
        for key, form in forms.items()
        if key in one
    ]
    return ["## Credit and licence", *dict.fromkeys(lines)] if lines else []


def export_text(backbones: Sequence[Any], weights_dtype: str, origins: list[dict[str, str]]) -> str:
    models = (
        f"`{type(one).__name__}`, with {one.count_params():,} {weights_dtype} weights."
        for one in backbones
    )
    parts = [
        "---\nlibrary_name: kerasmt\n---",
        _MARK,
        "# A kerasmt translator in ONNX",
        *models,
        '```python\nkerasmt.runtime.load("the path of this folder").translate("...")\n```',
    ]
    return "\n\n".join([*parts, *_credit(origins)]) + "\n"
