"""Full sibs at a few loci with many alleles, where a rare allele in common says much."""

import numpy as np

from snpselect.core.arrays import Floats, Ints

# The share of links that may be noise. The bound is loose: far fewer are.
_FALSE_LINKS = 0.05


def sib_pairs(alleles: Ints) -> Ints:
    """2 × pairs of one class's samples. `alleles` are samples × loci × 2, in order, or -1.

    A likelihood ratio has a mean of one among unrelated pairs, so Wang and Ramdas's e-BH holds.
    """
    from snpselect.kernels.sibs import sib_log_ratios

    pairs = np.array(np.triu_indices(len(alleles), 1))
    logs = np.empty(pairs.shape[1])
    sib_log_ratios(np.ascontiguousarray(alleles, np.int32), _rarities(alleles), logs)
    order = np.argsort(-logs, kind="stable")
    bars = np.log(len(logs) / _FALSE_LINKS / np.arange(1, len(logs) + 1))
    passed = np.flatnonzero(logs[order] >= bars)
    return pairs[:, order[: passed.max(initial=-1) + 1]]


def _rarities(alleles: Ints) -> Floats:
    """One over each allele's frequency in the class itself, so that its drift is no kinship."""
    cells = alleles + 1 + (alleles.max() + 2) * np.arange(alleles.shape[1])[:, None]
    totals = (alleles >= 0).sum(axis=(0, 2))[:, None]
    return np.ascontiguousarray(totals / np.bincount(cells.ravel())[cells])
