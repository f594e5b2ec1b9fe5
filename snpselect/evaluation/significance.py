"""Tests between methods on the same folds: from their calls, or accuracies (methods × folds)."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from snpselect.core.arrays import Floats
from snpselect.evaluation.metrics import Calls

# Less than this is rounding error.
_NO_VARIANCE = 1e-20


class Gain(NamedTuple):
    value: float
    low: float
    high: float
    # One-sided, that there is no gain.
    p: float


def paired_gain(calls: Calls, differences: Floats) -> Gain:
    """The mean of a difference by call, with classes counted equally and each group as one."""
    from scipy import stats

    weights = calls.weights * calls.balanced
    weights /= weights.sum()
    mean = float(weights @ differences)
    groups = calls.cohort.groups[calls.members]
    freedom = max(int(np.count_nonzero(np.bincount(groups, weights))) - 1, 1)
    squares = (np.bincount(groups, weights * (differences - mean)) ** 2).sum()
    error = np.sqrt(calls.inflation * squares * (freedom + 1) / freedom + _NO_VARIANCE)
    half = float(stats.t.isf(0.025, freedom) * error)
    p = float(stats.t.sf(mean / error, freedom))
    return Gain(round(mean, 10), round(mean - half, 10), round(mean + half, 10), p)


def anova(accuracies: Floats) -> dict[str, Any]:
    from scipy import stats

    methods, folds = accuracies.shape
    varies = accuracies.var(axis=1).max() > _NO_VARIANCE
    f, p = map(float, stats.f_oneway(*accuracies)) if varies else (None, None)
    return {"f": f, "df_between": methods - 1, "df_within": methods * (folds - 1), "p": p}


def pairwise(accuracies: Floats, test_over_train: float) -> list[dict[str, Any]]:
    """Tukey's HSD, and Nadeau and Bengio's paired t-test, which allows for overlapping folds."""
    from scipy import stats

    methods, folds = accuracies.shape
    error = np.sqrt(accuracies.var(axis=1, ddof=1).mean() / folds)
    rows = []
    for first, second in combinations(range(methods), 2):
        gaps = accuracies[first] - accuracies[second]
        gap = float(gaps.mean())
        variance = gaps.var(ddof=1) * (1 / folds + test_over_train)
        # With no variance at all, no difference is certain and any other is undefined.
        tukey = corrected = 1.0 if abs(gap) < 1e-12 else None
        if error**2 > _NO_VARIANCE:
            tukey = float(
                stats.studentized_range.sf(abs(gap) / error, methods, methods * (folds - 1))
            )
        if variance > _NO_VARIANCE:
            corrected = float(2 * stats.t.sf(abs(gap) / np.sqrt(variance), folds - 1))
        rows.append(
            {
                "first": first,
                "second": second,
                "difference": round(gap, 10),
                "tukey_p": tukey,
                "corrected_p": corrected,
            }
        )
    return rows
