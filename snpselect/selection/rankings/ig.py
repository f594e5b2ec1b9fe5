"""Information gain in bits, with Weka's treatment of missing values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from snpselect.core.context import Context
from snpselect.selection.rankings.ranking import Ranking

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats, Ints, MarkerRows
    from snpselect.core.dataset import Cohort, Dataset


_TINY = 1e-300


class InformationGain(Ranking):
    wording = "information gain"
    by_order = True

    @staticmethod
    def score(
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: Any,
        context: Context,
    ) -> list[Floats]:
        return dataset.loci.score_categories(dataset, cohorts, markers, settings, _gain, context)


def _gain(counts: Ints, cohort: Cohort) -> Floats:
    """`counts` is bins × classes × markers. A class's missing samples spread as the bins do."""
    import numpy as np

    from snpselect.core.arrays import ratio

    sizes = cohort.sizes
    in_bin = counts.sum(axis=1)
    share = ratio(in_bin, in_bin.sum(axis=0))
    cells = (sizes[:, None] - counts.sum(axis=0)) * share[:, None]
    cells += counts
    within = _n_log_n(cells).sum(axis=0).sum(axis=0) - _n_log_n(share * len(cohort)).sum(axis=0)
    gain = (within - _n_log_n(sizes).sum()) / len(cohort) + np.log2(len(cohort))
    return np.where(in_bin.any(axis=0), gain, 0)


def _n_log_n(counts: Floats | Ints) -> Floats:
    import numpy as np

    terms = counts + _TINY
    np.log2(terms, out=terms)
    terms *= counts
    return np.asarray(terms)
