"""The informativeness for assignment of Rosenberg and others (2003), in nats."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from snpselect.core.context import Context
from snpselect.selection.rankings.ranking import Ranking

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats, GenotypeCounts, MarkerRows
    from snpselect.core.dataset import Cohort, Dataset


class Informativeness(Ranking):
    wording = "Rosenberg's informativeness for assignment"

    @staticmethod
    def score(
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: Any,
        context: Context,
    ) -> list[Floats]:
        from snpselect.loci.biallelic.counts import score_alleles

        dataset.loci.require_alleles(dataset, "informativeness", "Try --method ig.")
        found, loci = score_alleles(dataset, cohorts, markers, _terms, context)
        # A SNP's `ref` has no feature of its own.
        return [loci.sum(own) + rest[loci.starts] * ~loci.several for own, rest in found]


def _terms(counts: GenotypeCounts) -> Floats:
    """By allele: its term in the sum, and that of all other alleles as one."""
    import numpy as np

    from snpselect.core.arrays import ratio

    called = counts.sum(axis=0)
    frequencies = ratio(
        np.array([counts[1] + 2 * counts[2], counts[1] + 2 * counts[0]]), 2 * called
    )
    classes = np.count_nonzero(called, axis=0)
    means = ratio(frequencies.sum(axis=1), classes)
    logs = np.log(np.where(frequencies > 0, ratio(frequencies, means[:, None]), 1))
    return ratio((frequencies * logs).sum(axis=1), classes)
