"""The one-way ANOVA F statistic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from snpselect.core.context import Context
from snpselect.selection.rankings.ranking import Ranking

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats, MarkerRows
    from snpselect.core.dataset import Cohort, Dataset


class FTest(Ranking):
    wording = "the ANOVA F statistic"

    @staticmethod
    def score(
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: Any,
        context: Context,
    ) -> list[Floats]:
        from snpselect.core.arrays import ratio
        from snpselect.core.locus_type import features_of
        from snpselect.core.view import View
        from snpselect.loci.scoring import score_values

        loci = features_of(View(dataset, markers, dataset.labelled)).markers
        found = score_values(dataset, cohorts, markers, settings, _mean_squares, context)
        return [ratio(*loci.sum(squares)) for squares in found]


def _mean_squares(values: Floats, cohort: Cohort) -> Floats:
    """By feature: between classes and within them, times both degrees of freedom."""
    import numpy as np

    from snpselect.core.arrays import ratio
    from snpselect.core.moments import class_moments

    # Shifting by one of the values makes a constant marker exactly zero.
    values = values.astype(float) - np.fmin.reduce(values, axis=1, keepdims=True)
    counts, means, residuals = class_moments(values, cohort.classes, len(cohort.names))
    n = counts.sum(axis=0)
    classes = np.count_nonzero(counts, axis=0)
    between = (counts * (means - ratio((counts * means).sum(axis=0), n)) ** 2).sum(axis=0)
    # The floor keeps a perfect split finite, and first.
    within = np.maximum(np.einsum("ij,ij->i", residuals, residuals), between * 1e-12)
    return np.array([between * (n - classes), within * (classes - 1)])
