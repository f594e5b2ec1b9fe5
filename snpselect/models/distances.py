"""Squared distances between samples: the one matrix behind k-NN and both SVM kernels."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from snpselect.core.arrays import Floats, aligned_zeros
from snpselect.core.limits import MAX_PAIRWISE_SAMPLES, check_limit
from snpselect.core.view import View
from snpselect.kernels.distances import TILE_COLUMNS, TILE_ROWS, add_distances
from snpselect.kernels.vectors import LANES, padded
from snpselect.loci.features import Scaling

_PAIRWISE_BUDGET = 2 * 2**30
_budget = threading.Condition()
_held: list[int] = []


def spare_columns(samples: int) -> int:
    """Padding to whole tiles, plus a vector: reads may overhang, and even strides thrash."""
    return padded(samples, TILE_COLUMNS) + LANES - samples


def distance_matrix(rows: int, columns: int) -> Floats:
    """Zeros, padded for the kernels."""
    check_limit(
        columns, MAX_PAIRWISE_SAMPLES, "samples for an SVM or k-NN", "Use `panel` and `bayes`."
    )
    return aligned_zeros((padded(rows, TILE_ROWS), columns + spare_columns(columns)))


@contextmanager
def pairwise_memory(samples: int) -> Iterator[None]:
    """Wait until two more samples × samples matrices fit, however many threads there are."""
    size = 8 * samples**2
    with _budget:
        _budget.wait_for(lambda: not _held or sum(_held) + size <= _PAIRWISE_BUDGET)
        _held.append(size)
    try:
        yield
    finally:
        with _budget:
            _held.remove(size)
            _budget.notify_all()


def distances_between(scaling: Scaling, left: View, right: View, scale: float = 1.0) -> Floats:
    """`scale` × squared distances, padded. Only a block of markers is held at a time."""
    rows = len(left.rows)
    columns = len(right.rows)
    same = left is right
    out = distance_matrix(rows, columns)
    needed = np.arange(1, rows + 1) if same else np.full(rows, columns)
    widest = max(left.dataset, right.dataset, key=lambda dataset: len(dataset.samples))
    for part in widest.blocks(len(left.markers)):
        first = _padded_block(scaling, left, part)
        second = first if same else _padded_block(scaling, right, part)
        mirror = same and part.stop == len(left.markers)
        add_distances(first, second, np.arange(len(first)), needed, scale, False, mirror, out)
    return out


def _padded_block(scaling: Scaling, view: View, part: slice) -> Floats:
    block = aligned_zeros((part.stop - part.start, len(view.rows) + spare_columns(len(view.rows))))
    block[:, : len(view.rows)] = scaling.apply(view, part)
    return block
