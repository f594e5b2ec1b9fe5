"""Classes at some genes, by their means and spread: the profile, and `panel`'s space."""

from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, ClassCodes, Floats, MarkerRows, ratio
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort
from snpselect.core.locus_type import (
    BLOCK_POINTS,
    FEWEST_IN_A_BATCH,
    OVERRULE_BATCH_CHECK,
    ClassPoints,
)
from snpselect.core.messages import SnpselectError
from snpselect.core.moments import class_moments, row_means
from snpselect.core.segments import Segments
from snpselect.core.stored import Plain, Section, arrays_to_json
from snpselect.core.view import View
from snpselect.loci.expression.platforms import Platforms

# A gene's variance is averaged with this many degrees of freedom of the typical gene's.
_PRIOR_FREEDOM = 4
# A gene that is constant within classes is given this share of its variance between them.
_LEAST_VARIANCE = 0.01
# Keeps the logarithm of a perfect fit finite.
_LEAST_RESIDUAL = 0.1
# The share of genes out of range that condemns a batch, and one too small to judge otherwise.
_OUTSIDE_SHARE = 0.5
_OUTSIDE_SHARE_IF_FEW = 0.75
# A batch's genes may vary between these multiples of the training samples' spread.
_NARROWEST = 0.15
_WIDEST = 4
# A common shift needs this many genes, this many standard deviations, and most genes one way.
_FEWEST_SHIFTED = 6
_SHIFT = 0.6
_ONE_WAY = 0.7
FOR_ANY_SCALE = "Or fit with --classifier pairs, or give `predict` --adjust cohort."


@dataclass(frozen=True, eq=False)
class ExpressionProfile:
    # Classes × genes.
    means: Floats
    # By gene: the standard deviation within classes.
    spread: Floats

    @classmethod
    def train(cls, view: View, cohort: Cohort, priors: Floats, context: Context) -> Self:
        values = view.values()
        counts, means, residuals = class_moments(values, cohort.classes, len(cohort.names))
        freedom = counts.sum(axis=0) - np.count_nonzero(counts, axis=0)
        variance = ratio((residuals**2).sum(axis=1), freedom)
        means = np.where(counts > 0, means, row_means(values))
        return cls(means, np.sqrt(variance + _LEAST_VARIANCE * means.var(axis=0)))

    def _residuals(self, view: View, classes: ClassCodes) -> Floats:
        return ratio(view.values() - self.means[classes].T, self.spread[:, None])

    def atypicality(self, view: View, classes: ClassCodes) -> Floats:
        """The logarithm of the mean squared standardised residual."""
        return np.log(row_means(self._residuals(view, classes).T ** 2) + _LEAST_RESIDUAL)

    def scale_fault(self, view: View, classes: ClassCodes) -> str | None:
        """In words: how a batch as a whole is off the training scale, if it is."""
        values = view.values()
        usable = ~np.isnan(values).all(axis=1) & (self.spread > 0)
        if not usable.any():
            return None
        known = ExpressionProfile(self.means[:, usable], self.spread[usable])
        fault = known._out_of_range(values[usable])
        if not fault and len(classes) >= FEWEST_IN_A_BATCH:
            residuals = self._residuals(view, classes)[usable]
            fault = known._wrong_width(values[usable]) or _common_shift(residuals)
        return fault

    def require_same_coding(self, view: View, classes: ClassCodes) -> None:
        if fault := self.scale_fault(view, classes):
            raise SnpselectError(
                f"{view.dataset.name} seems to be on another scale than the training data: "
                f"{fault}. Give values prepared the same way (logged or not, the same units). "
                f"{FOR_ANY_SCALE} {OVERRULE_BATCH_CHECK}"
            )

    def _out_of_range(self, values: Floats) -> str | None:
        samples = values.shape[1]
        middle = np.nanmedian(values, axis=1)
        # Two standard deviations, and two standard errors of the batch's middle.
        margin = self.spread * (2 + 2 / np.sqrt(samples))
        below = middle < self.means.min(axis=0) - margin
        outside = below | (middle > self.means.max(axis=0) + margin)
        share = _OUTSIDE_SHARE if samples >= FEWEST_IN_A_BATCH else _OUTSIDE_SHARE_IF_FEW
        if outside.mean() > share:
            return f"{outside.sum()} of {len(outside)} genes lie outside the range of every class"
        return None

    def _wrong_width(self, values: Floats) -> str | None:
        width = np.median(np.nanstd(values, axis=1) / self.spread)
        # A batch of the two furthest classes, half and half, is this much wider than one class.
        mixed = np.median(np.sqrt(1 + np.ptp(self.means, axis=0) ** 2 / (4 * self.spread**2)))
        if _NARROWEST < width < _WIDEST * mixed:
            return None
        return f"its genes vary {width:.2g} times as much as in training"

    def value_sizes(self) -> Floats:
        return np.asarray(np.abs(self.means).max(axis=0) + self.spread)

    def to_json(self) -> Plain:
        return arrays_to_json(**vars(self))

    @classmethod
    def from_json(cls, stored: Section, classes: int, markers: pa.Table) -> Self:
        means = stored.numbers("means", (classes, len(markers)))
        return cls(means, stored.numbers("spread", (len(markers),), low=0))


