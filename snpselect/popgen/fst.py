"""Weir and Cockerham's (1984) Fst among all classes."""

import numpy as np

from snpselect.core.arrays import Floats, GenotypeCounts, ratio


def variance_components(counts: GenotypeCounts) -> Floats:
    """By allele: the variance between classes, and the total. Fst is the ratio of their sums.

    Both are zero where there is one allele, and the first where only one class has calls.
    """
    called = (counts[0] + counts[1] + counts[2]).astype(float)
    # Twice the frequency less one, times the calls: its sign alone depends on the allele counted.
    excess = (counts[2] - counts[0]).astype(float)
    n = called.sum(axis=0)
    classes = np.count_nonzero(called, axis=0)
    mean_n = ratio(n, classes)
    overall = ratio(excess.sum(axis=0), n) ** 2
    between = (excess * excess / np.maximum(called, 1)).sum(axis=0) - n * overall
    variance = ratio(between / 4, (classes - 1) * mean_n)
    size_factor = ratio(n - ratio((called * called).sum(axis=0), n), classes - 1)
    heterozygosity = ratio(counts[1].sum(axis=0), n)
    inner = (1 - overall) / 4 - ratio(classes - 1, classes) * variance
    a = ratio(mean_n, size_factor) * (variance - ratio(inner - heterozygosity / 4, mean_n - 1))
    b = ratio(mean_n, mean_n - 1) * (inner - ratio(2 * mean_n - 1, 4 * mean_n) * heterozygosity)
    return np.array([a, a + b + heterozygosity / 2])
