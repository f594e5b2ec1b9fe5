"""Minimum redundancy, maximum relevance (Ding and Peng 2005): F over mean correlation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from snpselect.core.context import Context
from snpselect.selection.rankings.ftest import FTest
from snpselect.selection.rankings.ranking import DepthSettings, Ranking

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats, MarkerRows
    from snpselect.core.dataset import Cohort, Dataset


# Markers further down by F are all but never picked.
_POOL = 10_000
_DEPTH = 200
# So that an uncorrelated marker's quotient is finite.
_LEAST_CORRELATION = 0.001


class Mrmr(Ranking):
    settings = DepthSettings
    wording = "minimum redundancy and maximum relevance"

    @staticmethod
    def score(
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: Any,
        context: Context,
    ) -> list[Floats]:
        """The first marker picked scores `depth`, and the last 1. The others get NaN."""
        import numpy as np

        from snpselect.core.arrays import best_first
        from snpselect.core.locus_type import leading_features
        from snpselect.core.moments import unit_rows
        from snpselect.core.view import view_of

        depth = settings.depth or _DEPTH

        def order(cohort: Cohort) -> Floats:
            [relevance] = FTest.score(dataset, [cohort], markers, settings, context)
            pool = best_first(relevance)[: max(_POOL, depth)]
            pool = pool[relevance[pool] > 0]
            view = leading_features(view_of(dataset, markers[pool], cohort.rows, settings))
            unit = unit_rows(view.values()).astype(np.float32)
            relevance = relevance[pool]
            redundancy = np.zeros(len(pool))
            scores = np.full(len(markers), np.nan)
            for turn in range(min(depth, len(pool))):
                best = np.argmax(relevance / redundancy if turn else relevance)
                scores[pool[best]] = depth - turn
                relevance[best] = -1
                redundancy += np.maximum(np.abs(unit @ unit[best]), _LEAST_CORRELATION)
            return scores

        return context.map(order, cohorts)
