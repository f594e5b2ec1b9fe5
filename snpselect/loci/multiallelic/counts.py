"""Counts of alleles and of genotypes by class, and the prior of their frequencies."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Bools, Floats, GenotypeCounts, Ints, MarkerRows, spans, spread
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.locus_type import CountScore, features_of
from snpselect.core.markers import haploid
from snpselect.core.segments import Segments
from snpselect.core.view import View
from snpselect.loci.biallelic.counts import GenotypeCounter, background_size, frequency_prior
from snpselect.popgen.dirichlet import AllelePrior, copies_and_totals

_BLOCK_COUNTS = 2**18


class AlleleCounts(NamedTuple):
    counts: GenotypeCounts
    loci: Segments
    haploid: Bools


def layout_of(dataset: Dataset) -> Segments:
    return dataset.matrix.layout  # type: ignore[attr-defined, no-any-return]


def spaced_loci(layout: Segments, among: Bools, most_rows: int) -> MarkerRows:
    """Evenly spaced ones, with about so many rows at most."""
    loci = np.flatnonzero(among)
    return loci[
        spread(len(loci), max(1, most_rows * len(loci) // max(int(layout.sizes[loci].sum()), 1)))
    ]


def blocks_of_loci(layout: Segments, classes: int) -> Iterator[slice]:
    return spans(len(layout), _BLOCK_COUNTS * len(layout) // max(classes * layout.total, 1))


def allele_counts(dataset: Dataset, cohort: Cohort, loci: MarkerRows) -> AlleleCounts:
    view, layout = features_of(View(dataset, loci, cohort.rows))
    [counts] = GenotypeCounter(view.dataset, [cohort])(view.markers)
    return AlleleCounts(counts, layout, haploid(dataset.markers.take(loci)))


def allele_prior(dataset: Dataset, cohort: Cohort) -> AllelePrior:
    def learn() -> AllelePrior:
        layout = layout_of(dataset)
        loci = spaced_loci(layout, layout.several, background_size(cohort))
        prior = frequency_prior(dataset, cohort)
        return AllelePrior.learn(prior, *allele_counts(dataset, cohort, loci))

    return dataset.learned("allele prior", (cohort.rows, cohort.classes, cohort.groups), learn)


def estimate_alleles(prior: AllelePrior, found: AlleleCounts) -> tuple[Floats, Floats, Floats]:
    """The frequencies (classes × alleles); and by locus its inbreeding and its novelty."""
    strengths, inbreeding, novelty = prior.at_loci(*found)
    frequencies = prior.frequencies(*copies_and_totals(found.counts), found.loci.spread(strengths))
    return frequencies, inbreeding, novelty


def score_genotypes(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    loci: MarkerRows,
    score: CountScore,
    context: Context,
) -> list[Floats]:
    """For each cohort, `score` of the counts of every genotype that a locus has."""
    classes = max(len(cohort.names) for cohort in cohorts)
    alleles = int(layout_of(dataset).sizes[loci].max())
    bins = min(len(dataset.samples), alleles * (alleles + 1) // 2)

    def of_block(part: slice) -> list[Floats]:
        numbered = _numbered(dataset.genotypes(loci[part]))
        return [score(_genotype_counts(numbered, cohort), cohort) for cohort in cohorts]

    blocks = spans(len(loci), 4 * _BLOCK_COUNTS // max(classes * bins, len(dataset.samples)))
    parts = context.map(of_block, blocks)
    return [np.concatenate(pieces, axis=-1) for pieces in zip(*parts, strict=True)]


def _numbered(genotypes: Ints) -> Ints:
    """Each locus's genotypes from one, with no gaps, and no call as zero."""
    order = np.argsort(genotypes, axis=1)
    ranks = (np.diff(np.take_along_axis(genotypes, order, axis=1), prepend=-1) > 0).cumsum(axis=1)
    numbered = np.empty_like(ranks)
    np.put_along_axis(numbered, order, ranks, axis=1)
    return numbered


def _genotype_counts(numbered: Ints, cohort: Cohort) -> Ints:
    """Genotypes × classes × loci."""
    shape = (max(int(numbered.max()), 1) + 1, len(cohort.names), len(numbered))
    loci = np.arange(len(numbered))[:, None]
    cells = (numbered[:, cohort.rows] * shape[1] + cohort.classes) * shape[2] + loci
    return np.bincount(cells.ravel(), minlength=int(np.prod(shape))).reshape(shape)[1:]
