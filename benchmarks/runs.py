"""Steps that a benchmark does once, so that the same command resumes where it stopped."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kerasmt
from kerasmt._support import atomic


def remembered(path: Path, compute: Callable[[], Any]) -> Any:
    if not path.exists():
        result = compute()
        with atomic.replacing_file(path) as staged:
            staged.write_text(json.dumps(result), encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))


def claim(folder: Path, settings: dict[str, Any]) -> None:
    """Refuse a folder whose results came from other data or settings."""
    if remembered(folder / "settings.json", lambda: settings) != settings:
        raise SystemExit(f"{folder} holds a run with other data or settings. Choose another.")


def trained(task: Any, folder: Path, build: Callable[[], Any], train: Any, **fit: Any) -> Any:
    """The model of the epoch with the best validation perplexity."""

    def run() -> dict[str, Any]:
        keep = [kerasmt.callbacks.BestPreset(folder), kerasmt.callbacks.Resume(folder / "training")]
        print(f"Training {folder}", flush=True)
        return build().fit(train, callbacks=keep, verbose=2, **fit).history

    remembered(folder / "history.json", run)
    return task.from_preset(folder)


def markdown(title: str, rows: dict[str, dict[str, float]], digits: int = 1) -> str:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [[title, *columns], ["---", *["---:"] * len(columns)]]
    for name, row in rows.items():
        lines.append([name, *(f"{row[c]:,.{digits}f}" if c in row else "" for c in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"
