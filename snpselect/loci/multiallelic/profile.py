"""Classes at SNPs and at loci with more alleles: the profile, and `panel`'s space."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints, MarkerRows
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort
from snpselect.core.locus_type import BLOCK_POINTS, ClassPoints, features_of
from snpselect.core.segments import Segments
from snpselect.core.settings.values import USUAL_ERROR_RATE
from snpselect.core.stored import PROBABILITY_MARGIN, Plain, Section, arrays_to_json
from snpselect.core.view import View
from snpselect.loci.biallelic.counts import frequency_prior
from snpselect.loci.biallelic.left_out import left_out_snps
from snpselect.loci.biallelic.packing import allele_rows
from snpselect.loci.biallelic.profile import (
    HIGHEST_DOSAGE,
    GenotypeProfile,
    GenotypeSpace,
    stored_by_class,
    stored_error_rate,
)
from snpselect.loci.multiallelic.counts import (
    allele_counts,
    allele_prior,
    blocks_of_loci,
    estimate_alleles,
    layout_of,
)
from snpselect.loci.multiallelic.left_out import left_out_alleles
from snpselect.popgen.alleles import AlleleFrequencies
from snpselect.popgen.likelihoods import genotype_probabilities, with_miscalls

# Far below the chance of a wrong call in the largest file.
_RAREST = 1e-12
_SUMS_WITHIN = 1e-3


@dataclass(frozen=True, eq=False)
class AlleleProfile:
    """With no locus but SNPs, it is stored just as a `GenotypeProfile` is."""

    layout: Segments
    # Classes × rows: of a SNP's `alt`, or of each allele. One that no sample had is zero.
    frequencies: Floats
    # By class, by marker, and by class.
    inbreeding: Floats
    marker_inbreeding: Floats
    log_priors: Floats
    # By locus that is no SNP: the chance of a new allele, which is the same in every class.
    novelty: Floats
    # Of the calls at SNPs. Other loci's frequencies allow for wrong alleles themselves.
    error_rate: float = USUAL_ERROR_RATE

    @classmethod
    def train(cls, view: View, cohort: Cohort, priors: Floats, context: Context) -> Self:
        dataset = view.dataset
        layout = layout_of(dataset)[view.markers]
        several = layout.several
        frequencies = np.empty((len(priors), layout.total), np.float32)
        marker_inbreeding = np.empty(len(layout), np.float32)
        novelty = np.empty(len(layout))

        prior = frequency_prior(dataset, cohort)
        snps = GenotypeProfile.under(prior, _snps_of(view, layout), cohort, priors, context)
        frequencies[:, layout.starts[~several]] = snps.frequencies
        marker_inbreeding[~several] = snps.marker_inbreeding

        def learn(loci: Ints) -> None:
            found = allele_counts(dataset, cohort, view.markers[loci])
            learned = estimate_alleles(allele_prior(dataset, cohort), found)
            frequencies[:, layout.rows(loci)], marker_inbreeding[loci], novelty[loci] = learned

        others = np.flatnonzero(several)
        if len(others):
            allele_prior(dataset, cohort)  # Before several threads would each learn it.
        context.map(learn, [others[part] for part in blocks_of_loci(layout[others], len(priors))])
        by_class = prior.inbreeding, marker_inbreeding, snps.log_priors
        return cls(layout, frequencies, *by_class, novelty[several])

    @classmethod
    def left_out(
        cls, view: View, cohort: Cohort, tested: Bools, error_rate: float, context: Context
    ) -> Floats:
        dataset = view.dataset
        layout = layout_of(dataset)[view.markers]
        prior = frequency_prior(dataset, dataset.cohort(cohort.rows[~tested]))
        others = view.of_markers(view.markers[layout.several])
        totals = left_out_alleles(others, cohort, tested, context)
        if not layout.several.all():
            totals += left_out_snps(
                _snps_of(view, layout), cohort, tested, prior, error_rate, context
            )
        return totals

    @cached_property
    def snps(self) -> GenotypeProfile:
        snps = ~self.layout.several
        frequencies = self.frequencies[:, self.layout.starts[snps]]
        return GenotypeProfile(
            frequencies,
            self.inbreeding,
            self.marker_inbreeding[snps],
            self.log_priors,
            self.error_rate,
        )

    @cached_property
    def alleles(self) -> AlleleFrequencies:
        several = self.layout.several
        loci = self.layout[several]
        known = self.frequencies[:, self.layout.rows(several)] * loci.spread(1 - self.novelty)
        every = np.insert(known, loci.starts + loci.sizes, self.novelty, axis=1)
        return AlleleFrequencies(
            every[:, self._has_column],
            Segments(self._with_new.sum(self._has_column.astype(int))),
            self.marker_inbreeding[several],
        )

    @cached_property
    def _with_new(self) -> Segments:
        """The other loci's listed alleles, each followed by one for any that is not."""
        return Segments(self.layout.sizes[self.layout.several] + 1)

    @cached_property
    def _has_column(self) -> Bools:
        loci = self.layout[self.layout.several]
        seen = self.frequencies[0, self.layout.rows(self.layout.several)] > 0
        return np.insert(seen, loci.starts + loci.sizes, True)

    def split(self, view: View) -> tuple[View, Ints]:
        """Its SNPs, and its `pairs` at the other loci. `view` has the profile's markers."""
        listed = self._with_new
        columns = self._has_column.cumsum() - 1
        new = listed.spread(columns[listed.starts + listed.sizes - 1])
        columns = np.where(self._has_column, columns, new).astype(np.int32)
        alleles = view.dataset.allele_pairs(view.markers[self.layout.several], view.rows)
        pairs = np.where(alleles < 0, -1, columns[alleles + listed.starts[:, None]])
        return _snps_of(view, self.layout), pairs

    def of_markers(self, kept: Ints) -> Self:
        several = self.layout.several
        return replace(
            self,
            layout=self.layout[kept],
            frequencies=self.frequencies[:, self.layout.rows(kept)],
            marker_inbreeding=self.marker_inbreeding[kept],
            novelty=self.novelty[(several.cumsum() - 1)[kept[several[kept]]]],
        )

    def log_likelihoods(self, view: View) -> Floats:
        snps, pairs = self.split(view)
        return self.snps.log_likelihoods(snps) + self.alleles.log_likelihoods(
            pairs, self.inbreeding
        )

    def frequencies_at(self, locus: int) -> Floats:
        """Classes × its alleles."""
        return self.frequencies[:, self.layout.rows(np.array([locus]))]

    def log_probabilities(self) -> Floats:
        first = self.frequencies[:, self.layout.starts]
        others = np.where(self.layout.several, 1 - first, first)
        others = np.clip(others, PROBABILITY_MARGIN, 1 - PROBABILITY_MARGIN)
        true = genotype_probabilities(others, self.inbreeding, self.marker_inbreeding)
        return np.log(with_miscalls(true, self.error_rate))

    def atypicality(self, view: View, classes: ClassCodes) -> Floats:
        snps, pairs = self.split(view)
        of_others = self.alleles.pure_deficit(pairs, self.inbreeding, classes)
        return self.snps.deficit(snps, classes).plus(of_others).standardised

    def require_same_coding(self, view: View, classes: ClassCodes) -> None:
        """The other loci's alleles are matched by name, and were checked then."""
        if not self.layout.several.all():
            self.snps.require_same_coding(_snps_of(view, self.layout), classes)

    def value_sizes(self) -> Floats:
        return np.full(self.layout.total, HIGHEST_DOSAGE)

    def to_json(self) -> Plain:
        stored = ("frequencies", "inbreeding", "marker_inbreeding", "log_priors", "error_rate")
        keys = (*stored, "novelty") if len(self.novelty) else stored
        return arrays_to_json(**{key: getattr(self, key) for key in keys})

    @classmethod
    def from_json(cls, stored: Section, classes: int, markers: pa.Table) -> Self:
        layout = allele_rows(markers)
        several = layout.several
        frequencies = stored.numbers("frequencies", (classes, layout.total), 0, 1 + _SUMS_WITHIN)
        novelty = stored.numbers("novelty", (int(several.sum()),), _RAREST, 1)
        alt = frequencies[:, layout.starts[~several]]
        sound = (np.minimum(alt, 1 - alt) >= PROBABILITY_MARGIN).all()
        sound &= ((frequencies.min(axis=0) >= _RAREST) | ~frequencies.any(axis=0)).all()
        sound &= (np.abs(layout.sum(frequencies)[:, several] - (novelty < 1)) < _SUMS_WITHIN).all()
        stored.require(
            "frequencies", sound, "shares that sum to one, of alleles that all classes have"
        )
        by_class = stored_by_class(stored, classes, len(markers))
        return cls(layout, frequencies, *by_class, novelty, stored_error_rate(stored))


