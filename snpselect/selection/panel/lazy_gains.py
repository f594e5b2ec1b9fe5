"""Finding the marker with the best gain, without weighing every marker at every turn.

A gain is linear in the pairs' weights, so it can rise no more than the weight that rose most.
"""

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, ratio
from snpselect.core.locus_type import ClassPoints
from snpselect.selection.panel.separation import factors

_ROUNDING = 1e-4


class LazyGains:
    def __init__(self, points: ClassPoints) -> None:
        self._markers = points.markers
        # Features × factors × classes, so that any few are quick to gather.
        self._left, self._right = (each.transpose(2, 0, 1).copy() for each in factors(points))
        self._weights: Floats = np.zeros((len(points.call_rates),) * 2)
        # By feature: its weighted separation when it was last weighed, and the most it is now.
        self._last = np.zeros(points.markers.total, np.float32)
        self._most = np.zeros(points.markers.total)

    def __call__(self, weights: Floats, novelty: Floats, eligible: Bools) -> Floats:
        """By marker. Exact for the best that is eligible; the others may be stale, and are less."""
        if weights[self._weights == 0].any():
            self._weigh(weights, np.arange(len(self._last)))
        else:
            self._most *= ratio(weights, self._weights).max()
            self._weigh_contenders(weights, novelty, eligible)
        self._weights = weights
        return self._markers.sum(np.minimum(self._last, self._most) * novelty)

    def _weigh_contenders(self, weights: Floats, novelty: Floats, eligible: Bools) -> None:
        markers = self._markers
        # The best gain is at least that of the marker that led before.
        leader = (markers.sum(self._last * novelty) * eligible).argmax()
        self._weigh(weights, markers.rows(np.array([leader])))
        most = markers.sum(self._most * novelty)
        least_best = most[leader] * eligible[leader] * (1 - _ROUNDING)
        self._weigh(weights, np.flatnonzero(markers.spread(eligible & (most >= least_best))))

    def _weigh(self, weights: Floats, features: Ints) -> None:
        left, right = self._left[features], self._right[features]
        weighted = right.reshape(-1, len(weights)) @ weights.astype(np.float32)
        separations = 2 * np.einsum("fdk,fdk->f", left, weighted.reshape(left.shape))
        self._last[features] = self._most[features] = separations
