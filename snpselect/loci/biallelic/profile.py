"""Classes at some SNPs, by their allele frequencies: the profile, and `panel`'s space."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, ClassCodes, Floats, GenotypeCounts, Ints, MarkerRows
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort
from snpselect.core.locus_type import (
    BLOCK_POINTS,
    FEWEST_IN_A_BATCH,
    OVERRULE_BATCH_CHECK,
    ClassPoints,
    features_of,
)
from snpselect.core.messages import SnpselectError, listing, warn
from snpselect.core.segments import Segments
from snpselect.core.settings.values import HIGHEST_ERROR_RATE, USUAL_ERROR_RATE
from snpselect.core.stored import PROBABILITY_MARGIN, Plain, Section, arrays_to_json
from snpselect.core.view import View
from snpselect.loci.biallelic.counts import GenotypeCounter, frequency_prior, score_counts
from snpselect.loci.biallelic.left_out import left_out_snps
from snpselect.loci.biallelic.packing import dosages_of
from snpselect.popgen.alleles import AlleleFrequencies
from snpselect.popgen.frequencies import FrequencyPrior
from snpselect.popgen.likelihoods import (
    Deficit,
    call_deficit,
    genotype_probabilities,
    reversal_evidence,
    sum_by_dosage,
    with_miscalls,
)

# Log-likelihood ratios for "this marker counts the other allele": suspect, and beyond doubt.
_SUSPECT = 7.0
_CERTAIN = 25.0
# A few suspects may be chance. A file that counts other alleles has more.
_SUSPECT_SHARE = 0.05
HIGHEST_DOSAGE = 2.0
_NEARLY_ONE = 1 - PROBABILITY_MARGIN
# Past this, a separation would make one marker proof.
_MOST_SEPARATION = 0.99


@dataclass(frozen=True, eq=False)
class GenotypeProfile:
    # Classes × markers, of the `alt` allele.
    frequencies: Floats
    # By class, and by marker.
    inbreeding: Floats
    marker_inbreeding: Floats
    log_priors: Floats
    # The chance that a call is wrong.
    error_rate: float = USUAL_ERROR_RATE

    @classmethod
    def train(cls, view: View, cohort: Cohort, priors: Floats, context: Context) -> Self:
        return cls.under(frequency_prior(view.dataset, cohort), view, cohort, priors, context)

    @classmethod
    def under(
        cls, prior: FrequencyPrior, view: View, cohort: Cohort, priors: Floats, context: Context
    ) -> Self:
        def learn(counts: GenotypeCounts, _: object) -> Floats:
            return np.vstack(prior.estimate(counts))

        [learned] = score_counts(view.dataset, [cohort], view.markers, learn, context)
        return cls(learned[:-1], prior.inbreeding, learned[-1], np.log(priors))

    @classmethod
    def left_out(
        cls, view: View, cohort: Cohort, tested: Bools, error_rate: float, context: Context
    ) -> Floats:
        prior = frequency_prior(view.dataset, view.dataset.cohort(cohort.rows[~tested]))
        return left_out_snps(view, cohort, tested, prior, error_rate, context)

    # As a profile of SNPs and other loci, with none of the others.

    @property
    def snps(self) -> Self:
        return self

    @property
    def alleles(self) -> AlleleFrequencies:
        return AlleleFrequencies.none(len(self.inbreeding))

    @property
    def layout(self) -> Segments:
        return Segments.single(len(self.marker_inbreeding))

    def split(self, view: View) -> tuple[View, Ints]:
        return view, np.empty((len(view.rows), 0, 2), np.int32)

    def of_markers(self, kept: Ints) -> Self:
        frequencies = self.frequencies[:, kept]
        return replace(
            self, frequencies=frequencies, marker_inbreeding=self.marker_inbreeding[kept]
        )

    def _probabilities(self, part: slice = slice(None)) -> Floats:
        alt = self.frequencies[:, part]
        true = genotype_probabilities(alt, self.inbreeding, self.marker_inbreeding[part])
        return with_miscalls(true, self.error_rate)

    def log_likelihoods(self, view: View) -> Floats:
        """A missing call adds nothing."""
        totals = np.tile(self.log_priors, (len(view.rows), 1))
        for part in view.blocks():
            dosages = dosages_of(view.dataset, view.markers[part], view.rows)
            totals += sum_by_dosage(dosages, np.log(self._probabilities(part)))
        return totals

    def log_probabilities(self) -> Floats:
        return np.log(self._probabilities())

    def deficit(self, view: View, classes: ClassCodes) -> Deficit:
        dosages = dosages_of(view.dataset, view.markers, view.rows)
        return call_deficit(dosages, self._probabilities(), classes)

    def atypicality(self, view: View, classes: ClassCodes) -> Floats:
        return self.deficit(view, classes).standardised

    def require_same_coding(self, view: View, classes: ClassCodes) -> None:
        dataset = view.dataset
        if len(view.rows) < FEWEST_IN_A_BATCH:
            warn(
                f"Without nucleotides in both {dataset.name} and the model, and with so few "
                "samples, nothing can confirm that the same alleles are counted."
            )
            return
        dosages = dosages_of(dataset, view.markers, view.rows)
        evidence = reversal_evidence(dosages, self._probabilities())
        suspects = evidence > _SUSPECT
        if suspects.sum() >= max(2, _SUSPECT_SHARE * len(suspects)) or evidence.max() > _CERTAIN:
            names = listing(dataset.markers["marker"].filter(suspects).to_pylist())
            raise SnpselectError(
                f"{dataset.name} seems to count the other allele at {suspects.sum():,} or more of "
                f"the model's markers ({names}). Use files with allele letters, or code it as the "
                f"training data was. {OVERRULE_BATCH_CHECK}"
            )

    def value_sizes(self) -> Floats:
        return np.full(len(self.marker_inbreeding), HIGHEST_DOSAGE)

    def to_json(self) -> Plain:
        return arrays_to_json(**vars(self))

    @classmethod
    def from_json(cls, stored: Section, classes: int, markers: pa.Table) -> Self:
        shape = (classes, len(markers))
        frequencies = stored.numbers("frequencies", shape, PROBABILITY_MARGIN, _NEARLY_ONE)
        return cls(frequencies, *stored_by_class(stored, *shape), stored_error_rate(stored))


def stored_error_rate(stored: Section) -> float:
    """A model from before there was one allowed for none."""
    if "error_rate" not in stored.stored:
        return 0.0
    return float(stored.numbers("error_rate", (), 0, HIGHEST_ERROR_RATE))


def stored_by_class(stored: Section, classes: int, markers: int) -> tuple[Floats, Floats, Floats]:
    """A profile's `inbreeding`, `marker_inbreeding` and `log_priors`."""
    return (
        stored.numbers("inbreeding", (classes,), 0, _NEARLY_ONE),
        stored.numbers("marker_inbreeding", (markers,), 0, _NEARLY_ONE),
        stored.numbers("log_priors", (classes,), high=0),
    )


