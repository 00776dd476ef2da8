"""Starting or resuming the run that `kerasmt train` describes."""

import contextlib
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras

from kerasmt._support import atomic
from kerasmt._support.options import check_choice, check_count
from kerasmt.callbacks import BestPreset, Bleu, Resume, RunLog
from kerasmt.cli.console import report
from kerasmt.cli.run_folder import RunFolder
from kerasmt.evaluation.report import quality_report
from kerasmt.saving.keras_file import read_keras_file
from kerasmt.tasks.language_model import LanguageModel
from kerasmt.tasks.translator import Translator
from kerasmt.training.backend import BackendDevices
from kerasmt.training.resume import sole_writer

_FOR_COMPILE = ("learning_rate", "cooldown", "label_smoothing", "gradient_accumulation_steps")
_FOR_FIT = ("batch_size", "batch_tokens")
_MOST_TO_TRANSLATE = 2000  # after each epoch
_MOST_TO_REPORT = 500


@dataclass
class TrainingRun:
    folder: RunFolder
    settings: dict[str, Any]
    options: dict[str, Any]
    translates: bool
    corpus: Any
    validation: Any
    described: Callable[[int], str]  # the options as TOML, given the seed
    languages: tuple[str, str] | None

    def start_or_resume(self, strategy_name: str, patience: int | None, **budget: Any) -> None:
        devices = BackendDevices.named(strategy_name)
        chief = devices.is_chief
        stored = devices.from_chief(
            lambda: self.folder.first_model.read_bytes() if self.folder.has_checkpoint else b""
        )
        with devices.scope():  # a mistake in the options shows here, before anything is written
            task = self._reopened(stored) if stored else self._built()
        if self.languages:
            task.languages = self.languages
        with contextlib.ExitStack() as stack:
            if chief:
                stack.enter_context(sole_writer(self.folder.training))
                self.folder.check(self.settings)
                atomic.remove_leftovers(self.folder.path)
                if not stored:
                    self.folder.begin(self.settings, task)
                atomic.write_text(self.folder.training / "run.toml", self.described(task.seed))
            report(
                f"{'Resuming' if stored else 'Training'} {type(task.backbone).__name__}: "
                f"{task.backbone.count_params():,} weights, {len(self.corpus):,} examples, "
                f"{task.training_dtype}, {devices.replicas} device(s), "
                f"on the {devices.name}."
            )
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))
            self._fit(task, patience, budget)
        if chief and self.translates and self.validation:
            best = Translator.from_preset(self.folder.path)
            for line in quality_report(best, self.validation.sample(_MOST_TO_REPORT)).split("\n"):
                report(line)
        elif chief and self.translates:
            report("Its quality is not known. Give --validation to measure it.")
        if chief:
            report(f"The {'best' if self.validation else 'last'} model is in {self.folder.path}.")

    def _some(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name in names}

    def _built(self) -> Any:
        kind: Any = Translator if self.translates else LanguageModel
        seed, preset = self.settings["seed"], self.settings["from"]
        seed = self.folder.drawn_seed() if seed is None else seed
        for name, value in self._some(_FOR_FIT).items():
            check_count(name, value)
        building = {k: v for k, v in self.options.items() if k not in _FOR_COMPILE + _FOR_FIT}
        if self.settings["start_from"]:
            options = {"languages": self.languages, "start_from": preset, "seed": seed}
            task = kind.from_corpus(self.corpus, **options, **building)
            report(f"Starting from {task.provenance['parent']}, with new subwords.")
        elif preset:
            for name in building:
                check_choice("option for --from", name, ("dtype", *_FOR_COMPILE, *_FOR_FIT))
            task = kind.from_preset(preset, seed=seed, **building)
        else:
            task = kind.from_corpus(self.corpus, self.settings["model"], seed=seed, **building)
        task.compile(**self._some(_FOR_COMPILE))
        return task

    def _reopened(self, stored: bytes) -> Any:
        with tempfile.TemporaryDirectory() as folder:  # other workers have no copy on their disks
            path = Path(folder, self.folder.first_model.name)
            path.write_bytes(stored)
            try:
                task = read_keras_file(path)
            except ValueError as error:
                raise ValueError(
                    str(error).replace(str(path), str(self.folder.first_model))
                ) from error
        # The machine may be another.
        task.training_dtype = task.trainer.devices.policy(self.options.get("dtype"))
        return task

    def _fit(self, task: Any, patience: int | None, budget: dict[str, Any]) -> None:
        resume, best = Resume(self.folder.training), BestPreset(self.folder.path)
        callbacks: list[Any] = [best, resume, RunLog(self.folder.training)]
        if self.validation and self.translates:
            callbacks.append(Bleu(self.validation.sample(_MOST_TO_TRANSLATE), beam_size=1))
        if patience:
            watched = ("val_bleu", "max") if self.translates else ("val_perplexity", "min")
            callbacks.append(
                keras.callbacks.EarlyStopping(watched[0], 0, patience, mode=watched[1])
            )
        try:
            task.fit(
                self.corpus,
                validation_data=self.validation,
                callbacks=callbacks,
                verbose=1 if sys.stderr.isatty() else 2,
                **budget | self._some(_FOR_FIT),
            )
        except KeyboardInterrupt:
            report("Stopped. Run the same command to resume.")
            raise
        if resume.diverged:
            raise ValueError(f"Training diverged. {self.folder.path} holds the last good model.")
        if resume.done:
            unless = "Unless --patience ended it, more" if patience else "More"
            report(f"The run was over already. {unless} --epochs or --minutes extend it.")
