"""From the evidence of a cross or a stranger to the probability of a purebred."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.core.arrays import Bools, Floats, softmax
from snpselect.models.calibration import grid_minimum

# Of samples that are no purebred of a known class, the shares of crosses and of strangers.
_SORT_SHARES = np.array([0.8, 0.2])
# The shares of a reference set that may not be what they are said to be.
_IMPURE_SHARES = (0.005, 0.02, 0.08)


@dataclass(frozen=True)
class Purity:
    """The calibrated log Bayes factor against a purebred is a line in the model's own.

    The default takes the model's own as it stands.
    """

    slope: float = 1.0
    offset: float = 0.0

    def log_odds(self, evidence: Floats) -> Floats:
        """By sample, at even priors. `evidence` is `Origins.evidence`."""
        return self.slope * _against(evidence) + self.offset

    def probabilities(self, evidence: Floats, cross_prior: float) -> Floats:
        """Samples × 3: of a purebred, a cross and a stranger."""
        log_odds = self.log_odds(evidence) + np.log(cross_prior / (1 - cross_prior))
        pure = np.exp(-np.logaddexp(0, log_odds))[:, None]
        sorts = softmax(self.slope * evidence + np.log(_SORT_SHARES))
        return np.hstack([pure, (1 - pure) * sorts])

    @classmethod
    def learn(cls, evidence: Floats, crossed: Bools, weights: Floats) -> Self:
        """Logistic regression on held-out purebreds and their crosses, which weigh as much.

        Some of a real herd's purebreds are crosses, and would flatten the line if believed.
        """
        signs = np.where(crossed, -1, 1)
        against = _against(evidence)

        def loss(log_slope: float, offset: float) -> float:
            wrong_way = np.clip(signs * (np.exp(log_slope) * against + offset), -50, 50)
            right = 1 / (1 + np.exp(wrong_way))
            fits = (weights @ np.log(right + impure * (1 - 2 * right)) for impure in _IMPURE_SHARES)
            # Where crosses are plain to see, the data leave the line free, and it stays as it is.
            return float(-max(fits) + log_slope**2 / 2 + offset**2 / 2)

        log_slope, offset = grid_minimum(loss, (0.0, 0.0), (3.0, 3.0))
        return cls(float(np.exp(log_slope)), float(offset))


def _against(evidence: Floats) -> Floats:
    return np.asarray(np.logaddexp(*(evidence + np.log(_SORT_SHARES)).T))
