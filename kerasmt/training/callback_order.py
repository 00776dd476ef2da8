"""Which callbacks a `fit` has, and in which order they run."""

from typing import Any

import keras
from keras.callbacks import (
    History,
    LearningRateScheduler,
    ProgbarLogger,
    ReduceLROnPlateau,
    SwapEMAWeights,
)

from kerasmt.training.best_preset import BestPreset
from kerasmt.training.bleu import Bleu
from kerasmt.training.divergence import DivergenceGuard
from kerasmt.training.log import RunLog, has_tensorboard
from kerasmt.training.progress import AppliedRate, Figures, Progress
from kerasmt.training.resume import Resume
from kerasmt.training.run import Run

# Those that add to the logs go before those that watch them, and checkpoints after both.
_BEFORE = (
    DivergenceGuard,
    SwapEMAWeights,  # so that all the others see the same weights
    Bleu,
    LearningRateScheduler,
    ReduceLROnPlateau,
    AppliedRate,
)
_AFTER = (BestPreset, RunLog, Figures, Resume, Progress)


def _place(callback: Any) -> int:
    places = [*enumerate(_BEFORE, -len(_BEFORE)), *enumerate(_AFTER, 1)]
    return next((place for place, kind in places if isinstance(callback, kind)), 0)


def listed(callbacks: Any) -> list[Any]:
    found: list[Any] = []
    for each in filter(None, keras.tree.flatten(callbacks)):
        found += each.callbacks if isinstance(each, keras.callbacks.CallbackList) else [each]
    if (
        any(isinstance(each, keras.callbacks.TensorBoard) for each in found)
        and not has_tensorboard()
    ):
        raise ImportError('The TensorBoard callback needs `pip install "kerasmt[tensorboard]"`.')
    return found


def for_fit(run: Run, guard: DivergenceGuard, given: Any, verbose: Any) -> list[Any]:
    found = [guard, *listed(given)]

    def has(*kinds: type) -> bool:
        return any(isinstance(callback, kinds) for callback in found)

    found += [] if has(History) else [History()]
    found += [AppliedRate()] if has(LearningRateScheduler, ReduceLROnPlateau) else []
    found += [Progress(run)] if verbose and not has(ProgbarLogger) else []
    return sorted(found, key=_place)
