"""SMO with second-order working sets (Fan, Chen and Lin 2005), for one pair of classes.

Weights are signed, and sum to zero. Samples are sorted by class, so a pair of classes is two runs
of columns and nothing is copied. A held-out sample stays in the problem with its weight pinned at
zero, so its gradient is its decision value. A step is a long chain of dependent instructions, so
the folds take their steps in turns, and the processor overlaps them.
"""

from typing import Any, NamedTuple

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper
from snpselect.kernels.vectors import (
    LANES,
    largest,
    load,
    load_rounded,
    multiply_add,
    smallest,
    splat,
    store,
    tagged,
    where,
)

FAR = 1e30
_MAX_ITERATIONS = 10_000_000
_FLAT = 1e-12

# Where a fold is in its solving. Weight `i` rises by `step`, and weight `j` falls by as much.
PROGRESS = np.dtype(
    [(name, np.int64) for name in ("fold", "i", "j", "sample_i", "sample_j")]
    + [(name, np.float32) for name in ("step", "high", "low", "tolerance", "best")]
)
type Progress = Any


class Layout(NamedTuple):
    """What every subset shares. A slot is a sample's place once classes are padded to vectors."""

    class_start: Array  # first sample of each class, and the end
    slot_start: Array  # first slot of each class, and the end
    pair_start: Array  # classes × classes: where a pair's weights start
    fold_of: Array  # by sample
    cap: Array  # folds × slots: the bound on a weight at C = 1; zero if held out or padding
    held_out: Array  # folds × slots: 1 or 0


class Solution(NamedTuple):
    weight: Array  # for each pair, folds × its slots
    gradient: Array  # the same: the label less the weighted kernel sum
    bias: Array  # classes × classes × folds
    violation: Array  # classes × classes × folds
    # Scratch space. Barriers are added to gradients, to rule out weights that can't move.
    rise_barrier: Array
    fall_barrier: Array
    column_of: Array
    progress: Array


class Pair(NamedTuple):
    a: int
    b: int
    start: int
    # How many slots class `a` has, and both.
    split: int
    slots: int
    # Enough low bits to number the slots.
    mask: int


@helper
def pair_of(layout: Layout, a: int, b: int) -> Pair:
    split = layout.slot_start[a + 1] - layout.slot_start[a]
    slots = split + layout.slot_start[b + 1] - layout.slot_start[b]
    mask = LANES - 1
    while mask < slots - 1:
        mask = 2 * mask + 1
    return Pair(a, b, layout.pair_start[a, b], split, slots, mask)


@helper
def class_slot(layout: Layout, pair: Pair, fold: int, slot: int) -> int:
    """A slot of the pair, as a flat index of `cap` and `held_out`."""
    in_a = layout.slot_start[np.uint64(pair.a)] + slot
    in_b = layout.slot_start[np.uint64(pair.b)] + slot - pair.split
    return fold * layout.cap.shape[1] + (in_a if slot < pair.split else in_b)


@helper
def first_column(layout: Layout, pair: Pair, slot: int) -> int:
    in_a = layout.class_start[np.uint64(pair.a)] + slot
    in_b = layout.class_start[np.uint64(pair.b)] + slot - pair.split
    return in_a if slot < pair.split else in_b


@helper
def clear(layout: Layout, state: Solution, pair: Pair) -> None:
    for fold in range(len(layout.cap)):
        state.bias[pair.a, pair.b, fold] = 0.0
        at = pair.start + fold * pair.slots
        for slot in range(0, pair.slots, LANES):
            store(state.gradient, at + slot, splat(1 if slot < pair.split else -1))
    weight = state.weight[pair.start :]
    for slot in range(len(layout.cap) * pair.slots):
        weight[slot] = 0.0


@helper
def any_at_bound(layout: Layout, state: Solution, pair: Pair, c: float) -> bool:
    found = splat(0)
    for fold in range(len(layout.cap)):
        for slot in range(0, pair.slots, LANES):
            weight = load_rounded(state.weight, pair.start + fold * pair.slots + slot)
            bound = splat(c) * load(layout.cap, class_slot(layout, pair, fold, slot))
            size = weight * splat(1 if slot < pair.split else -1)
            found = where(size < bound, found, found + bound)
    return largest(found) > 0


@helper
def _raise_barriers(layout: Layout, state: Solution, pair: Pair, fold: int, c: float) -> None:
    own = fold * pair.slots
    for slot in range(0, pair.slots, LANES):
        weight = load_rounded(state.weight, pair.start + own + slot)
        bound = splat(c) * load(layout.cap, class_slot(layout, pair, fold, slot))
        ceiling = bound * splat(slot < pair.split)
        store(state.rise_barrier, own + slot, where(weight < ceiling, splat(0), splat(-FAR)))
        store(state.fall_barrier, own + slot, where(weight > ceiling - bound, splat(0), splat(FAR)))


