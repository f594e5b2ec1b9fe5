"""A one-against-one SVM, cross-validated over a grid of C on one kernel matrix.

The solver is SMO with second-order working sets (Fan, Chen and Lin 2005), on signed weights
that sum to zero. Samples are sorted by class, so a pair of classes is two runs of columns and
nothing is copied. A held-out sample stays in the problem with its weight pinned at zero, so its
gradient is its decision value. Each pair is solved only as far as its votes need: until every
decision that is asked of it is several times farther from zero than the remaining violation, or
that violation is down to libsvm's tolerance.
"""

from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper, kernel
from snpselect.kernels.vectors import (
    LANES,
    first_where,
    lane_numbers,
    largest,
    load,
    multiply_add,
    smallest,
    splat,
    store,
    where,
)

# LIBSVM's default.
TOLERANCE = 1e-3
FIRST_TOLERANCE = 0.1
_CLEARANCE = 4.0
_MAX_ITERATIONS = 10_000_000
_FAR = 1e30
_FLAT = 1e-12


class Layout(NamedTuple):
    """What every subset shares. A slot is a sample's place once classes are padded to vectors."""

    class_start: Array  # first sample of each class, and the end
    slot_start: Array  # first slot of each class, and the end
    pair_start: Array  # classes × classes: where a pair's weights start
    fold_of: Array  # by sample
    cap: Array  # folds × slots: the bound on a weight at C = 1; zero if held out or padding
    held_out: Array  # folds × slots: 1 or 0


class Solution(NamedTuple):
    weight: Array  # folds × pair slots
    gradient: Array  # folds × pair slots: the label less the weighted kernel sum
    bias: Array  # folds × classes × classes
    violation: Array  # folds × classes × classes
    # Scratch space. Barriers are added to gradients, to rule out weights that can't move.
    losses: Array
    beaten_by: Array
    rise_barrier: Array
    fall_barrier: Array
    column_of: Array


