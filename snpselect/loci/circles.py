"""Which samples to compare, where there are too many for all pairs."""

import numpy as np

from snpselect.core.arrays import ClassCodes, Ints, SampleRows, spread
from snpselect.core.dataset import Dataset
from snpselect.core.limits import MAX_PAIRWISE_SAMPLES
from snpselect.core.locus_type import features_of
from snpselect.core.view import View

# An SVM and k-NN can lean on a single relative, so all pairs are compared wherever they can run.
MOST_FOR_ALL_PAIRS = MAX_PAIRWISE_SAMPLES
CLASS_CIRCLE = 1024
_ALIKE_CIRCLE = 128
# Twins that differ in a twentieth of their calls meet in over half of the sortings.
_SORTINGS = 10
_MARKERS_IN_A_KEY = 24
_MARKERS_TRIED = 4 * _SORTINGS * _MARKERS_IN_A_KEY
_SAMPLES_FOR_SPREAD = 500


def class_circles(classes: ClassCodes) -> list[Ints]:
    """Each class, or stretches of a large one: relatives tend to be filed together."""
    members = (np.flatnonzero(classes == code) for code in np.unique(classes))
    return [circle for own in members for circle in _cut(own, CLASS_CIRCLE)]


def alike_circles(dataset: Dataset, rows: SampleRows) -> list[Ints]:
    """Neighbours when sorted by a few markers, several times over. Twins seldom stay apart."""
    view = features_of(View(dataset, spread(dataset.n_markers, _MARKERS_TRIED), rows)).view
    view = view.of_markers(view.markers[spread(len(view.markers), _MARKERS_TRIED)])
    sampled = np.nan_to_num(view.of_rows(rows[spread(len(rows), _SAMPLES_FOR_SPREAD)]).values())
    middles = sampled.mean(axis=1, keepdims=True)
    # The markers that come nearest to halving the samples.
    lopsided = np.abs((sampled > middles).mean(axis=1) - 0.5)
    best = np.argsort(lopsided, kind="stable")[: _SORTINGS * _MARKERS_IN_A_KEY]
    circles: list[Ints] = []
    for sorting in range(min(_SORTINGS, len(best))):
        own = best[sorting::_SORTINGS]
        above = view.of_markers(view.markers[own]).values() > middles[own]
        keys = 2 ** np.arange(len(own))[::-1] @ above
        circles += map(np.sort, _cut(np.argsort(keys, kind="stable"), _ALIKE_CIRCLE))
    return circles


def _cut(members: Ints, most: int) -> list[Ints]:
    return np.array_split(members, -(-len(members) // most))
