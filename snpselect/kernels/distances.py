"""Compiled squared distances between samples, and the nearest-neighbour vote on them."""

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper, kernel
from snpselect.kernels.vectors import HAS_WIDE_REGISTERS, LANES, load, multiply_add, splat, store

TILE_ROWS = 4
TILE_COLUMNS = 2 * LANES
# How many of a tile's two vectors of columns are summed at once.
_HALVES = 2 if HAS_WIDE_REGISTERS else 1
_MARKERS_IN_CACHE = 64


@helper
def _add_squares(sums, value, low, high):  # type: ignore[no-untyped-def]
    low, high = low - splat(value), high - splat(value)
    return multiply_add(low, low, sums[0]), multiply_add(high, high, sums[1])


@helper
def _add_to(out: Array, row: int, column: int, sums, fresh: bool) -> None:  # type: ignore[no-untyped-def]
    for half in range(_HALVES):
        at = row * out.shape[1] + column + half * LANES
        store(out, at, sums[half] if fresh else sums[half] + load(out, at))


@helper
def _add_tile(  # type: ignore[no-untyped-def]
    left: Array, right: Array, markers, row: int, column: int, fresh: bool, out: Array
) -> None:
    a = b = c = d = (splat(0), splat(0))
    own = np.uint64(row)
    for index in markers:
        marker = np.uint64(index)
        at = index * right.shape[1] + column
        low = load(right, at)
        high = load(right, at + LANES)
        a = _add_squares(a, left[marker, own], low, high)
        b = _add_squares(b, left[marker, own + np.uint64(1)], low, high)
        c = _add_squares(c, left[marker, own + np.uint64(2)], low, high)
        d = _add_squares(d, left[marker, own + np.uint64(3)], low, high)
    _add_to(out, row, column, a, fresh)
    _add_to(out, row + 1, column, b, fresh)
    _add_to(out, row + 2, column, c, fresh)
    _add_to(out, row + 3, column, d, fresh)


@helper
def _distances_to_earlier(values: Array, markers: Array, needed: Array, out: Array) -> None:
    """Row i gets its first `needed[i]` columns, a count that never falls."""
    for first in range(0, len(markers), _MARKERS_IN_CACHE):
        block = markers[first : first + _MARKERS_IN_CACHE]
        top = 0
        for column in range(0, needed[-1], _HALVES * LANES):
            while needed[top] <= column:
                top += 1
            # Tiles end with the last row, which wastes the fewest.
            aligned = max(top - (top - len(needed)) % TILE_ROWS, 0)
            for row in range(aligned, len(needed), TILE_ROWS):
                _add_tile(values, values, block, row, column, first == 0, out)


@helper
def _mirror(needed: Array, out: Array) -> None:
    for first in range(0, len(needed), LANES):
        last = min(first + LANES, len(needed))
        for column in range(needed[last - 1]):
            target = out[column]
            for row in range(max(first, column + 1), last):
                target[np.uint64(row)] = out[np.uint64(row), np.uint64(column)]


@kernel
def add_distances(left: Array, right: Array, columns: int, out: Array) -> None:
    """Add the squared distances to the first `columns` samples of `right`.

    `left` and `right` are markers × samples, padded like `out` to whole tiles.
    """
    for first in range(0, len(left), _MARKERS_IN_CACHE):
        block = range(first, min(first + _MARKERS_IN_CACHE, len(left)))
        for column in range(0, columns, _HALVES * LANES):
            for row in range(0, len(out), TILE_ROWS):
                _add_tile(left, right, block, row, column, False, out)


@kernel
def subtract_halves(by_row: Array, by_column: Array, products: Array) -> None:
    """Less half of each one's own square, a product is minus half the squared distance."""
    for row in range(len(by_row)):
        line = products[row]
        own = by_row[row]
        for column in range(len(by_column)):
            line[column] -= own + by_column[column]


@helper
def _vote(
    distances: Array,
    skip_from: int,
    skip_to: int,
    classes: Array,
    weights: Array,
    nearest: Array,
    votes: Array,
) -> int:
    """The class that the nearest samples favour. Ties go to the earlier sample and class."""
    found = 0
    farthest = np.float32(np.inf)
    for start, stop in ((0, skip_from), (skip_to, len(classes))):
        for sample in range(start, stop):
            distance = distances[np.uint64(sample)]
            if distance < farthest:
                slot = min(found, len(nearest) - 1)
                while slot > 0 and distances[nearest[slot - 1]] > distance:
                    nearest[slot] = nearest[slot - 1]
                    slot -= 1
                nearest[slot] = sample
                found = min(found + 1, len(nearest))
                if found == len(nearest):
                    farthest = distances[nearest[-1]]
    for code in range(len(votes)):
        votes[code] = 0
    for slot in range(found):
        votes[classes[nearest[slot]]] += weights[classes[nearest[slot]]]
    best = 0
    for code in range(len(votes)):
        if votes[code] > votes[best]:
            best = code
    return best


@kernel
def vote_rows(
    distances: Array, classes: Array, weights: Array, nearest: Array, votes: Array, calls: Array
) -> None:
    """Call each row from its distances to the samples that have `classes`."""
    for row in range(len(calls)):
        calls[row] = _vote(distances[row], 0, 0, classes, weights, nearest, votes)


@kernel
def cross_validate_neighbours(
    values: Array,
    subsets: Array,
    fold_from: Array,
    fold_to: Array,
    classes: Array,
    weights: Array,
    markers: Array,
    distances: Array,
    nearest: Array,
    votes: Array,
    calls: Array,
) -> None:
    """For each subset (a row of flags), call every sample from the other folds.

    Samples are sorted by fold; a sample's own fold spans `fold_from` to `fold_to`.
    """
    for subset in range(len(subsets)):
        size = 0
        for marker in range(subsets.shape[1]):
            markers[size] = marker
            size += subsets[subset, marker]
        _distances_to_earlier(values, markers[:size], fold_from, distances)
        _mirror(fold_from, distances)
        for row in range(len(classes)):
            calls[subset, row] = _vote(
                distances[row], fold_from[row], fold_to[row], classes, weights, nearest, votes
            )
