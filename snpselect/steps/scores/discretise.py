"""Fayyad and Irani's supervised discretisation, exactly as Weka does it."""

import math

import numpy as np

from snpselect.data.arrays import Array, Floats, Ints
from snpselect.data.jit import helper, kernel

_TIE = 1e-12


def bin_counts(values: Floats, classes: Ints, n_classes: int) -> Ints:
    """Bins × classes × genes, from genes × samples. Missing values are in no bin."""
    genes, samples = values.shape
    order = np.argsort(values, axis=1)
    ordered, ordered_classes = np.take_along_axis(values, order, axis=1), classes[order]
    sizes = np.arange(samples + 1)
    n_log_n = sizes * np.log2(np.maximum(sizes, 1))
    bins = np.empty((genes, samples), np.int64)
    scratch = np.empty((2, n_classes), np.int64), np.empty(samples + 1, np.int64)
    _assign_bins(ordered, ordered_classes, n_log_n, *scratch, bins)
    cells = (bins * n_classes + ordered_classes) * genes + np.arange(genes)[:, None]
    n_bins = max(bins.max(initial=0), 1)
    counts = np.bincount(cells.ravel(), minlength=(n_bins + 1) * n_classes * genes)
    return counts.reshape(n_bins + 1, n_classes, genes)[1:]


@helper
def _disorder(counts: Array, size: int, n_log_n: Array) -> float:
    """`size` times the entropy."""
    disorder = n_log_n[size]
    for code in range(len(counts)):
        disorder -= n_log_n[np.uint64(counts[code])]
    return disorder


@helper
def _split_at(classes: Array, cut: int, sides: Array) -> None:
    for code in range(sides.shape[1]):
        sides[0, code] = sides[1, code] = 0
    for sample in range(len(classes)):
        sides[int(sample >= cut), classes[sample]] += 1


@helper
def _best_cut(values: Array, classes: Array, n_log_n: Array, sides: Array) -> int:
    """How many samples fall below the accepted cut; zero if there is none."""
    size, left, right = len(values), sides[0], sides[1]
    _split_at(classes, 0, sides)
    entropy = _disorder(right, size, n_log_n) / size
    lowest, cut, candidates = np.inf, 0, 0
    for below in range(1, size):
        left[classes[below - 1]] += 1
        right[classes[below - 1]] -= 1
        if values[below - 1] < values[below]:
            candidates += 1
            disorder = _disorder(left, below, n_log_n) + _disorder(right, size - below, n_log_n)
            if disorder < lowest - _TIE * size:
                lowest, cut = disorder, below
    gain = entropy - lowest / size
    if cut == 0 or gain <= _TIE:
        return 0
    _split_at(classes, cut, sides)
    present = on_left = on_right = 0
    for code in range(len(left)):
        present += left[code] + right[code] > 0
        on_left += left[code] > 0
        on_right += right[code] > 0
    delta = math.log2(math.pow(3.0, float(present)) - 2) - present * entropy
    delta += on_left * _disorder(left, cut, n_log_n) / cut
    delta += on_right * _disorder(right, size - cut, n_log_n) / (size - cut)
    return cut if gain > (math.log2(float(candidates)) + delta) / size else 0


@kernel
def _assign_bins(
    values: Array, classes: Array, n_log_n: Array, sides: Array, ends: Array, bins: Array
) -> None:
    """Number each sorted value's bin from 1; NaN, which sorts last, gets 0."""
    for gene in range(len(values)):
        called = values.shape[1]
        while called > 0 and math.isnan(values[gene, called - 1]):
            called -= 1
            bins[gene, called] = 0
        # `ends` is a stack of the ranges still to cut, of which the top one begins at `start`.
        start, depth, number = 0, int(called > 0), 1
        ends[0] = called
        while depth:
            end = ends[depth - 1]
            cut = _best_cut(values[gene, start:end], classes[gene, start:end], n_log_n, sides)
            if cut:
                ends[depth] = start + cut
                depth += 1
            else:
                for sample in range(start, end):
                    bins[gene, sample] = number
                start, depth, number = end, depth - 1, number + 1
