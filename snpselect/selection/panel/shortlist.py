"""One pass over all candidates, which keeps those worth weighing at every turn."""

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, MarkerRows, best_first, ratio, spans, spread
from snpselect.core.context import Context
from snpselect.core.locus_type import ClassSpace
from snpselect.selection.panel.separation import mean_separations, separation, weighted_separation

_POOL = 5000
_POOL_PER_SLOT = 10
# Only a class's nearest rivals get markers of their own, so the cost is linear in classes.
_NEAREST_CLASSES = 6
# A pair's separations are put on one scale by a high quantile of this many markers'.
_SAMPLED_MARKERS = 4000
_HIGH_QUANTILE = 0.995
# One marker in this many is kept for being good in general.
_GENERAL_SHARE = 3


def shortlist(
    space: ClassSpace, candidates: MarkerRows, size: int, rivals: Bools, context: Context
) -> tuple[MarkerRows, MarkerRows]:
    """The markers that are best for some close pair of classes, or good for many pairs.

    Also all of the candidates, with those that are good for many pairs first. `rivals` is
    classes × classes: the pairs that are to be told apart.
    """
    if not len(candidates):
        return candidates, candidates
    wanted = max(_POOL, _POOL_PER_SLOT * size)
    sample = space.points(candidates[spread(len(candidates), _SAMPLED_MARKERS)])
    typical = mean_separations(sample)
    first, second = _close_pairs(np.where(rivals, typical, np.inf))
    high = np.quantile(separation(sample, first, second), _HIGH_QUANTILE, axis=1, keepdims=True)
    units = ratio(1, high).astype(np.float32)
    weights = ratio(rivals, np.sqrt(typical))

    def merits(part: slice) -> Floats:
        points = space.points(candidates[part])
        for_one_pair = (separation(points, first, second) * units).max(axis=0)
        return np.array([for_one_pair, points.markers.sum(weighted_separation(points)(weights))])

    blocks = spans(len(candidates), space.block)
    special, general = np.concatenate(context.map(merits, blocks), axis=1)
    by_merit = best_first(general)
    special[by_merit[: wanted // _GENERAL_SHARE]] = np.inf
    return candidates[np.sort(best_first(special)[:wanted])], candidates[by_merit]


def nearest_rivals(typical: Floats) -> Ints:
    """Classes × rivals, from the classes' mean separations."""
    others = typical + np.diag(np.full(len(typical), np.inf))
    return np.argsort(others, axis=1)[:, : min(_NEAREST_CLASSES, len(typical) - 1)]


def _close_pairs(typical: Floats) -> Ints:
    """2 × pairs: each class with its nearest others, once."""
    nearest = nearest_rivals(typical)
    own = np.repeat(np.arange(len(typical)), nearest.shape[1])
    pairs = np.unique(np.sort([own, nearest.ravel()], axis=0), axis=1)
    return pairs[:, np.isfinite(typical[*pairs])]
