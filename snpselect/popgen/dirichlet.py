"""Class frequencies at loci with many alleles, under a Dirichlet prior that other classes give.

The prior's mean is the mix of the other classes that best predicts this one. Its strength follows
from the drift that the mix leaves, scaled at each locus by how well it predicts left-out samples.
Counts have a column for each allele: 0, 1 and 2 copies × classes × alleles.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Bools, Floats, GenotypeCounts, ratio, softmax
from snpselect.core.segments import Segments
from snpselect.popgen import noise
from snpselect.popgen.blends import nearest_blends
from snpselect.popgen.frequencies import FrequencyPrior

# The share of the mean that may go to all classes together, for alleles that the mix lacks.
_POOLED_SHARES = (0.1, 0.01, 0.03, 0.3, 1.0)
# A locus may have drifted far more than most, as under selection, or somewhat less.
_SCALES = 2.0 ** np.arange(-8, 4)
_SCALE_PRIOR = np.minimum(_SCALES, 1 / _SCALES) / np.minimum(_SCALES, 1 / _SCALES).sum()
_MIXTURE_ROUNDS = 40
# Each pair of samples is in the left-out likelihood twice.
_TEMPERING = 0.5
# In allele copies.
_STRENGTHS = (0.5, 1e4)
_FEWEST_BLEND_ROUNDS = 100
# So that no one call can rule a class out, this share of alleles is drawn from all classes.
_WRONG_ALLELES = 0.01


class LocusPriors(NamedTuple):
    # Classes × loci, in allele copies.
    strengths: Floats
    # By locus: the share of heterozygotes that it lacks, and the chance of an allele never seen.
    inbreeding: Floats
    novelty: Floats


@dataclass(frozen=True, eq=False)
class AllelePrior:
    # Classes × classes. Rows sum to one.
    blends: Floats
    # By class.
    strengths: Floats
    inbreeding: Floats
    pooled: float = _POOLED_SHARES[0]
    scale_weights: Floats = field(default_factory=_SCALE_PRIOR.copy)

    @classmethod
    def learn(
        cls, prior: FrequencyPrior, counts: GenotypeCounts, loci: Segments, haploid: Bools
    ) -> Self:
        """`prior` has the drift between classes. The counts are of loci across the genome."""
        covariance = prior.drift.covariance
        rounds = max(_FEWEST_BLEND_ROUNDS, 2 * len(covariance))
        blends = nearest_blends(covariance, rounds)
        errors = np.eye(len(blends)) - blends
        drift = (errors @ covariance * errors).sum(axis=1) - prior.noise
        strengths = np.clip(ratio(prior.unit, drift, np.inf) - 1, *_STRENGTHS)
        # Relatives' copies count for less, which comes to the same as a stronger prior.
        families = 2 * prior.usual_calls / (1 + prior.inbreeding) / prior.independent_alleles
        start = cls(blends.astype(np.float32), strengths * families, prior.inbreeding)
        fit = _LeftOut(start, counts, loci, haploid)
        pooled = max(_POOLED_SHARES, key=lambda share: fit.logs(share, 1.0).sum())
        logs = fit.logs_by_scale(pooled)
        weights = _SCALE_PRIOR
        for _ in range(_MIXTURE_ROUNDS):
            at_scale = softmax(logs + np.log(weights)).sum(axis=0) + _SCALE_PRIOR
            weights = at_scale / at_scale.sum()
        return replace(start, pooled=pooled, scale_weights=weights)

    def at_loci(self, counts: GenotypeCounts, loci: Segments, haploid: Bools) -> LocusPriors:
        fit = _LeftOut(self, counts, loci, haploid)
        posterior = softmax(fit.logs_by_scale(self.pooled) + np.log(self.scale_weights))
        scales = np.exp(posterior @ np.log(_SCALES))
        strengths = self.strengths[:, None] * fit.copies_per_draw * scales
        return LocusPriors(strengths.astype(np.float32), fit.inbreeding, _novelty(counts, loci))

    def frequencies(self, copies: Floats, totals: Floats, strengths: Floats) -> Floats:
        """All are classes × alleles. `totals` are the copies of any allele at its locus."""
        blended, centre = self.predicted(copies, totals)
        blended *= 1 - self.pooled
        blended += self.pooled * centre
        blended *= strengths
        blended += copies
        blended /= totals + strengths
        blended += _WRONG_ALLELES * (centre - blended)
        return blended

    def predicted(self, copies: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """What the other classes say of each, and the pooled frequency, used for no call."""
        centre = ratio(copies.sum(axis=0), totals.sum(axis=0))
        observed = np.where(totals > 0, copies / np.maximum(totals, 1), centre)
        return self.blends @ observed, centre


def copies_and_totals(counts: GenotypeCounts) -> tuple[Floats, Floats]:
    none, one, two = counts.astype(np.float32)
    return one + 2 * two, 2 * (none + one + two)


def _novelty(counts: GenotypeCounts, loci: Segments) -> Floats:
    """Good and Turing's estimate: the share of copies that are of an allele with one carrier."""
    copies, totals = (each.sum(axis=0, dtype=float) for each in copies_and_totals(counts))
    lone = loci.sum(copies * (counts[1:].sum(axis=(0, 1)) == 1))
    totals = totals[loci.starts]
    return np.where(totals > 0, (lone + 0.5) / (totals + 1), 1.0)


class _LeftOut:
    """How well each sample's alleles are predicted from the others', at any strength."""

    def __init__(
        self, prior: AllelePrior, counts: GenotypeCounts, loci: Segments, haploid: Bools
    ) -> None:
        seen, expected = (
            loci.sum(each) / 2 for each in noise.heterozygotes(counts, prior.inbreeding)
        )
        self.inbreeding = np.where(
            haploid, noise.MOST_INBRED, noise.heterozygotes_lacking(seen, expected)
        )
        # Classes × loci: two, where a sample's alleles are always the same.
        self.copies_per_draw = 2 - np.outer(1 - prior.inbreeding, 1 - self.inbreeding)
        copies, totals = copies_and_totals(counts)
        everywhere = copies.sum(axis=0)
        # An allele with one carrier is new once that is left out, and then says nothing.
        dosages, classes, alleles = np.nonzero(counts[1:] * (counts[1:].sum(axis=(0, 1)) > 1))
        dosages += 1
        self._loci = loci.owners[alleles]
        self._count = len(loci)
        draws = self.copies_per_draw[classes, self._loci]
        self._weights = counts[dosages, classes, alleles] * dosages / draws
        self._strengths = prior.strengths[classes] * draws
        self._copies = copies[classes, alleles] - dosages
        self._totals = totals[classes, alleles] - 2
        self._blended = prior.predicted(copies, totals)[0][classes, alleles]
        self._centre = (everywhere[alleles] - dosages) / (totals.sum(axis=0)[alleles] - 2)

    def logs(self, pooled: float, scale: float) -> Floats:
        """By locus."""
        strengths = scale * self._strengths
        mean = (1 - pooled) * self._blended + pooled * self._centre
        chances = (self._copies + strengths * mean) / (self._totals + strengths)
        chances += _WRONG_ALLELES * (self._centre - chances)
        return _TEMPERING * np.bincount(self._loci, self._weights * np.log(chances), self._count)

    def logs_by_scale(self, pooled: float) -> Floats:
        """Loci × scales."""
        return np.column_stack([self.logs(pooled, scale) for scale in _SCALES.tolist()])