def _common_shift(residuals: Floats) -> str | None:
    shifts = row_means(residuals)
    shift = np.median(shifts)
    large = abs(shift) > _SHIFT + 1.5 / np.sqrt(residuals.shape[1])
    if len(shifts) >= _FEWEST_SHIFTED and large and abs(np.sign(shifts).mean()) > _ONE_WAY:
        return f"its genes are shifted together, by {shift:+.1f} standard deviations"
    return None


class _GeneMoments(NamedTuple):
    # Classes × genes. Means are above the gene's lowest value, so a constant's is exactly zero.
    called: Floats
    means: Floats
    # By gene: the variance within classes, its degrees of freedom, and the lowest value.
    variances: Floats
    freedom: Floats
    floors: Floats


class ExpressionSpace:
    """A class is its standardised mean over √8, so squared distance is Bhattacharyya's."""

    weighed_jointly = True

    def __init__(self, view: View, cohort: Cohort) -> None:
        self.view = view
        self.cohort = cohort
        self.weights = view.dataset.balance(cohort)
        self.block = min(BLOCK_POINTS // len(cohort.names), next(view.dataset.blocks()).stop)
        self.efficiency: Floats = np.ones((len(cohort.names), len(cohort.names)))
        _, means, variances, _, floors = self._moments(view.markers)
        self.usual_variance = float(np.median(variances[variances > 0])) if variances.any() else 1.0
        self.levels = means.mean(axis=0) + floors
        # Whose noise is added to that within classes, if any.
        self.platforms: Platforms | None = None

    def elsewhere(self) -> Self:
        space = copy(self)
        space.platforms = Platforms.like(self.levels, self.usual_variance)
        return space

    def points(self, markers: MarkerRows) -> ClassPoints:
        called, means, variances, freedom, floors = self._moments(markers)
        # The typical variance only ever adds doubt: unlogged genes differ too much in scale.
        prior = np.maximum(self.usual_variance, variances)
        moderated = (freedom * variances + _PRIOR_FREEDOM * prior) / (freedom + _PRIOR_FREEDOM)
        total = moderated + (self.platforms.shift**2 if self.platforms else 0)
        centre = ratio((called * means).sum(axis=0), called.sum(axis=0))
        places = ((means - centre) / np.sqrt(8 * total))[None]
        call_rates = called / self.cohort.sizes[:, None]
        each = Segments.single(len(markers))
        points = ClassPoints(places.astype(np.float32), call_rates.astype(np.float32), each)
        if not self.platforms:
            return points
        shared = self.platforms.shared_shifts(centre + floors) / np.sqrt(total)
        return points._replace(own_share=moderated / total, shared_shifts=shared)

    def evidence(self, separation: Floats, several: Bools) -> Floats:
        return separation

    def _moments(self, markers: MarkerRows) -> _GeneMoments:
        values = self.view.of_markers(markers).values()
        floors = np.nan_to_num(np.fmin.reduce(values, axis=1))
        values -= floors[:, None]
        cohort = self.cohort
        classes = cohort.classes, len(cohort.names)
        called, means, residuals = class_moments(values, *classes, self.weights)
        freedom = called.sum(axis=0) - np.count_nonzero(called, axis=0)
        variances = ratio(np.einsum("ij,ij->i", residuals, residuals), freedom)
        return _GeneMoments(called, means, variances, freedom, floors)
