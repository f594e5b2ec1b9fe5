"""The Pearson filter, which uses no labels: with how many others is a marker uncorrelated?"""

import threading
from collections.abc import Sequence

import numpy as np

from snpselect.data.arrays import Floats, Ints, spans
from snpselect.data.dataset import Cohort, Dataset
from snpselect.data.limits import MAX_DENSE_VALUES, MAX_PEARSON_MARKERS, check_limit
from snpselect.data.preparation import View, unit_rows, view_of
from snpselect.settings.context import Context
from snpselect.settings.steps import RankSettings

_BLOCK = 512


def pearson(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    markers: Ints,
    settings: RankSettings,
    context: Context,
) -> list[Floats]:
    most = min(MAX_PEARSON_MARKERS, MAX_DENSE_VALUES // len(cohorts[0]))
    check_limit(
        len(markers), most, "markers for the Pearson filter", "Narrow them first, with `qc`."
    )
    views = (view_of(dataset, markers, cohort.rows, settings) for cohort in cohorts)
    return [_count_unrelated(view, settings.threshold, context) for view in views]


def _count_unrelated(view: View, threshold: float, context: Context) -> Floats:
    """A constant marker has no correlation: it scores zero, and counts for no other."""
    unit = np.empty((len(view.markers), len(view.rows)))
    for part in view.blocks():
        unit[part] = unit_rows(view.values(part).astype(float))
    related, lock = np.zeros(len(unit)), threading.Lock()

    def count_from(rows: slice) -> None:
        found = np.zeros(len(unit))
        for columns in spans(rows.stop, _BLOCK):
            products = unit[rows] @ unit[columns].T
            close = (np.abs(products, out=products) >= threshold).view(np.uint8)
            if columns == rows:
                close = np.tril(close, -1)
            found[rows] += close.sum(axis=1, dtype=np.uint16)
            found[columns] += close.sum(axis=0, dtype=np.uint16)
        with lock:
            related[:] += found

    context.map(count_from, reversed(list(spans(len(unit), _BLOCK))))
    varies = unit.any(axis=1)
    return np.where(varies, varies.sum() - 1 - related, 0.0)
