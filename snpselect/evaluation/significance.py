"""Tests between methods, from their accuracies on the same folds (methods × folds)."""

from itertools import combinations
from typing import Any

import numpy as np

from snpselect.core.arrays import Floats

# Less than this is rounding error.
_NO_VARIANCE = 1e-20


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
