"""Scoring of markers from their values, a block at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from snpselect.core.arrays import Floats, MarkerRows
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import view_of

_VALUES_IN_CACHE = 2**16


def score_values(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    markers: MarkerRows,
    settings: TransformSettings,
    score: Callable[[Floats, Cohort], Floats],
    context: Context,
) -> list[Floats]:
    """`score(markers × samples, cohort)` over all of `markers`, for each cohort."""

    def score_cohort(cohort: Cohort) -> Floats:
        view = view_of(dataset, markers, cohort.rows, settings)
        blocks = dataset.blocks(len(markers), _VALUES_IN_CACHE)
        return np.concatenate(context.map(lambda part: score(view.values(part), cohort), blocks))

    return context.map(score_cohort, cohorts)