@helper
def _open_pair(layout: Layout, state: Solution, fold: int, a: int, b: int, c: float) -> int:
    """Set the barriers and each vector's first column; return the pair's number of slots."""
    weight = state.weight[fold, layout.pair_start[a, b] :]
    at = 0
    for code, toward, away, far in (
        (a, state.rise_barrier, state.fall_barrier, -_FAR),
        (b, state.fall_barrier, state.rise_barrier, _FAR),
    ):
        cap = layout.cap[fold, layout.slot_start[code] : layout.slot_start[code + 1]]
        for slot in range(0, len(cap), LANES):
            state.column_of[(at + slot) // LANES] = layout.class_start[code] + slot
        for slot in range(len(cap)):
            here = np.uint64(at + slot)
            toward[here] = 0.0 if abs(weight[here]) < c * cap[slot] else far
            away[here] = 0.0 if weight[here] != 0 else -far
        at += len(cap)
    return at


@helper
def _bounds(layout: Layout, fold: int, a: int, b: int, c: float, slot: int) -> tuple[float, float]:
    split = layout.slot_start[a + 1] - layout.slot_start[a]
    if slot < split:
        return 0.0, c * layout.cap[fold, layout.slot_start[a] + slot]
    return -c * layout.cap[fold, layout.slot_start[b] + slot - split], 0.0


@helper
def _solve(
    gram: Array,
    layout: Layout,
    state: Solution,
    fold: int,
    a: int,
    b: int,
    c: float,
    tolerance: float,
) -> None:
    """Improve one pair's solution until its violation is within `tolerance`."""
    slots = _open_pair(layout, state, fold, a, b, c)
    start = layout.pair_start[a, b]
    weight, gradient = state.weight[fold, start:], state.gradient[fold, start:]
    column_of = state.column_of
    stride = gram.shape[1]
    diagonal = splat(gram[0, 0])
    row_i = row_j = 0
    step = high = low = 0.0
    for _iteration in range(_MAX_ITERATIONS):
        # Apply the last step, and find the weight that most wants to rise.
        best = splat(-np.inf)
        worst = splat(np.inf)
        best_slot = splat(0)
        slot = lane_numbers()
        for at in range(0, slots, LANES):
            column = column_of[np.uint64(at) // np.uint64(LANES)]
            change = load(gram, row_j + column) - load(gram, row_i + column)
            current = multiply_add(splat(step), change, load(gradient, at))
            store(gradient, at, current)
            rising = current + load(state.rise_barrier, at)
            falling = current + load(state.fall_barrier, at)
            best_slot = where(rising > best, slot, best_slot)
            best = where(rising > best, rising, best)
            worst = where(falling < worst, falling, worst)
            slot = slot + splat(LANES)
        high, low = largest(best), smallest(worst)
        if not high - low > tolerance:
            break
        i = np.uint64(first_where(best == splat(high), best_slot))
        row_i = (column_of[i // np.uint64(LANES)] + np.int64(i) % LANES) * stride

        # Its partner is the weight whose fall gains most.
        best = splat(-1)
        slot = lane_numbers()
        for at in range(0, slots, LANES):
            column = column_of[np.uint64(at) // np.uint64(LANES)]
            gap = splat(high) - load(gradient, at) - load(state.fall_barrier, at)
            gap = where(gap > splat(0), gap, splat(0))
            curve = diagonal - load(gram, row_i + column)
            gain = gap * gap / where(curve > splat(_FLAT), curve, splat(_FLAT))
            best_slot = where(gain > best, slot, best_slot)
            best = where(gain > best, gain, best)
            slot = slot + splat(LANES)
        j = np.uint64(first_where(best == splat(largest(best)), best_slot))
        sample_j = column_of[j // np.uint64(LANES)] + np.int64(j) % LANES
        row_j = sample_j * stride

        _, ceiling_i = _bounds(layout, fold, a, b, c, int(np.int64(i)))
        floor_j, _ = _bounds(layout, fold, a, b, c, int(np.int64(j)))
        room_i = ceiling_i - weight[i]
        room_j = weight[j] - floor_j
        curvature = 2 * max(gram[0, 0] - gram.flat[row_i + sample_j], _FLAT)
        step = min((high - gradient[j]) / curvature, room_i, room_j)
        weight[i] = ceiling_i if step == room_i else weight[i] + step
        weight[j] = floor_j if step == room_j else weight[j] - step
        state.rise_barrier[i] = -_FAR if step == room_i else 0.0
        state.fall_barrier[i] = 0.0
        state.rise_barrier[j] = 0.0
        state.fall_barrier[j] = _FAR if step == room_j else 0.0
    state.bias[fold, a, b] = (high + low) / 2
    state.violation[fold, a, b] = min(high - low, tolerance)


@helper
def _next_tolerance(violation: float, nearest: float) -> float:
    """Zero if a decision this near to zero is settled."""
    if violation <= TOLERANCE or nearest > _CLEARANCE * violation:
        return 0.0
    return max(TOLERANCE, violation / 8, min(violation / 2, nearest / _CLEARANCE))


@helper
def _judge_own(layout: Layout, state: Solution, fold: int, a: int, b: int, record: bool) -> float:
    """The decision nearest to zero among a pair's own held-out samples; may count their losses."""
    nearest = splat(_FAR)
    at = layout.pair_start[a, b]
    for code, label in ((a, 1.0), (b, -1.0)):
        for slot in range(layout.slot_start[code], layout.slot_start[code + 1], LANES):
            decision = splat(label + state.bias[fold, a, b]) - load(state.gradient[fold], at)
            held = load(layout.held_out[fold], slot)
            won_by_a = decision > splat(0)
            size = where(won_by_a, decision, splat(0) - decision)
            nearest = where((held > splat(0)) & (size < nearest), size, nearest)
            if record:
                lost = held * where(won_by_a, splat(label < 0), splat(label > 0))
                store(state.losses, slot, lost + load(state.losses, slot))
                victor = where(lost > splat(0), splat(a + b - code), load(state.beaten_by, slot))
                store(state.beaten_by, slot, victor)
            at += LANES
    return smallest(nearest)


@helper
def _decision(gram: Array, layout: Layout, state: Solution, sample: int, a: int, b: int) -> float:
    fold = layout.fold_of[sample]
    at = layout.pair_start[a, b]
    decision = state.bias[fold, a, b]
    for code in (a, b):
        row = gram[sample, layout.class_start[code] : layout.class_start[code + 1]]
        weight = state.weight[fold, at:]
        for member in range(len(row)):
            decision += weight[member] * row[member]
        at += layout.slot_start[code + 1] - layout.slot_start[code]
    return decision


@helper
def _winner(gram: Array, layout: Layout, state: Solution, c: float, sample: int, own: int) -> int:
    """The class with the fewest lost duels, and the first of those, as in libsvm."""
    classes = len(layout.pair_start)
    fold = layout.fold_of[sample]
    slot = layout.slot_start[own] + sample - layout.class_start[own]
    best = own
    fewest = int(state.losses[slot])
    # Likely winners go first, since a clear duel is a cheap one: as rival, a class that beat the
    # sample's own; as its opponents, the leader and then the sample's own class.
    for step in range(classes):
        if fewest == 0:
            break
        rival = (int(state.beaten_by[slot]) + step) % classes
        allowed = fewest - (rival > best)
        losses = 0
        for turn in range(-2, classes if rival != own else -2):
            other = turn if turn >= 0 else best if turn == -2 else own
            if losses > allowed:
                break
            if other == rival or (turn > -2 and other == best) or (turn > -1 and other == own):
                continue
            a, b = min(rival, other), max(rival, other)
            while True:
                decision = _decision(gram, layout, state, sample, a, b)
                tolerance = _next_tolerance(state.violation[fold, a, b], abs(decision))
                if tolerance == 0:
                    break
                _solve(gram, layout, state, fold, a, b, c, tolerance)
            losses += (decision > 0) != (rival == a)
        if rival != own and losses <= allowed:
            best = rival
            fewest = losses
    return best


@kernel
def cross_validate(
    gram: Array, layout: Layout, state: Solution, grid: Array, first_tolerance: float, calls: Array
) -> None:
    """Fill `calls` (grid × samples) with each held-out sample's class. `grid` rises.

    Every diagonal entry of `gram` is the same. Each C starts from the solution for the last,
    which is already final if no weight was at its bound.
    """
    classes = len(layout.pair_start)
    for index in range(len(grid)):
        c = grid[index]
        for slot in range(len(state.losses)):
            state.losses[slot] = 0
        for a in range(classes):
            for b in range(a + 1, classes):
                for fold in range(len(layout.cap)):
                    if index == 0:
                        _clear_pair(layout, state, fold, a, b)
                    tolerance = first_tolerance
                    while tolerance > 0:
                        _solve(gram, layout, state, fold, a, b, c, tolerance)
                        nearest = _judge_own(layout, state, fold, a, b, False)
                        tolerance = _next_tolerance(state.violation[fold, a, b], nearest)
                    _judge_own(layout, state, fold, a, b, True)
        for own in range(classes):
            for sample in range(layout.class_start[own], layout.class_start[own + 1]):
                calls[index, sample] = _winner(gram, layout, state, c, sample, own)


@helper
def _clear_pair(layout: Layout, state: Solution, fold: int, a: int, b: int) -> None:
    at = layout.pair_start[a, b]
    for code, label in ((a, 1.0), (b, -1.0)):
        slots = layout.slot_start[code + 1] - layout.slot_start[code]
        weight, gradient = state.weight[fold, at:], state.gradient[fold, at:]
        for slot in range(slots):
            weight[slot] = 0.0
            gradient[slot] = label
        at += slots