class GenotypeSpace:
    """A class is the point (p, √(p(1 − p))), so squared distance is one less the affinity."""

    weighed_jointly = False

    def __init__(self, view: View, cohort: Cohort) -> None:
        self.view = view
        self.cohort = cohort
        self.block = BLOCK_POINTS // len(cohort.names)
        self.prior = frequency_prior(view.dataset, cohort)
        self.counter = GenotypeCounter(features_of(view).view.dataset, [cohort])
        # An inbred line's two alleles are one piece of evidence.
        self.efficiency: Floats = 2 / (2 + self.prior.inbreeding[:, None] + self.prior.inbreeding)

    def points(self, markers: MarkerRows) -> ClassPoints:
        return self._snp_points(markers)

    def _snp_points(self, rows: MarkerRows) -> ClassPoints:
        [counts] = self.counter(rows)
        alt, marker_inbreeding = self.prior.estimate(counts)
        places = np.array([alt, np.sqrt(alt * (1 - alt))]) / np.sqrt(1 + marker_inbreeding)
        each = Segments.single(len(rows))
        return ClassPoints(places.astype(np.float32), self._call_rates(counts), each, alt)

    def _call_rates(self, counts: GenotypeCounts) -> Floats:
        return np.asarray(counts.sum(axis=0) / self.cohort.sizes[:, None], np.float32)

    def elsewhere(self) -> Self:
        return self

    def evidence(self, separation: Floats, several: Bools) -> Floats:
        """With a feature for each allele, a separation is twice that of one allele drawn."""
        draws = (1 + several).astype(separation.dtype)
        return np.asarray(-draws * np.log1p(-np.minimum(separation / draws, _MOST_SEPARATION)))
