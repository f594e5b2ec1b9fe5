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
_FEWEST_BACKGROUND_MARKERS = 2000
_RELATEDNESS_MARKERS = 2000
_BLOCK_COUNTS = 2**16
_BLOCK_BYTES = 2**22


class GenotypeCounter:
    """Counts for the classes of several cohorts, in one pass over the calls."""

    def __init__(self, dataset: Dataset, cohorts: Sequence[Cohort]) -> None:
        from snpselect.kernels.vectors import WORD_LANES, padded

        self.dataset = dataset
        self.sizes = np.concatenate([cohort.sizes for cohort in cohorts])
        self.starts = np.cumsum([0] + [len(cohort.names) for cohort in cohorts])
        self.words = padded(len(dataset.samples), 64) // 64
        members = np.zeros((padded(len(self.sizes), WORD_LANES), self.words * 64), bool)
        for start, cohort in zip(self.starts, cohorts, strict=False):
            members[start + cohort.classes, cohort.rows] = True
        # The kernel interleaves two words of 32 calls, so the masks do too.
        interleaved = members.reshape(-1, WORD_LANES, self.words, 2, 32).transpose(0, 2, 1, 4, 3)
        self.masks = aligned_zeros((len(interleaved), self.words, WORD_LANES), np.uint64)
        self.masks.flat[:] = np.packbits(interleaved.ravel(), bitorder="little").view(np.uint64)
        # In a file that is in order of class, most of each mask is empty.
        used = self.masks.any(axis=2)
        self.reach = np.column_stack(
            [used.argmax(axis=1), self.words - used[:, ::-1].argmax(axis=1)]
        )

    def blocks(self, count: int) -> Iterator[slice]:
        """Slices of `count` markers, whose calls and counts stay in the processor's cache."""
        by_counts = _BLOCK_COUNTS * (len(self.starts) - 1) // len(self.sizes)
        return spans(count, min(by_counts, _BLOCK_BYTES // self.dataset.matrix.shape[1]))

    def __call__(self, markers: Markers) -> list[GenotypeCounts]:
        """For each cohort, dosage (0, 1, 2) × classes × markers."""
        from snpselect.kernels.counts import count_under_masks

        packed = np.require(self.dataset.matrix[markers], requirements=["C", "W"])
        out = np.empty((3, len(self.sizes), len(packed)), np.int32)
        row = np.zeros(2 * self.words, np.uint64)
        planes = np.empty((2, self.words), np.uint64)
        sums = np.empty((3, self.masks.shape[2]), np.uint64)
        count_under_masks(
            packed, self.masks, self.reach, self.sizes, row.view(np.uint8), row, planes, sums, out
        )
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
    return min(_BACKGROUND_MARKERS, max(_FEWEST_BACKGROUND_MARKERS, affordable))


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
