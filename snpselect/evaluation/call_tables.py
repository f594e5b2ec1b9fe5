"""An evaluation's tables with a row for each held-out call, or for each batch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Floats
from snpselect.core.dataset import Dataset
from snpselect.evaluation.metrics import Calls
from snpselect.evaluation.trials import Trial
from snpselect.models.calls_table import DECIMALS, class_headers

# The columns of NAME.probabilities that are not classes.
BESIDE_CLASSES = ("sample", "label", "classifier", "repeat", "fold", "run", "weight")


def call_tables(
    classifier: str, trials: Sequence[Trial], calls: Calls, probabilities: Floats, dataset: Dataset
) -> dict[str, pa.Table]:
    names = pa.array(calls.cohort.names)
    rows = calls.cohort.rows[calls.members]
    repeat, fold, run = np.array(
        [(trial.split.repeat, trial.split.fold, trial.run) for trial in trials]
    )[calls.parts].T
    lead = {
        "sample": pa.array(dataset.samples, pa.string()).take(rows),
        "label": names.take(calls.truth),
    }
    place = {
        "classifier": pa.repeat(classifier, len(rows)),
        "repeat": repeat,
        "fold": fold,
        "run": run,
    }
    columns = lead | {"call": names.take(calls.called), "correct": calls.right} | place
    if by_parent := calls.by_parent:
        parents = pa.array(by_parent.cohort.names)
        columns["parent"] = parents.take(by_parent.truth)
        columns["parent_call"] = parents.take(by_parent.called)
        columns["parent_correct"] = by_parent.right
    columns["probability"] = probabilities[np.arange(len(rows)), calls.called].round(DECIMALS)
    weights = {"weight": calls.weights.round(6)} if calls.layout else {}
    headers = class_headers(calls.cohort.names, BESIDE_CLASSES)
    by_class = dict(zip(headers, probabilities.round(6).T, strict=True))
    order = np.lexsort((rows, run, repeat))
    return {
        "calls": pa.table(columns | weights).take(order),
        "probabilities": pa.table(lead | place | weights | by_class).take(order),
    }


def batch_rows(calls: Calls, dataset: Dataset) -> list[dict[str, Any]]:
    """Each batch's own figures, among the classes that it has."""
    plain = replace(calls.unadjusted(), cohort=dataset.cohort())
    rows = []
    for name, members in dataset.batch_rows().items():
        own = np.isin(calls.cohort.rows[calls.members], members)
        if not own.any():
            continue
        sizes = np.bincount(calls.truth[own], minlength=len(calls.cohort.names))
        balanced = plain.rate(plain.right, own / np.maximum(sizes, 1)[calls.truth])
        accuracy, low, high = plain.rate(plain.right, own)
        row = {"batch": name, "samples": len(np.unique(calls.members[own]))}
        row |= {
            "classes": int(np.count_nonzero(sizes)),
            "accuracy": accuracy,
            "low": low,
            "high": high,
        }
        rows.append(row | {"balanced_accuracy": balanced.value})
    return rows
