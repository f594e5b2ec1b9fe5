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
        from snpselect.core.arrays import ratio
        from snpselect.loci.biallelic.counts import score_alleles
        from snpselect.popgen.fst import variance_components

        dataset.loci.require_alleles(dataset, "Fst", "Try --method ftest.")
        found, loci = score_alleles(dataset, cohorts, markers, variance_components, context)
        return [ratio(*loci.sum(components)) for components in found]
