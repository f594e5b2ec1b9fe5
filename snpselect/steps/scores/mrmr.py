"""Minimum redundancy, maximum relevance (Ding and Peng 2005): F over mean correlation."""

from collections.abc import Sequence

import numpy as np

from snpselect.data.arrays import Floats, Ints, best_first
from snpselect.data.dataset import Cohort, Dataset
from snpselect.data.preparation import unit_rows, view_of
from snpselect.settings.context import Context
from snpselect.settings.steps import RankSettings
from snpselect.steps.scores.ftest import ftest

_POOL = 10_000
_LEAST_CORRELATION = 0.001


def mrmr(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    markers: Ints,
    settings: RankSettings,
    context: Context,
) -> list[Floats]:
    """The first marker picked scores `depth`, and the last 1. Others get NaN, and are dropped."""

    def order(cohort: Cohort) -> Floats:
        [relevance] = ftest(dataset, [cohort], markers, settings, context)
        pool = best_first(relevance)[: max(_POOL, settings.depth)]
        pool = pool[relevance[pool] > 0]
        unit = unit_rows(view_of(dataset, markers[pool], cohort.rows, settings).values()).astype(
            np.float32
        )
        relevance, redundancy = relevance[pool], np.zeros(len(pool))
        scores = np.full(len(markers), np.nan)
        for turn in range(min(settings.depth, len(pool))):
            best = np.argmax(relevance / redundancy if turn else relevance)
            scores[pool[best]], relevance[best] = settings.depth - turn, -1
            redundancy += np.maximum(np.abs(unit @ unit[best]), _LEAST_CORRELATION)
        return scores

    return context.map(order, cohorts)
