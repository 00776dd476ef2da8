"""How a task trains unless it is told otherwise."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from kerasmt._support.options import check_count, check_fraction, check_positive
from kerasmt.models.backbone import Backbone
from kerasmt.training.optimizer import ScheduledAdam

SMALL_CORPUS_TOKENS = 1_000_000
NEW_LANGUAGE = "new_language"  # in the provenance of a model that `start_from` built

_PARENT_SHARE = 0.5  # of the peak rate for training from nothing
# Adam moves each weight at the full rate, however small its gradient. With the usual epsilon, every
# word that the new text lacks would be pushed steadily out of the model.
_FINE_TUNING_EPSILON = 3e-4
# More passes over a few examples teach little, and wear away the rest.
_FEW_EXAMPLES, _MOST_EPOCHS_ON_FEW = 1000, 6
_MOST_EPOCHS_OF_A_TRANSFER = 30  # its dropout is low, and a GPU would make hundreds in the minutes


@dataclass(frozen=True)
class Recipe:
    """The defaults for a corpus or for fine-tuning. `compile` replaces the first four."""

    learning_rate: float
    label_smoothing: float
    cooldown: float | None = None
    gradient_accumulation_steps: int = 1
    optimizer_options: dict[str, float] = field(default_factory=dict)
    is_fine_tuning: bool = False
    is_transfer: bool = False

    def __post_init__(self) -> None:
        check_positive("learning_rate", self.learning_rate)
        check_fraction("label_smoothing", self.label_smoothing)
        check_count("gradient_accumulation_steps", self.gradient_accumulation_steps)

    @classmethod
    def of(cls, backbone: Backbone) -> Self:
        rate, smoothing = backbone.peak_learning_rate, backbone.label_smoothing
        if NEW_LANGUAGE in backbone.provenance:
            options = dict(backbone.small_corpus_options)
            return cls(rate * _PARENT_SHARE, smoothing, optimizer_options=options, is_transfer=True)
        if "parent" not in backbone.provenance:
            return cls(rate, smoothing, optimizer_options=dict(backbone.optimizer_options))
        options = {"epsilon": _FINE_TUNING_EPSILON}
        rate *= _PARENT_SHARE
        return cls(rate, smoothing, optimizer_options=options, is_fine_tuning=True)

    def optimizer(self) -> ScheduledAdam:
        options: dict[str, Any] = {"cooldown": self.cooldown} | self.optimizer_options
        return ScheduledAdam(float(self.learning_rate), **options)


def suitable_epochs(
    examples: int, has_minutes: bool, is_fine_tuning: bool, is_transfer: bool
) -> int | None:
    """From 40 for a small corpus down to 2. None leaves it to the minutes."""
    if is_fine_tuning and examples < _FEW_EXAMPLES:
        return _MOST_EPOCHS_ON_FEW
    if has_minutes:
        return _MOST_EPOCHS_OF_A_TRANSFER if is_transfer else None
    return min(max(round(20 * (8000 / examples) ** 0.4), 2), 40)


def suitable_dropout(tokens: float, hidden_dim: int) -> float:
    """The less text there is for each weight, the more dropout."""
    at_full_width = np.interp(np.log10(tokens), [4.7, 5.7, 6.2, 7.3], [0.4, 0.2, 0.1, 0.05])
    return round(float(at_full_width) * min(hidden_dim / 256, 1.0), 2)


def transfer_dropout(tokens: float) -> float:
    """A network that can translate needs far less than a new one, and learns slowly with more."""
    return round(float(np.interp(np.log10(tokens), [4.7, 5.3], [0.15, 0.05])), 2)


def suitable_batch_tokens(tokens: float) -> int:
    """Large batches run faster, but a small corpus needs its updates."""
    return int(np.clip(2 ** round(np.log2(2 * tokens**0.5)), 128, 4096))
