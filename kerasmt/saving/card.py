"""The card of a saved preset: its settings, its scores, and the credit that it inherits."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kerasmt.saving import hub

FILE = "README.md"

_MARK = "<!-- Written by kerasmt. Remove this line, and saving again will leave the card alone. -->"
_SCORES = {
    "val_bleu": "Validation BLEU",
    "val_perplexity": "Validation perplexity",
    "perplexity": "Training perplexity",
}
_CREDITS = {
    "parent": "It derives from the weights of {}.",
    "credit": "{}",
    "licence": "Licence: {}. Keep this credit with the weights.",
}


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


def _card(
    title: str, backbones: Sequence[Any], weights_dtype: str, example: str, *sections: str
) -> str:
    models = (
        f"`{type(one).__name__}`, with {one.count_params():,} {weights_dtype} weights."
        for one in backbones
    )
    credits = dict.fromkeys(
        form.format(_plain(one.provenance[key]))
        for one in backbones
        for key, form in _CREDITS.items()
        if key in one.provenance
    )
    parts = ["---\nlibrary_name: kerasmt\n---", _MARK, f"# A kerasmt {title}", *models]
    parts += [f"```python\n{example}\n```", *sections]
    parts += ["## Credit and licence", *credits] if credits else []
    return "\n\n".join(part.strip() for part in parts) + "\n"


def of_task(task: Any, weights_dtype: str, figures: dict[str, Any]) -> str:
    settings = {
        f"`{k}`": v["class_name"] if isinstance(v, dict) else json.dumps(v)
        for k, v in task.backbone.options.items()
    }
    if languages := getattr(task, "languages", None):
        settings = {"Languages": " to ".join(languages)} | settings
    settings["Tokenizer"] = type(task.preprocessor.tokenizers()["target_ids"]).__name__
    sections = ["## Settings", _table("Setting", settings | task.trainer.described())]
    if scores := {name: f"{figures[key]:.2f}" for key, name in _SCORES.items() if key in figures}:
        method = "These are from its own training run. Perplexity is per token."
        sections += ["## Scores", method, _table("Measure", scores)]
    example = f'model = kerasmt.{task.kind}.from_preset("the path of this folder")'
    return _card(task.kind, [task.backbone], weights_dtype, example, *sections)


def of_export(backbones: Sequence[Any], weights_dtype: str, languages: Sequence[str] | None) -> str:
    example = 'kerasmt.runtime.load("the path of this folder").translate("...")'
    direction = [f"It translates {' to '.join(languages)}."] if languages else []
    return _card("translator in ONNX", backbones, weights_dtype, example, *direction)
