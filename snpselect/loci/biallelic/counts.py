"""Genotype counts by class, straight from packed calls."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from snpselect.core.arrays import (
    Floats,
    GenotypeCounts,
    MarkerRows,
    aligned_zeros,
    spans,
)
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset, Markers
from snpselect.core.locus_type import CountScore, features_of
from snpselect.core.segments import Segments
from snpselect.core.view import View
from snpselect.popgen.frequencies import FrequencyPrior
from snpselect.popgen.noise import relatedness

# The frequency prior needs no more markers than this, and fewer with many classes.
_BACKGROUND_MARKERS = 20_000
_BACKGROUND_VALUES = 2**19
# With fewer, close classes seem further apart than they are.
_BACKGROUND_PER_CLASS = 30
_RELATEDNESS_MARKERS = 2000
_BLOCK_COUNTS = 2**16
_BLOCK_BYTES = 2**22
# How no copy and one copy are packed, at each place in a byte.
_CODES = np.array([0b11, 0b10]) << np.arange(0, 8, 2)[:, None]


class GenotypeCounter:
    """Counts for the classes of several cohorts, in one pass over the calls."""

    def __init__(self, dataset: Dataset, cohorts: Sequence[Cohort]) -> None:
        self.dataset = dataset
        self.members = np.concatenate(
            [cohort.rows[np.argsort(cohort.classes, kind="stable")] for cohort in cohorts]
        ).astype(np.int64)
        self.ends = np.concatenate([cohort.sizes for cohort in cohorts]).cumsum()
        self.starts = np.cumsum([0] + [len(cohort.names) for cohort in cohorts])

    def blocks(self, count: int) -> Iterator[slice]:
        """Slices of `count` markers, whose calls and counts stay in the processor's cache."""
        from snpselect.kernels.vectors import BYTE_LANES, padded

        by_counts = _BLOCK_COUNTS * (len(self.starts) - 1) // len(self.ends)
        fitting = min(by_counts, _BLOCK_BYTES // self.dataset.matrix.shape[1])
        return spans(count, padded(fitting + 1, BYTE_LANES))

    def __call__(self, markers: Markers) -> list[GenotypeCounts]:
        """For each cohort, dosage (0, 1, 2) × classes × markers."""
        from snpselect.kernels.counts import count_by_class
        from snpselect.kernels.vectors import BYTE_LANES, TILE

        packed = self.dataset.matrix[markers]
        if (lacking := TILE - packed.shape[1]) > 0:
            packed = np.pad(packed, ((0, 0), (0, lacking)))
        packed = np.require(packed, requirements=["C", "W"])
        out = np.zeros((3, len(self.ends), len(packed)), np.int32)
        codes = aligned_zeros((*_CODES.shape, BYTE_LANES), np.uint8)
        codes[:] = _CODES[:, :, None]
        starts = np.empty(TILE, np.int64)
        columns = aligned_zeros((packed.shape[1], BYTE_LANES), np.uint8)
        sums = np.empty((3, BYTE_LANES), np.uint8)
        count_by_class(packed, self.members, self.ends, codes, starts, columns, sums, out)
        return np.split(out, self.starts[1:-1], axis=1)


def score_counts(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    markers: MarkerRows,
    score: CountScore,
    context: Context,
) -> list[Floats]:
    """`score(counts, cohort)` for each cohort, with blocks joined along its last axis."""
    counter = GenotypeCounter(dataset, cohorts)

    def score_block(part: slice) -> list[Floats]:
        return list(map(score, counter(markers[part]), cohorts, strict=True))

    parts = context.map(score_block, list(counter.blocks(len(markers))) or [slice(0)])
    return [np.concatenate(pieces, axis=-1) for pieces in zip(*parts, strict=True)]


def score_alleles(
    dataset: Dataset,
    cohorts: Sequence[Cohort],
    markers: MarkerRows,
    score: Callable[[GenotypeCounts], Floats],
    context: Context,
) -> tuple[list[Floats], Segments]:
    """`score_counts` of any inherited type's features, and which of those are each marker's."""
    view, loci = features_of(View(dataset, markers, dataset.labelled))
    found = score_counts(
        view.dataset, cohorts, view.markers, lambda counts, _: score(counts), context
    )
    return found, loci


def background_size(cohort: Cohort) -> int:
    """How many rows of counts a prior is learned from."""
    affordable = _BACKGROUND_VALUES // len(cohort.names)
    return min(_BACKGROUND_MARKERS, max(_BACKGROUND_PER_CLASS * len(cohort.names), affordable))


def frequency_prior(dataset: Dataset, cohort: Cohort) -> FrequencyPrior:
    """Of SNPs, or of other loci's alleles, each taken as a SNP."""

    def learn() -> FrequencyPrior:
        features = dataset.loci.background(dataset, cohort.rows, background_size(cohort))
        [counts] = GenotypeCounter(features.dataset, [cohort])(features.markers)
        return FrequencyPrior.learn(counts, _class_relatedness(dataset, cohort))

    return dataset.learned("prior", (cohort.rows, cohort.classes, cohort.groups), learn)


def _class_relatedness(dataset: Dataset, cohort: Cohort) -> Floats:
    found = np.zeros(len(cohort.names))
    sampled = cohort.representatives()
    classes = cohort.classes[sampled]
    groups = cohort.groups[sampled]
    grouped = np.unique(classes[np.bincount(groups)[groups] > 1])
    if len(grouped):
        view = dataset.loci.background(dataset, cohort.rows[sampled], _RELATEDNESS_MARKERS)
        dosages = np.vstack([view.values(part) for part in view.blocks()])
        for code in grouped:
            found[code] = relatedness(dosages[:, classes == code], groups[classes == code])
    return found