@helper
def _seek_rising(gram: Array, state: Solution, pair: Pair, now: Progress) -> None:
    """Apply the last step, and find the weight that most wants to rise."""
    own = now.fold * pair.slots
    row_i, row_j = now.sample_i * gram.shape[1], now.sample_j * gram.shape[1]
    step = splat(now.step)
    # Tags cost a few digits, which the distance from here can spare.
    base = splat(now.low - now.tolerance)
    best, worst = splat(-np.inf), splat(np.inf)
    for slot in range(0, pair.slots, LANES):
        column = state.column_of[np.uint64(slot) // np.uint64(LANES)]
        at = own + slot
        change = load(gram, row_j + column) - load(gram, row_i + column)
        gradient = multiply_add(step, change, load(state.gradient, pair.start + at))
        store(state.gradient, pair.start + at, gradient)
        rising = tagged(gradient - base + load(state.rise_barrier, at), slot, pair.mask)
        falling = gradient + load(state.fall_barrier, at)
        best = where(rising > best, rising, best)
        worst = where(falling < worst, falling, worst)
    now.best = largest(best)
    now.low = smallest(worst)


@helper
def _take_rising(state: Solution, pair: Pair, now: Progress) -> None:
    now.i = _tag_of(now.best, pair)
    now.sample_i = _sample_at(state, now.i)
    at = np.uint64(now.fold * pair.slots + now.i)
    now.high = state.gradient[np.uint64(pair.start) + at] + state.rise_barrier[at]


@helper
def _seek_falling(gram: Array, state: Solution, pair: Pair, now: Progress) -> None:
    """The rising weight's partner is the one whose fall gains most."""
    own = now.fold * pair.slots
    row_i = now.sample_i * gram.shape[1]
    diagonal, high = splat(gram[0, 0]), splat(now.high)
    best = splat(-1)
    for slot in range(0, pair.slots, LANES):
        column = state.column_of[np.uint64(slot) // np.uint64(LANES)]
        at = own + slot
        gap = high - load(state.gradient, pair.start + at) - load(state.fall_barrier, at)
        gap = where(gap > splat(0), gap, splat(0))
        curve = diagonal - load(gram, row_i + column)
        gain = gap * gap / where(curve > splat(_FLAT), curve, splat(_FLAT))
        gain = tagged(gain, slot, pair.mask)
        best = where(gain > best, gain, best)
    now.best = largest(best)


@helper
def _tag_of(number: float, pair: Pair) -> int:
    return np.float32(number).view(np.int32) & pair.mask  # type: ignore[return-value]


@helper
def _sample_at(state: Solution, slot: int) -> int:
    return state.column_of[np.uint64(slot) // np.uint64(LANES)] + slot % LANES


@helper
def _step(
    gram: Array, layout: Layout, state: Solution, pair: Pair, c: float, now: Progress
) -> None:
    now.j = _tag_of(now.best, pair)
    now.sample_j = _sample_at(state, now.j)
    i, j = np.uint64(now.fold * pair.slots + now.i), np.uint64(now.fold * pair.slots + now.j)
    start = np.uint64(pair.start)
    bound_i = np.float32(c) * layout.cap.flat[class_slot(layout, pair, now.fold, now.i)]
    bound_j = np.float32(c) * layout.cap.flat[class_slot(layout, pair, now.fold, now.j)]
    ceiling_i = bound_i if now.i < pair.split else 0.0
    floor_j = 0.0 if now.j < pair.split else -bound_j
    weight_i, weight_j = state.weight[start + i], state.weight[start + j]
    room_i, room_j = ceiling_i - weight_i, weight_j - floor_j
    similarity = gram.flat[now.sample_i * gram.shape[1] + now.sample_j]
    curvature = 2 * max(gram[0, 0] - similarity, _FLAT)
    step = min((now.high - state.gradient[start + j]) / curvature, room_i, room_j)
    now.step = step
    state.weight[start + i] = ceiling_i if step == room_i else weight_i + step
    state.weight[start + j] = floor_j if step == room_j else weight_j - step
    state.rise_barrier[i] = -FAR if step == room_i else 0.0
    state.fall_barrier[i] = 0.0
    state.rise_barrier[j] = 0.0
    state.fall_barrier[j] = FAR if step == room_j else 0.0


@helper
def ask(state: Solution, turn: int, fold: int, tolerance: float) -> None:
    """Give a fold a turn in the next `solve`."""
    now = state.progress[turn]
    now.fold = fold
    now.tolerance = tolerance


@helper
def solve(gram: Array, layout: Layout, state: Solution, pair: Pair, c: float, turns: int) -> None:
    """Improve the folds that were asked for, until each one's violation is within its tolerance."""
    for slot in range(0, pair.slots, LANES):
        state.column_of[slot // LANES] = first_column(layout, pair, slot)
    for turn in range(turns):
        now = state.progress[turn]
        now.step = now.sample_i = now.sample_j = 0
        now.low = state.bias[pair.a, pair.b, now.fold]
        _raise_barriers(layout, state, pair, now.fold, c)
    for iteration in range(_MAX_ITERATIONS + 1):
        for turn in range(turns):
            _seek_rising(gram, state, pair, state.progress[turn])
        for turn in range(turns - 1, -1, -1):
            now = state.progress[np.uint64(turn)]
            _take_rising(state, pair, now)
            if not now.high - now.low > now.tolerance or iteration == _MAX_ITERATIONS:
                state.bias[pair.a, pair.b, now.fold] = (now.high + now.low) / 2
                state.violation[pair.a, pair.b, now.fold] = min(now.high - now.low, now.tolerance)
                turns -= 1
                state.progress[turn] = state.progress[turns]
        if not turns:
            break
        for turn in range(turns):
            _seek_falling(gram, state, pair, state.progress[turn])
        for turn in range(turns):
            _step(gram, layout, state, pair, c, state.progress[turn])
