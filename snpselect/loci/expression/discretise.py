"""Fayyad and Irani's supervised discretisation, exactly as Weka does it.

Every gene's sorted values lie end to end in one array, and all the ranges that are still to be
cut are cut together, a level at a time.
"""

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints

# Entropies are summed as integers in this unit, so that ties on paper are ties here.
_UNIT = 2.0**-40
_NEVER = 2**62


def bin_counts(values: Floats, classes: ClassCodes, n_classes: int) -> Ints:
    """Bins × classes × genes, from genes × samples. Missing values are in no bin."""
    genes, samples = values.shape
    ordered = np.sort(values, axis=1)
    labels = classes.astype(np.int16)[np.argsort(values, axis=1)]
    present = ~np.isnan(ordered)
    sizes = np.count_nonzero(present, axis=1)
    ordered = ordered[present]
    labels = labels[present]
    gene_of = np.flatnonzero(sizes)
    sizes = sizes[gene_of]
    can_cut = np.append(ordered[:-1] < ordered[1:], False)
    whole = np.arange(samples + 1)
    n_log_n = (whole * np.log2(np.maximum(whole, 1)) / _UNIT).round().astype(np.int64)

    bins: list[tuple[Ints, Ints]] = []
    while len(sizes):
        cuts, counts = _best_cuts(labels, can_cut, sizes, n_classes, n_log_n)
        split = cuts > 0
        bins.append((gene_of[~split], counts[:, ~split]))
        going_on = np.repeat(split, sizes)
        labels = labels[going_on]
        can_cut = can_cut[going_on]
        gene_of = np.repeat(gene_of[split], 2)
        sizes = np.column_stack([cuts, sizes - cuts])[split].ravel()

    return _by_gene(bins, n_classes, genes)


def _by_gene(bins: list[tuple[Ints, Ints]], n_classes: int, genes: int) -> Ints:
    """The order of a gene's bins plays no part in its gain."""
    used = np.zeros(genes, int)
    places = []
    for owners, _ in bins:
        places.append(used[owners] + np.arange(len(owners)) - np.searchsorted(owners, owners))
        used += np.bincount(owners, minlength=genes)
    table = np.zeros((max(used.max(), 1), n_classes, genes), int)
    for place, (owners, counts) in zip(places, bins, strict=True):
        table[place, :, owners] = counts.T
    return table


def _best_cuts(
    labels: Ints, can_cut: Bools, sizes: Ints, n_classes: int, n_log_n: Ints
) -> tuple[Ints, Ints]:
    """For each range, the samples below its accepted cut (or 0), and its counts by class."""
    ends = np.cumsum(sizes)
    starts = ends - sizes
    range_of = np.repeat(np.arange(len(sizes)), sizes)
    cells = labels.astype(np.int64) * len(sizes) + range_of
    counts: Ints = np.bincount(cells, minlength=n_classes * len(sizes))
    # How many of its own class come before each sample in its range, and how many after.
    before = np.empty(len(labels), np.int64)
    before[np.argsort(labels, kind="stable")] = np.arange(len(labels))
    before -= (np.cumsum(counts) - counts)[cells]
    after = counts[cells] - before - 1

    # The size times the entropy of both sides, were the cut made after each sample. A whole
    # range adds nothing to the running sum, so it needs no restart.
    steps = np.diff(n_log_n)
    below = np.arange(1, len(labels) + 1) - starts[range_of]
    disorder = (
        n_log_n[below] + n_log_n[sizes[range_of] - below] - np.cumsum(steps[before] - steps[after])
    )
    allowed = can_cut.copy()
    allowed[ends - 1] = False
    disorder[~allowed] = _NEVER
    tied = disorder <= (np.minimum.reduceat(disorder, starts) + sizes)[range_of]
    cuts = np.minimum.reduceat(np.where(tied, below, _NEVER), starts)

    counts = counts.reshape(n_classes, -1)
    left = np.bincount(cells[below <= cuts[range_of]], minlength=counts.size).reshape(counts.shape)
    return cuts * _pays_for_itself(
        left, counts - left, np.add.reduceat(allowed, starts, dtype=int), n_log_n
    ), counts


def _pays_for_itself(left: Ints, right: Ints, candidates: Ints, n_log_n: Ints) -> Bools:
    """The minimum description length test, with Weka's count of candidate cuts."""
    sides = np.array([left + right, left, right])
    sizes = sides.sum(axis=1)
    present = np.count_nonzero(sides, axis=1)
    disorder = (n_log_n[sizes] - n_log_n[sides].sum(axis=1)) * _UNIT
    gain = disorder[0] - disorder[1] - disorder[2]
    weighted = present * disorder / np.maximum(sizes, 1)
    delta = np.log2(3.0 ** present[0] - 2) - weighted[0] + weighted[1] + weighted[2]
    return np.asarray(
        (candidates > 0) & (gain > 1e-9) & (gain > np.log2(np.maximum(candidates, 1)) + delta)
    )
