"""What steers a search among subsets of equal fitness."""

import numpy as np

from snpselect.core.arrays import Bools, Floats, MarkerRows, spans, spread
from snpselect.core.locus_type import ClassSpace
from snpselect.core.settings.steps import ELBOW_WINDOW
from snpselect.selection.panel.error import expected_error, stabilised
from snpselect.selection.panel.separation import mean_separations, separation
from snpselect.selection.panel.shortlist import nearest_rivals

_SAMPLED_MARKERS = 4000
_BLOCK_BITS = 2**20


class Margin:
    """How far a subset parts each class from its nearest rivals, in `panel`'s model.

    That goes on rising after every sample is right. A marker is charged what the elbow asks of it,
    so a subset stops growing once more markers would change nothing.
    """

    def __init__(self, space: ClassSpace, candidates: MarkerRows) -> None:
        sample = space.points(candidates[spread(len(candidates), _SAMPLED_MARKERS)])
        rivals = nearest_rivals(mean_separations(sample))
        self._shape = rivals.shape
        own = np.repeat(np.arange(len(rivals)), rivals.shape[1])
        rivals = rivals.ravel()
        # Markers × pairs.
        self._evidence = np.empty((len(candidates), len(own)), np.float32)
        for part in spans(len(candidates), space.block):
            points = space.points(candidates[part])
            evidence = space.evidence(separation(points, own, rivals), points.markers.several)
            self._evidence[part] = evidence.T * space.efficiency[own, rivals]
        self._price = stabilised(expected_error(np.zeros(self._shape))) / ELBOW_WINDOW

    def __call__(self, subsets: Bools) -> Floats:
        distances = np.zeros((len(subsets), self._evidence.shape[1]))
        for part in spans(subsets.shape[1], _BLOCK_BITS // len(subsets)):
            distances += subsets[:, part].astype(np.float32) @ self._evidence[part]
        error = stabilised(expected_error(distances.reshape(-1, *self._shape)))
        cost = error + self._price * np.count_nonzero(subsets, axis=1)
        return np.asarray(-cost.round(6))
