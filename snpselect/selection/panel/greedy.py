"""Adding, one at a time, the marker that most lowers the expected error."""

from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, MarkerRows, codes_of, ratio, spread
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.locus_type import TOO_FEW_FOR_ORDER, ClassPoints, ClassSpace
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import view_of
from snpselect.selection.panel.backcrosses import Backcrosses
from snpselect.selection.panel.error import expected_error, pair_weights
from snpselect.selection.panel.linkage import remaining_in
from snpselect.selection.panel.shortlist import shortlist

# Markers from across the dataset, for what is usual in it.
_BACKGROUND_MARKERS = 2000
NO_DIFFERENCE = "no allowed marker differs between the classes."
# When crosses are the aim, every third marker still parts the classes, or few would be assigned.
_LABEL_TURN = 3
# A portable marker must have this share of the best gain on its own platform, until the error
# expected there is below the second figure.
_NEARLY_AS_GOOD = 0.6
_SOLVED = 0.001
_NO_GAIN = 1e-15
_NO_MARKERS = np.empty(0, int)


class GreedyOrder(NamedTuple):
    chosen: MarkerRows
    # By chosen marker: the separation that it added between the classes still confused.
    gains: Floats
    # The expected error before any marker, and after each.
    errors: Floats
    # The other candidates, the best by themselves first.
    others: MarkerRows


def space_of(dataset: Dataset, cohort: Cohort, settings: TransformSettings) -> ClassSpace:
    background = spread(dataset.n_markers, _BACKGROUND_MARKERS)
    return dataset.loci.class_space(view_of(dataset, background, cohort.rows, settings), cohort)


def greedy_order(
    space: ClassSpace,
    candidates: MarkerRows,
    size: int,
    context: Context,
    required: MarkerRows = _NO_MARKERS,
    aim: str = "label",
    portable: bool = False,
) -> GreedyOrder:
    """`required` markers come first, whether or not they are candidates.

    If `portable`, all but the first few are chosen as other platforms would measure them.
    """
    candidates = np.setdiff1d(candidates, required, assume_unique=True)
    targets = _targets(space, aim)
    rivals = targets[:, None] != targets
    elsewhere = space.elsewhere() if portable and size > TOO_FEW_FOR_ORDER else space
    listed, by_merit = shortlist(elsewhere, candidates, size, rivals, context)
    pool = np.concatenate([required, listed])
    home = None if elsewhere is space or not len(pool) else _Home(space, pool, targets)
    of_crosses = aim == "crosses"
    chosen, gains, errors = _choose(elsewhere, pool, len(required), size, targets, of_crosses, home)
    others = by_merit[~np.isin(by_merit, pool[chosen])]
    return GreedyOrder(pool[chosen], np.array(gains), np.array(errors), others)


def _targets(space: ClassSpace, aim: str) -> Ints:
    """By class: a code that it shares with those that it need not be told from."""
    parents = space.view.dataset.parents if aim == "parent" else {}
    return codes_of(np.array([parents.get(name, name) for name in space.cohort.names]))


def _relevance(points: ClassPoints, targets: Ints) -> Floats:
    """Classes × classes: one for a class's nearest rival in each parent, and less for the others.

    Two parents are no further apart than their nearest classes. Without this, the first picks
    part only pairs that later ones would part anyway.
    """
    if len(set(targets)) == len(targets):
        return np.ones(1)
    places = np.concatenate(points.places, axis=1, dtype=float)
    products = places @ places.T
    apart = products.diagonal() + products.diagonal()[:, None] - 2 * products
    nearest = np.full((targets.max() + 1, len(targets)), np.inf)
    np.minimum.at(nearest, targets, apart)
    shares = ratio(nearest[targets], apart, 1)
    return np.asarray(np.maximum(shares, shares.T) ** 2)


class _Home:
    """The panel so far on its own platform, where a portable one is to lose next to nothing."""

    def __init__(self, space: ClassSpace, pool: MarkerRows, targets: Ints) -> None:
        self._distance = np.where(targets[:, None] != targets, 0, np.inf)
        self._remaining = remaining_in(space, pool, space.points(pool))

    def affordable(self, chosen: list[int]) -> Bools:
        """By marker: whether it is nearly as good here as the best."""
        self._weights = pair_weights(self._distance)
        self._gains = self._remaining.gains(self._weights)
        self._gains[chosen] = -1
        if len(chosen) < TOO_FEW_FOR_ORDER:
            return np.asarray(self._gains == self._gains.max())
        solved = expected_error(self._distance) < _SOLVED
        return np.asarray(solved | (self._gains >= _NEARLY_AS_GOOD * self._gains.max()))

    def take(self, marker: int) -> None:
        separations, novelty = self._remaining.take(marker, self._weights, self._gains)
        self._distance += separations * novelty


def _choose(
    space: ClassSpace,
    pool: MarkerRows,
    required: int,
    size: int,
    targets: Ints,
    of_crosses: bool,
    home: _Home | None,
) -> tuple[list[int], list[float], list[Floats]]:
    """Positions in `pool`, of which the first `required` come first; their gains; the errors."""
    distance = np.where(targets[:, None] != targets, 0, np.inf)
    chosen: list[int] = []
    gains: list[float] = []
    errors = [expected_error(distance)]
    if not len(pool):
        return chosen, gains, errors
    points = space.points(pool)
    remaining = remaining_in(space, pool, points)
    relevance = _relevance(points, targets)
    backcrosses = Backcrosses(points) if of_crosses else None
    gain: Floats
    for turn in range(min(size, len(pool))):
        if backcrosses and (turn + 1) % _LABEL_TURN:
            weights = backcrosses.pair_weights()
            gain = backcrosses.gains(remaining.novelty)
        else:
            weights = pair_weights(distance) * space.efficiency * relevance
            gain = remaining.gains(weights)
        gain[chosen] = -1
        allowed = home.affordable(chosen) if home else True
        best = turn if turn < required else int(np.where(allowed, gain, -1).argmax())
        if gain[best] <= _NO_GAIN and turn >= required:
            break
        chosen.append(best)
        gains.append(max(float(gain[best]), 0))
        if home:
            home.take(best)
        if backcrosses:
            backcrosses.take(best, remaining.novelty)
        separations, novelty = remaining.take(best, weights, gain)
        evidence = space.evidence(separations, points.markers.several[best])
        distance += evidence * (novelty * space.efficiency)
        errors.append(expected_error(distance))
    return chosen, gains, errors
