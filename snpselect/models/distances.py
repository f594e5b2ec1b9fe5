"""Squared distances between samples: the one matrix behind k-NN and both SVM kernels."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from snpselect.core.arrays import Floats, aligned_zeros, spans
from snpselect.core.limits import MAX_PAIRWISE_SAMPLES, check_limit
from snpselect.core.view import View
from snpselect.kernels.distances import TILE_COLUMNS, TILE_ROWS, add_distances, subtract_halves
from snpselect.kernels.vectors import LANES, padded
from snpselect.loci.features import Scaling

_BLOCK_VALUES = 2**23
# Dosages, logarithms and nearly all standardised values lie within this of their centre.
_LARGEST_SINGLE = 32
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


def distances_between(scaling: Scaling, left: View, right: View) -> Floats:
    """Squared, and padded. Summed differences tie exactly, and depend on no other sample."""
    out = distance_matrix(len(left.rows), len(right.rows))
    for part in _blocks(left, right):
        first = _padded_block(scaling, left, part)
        second = _padded_block(scaling, right, part)
        add_distances(first, second, len(right.rows), out)
    return out


def linear_kernel(scaling: Scaling, view: View) -> Floats:
    """Minus half the squared distances, padded. BLAS is quicker, and training minds no rounding."""
    samples = len(view.rows)
    out = distance_matrix(samples, samples)
    share = distance_matrix(samples, samples)
    for part in _blocks(view, view):
        out += fill_linear_kernel(scaling.apply(view, part), share)
    return out


def fill_linear_kernel(values: Floats, out: Floats) -> Floats:
    """From a block of markers × samples, into a `distance_matrix`."""
    samples = values.shape[1]
    if max(values.max(initial=0), -values.min(initial=0)) <= _LARGEST_SINGLE:
        products = np.matmul(values.T, values, out=out[:samples, :samples])
        # From the products themselves, so that the diagonal comes to exactly zero.
        halves = products.diagonal() / 2
        subtract_halves(halves, halves, out)
        return out
    # Products of unscaled values are too large for their differences to survive in 32 bits.
    doubles = values.astype(float)
    halves = np.einsum("ms,ms->s", doubles, doubles) / 2
    for part in spans(samples, _BLOCK_VALUES // samples):
        products = doubles[:, part].T @ doubles
        subtract_halves(halves[part], halves, products)
        out[part, :samples] = products
    np.fill_diagonal(out[:samples], 0)
    return out


def _blocks(left: View, right: View) -> Iterator[slice]:
    """Only so many markers are held at a time."""
    widest = max(left.dataset, right.dataset, key=lambda dataset: len(dataset.samples))
    return widest.blocks(len(left.markers), _BLOCK_VALUES)


def _padded_block(scaling: Scaling, view: View, part: slice) -> Floats:
    block = aligned_zeros((part.stop - part.start, len(view.rows) + spare_columns(len(view.rows))))
    block[:, : len(view.rows)] = scaling.apply(view, part)
    return block
