"""The folder of `kerasmt train`: the best model as a preset, and the rest under `training`."""

import json
from pathlib import Path
from typing import Any

from kerasmt._support import atomic
from kerasmt._support.trust import check_format
from kerasmt.saving.zoo import METADATA_FILE, read_json

FORMAT_VERSION = 1


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.training = path, path / "training"
        self._settings = self.training / "settings.json"
        # Kept so that a run resumes with its own tokenizers and options, whatever the defaults are.
        self.first_model = self.training / "initial.keras"

    @property
    def has_checkpoint(self) -> bool:
        return self._settings.exists() and (self.training / "state.npz").exists()

    def check(self, settings: dict[str, Any]) -> None:
        """Refuse a folder that holds anything but this run, or one that left no result."""
        has_model = self._settings.exists() and (self.path / METADATA_FILE).exists()
        if self.has_checkpoint or has_model:
            stored = read_json(self._settings)
            check_format(stored.pop("format_version", None), FORMAT_VERSION, str(self._settings))
            if stored.get("seed") is None and settings["seed"] == stored.pop("drawn_seed", None):
                stored["seed"] = settings["seed"]  # as the run's own `run.toml` gives it
            keys = sorted({*stored, *settings} - {"dtype", "drawn_seed"})
            if changed := [key for key in keys if stored.get(key) != settings.get(key)]:
                raise ValueError(
                    f"{self.path} holds a run with other settings: {', '.join(changed)}. "
                    "Use the same ones, or choose another --output."
                )
        elif self.path.is_file() or (
            not self._settings.exists() and any(map(self._is_foreign, self.path.glob("*")))
        ):
            raise ValueError(f"{self.path} holds other files. Choose a new or empty --output.")

    def drawn_seed(self) -> int | None:
        """That of a run which began here, and was stopped before its first checkpoint."""
        return read_json(self._settings).get("drawn_seed") if self._settings.exists() else None

    def begin(self, settings: dict[str, Any], task: Any) -> None:
        task.save(self.first_model)
        # An upload must leave the training folder out, since it has local paths.
        atomic.write_text(self.path / ".gitignore", f"{self.training.name}/\n")
        stored = {"format_version": FORMAT_VERSION, **settings, "drawn_seed": task.seed}
        atomic.write_text(self._settings, json.dumps(stored, indent=2) + "\n")

    def _is_foreign(self, entry: Path) -> bool:
        """A run that was killed as it began leaves a few files and no settings."""
        ours = ("lock", self.first_model.name, atomic.STAGING_PREFIX)
        if entry.name == ".gitignore" or entry.name.startswith(atomic.STAGING_PREFIX):
            return entry.is_file() and entry.read_bytes() != f"{self.training.name}/\n".encode()
        if entry != self.training or not entry.is_dir():
            return True
        return not all(file.name.startswith(ours) for file in entry.iterdir())
