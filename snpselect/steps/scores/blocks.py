"""Scoring of markers from their values, a block at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from snpselect.data.arrays import Floats, Ints
from snpselect.data.dataset import Cohort, Dataset
from snpselect.data.preparation import view_of
from snpselect.settings.context import Context
from snpselect.settings.learning import TransformSettings

_VALUES_IN_CACHE = 2**16


def score_values(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    markers: Ints,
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