def _snps_of(view: View, layout: Segments) -> View:
    return features_of(view.of_markers(view.markers[~layout.several])).view


class AlleleSpace(GenotypeSpace):
    """At a locus with more alleles, a class is the roots of their frequencies, as Hellinger's."""

    def __init__(self, view: View, cohort: Cohort) -> None:
        super().__init__(view, cohort)
        self._layout = layout_of(view.dataset)
        self._prior = allele_prior(view.dataset, cohort)
        self.block = BLOCK_POINTS * len(self._layout) // (len(cohort.names) * self._layout.total)

    def points(self, markers: MarkerRows) -> ClassPoints:
        layout = self._layout[markers]
        several = layout.several
        places = np.zeros((2, len(self.efficiency), layout.total), np.float32)
        call_rates, frequencies = np.empty_like(places)

        rows = layout.starts[~several]
        snps = self._snp_points(self._layout.starts[markers[~several]])
        places[..., rows] = snps.places
        call_rates[:, rows] = snps.call_rates
        frequencies[:, rows] = snps.frequencies

        rows = layout.rows(several)
        found = allele_counts(self.view.dataset, self.cohort, markers[several])
        estimated, inbreeding, _ = estimate_alleles(self._prior, found)
        places[0][:, rows] = np.sqrt(estimated / found.loci.spread(1 + inbreeding))
        call_rates[:, rows] = self._call_rates(found.counts)
        frequencies[:, rows] = estimated
        return ClassPoints(places, call_rates, layout, frequencies)
