"""Information gain in bits, with Weka's treatment of missing values."""

from collections.abc import Sequence

import numpy as np

from snpselect.data.arrays import Floats, Ints, ratio
from snpselect.data.counts import score_counts
from snpselect.data.dataset import Cohort, Dataset
from snpselect.settings.context import Context
from snpselect.settings.steps import RankSettings
from snpselect.steps.scores.blocks import score_values
from snpselect.steps.scores.discretise import bin_counts

_TINY = 1e-300


def information_gain(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    markers: Ints,
    settings: RankSettings,
    context: Context,
) -> list[Floats]:
    if dataset.is_genotypes:
        # Summing the homozygotes first makes the result the same whichever allele is counted.
        return score_counts(
            dataset,
            cohorts,
            markers,
            lambda counts, cohort: _gain(counts[[0, 2, 1]], cohort),
            context,
        )

    def score(values: Floats, cohort: Cohort) -> Floats:
        return _gain(bin_counts(values, cohort.classes, len(cohort.names)), cohort)

    # Only the order of values matters, and a logarithm keeps it.
    unlogged = settings.model_copy(update={"log": "none"})
    return score_values(dataset, cohorts, markers, unlogged, score, context)


def _gain(counts: Ints, cohort: Cohort) -> Floats:
    """`counts` is bins × classes × markers. A class's missing samples spread as the bins do."""
    sizes = cohort.sizes
    in_bin = counts.sum(axis=1)
    share = ratio(in_bin, in_bin.sum(axis=0))
    cells = (sizes[:, None] - counts.sum(axis=0)) * share[:, None]
    cells += counts
    within = _n_log_n(cells).sum(axis=0).sum(axis=0) - _n_log_n(share * len(cohort)).sum(axis=0)
    gain = (within - _n_log_n(sizes).sum()) / len(cohort) + np.log2(len(cohort))
    return np.where(in_bin.any(axis=0), gain, 0)


def _n_log_n(counts: Floats | Ints) -> Floats:
    terms = counts + _TINY
    np.log2(terms, out=terms)
    terms *= counts
    return np.asarray(terms)
