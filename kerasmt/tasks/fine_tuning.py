"""Defaults that let a model learn from new text and keep what it knew."""

RATE_SHARE = 0.5  # of the peak rate for training from nothing

# Adam moves each weight at the full rate, however small its gradient. With the usual epsilon, every
# word that the new text lacks would be pushed steadily out of the model.
EPSILON = 3e-4


def most_epochs(examples: int) -> int | None:
    """More passes over a few examples teach little, and wear away the rest."""
    return 6 if examples < 1000 else None
