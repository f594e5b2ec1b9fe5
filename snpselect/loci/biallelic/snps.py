"""The locus type of SNPs with two alleles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import (
    Array,
    Bools,
    Floats,
    GenotypeCounts,
    Ints,
    MarkerRows,
    SampleRows,
    ratio,
    transposed,
)
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.genotypes import alleles_of
from snpselect.core.locus_type import ClassSpace, Comparer, CountScore, LocusType, Moments
from snpselect.core.markers import allele_lists
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import View
from snpselect.loci.biallelic.alignment import align_alleles
from snpselect.loci.biallelic.counts import score_counts
from snpselect.loci.biallelic.packing import (
    MISSING,
    allele_rows,
    genotypes_in,
    narrowed,
    pack,
    unpack,
)
from snpselect.loci.biallelic.pairwise import genotype_comparer, unlinked
from snpselect.loci.biallelic.profile import GenotypeProfile, GenotypeSpace

# A table with more SNPs that follow the class than this holds hybrids and their parents.
_MOST_LABEL_COPIES = 3
# So many names of one shape show a naming scheme, which a label does not follow.
_FEWEST_NAMESAKES = 10
# So that a rate which equals its limit on paper passes.
SLACK = 1e-12


class BiallelicSnps(LocusType):
    name = contents = "genotypes"
    noun = "SNP"
    inherited = True
    scaled = False
    default_classifier = "bayes"
    default_ranking = "conditional"
    panel_sizes = (6, 12, 24, 48, 96, 192, 384, 768, 1536)
    class_mean = ("frequency", 0.5)
    invariant = "frequency"
    profile = GenotypeProfile

    unlinked = staticmethod(unlinked)
    align = staticmethod(align_alleles)

    def class_space(self, view: View, cohort: Cohort) -> ClassSpace:
        return GenotypeSpace(view, cohort)

    def values(self, block: Array, samples: int) -> Floats:
        return unpack(block, samples, floats=True)

    def missing(self, block: Array, samples: int) -> Bools:
        return np.asarray(unpack(block, samples) == MISSING)

    def narrowed(self, block: Any, samples: int, rows: SampleRows) -> tuple[Any, int, SampleRows]:
        return narrowed(block, samples, rows)

    def to_cells(self, block: Array, samples: int) -> tuple[Array, Bools]:
        cells = transposed(unpack(block, samples))
        return cells, cells == MISSING

    def from_cells(self, cells: pa.Array, samples: int, markers: pa.Table) -> Array:
        return self.from_genotypes(genotypes_in(cells, samples), markers)

    def can_hold(self, markers: pa.Table) -> bool:
        return not allele_rows(markers).several.any()

    def genotypes(self, block: Array, samples: int) -> Ints:
        return unpack(block, samples)

    def from_genotypes(self, genotypes: Ints, markers: pa.Table) -> Array:
        return pack(genotypes.astype(np.int8, copy=False))

    def identity_codes(
        self, dataset: Dataset, markers: MarkerRows, counted: Sequence[str | None]
    ) -> Array:
        """Copies of the counted allele; or else of `alt`, unless there are several of those."""
        alleles = allele_lists(dataset.markers.take(markers))
        wanted = [
            own.index(name) if name and name in own else 1 if len(own) == 2 else len(own)
            for own, name in zip(alleles, counted, strict=True)
        ]
        low, high = alleles_of(dataset.genotypes(markers).T)
        copies = np.add(low == wanted, high == wanted, dtype=np.uint8)
        return np.where(low < 0, 3, copies).astype(np.uint8, order="C")

    def real_markers(self, dataset: Dataset, markers: MarkerRows) -> Bools:
        """A fixed difference is 0 against 2, where a coded label leaves a class heterozygous."""
        cohort = dataset.cohort()
        values = dataset.values(markers, cohort.rows)
        coded = (values == 1).any(axis=1)
        if not 0 < coded.sum() <= _MOST_LABEL_COPIES:
            return np.ones(len(markers), bool)
        shapes = pc.replace_substring_regex(dataset.markers["marker"], r"\d+", "0").to_pylist()
        namesakes = Counter(shapes)
        usual = min(_FEWEST_NAMESAKES, len(shapes) / 2)
        oddly_named = np.array([namesakes[shapes[at]] < usual for at in markers])
        digits = np.array([{"0": 0, "1": 1, "2": 2}.get(name, -1) for name in cohort.names])
        literal = ((values == digits[cohort.classes]) | np.isnan(values)).all(axis=1)
        return np.asarray(~(coded & (oddly_named | literal)))

    def score_categories(
        self,
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: TransformSettings,
        score: CountScore,
        context: Context,
    ) -> list[Floats]:
        def homozygotes_first(counts: GenotypeCounts, cohort: Cohort) -> Floats:
            # A sum over genotypes is then the same whichever allele is counted.
            return score(counts[[0, 2, 1]], cohort)

        return score_counts(dataset, cohorts, markers, homozygotes_first, context)

    def moments(self, view: View, cohort: Cohort, context: Context) -> Moments:
        def stacked(counts: GenotypeCounts, _: Cohort) -> Floats:
            none, one, two = counts.astype(float)
            called = none + one + two
            means = ratio(one + 2 * two, called)
            return np.vstack([called, means, (one + 4 * two - called * means**2).sum(axis=0)])

        [rows] = score_counts(view.dataset, [cohort], view.markers, stacked, context)
        called, means = np.split(rows[:-1], 2)
        return Moments(called, means, rows[-1])

    def commonness(self, means: Floats) -> Floats:
        """Twice the minor allele's frequency."""
        return 1 - np.abs(means - 1)

    def quality(
        self, view: View, cohort: Cohort, min_maf: float, context: Context
    ) -> tuple[Floats, Bools]:
        def rates(counts: GenotypeCounts, _: Cohort) -> Floats:
            none, one, two = counts[:, 0]
            called = none + one + two
            minor = ratio(one + 2 * np.minimum(none, two), 2 * called)
            return np.array([called / len(cohort), minor])

        [(call_rate, minor)] = score_counts(
            view.dataset, [pooled(cohort)], view.markers, rates, context
        )
        return call_rate, minor >= min_maf - SLACK

    def comparer(self, dataset: Dataset, rows: SampleRows, most: int) -> Comparer:
        view = self.background(dataset, rows, most)
        return genotype_comparer(view.dataset, view.markers, rows)


def pooled(cohort: Cohort) -> Cohort:
    return replace(cohort, classes=np.zeros_like(cohort.classes), names=("all",))


SNPS = BiallelicSnps()
