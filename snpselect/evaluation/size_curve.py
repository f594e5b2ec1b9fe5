"""Accuracy by the size of a panel, and the smallest that reaches a target."""

from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.core.result import Result
from snpselect.core.selection import Selection
from snpselect.evaluation.metrics import Calls, Estimate
from snpselect.evaluation.settings import EvaluateSettings

_TARGET_METRICS = {
    "overall": "accuracy",
    "balanced": "balanced_accuracy",
    "every-class": "worst_class",
    "parent": "parent_accuracy",
}


def curve_sizes(
    dataset: Dataset, selection: Selection | None, settings: EvaluateSettings
) -> list[int]:
    asked = bool(settings.sizes) or settings.target is not None
    if not selection or not (selection.recipe.ordered if selection.recipe else asked):
        if asked:
            raise SnpselectError(
                "--sizes and --target need an ordered selection: "
                "one from `panel`, `rank` or `cutoff`."
            )
        return []
    whole = max(len(run.markers) for run in selection.runs)
    ladder = dataset.loci.panel_sizes
    if settings.sizes:
        if max(settings.sizes) > whole:
            raise SnpselectError(
                f"--sizes goes up to {max(settings.sizes):,}, and {selection.name} has "
                f"{whole:,} markers."
            )
        return sorted(set(settings.sizes))
    finer = [size * 3 // 2 for size in ladder] if asked else []
    return sorted({size for size in (*ladder, *finer, whole) if size <= min(whole, ladder[-1])})


def worst_class(calls: Calls) -> Estimate:
    """The sensitivity of the class whose lower bound is lowest."""
    rates = (calls.sensitivity(code) for code in np.unique(calls.truth[calls.weights > 0]))
    return min(rates, key=lambda rate: rate.low or 0)


def smallest_size(curve: pa.Table, classifier: str, settings: EvaluateSettings) -> dict[str, Any]:
    metric = _TARGET_METRICS[settings.target_for]
    points = Result("curve", curve).rows(markers="selected", classifier=classifier, metric=metric)
    size = next((point["size"] for point in points if point["low"] >= settings.target), None)
    return {
        "accuracy": settings.target,
        "for": settings.target_for,
        "size": size,
        "best_low": max(point["low"] for point in points),
    }
