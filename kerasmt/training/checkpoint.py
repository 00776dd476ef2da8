"""A checkpoint, which is a run's whole state: a NumPy archive with a JSON header."""

import io
import json
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple, Self

import keras
import numpy as np
from numpy.lib.npyio import NpzFile

from kerasmt._support.trust import check_format, naming_damage
from kerasmt.training.optimizer import innermost
from kerasmt.training.run import Run

FORMAT_VERSION = 1

# What EarlyStopping, ModelCheckpoint, ReduceLROnPlateau and History remember between epochs.
_REMEMBERED = (
    "best",
    "best_epoch",
    "wait",
    "stopped_epoch",
    "cooldown_counter",
    "epoch",
    "history",
)


def _named(callbacks: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """Name each callback by its class, so that adding another kind does not shift the rest."""
    kinds = [type(callback).__name__ for callback in callbacks]
    for index, callback in enumerate(callbacks):
        yield f"{kinds[index]}.{kinds[:index].count(kinds[index])}", callback


def _variables(model: keras.Model) -> dict[str, list[keras.Variable]]:
    """The backbone's variables include the state of dropout's random numbers."""
    in_backbone = set(map(id, model.backbone.variables))
    of_subclass = [weight for weight in model.weights if id(weight) not in in_backbone]
    return {"model": model.backbone.variables + of_subclass, "optimizer": model.optimizer.variables}


class Checkpoint(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, list[np.ndarray]]

    @classmethod
    def capture(cls, model: keras.Model, run: Run, callbacks: Sequence[Any], **header: Any) -> Self:
        arrays = {group: [v.numpy() for v in found] for group, found in _variables(model).items()}
        arrays["carried"] = [np.asarray(tensor) for tensor in keras.tree.flatten(run.state)]
        remembered = {}
        for name, callback in _named(callbacks):
            values = {key: vars(callback)[key] for key in _REMEMBERED if key in vars(callback)}
            remembered[name] = values if type(callback).__module__.startswith("keras.") else {}
            arrays[name] = getattr(callback, "best_weights", None) or []
        header |= {
            "format_version": FORMAT_VERSION,
            "seed": run.feed.seed,
            "step": run.step,
            "offset": run.offset,
            "steps_per_pass": run.feed.steps_per_pass,
            "epoch": run.epoch,
            "position": run.position,
            "seconds": run.seconds,
            "sums": run.sums.tolist(),
            "callbacks": remembered,
            "arrays": {group: len(values) for group, values in arrays.items()},
        }
        return cls(header, arrays)

    def is_finite(self) -> bool:
        return all(np.isfinite(weights).all() for weights in self.arrays["model"])

    def write(self, file: BinaryIO) -> None:
        flat: dict[str, Any] = {
            f"{group}/{index}": value
            for group, values in self.arrays.items()
            for index, value in enumerate(values)
        }
        np.savez(file, header=json.dumps(self.header, default=float), **flat)

    @classmethod
    def parse(cls, data: bytes, name: str) -> Self:
        damaged = naming_damage(name, "is damaged, and must be removed to start again")
        with damaged, NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            stored = {key: archive[key] for key in archive}
            header = dict(json.loads(str(stored["header"])))
        check_format(header.get("format_version"), FORMAT_VERSION, name)
        with naming_damage(name):
            counts = header["arrays"].items()
            return cls(header, {g: [stored[f"{g}/{i}"] for i in range(n)] for g, n in counts})

    def restore_run(self, model: keras.Model, run: Run) -> None:
        for group, variables in _variables(model).items():
            values = self.arrays[group]
            if group == "optimizer" and len(values) != len(variables):
                # One side trains in float16, whose loss scale comes before the optimiser's own.
                variables = innermost(model.optimizer).variables
                values = values[-len(variables) :]
            for variable, value in zip(variables, values, strict=True):
                variable.assign(value)
        carried = [keras.ops.convert_to_tensor(value) for value in self.arrays["carried"]]
        run.state = keras.tree.pack_sequence_as(run.state, carried)
        run.feed.seed, run.sums = self.header["seed"], np.array(self.header["sums"])
        run.epoch, run.position = self.header["epoch"], self.header["position"]
        run.seconds, run.offset = self.header["seconds"], self.header.get("offset", 0)
        run.step = self.header.get("step", run.epoch * (run.steps_per_epoch or 0) + run.position)
        run.feed.steps_per_pass = run.feed.steps_per_pass or self.header.get("steps_per_pass")

    def restore_callbacks(self, callbacks: Sequence[Any]) -> None:
        for name, callback in _named(callbacks):
            vars(callback).update(self.header["callbacks"].get(name, {}))
            if self.arrays.get(name):
                callback.best_weights = self.arrays[name]
