"""What markers do to tell purebreds from backcrosses, the nearest of their crosses."""

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats, spread
from snpselect.core.locus_type import ClassPoints
from snpselect.selection.panel.error import slopes
from snpselect.selection.panel.separation import mean_separations

# With many classes each is set against some of the others, near and far, so the cost is linear.
_MOST_PAIRS = 1000
_FEWEST_PARTNERS = 8
# For a locus with no calls, whose alleles have no frequencies.
_LEAST_AFFINITY = 1e-6


class Backcrosses:
    """A backcross differs from a purebred in one gamete, half of which is the other class's."""

    def __init__(self, points: ClassPoints) -> None:
        classes = len(points.call_rates)
        others = np.argsort(mean_separations(points) - np.eye(classes), axis=1)[:, 1:]
        partners = others[:, spread(classes - 1, max(_MOST_PAIRS // classes, _FEWEST_PARTNERS))]
        self._own = np.repeat(np.arange(classes), partners.shape[1])
        self._other = partners.ravel()
        self._classes = classes
        self._markers = points.markers
        # Markers × pairs, and their sums over the markers taken.
        self._distances = _gamete_distances(points, self._own, self._other).T.copy()
        self._totals = np.zeros(len(self._own))

    def gains(self, novelty: Floats) -> Floats:
        """By marker: how fast it lowers the share of backcrosses that pass, up to a factor."""
        weights = slopes(self._totals)
        gains = self._distances @ (weights / weights.sum()).astype(np.float32)
        return np.asarray(gains * self._by_marker(novelty))

    def _by_marker(self, novelty: Floats) -> Floats:
        return np.asarray(self._markers.sum(novelty) / self._markers.sizes, np.float32)

    def pair_weights(self) -> Floats:
        """Classes × classes: where the gains come from."""
        weights = np.zeros((self._classes, self._classes))
        weights[self._own, self._other] = slopes(self._totals)
        return (weights + weights.T) / (2 * weights.sum())

    def take(self, marker: int, novelty: Floats) -> None:
        self._totals += self._distances[marker] * self._by_marker(novelty)[marker]


def _gamete_distances(points: ClassPoints, own: ClassCodes, other: ClassCodes) -> Floats:
    """Pairs × markers: Bhattacharyya's, between the gametes of a purebred and of an F1."""
    frequencies = points.frequencies
    assert frequencies is not None
    markers = points.markers
    mixed = (frequencies[own] + frequencies[other]) / 2
    affinity = markers.sum(np.sqrt(frequencies[own] * mixed))
    # A SNP's `ref` has no feature of its own.
    of_ref = ((1 - frequencies[own]) * (1 - mixed))[:, markers.starts]
    affinity += np.sqrt(of_ref * ~markers.several)
    distances = np.maximum(-np.log(np.maximum(affinity, _LEAST_AFFINITY)), 0)
    call_rates = points.call_rates[:, markers.starts]
    return np.asarray(distances * call_rates[own] * call_rates[other])
