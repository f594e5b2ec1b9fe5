"""Each marker as a point per class, so that distance is evidence between classes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from snpselect.data.arrays import Floats, Ints, ratio, spread
from snpselect.data.counts import GenotypeCounter
from snpselect.data.dataset import Cohort, Dataset
from snpselect.data.frequencies import FrequencyPrior
from snpselect.data.preparation import class_moments, view_of
from snpselect.settings.steps import PanelSettings

_BACKGROUND_GENES = 2000
# A gene's variance is averaged with this many degrees of freedom of the typical gene's.
_PRIOR_FREEDOM = 4
_BLOCK_POINTS = 2**16


@dataclass(frozen=True, eq=False)
class Points:
    # Dimensions × classes × markers.
    places: Floats
    # Classes × markers: the share of a class that has a value.
    call_rates: Floats

    def separation(self, first: Ints, second: Ints) -> Floats:
        """Pairs × markers."""
        squares = sum((axis[first] - axis[second]) ** 2 for axis in self.places)
        return squares * self.call_rates[first] * self.call_rates[second]

    def weighted_separation(self) -> Callable[[Floats], Floats]:
        """A function from pair weights to each marker's weighted sum of separations.

        That sum is a quadratic form in the weights, so no pairs × markers array is needed.
        """
        centred = self.places - self.places.mean(axis=1, keepdims=True)
        scaled = centred * self.call_rates
        right = np.concatenate([self.call_rates[None], scaled])
        left = np.concatenate([(scaled * centred).sum(axis=0, keepdims=True), -scaled])
        return lambda weights: 2 * np.einsum("dkm,dkm->m", left, weights.astype(np.float32) @ right)


class Space:
    """Points for genotypes or for expression values, learned from one cohort."""

    def __init__(self, dataset: Dataset, cohort: Cohort, settings: PanelSettings) -> None:
        self.dataset, self.cohort = dataset, cohort
        self.view = view_of(
            dataset, spread(dataset.n_markers, _BACKGROUND_GENES), cohort.rows, settings
        )
        self.block = _BLOCK_POINTS // len(cohort.names)
        if dataset.is_genotypes:
            self.prior, self.counter = (
                FrequencyPrior.of(dataset, cohort),
                GenotypeCounter(dataset, [cohort]),
            )
            inbreeding = self.prior.inbreeding
        else:
            variances = self._moments(self.view.markers)[2]
            self.usual_variance = (
                float(np.median(variances[variances > 0])) if variances.any() else 1.0
            )
            self.block, inbreeding = (
                min(self.block, next(dataset.blocks()).stop),
                np.zeros(len(cohort.names)),
            )
        # An inbred line's two alleles are one piece of evidence.
        self.efficiency = 2 / (2 + inbreeding[:, None] + inbreeding)

    def points(self, markers: Ints) -> Points:
        if self.dataset.is_genotypes:
            [counts] = self.counter(markers)
            called, alt = counts.sum(axis=0), self.prior.frequencies(counts)
            places = np.array([alt, np.sqrt(alt * (1 - alt))]) / np.sqrt(
                1 + self.prior.marker_inbreeding(counts)
            )
        else:
            called, means, variances, freedom = self._moments(markers)
            # The typical variance only ever adds doubt: unlogged genes differ too much in scale.
            prior = np.maximum(self.usual_variance, variances)
            moderated = (freedom * variances + _PRIOR_FREEDOM * prior) / (freedom + _PRIOR_FREEDOM)
            centre = ratio((called * means).sum(axis=0), called.sum(axis=0))
            places = ((means - centre) / np.sqrt(8 * moderated))[None]
        return Points(
            places.astype(np.float32), (called / self.cohort.sizes[:, None]).astype(np.float32)
        )

    def evidence(self, separation: Floats) -> Floats:
        """The Bhattacharyya distance that a separation stands for."""
        distance = (
            -np.log1p(-np.minimum(separation, 0.99)) if self.dataset.is_genotypes else separation
        )
        return np.asarray(distance * self.efficiency)

    def _moments(self, markers: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        values = self.view.of_markers(markers).values()
        values -= np.fmin.reduce(values, axis=1, keepdims=True)  # So a constant is exactly zero.
        called, means, residuals = class_moments(
            values, self.cohort.classes, len(self.cohort.names)
        )
        freedom = called.sum(axis=0) - np.count_nonzero(called, axis=0)
        return called, means, ratio(np.einsum("ij,ij->i", residuals, residuals), freedom), freedom
