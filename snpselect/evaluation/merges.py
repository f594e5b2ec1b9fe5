"""Which classes are confused enough to be reported as one, and what accuracy that would give."""

from typing import Any

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, ratio
from snpselect.evaluation.metrics import Calls

# Two groups are merged while they trade this share of the calls that either gets from the two.
_CONFUSED_SHARE = 0.1
# One or two samples may be mislabelled.
_FEWEST_SWAPPED = 3


def suggest_merges(calls: Calls) -> tuple[list[str], dict[str, Any]] | None:
    """By class: the name of its suggested parent. And the figures that such merging gives.

    Each fold is scored under the merges that the other folds' calls suggest, since merging just
    those classes that happened to be confused would flatter it.
    """
    names = np.array(calls.cohort.names, object)
    groups = _merged(calls, np.ones(len(calls.truth), bool))
    if len(set(groups)) == len(names):
        return None
    right = np.empty(len(calls.truth), bool)
    fold_of = calls.first_parts
    for fold in np.unique(fold_of):
        held_out = fold_of == fold
        own = _merged(calls, ~held_out)
        right[held_out] = own[calls.truth[held_out]] == own[calls.called[held_out]]
    figures = {
        "parents": len(set(groups)),
        "largest": float(np.bincount(groups[calls.truth]).max() / len(right)),
        **calls.rate(right, np.ones(len(right)))._asdict(),
    }
    return [" + ".join(names[groups == group]) for group in groups], figures


def _merged(calls: Calls, used: Bools) -> Ints:
    """By class: the first class of its group. At least two groups are left."""
    classes = len(calls.cohort.names)
    # A sample that is called several times is still one sample.
    weights = 1 / np.bincount(calls.members)[calls.members[used]]
    cells = calls.truth[used] * classes + calls.called[used]
    counts = np.bincount(cells, weights, classes**2).astype(float).reshape(classes, classes)
    groups = np.arange(classes)
    for _ in range(classes - 2):
        confusion = _confusion(counts)
        first, second = np.unravel_index(confusion.argmax(), confusion.shape)
        if confusion[first, second] < _CONFUSED_SHARE:
            break
        for table in (counts, counts.T):
            table[first] += table[second]
            table[second] = 0
        groups[groups == second] = first
    return groups


def _confusion(counts: Floats) -> Floats:
    """For each pair once. A half is two groups that can't be told apart at all."""
    rates = ratio(counts, counts.sum(axis=1, keepdims=True))
    swapped = rates + rates.T
    shares = ratio(swapped, swapped + rates.diagonal() + rates.diagonal()[:, None])
    return np.triu(shares * (counts + counts.T > _FEWEST_SWAPPED - 0.5), 1)
