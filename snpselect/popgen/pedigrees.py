"""Pedigrees of two generations, and how likely each is before any genotype is seen.

A pedigree is the classes of four grandparents: one parent's two, then the other's.
"""

from enum import IntEnum
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints

# Any shape × 4.
Pedigrees = Ints
# A row for each class that is itself a cross of others: the class, then that pedigree in order.
Hybrids = Ints
NO_HYBRIDS = np.empty((0, 5), int)


class Cross(IntEnum):
    F1 = 0
    BACKCROSS = 1
    F2 = 2
    THREE_WAY = 3
    # Of two F1s that have one class in common, and of two that have none.
    LINKED_F1S = 4
    FOUR_WAY = 5


# By kind: one pedigree of it, its share of all crosses, and its pedigrees in one set of classes.
EXAMPLES = np.array(
    [[0, 0, 1, 1], [0, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 2], [0, 1, 0, 2], [0, 1, 2, 3]]
)
_SHARES = np.array([0.3, 0.5, 0.05, 0.1, 0.025, 0.025])
_ARRANGEMENTS = np.array([1, 2, 1, 3, 3, 3])
_CLASSES_NEEDED = EXAMPLES.max(axis=1) + 1


def pedigrees_of(*grandparents: Ints) -> Pedigrees:
    return np.stack(np.broadcast_arrays(*grandparents), axis=-1, dtype=np.int32)


def purebreds(classes: Ints) -> Pedigrees:
    return pedigrees_of(classes, classes, classes, classes)


def may_be_inbred(pedigrees: Pedigrees) -> Bools:
    """Whether the two parents have a class in common."""
    a, b, c, d = np.moveaxis(pedigrees, -1, 0)
    return np.asarray((a == c) | (a == d) | (b == c) | (b == d))


def kinds_of(crosses: Pedigrees) -> Ints:
    a, b, c, d = np.moveaxis(crosses, -1, 0)
    pure_parents = (a == b).astype(int) + (c == d)
    linked = may_be_inbred(crosses)
    alike = ((a == c) & (b == d)) | ((a == d) & (b == c))
    cases = {
        Cross.F1: pure_parents == 2,
        Cross.BACKCROSS: (pure_parents == 1) & linked,
        Cross.THREE_WAY: pure_parents == 1,
        Cross.F2: alike,
        Cross.LINKED_F1S: linked,
    }
    return np.select(list(cases.values()), list(cases), Cross.FOUR_WAY)


def in_order(pedigrees: Pedigrees) -> Pedigrees:
    """One spelling of each: grandparents sorted within parents, and then the parents."""
    parents = np.sort(pedigrees.reshape(*pedigrees.shape[:-1], 2, 2))
    keys = parents[..., 0].astype(np.int64) << 32 | parents[..., 1]
    swapped = keys[..., 0] > keys[..., 1]
    ordered = np.where(swapped[..., None, None], parents[..., ::-1, :], parents)
    return ordered.reshape(pedigrees.shape)


def is_a_class(crosses: Pedigrees, hybrids: Hybrids) -> Bools:
    return np.asarray((in_order(crosses)[:, None] == hybrids[:, 1:]).all(axis=2).any(axis=1))


@cache
def crosses_among(classes: int) -> Pedigrees:
    """Every cross, once."""
    parents = combinations_with_replacement(range(classes), 2)
    every = np.array([[*sire, *dam] for sire, dam in combinations_with_replacement(parents, 2)])
    return np.asarray(every[np.ptp(every, axis=1) > 0])


def kind_shares(classes: int) -> Floats:
    """By kind: its share of the crosses that so many classes can make."""
    shares = _SHARES * (classes >= _CLASSES_NEEDED)
    return np.asarray(shares / shares.sum())


def kind_log_priors(class_priors: Floats) -> Floats:
    """By kind: the log prior of one cross, less the log priors of the classes in it."""
    # The nth coefficient is the sum of the products of every n classes' priors.
    products = np.pad(np.poly(-class_priors), (0, 4))[_CLASSES_NEEDED]
    shares = kind_shares(len(class_priors))
    with np.errstate(divide="ignore"):
        return np.log(shares) - np.log(np.where(shares > 0, products * _ARRANGEMENTS, 1))


def fractions_of(pedigrees: Pedigrees, weights: Floats, classes: int) -> Floats:
    """Samples × classes: the weighted sum over each sample's pedigrees (samples × pedigrees)."""
    cells = pedigrees + classes * np.arange(len(pedigrees))[:, None, None]
    sums = np.bincount(cells.ravel(), np.repeat(weights.ravel(), 4), classes * len(pedigrees))
    return sums.reshape(-1, classes) / 4
