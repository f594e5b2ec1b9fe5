"""The locus type of SNPs with two alleles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import (
    Array,
    Bools,
    Floats,
    GenotypeCounts,
    MarkerRows,
    SampleRows,
    ratio,
    spread,
    transposed,
)
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.limits import check_shape
from snpselect.core.locus_type import ClassSpace, Comparer, CountScore, LocusType, Moments
from snpselect.core.markers import numbers
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import View
from snpselect.loci.biallelic.alignment import align_alleles
from snpselect.loci.biallelic.counts import score_counts
from snpselect.loci.biallelic.packing import MISSING, pack, packed_width, unpack
from snpselect.loci.biallelic.pairwise import genotype_comparer, unlinked
from snpselect.loci.biallelic.profile import GenotypeProfile, GenotypeSpace

# A table with more SNPs that follow the class than this holds hybrids and their parents.
_MOST_LABEL_COPIES = 3
# So many names of one shape show a naming scheme, which a label does not follow.
_FEWEST_NAMESAKES = 10
# So that a rate which equals its limit on paper passes.
_SLACK = 1e-12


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

    def to_cells(self, block: Array, samples: int) -> tuple[Array, Bools]:
        cells = transposed(unpack(block, samples))
        return cells, cells == MISSING

    def from_cells(self, cells: pa.Array, samples: int) -> Array:
        return pack(transposed(numbers(pc.fill_null(cells, MISSING)).reshape(samples, -1)))

    def empty_matrix(self, markers: int, samples: int) -> Array:
        check_shape(markers, samples, markers * packed_width(samples))
        return np.empty((markers, packed_width(samples)), np.uint8)

    def identity_codes(self, values: Floats, swapped: Bools) -> Array:
        dosages = np.where(swapped[:, None], 2 - values, values)
        return np.nan_to_num(dosages.T, nan=3).astype(np.uint8, order="C")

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

        pooled = replace(cohort, classes=np.zeros_like(cohort.classes), names=("all",))
        [(call_rate, minor)] = score_counts(view.dataset, [pooled], view.markers, rates, context)
        return call_rate, minor >= min_maf - _SLACK

    def comparer(self, dataset: Dataset, rows: SampleRows, most: int) -> Comparer:
        return genotype_comparer(dataset, spread(dataset.n_markers, most), rows)


SNPS = BiallelicSnps()
