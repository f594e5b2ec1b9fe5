"""The covariance of allele frequencies between classes, beyond their sampling noise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from snpselect.core.arrays import Floats, ratio


@dataclass(frozen=True, eq=False)
class Drift:
    """In contrasts between classes that are independent, and whose noise has a variance of one."""

    # Contrasts × classes. The classes' common mean is no contrast, and so is left free.
    basis: Floats
    # By contrast: the variance that drift adds.
    variances: Floats

    @classmethod
    def learn(cls, deviations: Floats, noise: Floats) -> Self:
        """From classes × markers, and each class's sampling variance."""
        whitening = _whitening(noise)
        contrasts = whitening.astype(deviations.dtype) @ deviations
        count, markers = contrasts.shape
        observed = (contrasts @ contrasts.T).astype(float) / markers
        drift = observed - np.eye(count)

        # Where drift is faint its pattern is mostly noise, so it is drawn toward that of
        # unrelated classes by the share that noise accounts for: Ledoit and Wolf's rule.
        unrelated = whitening @ whitening.T
        unrelated *= ratio(max(np.trace(drift), 0), np.trace(unrelated))
        fourth_moment = ((contrasts**2).sum(axis=0, dtype=float) ** 2).mean()
        error = (fourth_moment - (observed**2).sum()) / markers
        pull = np.clip(ratio(error, ((drift - unrelated) ** 2).sum()), 0, 1)
        # That rule heeds the large variances. The small ones, which say what a class may borrow,
        # come out at nothing once there are nearly as many classes as markers.
        pull = max(pull, count**2 / (count**2 + markers**2))
        variances, directions = np.linalg.eigh(drift + pull * (unrelated - drift))

        # A variance within its standard error of zero is not known to be zero.
        standard_error = np.sqrt(2 / (markers * max(count, 1)))
        return cls(directions.T @ whitening, np.maximum(variances, standard_error))

    def with_noise(self, noise: Floats) -> Self:
        """The same drift, seen through more or fewer samples."""
        whitening = _whitening(noise)
        change = whitening @ self._inverse
        variances, directions = np.linalg.eigh(change * self.variances @ change.T)
        return type(self)(directions.T @ whitening, np.maximum(variances, 0))

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.pinv(self.basis)

    @property
    def covariance(self) -> Floats:
        """Classes × classes: that of the observed deviations from their mean."""
        return self._inverse * (1 + self.variances) @ self._inverse.T

    @property
    def precision(self) -> Floats:
        """Classes × classes: that of the observed deviations at a usual marker."""
        return self.basis.T / (1 + self.variances) @ self.basis

    @property
    def usual_variance(self) -> float:
        """That of a class's true deviation, which is about its Fst."""
        return float(ratio(self.variances.sum(), (self.basis**2).sum(), 1))


def _whitening(noise: Floats) -> Floats:
    """Contrasts × classes."""
    first = np.eye(len(noise))
    contrasts = first[1:] - first[0]
    return np.linalg.solve(np.linalg.cholesky(contrasts * noise @ contrasts.T), contrasts)
