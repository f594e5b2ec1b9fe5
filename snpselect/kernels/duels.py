"""A one-against-one SVM's votes, cross-validated over a grid of C on one kernel matrix.

Each pair of classes is solved only as far as its votes need: until every decision that is asked
of it is twice as far from zero as the remaining violation, or that violation is down
to libsvm's tolerance.
"""

from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper, kernel
from snpselect.kernels.smo import (
    FAR,
    Layout,
    Pair,
    Solution,
    any_at_bound,
    ask,
    class_slot,
    clear,
    first_column,
    pair_of,
    solve,
)
from snpselect.kernels.vectors import (
    LANES,
    load,
    load_rounded,
    smallest,
    splat,
    store,
    total,
    where,
)

# LIBSVM's default.
TOLERANCE = 1e-3
FIRST_TOLERANCE = 0.25
_CLEARANCE = 2.0


class Tally(NamedTuple):
    """By slot: how the duels of a sample's own class went."""

    losses: Array
    beaten_by: Array


@helper
def _next_tolerance(violation: float, nearest: float) -> float:
    """Zero if a decision this near to zero is settled."""
    if violation <= np.float32(TOLERANCE) or not nearest <= _CLEARANCE * violation:
        return 0.0
    return max(TOLERANCE, violation / 8, min(violation / 2, nearest / _CLEARANCE))


@helper
def _own_decisions(state: Solution, pair: Pair, fold: int, slot: int):  # type: ignore[no-untyped-def]
    label = 1 if slot < pair.split else -1
    gradient = load(state.gradient, pair.start + fold * pair.slots + slot)
    return splat(label + state.bias[pair.a, pair.b, fold]) - gradient


@helper
def _nearest_own(layout: Layout, state: Solution, pair: Pair, fold: int) -> float:
    """The decision nearest to zero among a pair's own held-out samples."""
    nearest = splat(FAR)
    for slot in range(0, pair.slots, LANES):
        decision = _own_decisions(state, pair, fold, slot)
        held = load(layout.held_out, class_slot(layout, pair, fold, slot))
        size = where(decision > splat(0), decision, splat(0) - decision)
        nearest = where((held > splat(0)) & (size < nearest), size, nearest)
    return smallest(nearest)


@helper
def _settle_own(
    gram: Array, layout: Layout, state: Solution, pair: Pair, c: float, first_tolerance: float
) -> None:
    folds = turns = len(layout.cap)
    for fold in range(folds):
        ask(state, fold, fold, first_tolerance)
    while turns:
        solve(gram, layout, state, pair, c, turns)
        turns = 0
        for fold in range(folds):
            nearest = _nearest_own(layout, state, pair, fold)
            tolerance = _next_tolerance(state.violation[pair.a, pair.b, fold], nearest)
            ask(state, turns, fold, tolerance)
            turns += tolerance > 0


@helper
def _count_own(layout: Layout, state: Solution, tally: Tally, pair: Pair) -> None:
    for slot in range(0, pair.slots, LANES):
        in_a = slot < pair.split
        lost = splat(0)
        for fold in range(len(layout.cap)):
            won_by_a = _own_decisions(state, pair, fold, slot) > splat(0)
            held = load(layout.held_out, class_slot(layout, pair, fold, slot))
            lost = lost + held * where(won_by_a, splat(not in_a), splat(in_a))
        at = class_slot(layout, pair, 0, slot)
        store(tally.losses, at, lost + load(tally.losses, at))
        victor = splat(pair.b if in_a else pair.a)
        store(tally.beaten_by, at, where(lost > splat(0), victor, load(tally.beaten_by, at)))


@helper
def _decision(gram: Array, layout: Layout, state: Solution, pair: Pair, sample: int) -> float:
    fold = layout.fold_of[sample]
    row = sample * gram.shape[1]
    support = splat(0)
    for slot in range(0, pair.slots, LANES):
        weight = load_rounded(state.weight, pair.start + fold * pair.slots + slot)
        support = support + weight * load(gram, row + first_column(layout, pair, slot))
    return state.bias[pair.a, pair.b, fold] + total(support)


@helper
def _beats(
    gram: Array, layout: Layout, state: Solution, c: float, sample: int, one: int, other: int
) -> bool:
    pair = pair_of(layout, min(one, other), max(one, other))
    fold = layout.fold_of[sample]
    while True:
        decision = _decision(gram, layout, state, pair, sample)
        tolerance = _next_tolerance(state.violation[pair.a, pair.b, fold], abs(decision))
        if tolerance == 0:
            return (decision > 0) == (one == pair.a)
        ask(state, 0, fold, tolerance)
        solve(gram, layout, state, pair, c, 1)


@helper
def _is_right(
    gram: Array, layout: Layout, state: Solution, tally: Tally, c: float, sample: int, own: int
) -> bool:
    """As in libsvm, the call is the class with the fewest lost duels, and the first of those."""
    classes = len(layout.pair_start)
    slot = layout.slot_start[own] + sample - layout.class_start[own]
    own_losses = int(tally.losses[slot])
    if own_losses == 0:
        return True
    # The likeliest winner goes first: as a rival, and then as the other rivals' opponent.
    victor = int(tally.beaten_by[slot])
    for step in range(classes):
        rival = _counted_from(victor, step, classes)
        if rival == own:
            continue
        spare = own_losses - (rival > own)
        for turn in range(classes):
            other = _counted_from(victor, turn, classes)
            if other != rival and not _beats(gram, layout, state, c, sample, rival, other):
                spare -= 1
            # Either it has lost too many, or it can afford to lose all the rest.
            if spare < 0 or spare >= classes - 1 - turn:
                break
        if spare >= 0:
            return False
    return True


@helper
def _counted_from(first: int, step: int, count: int) -> int:
    return first + step if first + step < count else first + step - count


@helper
def _held_back(layout: Layout, state: Solution, c: float) -> bool:
    """Whether a larger C could change anything."""
    for a in range(len(layout.pair_start)):
        for b in range(a + 1, len(layout.pair_start)):
            if any_at_bound(layout, state, pair_of(layout, a, b), c):
                return True
    return False


@kernel
def cross_validate(
    gram: Array,
    layout: Layout,
    state: Solution,
    tally: Tally,
    grid: Array,
    first_tolerance: float,
    right: Array,
) -> None:
    """Fill `right` (grid × samples) with whether each gets its own class when held out.

    Every diagonal entry of `gram` is the same. `grid` rises: each C starts from the solution for
    the last, which is already final if no weight was at its bound.
    """
    classes = len(layout.pair_start)
    for index in range(len(grid)):
        c = grid[index]
        if index and not _held_back(layout, state, grid[index - 1]):
            for sample in range(right.shape[1]):
                right[index, sample] = right[index - 1, sample]
            continue
        for slot in range(len(tally.losses)):
            tally.losses[slot] = 0
        for a in range(classes):
            for b in range(a + 1, classes):
                pair = pair_of(layout, a, b)
                if index == 0:
                    clear(layout, state, pair)
                _settle_own(gram, layout, state, pair, c, first_tolerance)
                _count_own(layout, state, tally, pair)
        for own in range(classes):
            for sample in range(layout.class_start[own], layout.class_start[own + 1]):
                right[index, sample] = _is_right(gram, layout, state, tally, c, sample, own)
