"""Weir and Cockerham's (1984) Fst among all classes."""

from collections.abc import Sequence

import numpy as np

from snpselect.data.arrays import Floats, Ints, ratio
from snpselect.data.counts import score_counts
from snpselect.data.dataset import Cohort, Dataset
from snpselect.messages import SnpselectError
from snpselect.settings.context import Context
from snpselect.settings.steps import RankSettings


def fst(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    markers: Ints,
    settings: RankSettings,
    context: Context,
) -> list[Floats]:
    if not dataset.is_genotypes:
        raise SnpselectError(
            f"{dataset.name} holds expression values, and Fst needs genotypes. Try --method ftest."
        )
    return score_counts(dataset, cohorts, markers, _theta, context)


def _theta(counts: Ints, cohort: Cohort) -> Floats:
    """Zero where the estimate is undefined: one allele, or calls in one class only."""
    called = (counts[0] + counts[1] + counts[2]).astype(float)
    # Twice the frequency less one, times the calls: its sign alone depends on the allele counted.
    excess = (counts[2] - counts[0]).astype(float)
    n, classes = called.sum(axis=0), np.count_nonzero(called, axis=0)
    mean_n, overall = ratio(n, classes), ratio(excess.sum(axis=0), n) ** 2
    between = (excess * excess / np.maximum(called, 1)).sum(axis=0) - n * overall
    variance = ratio(between / 4, (classes - 1) * mean_n)
    size_factor = ratio(n - ratio((called * called).sum(axis=0), n), classes - 1)
    heterozygosity = ratio(counts[1].sum(axis=0), n)
    inner = (1 - overall) / 4 - ratio(classes - 1, classes) * variance
    a = ratio(mean_n, size_factor) * (variance - ratio(inner - heterozygosity / 4, mean_n - 1))
    b = ratio(mean_n, mean_n - 1) * (inner - ratio(2 * mean_n - 1, 4 * mean_n) * heterozygosity)
    return ratio(a, a + b + heterozygosity / 2)
