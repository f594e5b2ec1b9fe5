"""The locus type of a file in which some loci are haploid, or have more than two alleles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    MarkerRows,
    SampleRows,
    ratio,
    spread,
    transposed,
)
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.locus_type import ClassSpace, CountScore, Features, LocusType
from snpselect.core.markers import haploid
from snpselect.core.moments import row_means
from snpselect.core.reads import PHRED
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import View
from snpselect.loci.biallelic.counts import score_counts
from snpselect.loci.biallelic.packing import MISSING, allele_rows, genotypes_in
from snpselect.loci.biallelic.snps import SLACK, SNPS, BiallelicSnps, pooled
from snpselect.loci.multiallelic.alignment import align_loci
from snpselect.loci.multiallelic.counts import layout_of, score_genotypes, spaced_loci
from snpselect.loci.multiallelic.ladders import other_ladders
from snpselect.loci.multiallelic.matrix import AlleleMatrix
from snpselect.loci.multiallelic.profile import AlleleProfile, AlleleSpace
from snpselect.popgen.dirichlet import copies_and_totals
from snpselect.popgen.sibs import sib_pairs

_BY_ALLELE = "by allele"
_LOCI_FOR_SIBS = 100
_MOST_FOR_SIBS = 2000


class MultiallelicLoci(BiallelicSnps):
    """Its values are genotypes' numbers, which have no order. Learners take its features."""

    name = "multiallelic"
    noun = "locus"
    profile: Any = AlleleProfile

    align = staticmethod(align_loci)
    ladders = staticmethod(other_ladders)

    def sibs(self, dataset: Dataset, cohort: Cohort, tried: Bools) -> Ints:
        loci = np.flatnonzero(layout_of(dataset).several & ~haploid(dataset.markers))
        codes = np.flatnonzero(tried & (cohort.sizes <= _MOST_FOR_SIBS))
        if not len(loci) or not len(codes):
            return super().sibs(dataset, cohort, tried)
        alleles = dataset.allele_pairs(loci[spread(len(loci), _LOCI_FOR_SIBS)], cohort.rows)
        classes = (np.flatnonzero(cohort.classes == code) for code in codes)
        return np.hstack([members[sib_pairs(alleles[members])] for members in classes])

    def can_hold(self, markers: pa.Table) -> bool:
        return True

    def genotypes(self, block: Any, samples: int) -> Ints:
        return block.genotypes(samples)  # type: ignore[no-any-return]

    def from_genotypes(self, genotypes: Ints, markers: pa.Table) -> Any:
        return AlleleMatrix.of(genotypes, allele_rows(markers))

    def values(self, block: Any, samples: int) -> Floats:
        genotypes = block.genotypes(samples)
        return np.where(genotypes < 0, np.nan, genotypes.astype(np.float32))

    def missing(self, block: Any, samples: int) -> Bools:
        return np.asarray(block.first_rows(samples) == MISSING)

    def narrowed(self, block: Any, samples: int, rows: SampleRows) -> tuple[Any, int, SampleRows]:
        packed, samples, rows = super().narrowed(block.packed, samples, rows)
        return AlleleMatrix(packed, block.layout), samples, rows

    def to_cells(self, block: Any, samples: int) -> tuple[Array, Bools]:
        cells = transposed(block.genotypes(samples))
        return cells, cells == MISSING

    def from_cells(self, cells: pa.Array, samples: int, markers: pa.Table) -> Any:
        return self.from_genotypes(genotypes_in(cells, samples).astype(np.int32), markers)

    def subset(self, dataset: Dataset, markers: MarkerRows) -> tuple[LocusType, Any]:
        block = dataset.matrix[markers]
        return (self, block) if block.layout.several.any() else (SNPS, block.packed)

    def features(self, view: View) -> Features:
        layout = layout_of(view.dataset)
        by_allele = View(_by_allele(view.dataset), layout.rows(view.markers), view.rows)
        return Features(by_allele, layout[view.markers])

    def leading_features(self, view: View) -> View:
        """The allele whose frequency is nearest to a half."""
        features, layout = self.features(view)
        rows = layout.rows(layout.several)
        alleles = features.of_markers(features.markers[rows])
        evenness = np.zeros(layout.total)
        for part in alleles.blocks():
            evenness[rows[part]] = self.commonness(row_means(alleles.values(part)))
        return features.of_markers(features.markers[layout.argmax(evenness)])

    def background(self, dataset: Dataset, rows: SampleRows, most: int) -> View:
        """A few haploid loci would pass for inbreeding, and hide kinship."""
        is_haploid = haploid(dataset.markers)
        usual = is_haploid == (is_haploid.mean() > 0.5)
        loci = spaced_loci(layout_of(dataset), usual, most)
        return self.features(View(dataset, loci, rows)).view

    def class_space(self, view: View, cohort: Cohort) -> ClassSpace:
        return AlleleSpace(view, cohort)

    def score_categories(
        self,
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: TransformSettings,
        score: CountScore,
        context: Context,
    ) -> list[Floats]:
        layout = layout_of(dataset)
        several = layout.several[markers]
        by_allele = _by_allele(dataset)
        rows = layout.starts[markers]
        scores = SNPS.score_categories(by_allele, cohorts, rows, settings, score, context)
        if several.any():
            found = score_genotypes(dataset, cohorts, markers[several], score, context)
            for whole, part in zip(scores, found, strict=True):
                whole[..., several] = part
        return scores

    def quality(
        self, view: View, cohort: Cohort, min_maf: float, context: Context
    ) -> tuple[Floats, Bools]:
        """All alleles but the commonest count as the minor one."""

        def frequencies(counts: Ints, _: Cohort) -> Floats:
            return ratio(*(each[0].astype(float) for each in copies_and_totals(counts)))

        features, layout = self.features(view)
        first_rows = features.of_markers(features.markers[layout.starts])
        call_rate, varies = SNPS.quality(first_rows, cohort, min_maf, context)
        rows = features.markers[layout.rows(layout.several)]
        [found] = score_counts(features.dataset, [pooled(cohort)], rows, frequencies, context)
        commonest = layout[layout.several].reduce(np.maximum, found)
        varies[layout.several] = (1 - commonest >= min_maf - SLACK) & (commonest > 0)
        return call_rate, varies

    def unlinked(  # type: ignore[override]
        self, view: View, chromosomes: Ints, max_r2: float, window: int, context: Context
    ) -> Bools:
        by_row = layout_of(view.dataset).spread(chromosomes)
        return SNPS.unlinked(self.leading_features(view), by_row, max_r2, window, context)


def _by_allele(dataset: Dataset) -> Dataset:
    """The same samples, with each packed row as a SNP."""
    layout = layout_of(dataset)
    if _BY_ALLELE not in dataset.memo:
        dataset.memo[_BY_ALLELE] = dataset.markers.take(layout.owners), {}
    markers, memo = dataset.memo[_BY_ALLELE]
    if PHRED in dataset.memo and PHRED not in memo:
        memo[PHRED] = dataset.memo[PHRED][layout.owners]
    packed = cast("AlleleMatrix", dataset.matrix).packed
    return replace(dataset, loci=SNPS, markers=markers, matrix=packed, memo=memo)


LOCI = MultiallelicLoci()
