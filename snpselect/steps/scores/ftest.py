"""The one-way ANOVA F statistic."""

from collections.abc import Sequence

import numpy as np

from snpselect.data.arrays import Floats, Ints, ratio
from snpselect.data.dataset import Cohort, Dataset
from snpselect.data.preparation import class_moments
from snpselect.settings.context import Context
from snpselect.settings.steps import RankSettings
from snpselect.steps.scores.blocks import score_values


def ftest(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    markers: Ints,
    settings: RankSettings,
    context: Context,
) -> list[Floats]:
    return score_values(dataset, cohorts, markers, settings, _f_statistic, context)


def _f_statistic(values: Floats, cohort: Cohort) -> Floats:
    # Shifting by one of the values makes a constant marker exactly zero.
    values = values.astype(float) - np.fmin.reduce(values, axis=1, keepdims=True)
    counts, means, residuals = class_moments(values, cohort.classes, len(cohort.names))
    n, classes = counts.sum(axis=0), np.count_nonzero(counts, axis=0)
    between = (counts * (means - ratio((counts * means).sum(axis=0), n)) ** 2).sum(axis=0)
    # The floor keeps a perfect split finite, and first.
    within = np.maximum(np.einsum("ij,ij->i", residuals, residuals), between * 1e-12)
    return ratio(between * (n - classes), within * (classes - 1))
