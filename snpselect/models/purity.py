"""From the evidence of a cross or a stranger to the probability of a purebred."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from snpselect.core.arrays import Bools, Floats, softmax
from snpselect.models.calibration import grid_minimum

# Of samples that are no purebred of a known class, the shares of crosses and of strangers.
_SORT_SHARES = np.array([0.8, 0.2])
# The shares of a reference set that may not be what they are said to be.
_IMPURE_SHARES = (0.005, 0.02, 0.08)
# For `Purity.usual`. On real chips, fitted slopes are near these, and offsets −1.6 to −2.7.
_INDEPENDENT_MARKERS = 1000
_LEEWAY = 2.0
# Nine in ten standard normal values are smaller than this.
_NINE_IN_TEN = 1.645


@dataclass(frozen=True)
class Purity:
    """The calibrated log Bayes factor against a purebred is a line in the model's own."""

    slope: float
    offset: float
    # What `ancestry` multiplies log-likelihoods by, so that its intervals hold.
    trust: float

    @classmethod
    def usual(cls, markers: int) -> Self:
        """With no held-out samples to go by. A panel's likelihoods are taken as they stand.

        A whole chip's are not: its markers are linked, and show that no real animal is quite pure.
        """
        slope = min(1.0, _INDEPENDENT_MARKERS / markers)
        return cls(slope, _LEEWAY * (slope - 1), slope**0.5)

    def log_odds(self, evidence: Floats) -> Floats:
        """By sample, at even priors. `evidence` is `Origins.evidence`."""
        return self.slope * _against(evidence) + self.offset

    def probabilities(self, evidence: Floats, cross_prior: float) -> Floats:
        """Samples × 3: of a purebred, a cross and a stranger."""
        log_odds = self.log_odds(evidence) + np.log(cross_prior / (1 - cross_prior))
        pure = np.exp(-np.logaddexp(0, log_odds))[:, None]
        sorts = softmax(self.slope * evidence + np.log(_SORT_SHARES))
        return np.hstack([pure, (1 - pure) * sorts])

    def fitted(self, evidence: Floats, crossed: Bools, weights: Floats, errors: Floats) -> Self:
        """Logistic regression on held-out purebreds and their crosses, which weigh as much.

        Some of a real herd's purebreds are crosses, and would flatten the line if believed.
        `errors` are those of known mixes' fractions, in the model's standard errors.
        """
        signs = np.where(crossed, -1, 1)
        against = _against(evidence)
        start = (float(np.log(self.slope)), self.offset)

        def loss(log_slopes: Floats, offset: float) -> Floats:
            wrong_way = np.clip(signs * (np.exp(log_slopes)[:, None] * against + offset), -50, 50)
            right = 1 / (1 + np.exp(wrong_way))
            fits = [np.log(right + impure * (1 - 2 * right)) @ weights for impure in _IMPURE_SHARES]
            # Where crosses are plain to see, the data leave the line free, and it stays as it is.
            moved = (log_slopes - start[0]) ** 2 + (offset - start[1]) ** 2
            return np.asarray(moved / 2 - np.max(fits, axis=0))

        log_slope, offset = grid_minimum(loss, start, (3.0, 3.0))
        spread = max(float(np.quantile(np.abs(errors), 0.9)) / _NINE_IN_TEN, 1)
        return replace(self, slope=float(np.exp(log_slope)), offset=float(offset), trust=spread**-2)


def _against(evidence: Floats) -> Floats:
    return np.asarray(np.logaddexp(*(evidence + np.log(_SORT_SHARES)).T))
