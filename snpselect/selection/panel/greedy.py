"""Adding, one at a time, the marker that most lowers the expected error."""

from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, MarkerRows, spread
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.locus_type import TOO_FEW_FOR_ORDER, ClassSpace
from snpselect.core.places import Spacing
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import view_of
from snpselect.selection.panel.backcrosses import Backcrosses
from snpselect.selection.panel.error import expected_error
from snpselect.selection.panel.growing import GrowingPanel, targets_of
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


class Goal(NamedTuple):
    """What a panel is for."""

    aim: str = "label"
    # Whether all but its first few markers are chosen as other platforms would measure them.
    portable: bool = False
    spacing: Spacing | None = None

    def space_for(self, space: ClassSpace, size: int) -> ClassSpace:
        return space.elsewhere() if self.portable and size > TOO_FEW_FOR_ORDER else space


_PLAIN = Goal()


def greedy_order(
    space: ClassSpace,
    candidates: MarkerRows,
    size: int,
    context: Context,
    required: MarkerRows = _NO_MARKERS,
    goal: Goal = _PLAIN,
) -> GreedyOrder:
    """`required` markers come first, whether or not they are candidates."""
    targets = targets_of(space, goal.aim)
    elsewhere = goal.space_for(space, size)
    while True:
        candidates = np.setdiff1d(candidates, required, assume_unique=True)
        if goal.spacing:
            candidates = candidates[goal.spacing.clear_of(candidates, required)]
        listed, by_merit = shortlist(
            elsewhere, candidates, size, targets[:, None] != targets, context
        )
        pool = np.concatenate([required, listed])
        home = None if elsewhere is space or not len(pool) else _Home(space, pool, targets)
        chosen, gains, errors = _choose(elsewhere, pool, len(required), size, targets, goal, home)
        # Spacing can use up a shortlist whose markers lie together.
        if (
            len(chosen) in (size, len(required))
            or not goal.spacing
            or len(listed) == len(candidates)
        ):
            others = by_merit[~np.isin(by_merit, pool[chosen])]
            return GreedyOrder(pool[chosen], np.array(gains), np.array(errors), others)
        required = pool[chosen]


class _Home:
    """The panel so far on its own platform, where a portable one is to lose next to nothing."""

    def __init__(self, space: ClassSpace, pool: MarkerRows, targets: Ints) -> None:
        self._panel = GrowingPanel(space, pool, targets)

    def affordable(self, free: Bools, taken: int) -> Bools:
        """By marker: whether it is nearly as good here as the best."""
        self._weights = self._panel.weights()
        self._gains = np.where(free, self._panel.remaining.gains(self._weights), -1)
        best = self._gains.max()
        if taken < TOO_FEW_FOR_ORDER:
            return np.asarray(self._gains == best)
        return np.asarray((self._panel.error < _SOLVED) | (self._gains >= _NEARLY_AS_GOOD * best))

    def take(self, marker: int) -> None:
        self._panel.take(marker, self._weights, self._gains)


def _choose(
    space: ClassSpace,
    pool: MarkerRows,
    required: int,
    size: int,
    targets: Ints,
    goal: Goal,
    home: _Home | None,
) -> tuple[list[int], list[float], list[Floats]]:
    """Positions in `pool`, of which the first `required` come first; their gains; the errors."""
    chosen: list[int] = []
    gains: list[float] = []
    errors = [expected_error(np.where(targets[:, None] != targets, 0, np.inf))]
    if not len(pool):
        return chosen, gains, errors
    panel = GrowingPanel(space, pool, targets)
    remaining = panel.remaining
    backcrosses = Backcrosses(panel.points) if goal.aim == "crosses" else None
    free = np.ones(len(pool), bool)
    gain: Floats
    for turn in range(min(size, len(pool))):
        allowed = free & home.affordable(free, turn) if home else free
        eligible = np.arange(len(pool)) == turn if turn < required else allowed
        if backcrosses and (turn + 1) % _LABEL_TURN:
            weights = backcrosses.pair_weights()
            gain = backcrosses.gains(remaining.novelty)
        else:
            weights = panel.weights()
            gain = remaining.leading_gains(weights, eligible)
        gain[~free] = -1
        best = int(np.where(eligible, gain, -np.inf).argmax())
        if turn >= required and not (eligible[best] and gain[best] > _NO_GAIN):
            break
        chosen.append(best)
        gains.append(max(float(gain[best]), 0))
        free[best] = False
        if goal.spacing and turn >= required:
            free &= goal.spacing.clear_of(pool, pool[best : best + 1])
        if home:
            home.take(best)
        if backcrosses:
            backcrosses.take(best, remaining.novelty)
        panel.take(best, weights, gain)
        errors.append(panel.error)
    return chosen, gains, errors
