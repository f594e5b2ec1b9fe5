"""Weir and Cockerham's (1984) Fst among all classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from snpselect.core.context import Context
from snpselect.selection.rankings.ranking import Ranking

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats, MarkerRows
    from snpselect.core.dataset import Cohort, Dataset


class Fst(Ranking):
    wording = "Weir and Cockerham's Fst"

    @staticmethod
    def score(
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: Any,
        context: Context,
    ) -> list[Floats]:
        from snpselect.loci.biallelic.counts import score_counts
        from snpselect.popgen.fst import weir_cockerham

        dataset.loci.require_alleles(dataset, "Fst", "Try --method ftest.")
        return score_counts(
            dataset, cohorts, markers, lambda counts, _: weir_cockerham(counts), context
        )
