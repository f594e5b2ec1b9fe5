"""Full sibs at a few loci with many alleles, where a rare allele in common says much."""

import numpy as np

from snpselect.core.arrays import Floats, Ints

# The share of links that may be noise. The bound is loose: far fewer are.
_FALSE_LINKS = 0.05


def sib_pairs(genotypes: Ints) -> Ints:
    """2 × pairs of one class's samples. `genotypes` are loci × samples × 2 alleles, or -1.

    A likelihood ratio has a mean of one among unrelated pairs, so Wang and Ramdas's e-BH holds.
    """
    pairs = np.array(np.triu_indices(genotypes.shape[1], 1))
    logs = sum(map(_log_ratios, genotypes), np.zeros((genotypes.shape[1],) * 2))[*pairs]
    order = np.argsort(-logs, kind="stable")
    bars = np.log(len(logs) / _FALSE_LINKS / np.arange(1, len(logs) + 1))
    passed = np.flatnonzero(logs[order] >= bars)
    return pairs[:, order[: passed.max(initial=-1) + 1]]


def _log_ratios(calls: Ints) -> Floats:
    """Samples × samples: full sibs against unrelated, at the class's own frequencies."""
    kinds, kind_of = np.unique(calls, axis=0, return_inverse=True)
    called = kinds[:, 0] >= 0
    copies = np.bincount(calls[calls >= 0], minlength=1)
    rarities = max(copies.sum(), 1) / np.maximum(copies, 1)[kinds]
    shared = kinds[:, None, :, None] == kinds[None, :, None, :]
    one_shared = (shared * rarities[:, None, :, None]).mean(axis=(2, 3))
    both_shared = np.diag(rarities.prod(axis=1) / (1 + (kinds[:, 0] != kinds[:, 1])))
    logs = np.log(0.25 + 0.5 * one_shared + 0.25 * both_shared) * np.outer(called, called)
    return np.asarray(logs[kind_of.ravel()][:, kind_of.ravel()])
