"""Scoring of markers from their values, a block at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from snpselect.core.arrays import Floats, MarkerRows
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.locus_type import features_of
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
    """`score(features × samples, cohort)` for each cohort, with blocks joined on its last axis."""

    def score_cohort(cohort: Cohort) -> Floats:
        view = features_of(view_of(dataset, markers, cohort.rows, settings)).view
        blocks = dataset.blocks(len(view.markers), _VALUES_IN_CACHE)
        scores = context.map(lambda part: score(view.values(part), cohort), blocks)
        return np.concatenate(scores, axis=-1)

    return context.map(score_cohort, cohorts)
