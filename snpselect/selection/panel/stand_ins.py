"""For each marker of a panel, the others that would best replace it, given the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Floats, Ints, MarkerRows, best_first, ratio
from snpselect.core.locus_type import ClassSpace
from snpselect.selection.panel.greedy import Goal
from snpselect.selection.panel.growing import GrowingPanel, targets_of

# In a larger panel, neighbours in its order are taken out together, which bounds the cost.
_MOST_LEFT_OUT = 512
_MOST_OPTIONS = 4096


class Options(NamedTuple):
    """One marker's possible replacements, the best first."""

    markers: MarkerRows
    merits: Floats


def replacements(
    space: ClassSpace, panel: MarkerRows, candidates: MarkerRows, goal: Goal, count: int
) -> list[Options]:
    """A merit is the candidate's gain over the original's. `count` is for each marker."""
    pool = np.concatenate([panel, candidates])
    most = min(2 * count * len(panel), _MOST_OPTIONS)
    growing = GrowingPanel(space, pool, targets_of(space, goal.aim))
    spacing = goal.spacing
    crowding = spacing.crowding(candidates, panel) if spacing else np.zeros(len(candidates))
    found = []
    together = -(-len(panel) // _MOST_LEFT_OUT)
    for left_out, rest in _without_each(growing, np.arange(len(panel)), together):
        gains = rest.remaining.gains(rest.weights())
        for marker in left_out:
            own = spacing.crowding(candidates, panel[marker : marker + 1]) if spacing else 0
            merits = ratio(gains[len(panel) :], gains[marker]) * (crowding == own)
            best = best_first(merits)[:most]
            best = best[merits[best] > 0]
            found.append(Options(candidates[best], merits[best]))
    return found


def _without_each(
    panel: GrowingPanel, absent: Ints, together: int
) -> Iterator[tuple[Ints, GrowingPanel]]:
    """Each of `absent` in turn, with the panel of all others. Halving shares most of the work."""
    if len(absent) <= together:
        yield absent, panel
        return
    halves = np.array_split(absent, 2)
    for left_out, taken in (halves, halves[::-1]):
        branch = panel.branch()
        coming = np.zeros(len(panel.points.markers))
        coming[taken] = np.arange(len(taken), 0, -1)
        for marker in taken.tolist():
            coming[marker] = 0
            branch.take(marker, branch.weights(), coming)
        yield from _without_each(branch, left_out, together)


def each_once(options: list[Options], count: int) -> tuple[Ints, Floats]:
    """Count × markers, or -1, and their merits. Earlier markers choose first, a round at a time."""
    chosen = np.full((count, len(options)), -1)
    merits = np.zeros(chosen.shape)
    used: set[int] = set()
    for number in range(count):
        for at, own in enumerate(options):
            free = (place for place, row in enumerate(own.markers) if row not in used)
            if (place := next(free, None)) is not None:
                used.add(own.markers[place])
                chosen[number, at] = own.markers[place]
                merits[number, at] = own.merits[place]
    return chosen, merits
