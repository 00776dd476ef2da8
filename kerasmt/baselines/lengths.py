"""P(m | k): a Poisson over the target's length, whose mean is linear in the source's length."""

from typing import NamedTuple, Self

import numpy as np

SMALLEST_INTERCEPT = 0.01  # keeps the cost finite for an empty source


class PoissonLength(NamedTuple):
    intercept: float
    slope: float

    @classmethod
    def fit(cls, k: np.ndarray, m: np.ndarray) -> Self:
        """The maximum-likelihood line, for lengths of 1 or more."""
        from scipy.optimize import minimize  # slow to import, and opening a model needs none of it

        def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
            mean = line[0] + line[1] * k
            excess = 1 - m / mean
            return np.mean(mean - m * np.log(mean)), np.array([excess.mean(), (excess * k).mean()])

        best = minimize(
            loss_and_gradient,
            [SMALLEST_INTERCEPT, m.sum() / k.sum()],
            jac=True,
            bounds=[(SMALLEST_INTERCEPT, None), (0, None)],
            tol=1e-12,
        )
        return cls(*best.x.tolist())

    def log_probs(self, k: np.ndarray, m: np.ndarray) -> np.ndarray:
        mean = self.intercept + self.slope * k
        log_factorials = np.cumsum(np.log(np.arange(m.max(initial=0) + 1).clip(1)))
        return m * np.log(mean) - mean - log_factorials[m]
