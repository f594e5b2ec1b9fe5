"""Classes at some SNPs, by their allele frequencies: the profile, and `panel`'s space."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats, GenotypeCounts, Ints, MarkerRows
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort
from snpselect.core.locus_type import (
    BLOCK_POINTS,
    FEWEST_IN_A_BATCH,
    OVERRULE_BATCH_CHECK,
    ClassPoints,
)
from snpselect.core.messages import SnpselectError, listing, warn
from snpselect.core.stored import PROBABILITY_MARGIN, Plain, Section, arrays_to_json
from snpselect.core.view import View
from snpselect.loci.biallelic.counts import GenotypeCounter, frequency_prior, score_counts
from snpselect.loci.biallelic.packing import dosages_of
from snpselect.popgen.likelihoods import (
    genotype_probabilities,
    reversal_evidence,
    standardised_deficit,
    sum_by_dosage,
)

# Log-likelihood ratios for "this marker counts the other allele": suspect, and beyond doubt.
_SUSPECT = 7.0
_CERTAIN = 25.0
# A few suspects may be chance. A file that counts other alleles has more.
_SUSPECT_SHARE = 0.05
_HIGHEST_DOSAGE = 2.0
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

    @classmethod
    def train(cls, view: View, cohort: Cohort, priors: Floats, context: Context) -> Self:
        prior = frequency_prior(view.dataset, cohort)

        def learn(counts: GenotypeCounts, _: object) -> Floats:
            return np.vstack(prior.estimate(counts))

        [learned] = score_counts(view.dataset, [cohort], view.markers, learn, context)
        return cls(learned[:-1], prior.inbreeding, learned[-1], np.log(priors))

    def _probabilities(self, part: slice = slice(None)) -> Floats:
        alt = self.frequencies[:, part]
        return genotype_probabilities(alt, self.inbreeding, self.marker_inbreeding[part])

    def log_likelihoods(self, view: View) -> Floats:
        """A missing call adds nothing."""
        totals = np.tile(self.log_priors, (len(view.rows), 1))
        for part in view.blocks():
            dosages = dosages_of(view.dataset, view.markers[part], view.rows)
            totals += sum_by_dosage(dosages, np.log(self._probabilities(part)))
        return totals

    def log_probabilities(self) -> Floats:
        return np.log(self._probabilities())

    @staticmethod
    def genotypes(view: View) -> Ints:
        return dosages_of(view.dataset, view.markers, view.rows)

    def atypicality(self, view: View, classes: ClassCodes) -> Floats:
        dosages = dosages_of(view.dataset, view.markers, view.rows)
        return standardised_deficit(dosages, self._probabilities(), classes)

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
        return np.full(len(self.marker_inbreeding), _HIGHEST_DOSAGE)

    def to_json(self) -> Plain:
        return arrays_to_json(**vars(self))

    @classmethod
    def from_json(cls, stored: Section, classes: int, markers: int) -> Self:
        nearly_one = 1 - PROBABILITY_MARGIN
        return cls(
            stored.numbers("frequencies", (classes, markers), PROBABILITY_MARGIN, nearly_one),
            stored.numbers("inbreeding", (classes,), 0, nearly_one),
            stored.numbers("marker_inbreeding", (markers,), 0, nearly_one),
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
        self.counter = GenotypeCounter(view.dataset, [cohort])
        # An inbred line's two alleles are one piece of evidence.
        self.efficiency: Floats = 2 / (2 + self.prior.inbreeding[:, None] + self.prior.inbreeding)

    def points(self, markers: MarkerRows) -> ClassPoints:
        [counts] = self.counter(markers)
        alt, marker_inbreeding = self.prior.estimate(counts)
        draws = np.sqrt(1 + marker_inbreeding)
        places = np.array([alt, np.sqrt(alt * (1 - alt))]) / draws
        call_rates = counts.sum(axis=0) / self.cohort.sizes[:, None]
        return ClassPoints(places.astype(np.float32), call_rates.astype(np.float32))

    def evidence(self, separation: Floats) -> Floats:
        return np.asarray(-np.log1p(-np.minimum(separation, _MOST_SEPARATION)))
