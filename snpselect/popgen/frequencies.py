"""Allele frequencies by class, shrunk toward related classes (empirical Bayes).

The covariance between classes is learned from markers across the genome, so a small class
borrows from those that resemble it. Each marker's own counts say how far it departs from that:
it may have drifted more or less than most, or stand out in one class. A marker that truly
differs is then shrunk less than the rest. docs/methods.md has the equations.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from snpselect.core.arrays import Floats, GenotypeCounts, ratio
from snpselect.popgen import noise
from snpselect.popgen.drift import Drift

# So that no one call, which may be an error, can rule a class out.
_RAREST = 0.005
# Added to p(1 − p), so that the rarest alleles don't outweigh the rest in the covariance.
_LEAST_SPREAD = 0.01
# A class of clones has no noise, which has no inverse.
_LEAST_NOISE = 1e-6
# The scales of drift double, from a quarter of the usual until classes are as good as fixed.
_LOWEST_POWER = -2
_LEAST_HIGHEST_POWER = 3
# Against the usual scale, before any marker is seen.
_LOG_PRIOR_OF_LOWEST = 2 * _LOWEST_POWER * math.log(2)
# The Fst that a marker may have in one class alone, as after a sweep.
_OUTLIER_VARIANCE = 0.2
_MIXTURE_ROUNDS = 40
# Every kind of marker is credited with so many, so that a kind too rare to be sampled can be found.
_UNSEEN_MARKERS = 0.1
# Where chips were merged, so many markers in common show how classes are related.
_FEWEST_SHARED = 200
_LACKING_SHARE = 0.1
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class FrequencyPrior:
    # By class. The noise is the variance of a standardised deviation, with the usual calls.
    inbreeding: Floats
    usual_calls: Floats
    independent_alleles: Floats
    noise: Floats
    drift: Drift
    # The mean of p(1 − p) in the units of the noise.
    unit: float
    scales: Floats
    # The share of markers at each scale, and last of those that stand out in one class.
    weights: Floats

    @classmethod
    def learn(cls, counts: GenotypeCounts, relatedness: Floats) -> Self:
        """From markers across the genome, and each class's `noise.relatedness`."""
        counts = _informative(counts)
        called, observed, centre = _observed(counts)
        inbreeding = noise.class_inbreeding(counts)
        usual_calls = np.maximum(called.mean(axis=1), 0.5)
        families = noise.design_effect(usual_calls, relatedness)

        spread = centre * (1 - centre) + _LEAST_SPREAD
        variances = noise.sampling_variance(counts, centre, inbreeding) / spread
        class_noise = np.maximum(variances.mean(axis=1, dtype=float) * families, _LEAST_NOISE)
        drift = Drift.learn((observed - centre) / np.sqrt(spread), class_noise)

        highest = max(_LEAST_HIGHEST_POWER, np.ceil(-np.log2(drift.usual_variance)))
        scales = 2.0 ** np.arange(_LOWEST_POWER, highest + 1)
        # Until the markers say otherwise, few are far from the usual.
        weights = np.append(np.minimum(scales, 1 / scales) ** 2, 0.01)
        prior = cls(
            inbreeding.astype(np.float32),
            usual_calls.astype(np.float32),
            (2 * usual_calls / (1 + inbreeding) / families).astype(np.float32),
            class_noise.astype(np.float32),
            drift,
            float((1 - _LEAST_SPREAD / spread).mean()),
            scales,
            weights / weights.sum(),
        )
        return replace(prior, weights=prior._fitted_weights(counts))

    def estimate(self, counts: GenotypeCounts) -> tuple[Floats, Floats]:
        """The frequencies of `alt` (classes × markers), and each marker's own inbreeding."""
        marker_inbreeding = noise.marker_inbreeding(counts, self.inbreeding)
        observed, centre = self._trusted(counts)
        at_scale, outlying = self._likelihoods(observed, centre, marker_inbreeding)
        weights = self.weights.astype(np.float32)
        at_scale *= weights[:-1, None]
        outlying *= weights[-1]
        any_outlier = outlying.sum(axis=0)
        total = at_scale.sum(axis=0) + any_outlier
        at_scale[-_LOWEST_POWER] += any_outlier

        # Given the kind of marker, the posterior mean is linear in the observed frequencies.
        deviations = observed - centre
        pull = self._basis.T @ (self._basis @ deviations * (self._precisions.T @ at_scale))
        spared = outlying * self._outlier_gains
        pull -= self._precision @ (self._precision @ deviations * spared)
        pull *= self.noise[:, None]
        pull /= total
        return np.clip(observed - pull, _RAREST, 1 - _RAREST), marker_inbreeding

    def with_samples(self, factors: Floats) -> Self:
        """For counts from so many times as many samples of each class."""
        factors = factors.astype(np.float32)
        return replace(
            self,
            usual_calls=self.usual_calls * factors,
            independent_alleles=self.independent_alleles * factors,
            noise=self.noise / factors,
            drift=self.drift.with_noise(self.noise / factors),
        )

    @cached_property
    def _basis(self) -> Floats:
        return self.drift.basis.astype(np.float32)

    @cached_property
    def _precision(self) -> Floats:
        return self.drift.precision.astype(np.float32)

    @cached_property
    def _precisions(self) -> Floats:
        """Scales × contrasts."""
        return (1 / (1 + self.scales[:, None] * self.drift.variances)).astype(np.float32)

    @cached_property
    def _outlier_gains(self) -> Floats:
        """Classes × 1: the factor in Sherman and Morrison's update of the precision."""
        return 1 / (1 / _OUTLIER_VARIANCE + self._precision.diagonal()[:, None])

    def _trusted(self, counts: GenotypeCounts) -> tuple[Floats, Floats]:
        """Observed frequencies and their centre, where each is as noisy as is usual in its class.

        A class that lacks calls is drawn to what the others predict: failing is not a genotype.
        """
        called, observed, centre = _observed(counts)
        own_precision = np.maximum(self._precision.diagonal(), _TINY)[:, None]
        surprise = self._precision / own_precision @ (observed - centre)
        noise_share = self.noise[:, None] * own_precision
        shortfall = np.maximum(self.usual_calls[:, None] - called, 0) * noise_share
        trust = np.sqrt(called / (called + shortfall + _TINY))
        return np.clip(observed - (1 - trust) * surprise, 0, 1), centre

    def _residuals(self, observed: Floats, centre: Floats, marker_inbreeding: Floats) -> Floats:
        """Signed roots of the binomial deviance, with Williams's correction.

        Their tails are normal even for a rare allele in a small class, where one copy is many
        standard deviations of the frequency itself.
        """
        centre = np.clip(centre, 1e-6, 1 - 1e-6)
        other = 1 - observed
        deviance = observed * np.log(observed / centre + _TINY)
        deviance += other * np.log(other / (1 - centre) + _TINY)
        # The correction has no bound as an allele gets rarer, and would hide any private one.
        spread = np.maximum(centre * (1 - centre), _LEAST_SPREAD)
        williams = 1 + (1 - spread) / (6 * spread) / self.independent_alleles[:, None]
        deviance *= 2 * self.unit / (1 + marker_inbreeding)
        return np.copysign(np.sqrt(np.abs(deviance) / williams), observed - centre)

    def _likelihoods(
        self, observed: Floats, centre: Floats, marker_inbreeding: Floats
    ) -> tuple[Floats, Floats]:
        """Up to a factor for each marker: scales × markers, and outlying classes × markers."""
        residuals = self._residuals(observed, centre, marker_inbreeding)
        at_scale = np.log(self._precisions).sum(axis=1, keepdims=True) / 2
        at_scale = at_scale - self._precisions / 2 @ (self._basis @ residuals) ** 2

        gains = self._outlier_gains
        outlying = gains / 2 * (self._precision @ residuals) ** 2
        # Any class may be the outlier, so they share its weight.
        outlying += np.log(np.sqrt(gains / _OUTLIER_VARIANCE) / len(gains))
        # The others drift as usual or, as where an allele is private to one class, hardly at all.
        others = np.maximum(at_scale[-_LOWEST_POWER], at_scale[0] + _LOG_PRIOR_OF_LOWEST)
        highest = np.maximum(at_scale.max(axis=0), outlying.max(axis=0) + others)
        outlying += others - highest
        return _exp(at_scale - highest), _exp(outlying)

    def _fitted_weights(self, counts: GenotypeCounts) -> Floats:
        """By EM."""
        marker_inbreeding = noise.marker_inbreeding(counts, self.inbreeding)
        at_scale, outlying = self._likelihoods(*self._trusted(counts), marker_inbreeding)
        likelihoods = np.vstack([at_scale, outlying.sum(axis=0)])
        weights: Floats = self.weights.astype(np.float32)
        for _ in range(_MIXTURE_ROUNDS):
            markers = weights * (likelihoods @ (1 / (weights @ likelihoods))) + _UNSEEN_MARKERS
            weights = markers / markers.sum()
        return weights


def _exp(logs: Floats) -> Floats:
    """In place, and short of the denormal numbers, which are slow."""
    return np.exp(np.maximum(logs, -50, out=logs), out=logs)


def _observed(counts: GenotypeCounts) -> tuple[Floats, Floats, Floats]:
    """Calls and frequencies by class, and the pooled frequency, which stands in for no call."""
    none, one, two = counts.astype(np.float32)
    called = none + one + two
    copies = one / 2 + two
    centre = ratio(copies.sum(axis=0), called.sum(axis=0), 0.5)
    return called, np.where(called > 0, copies / np.maximum(called, 1), centre), centre


def _informative(counts: GenotypeCounts) -> GenotypeCounts:
    """The markers that vary and, if there are enough, that nearly all classes have calls at."""
    totals = counts.sum(axis=1)
    varies = (totals[1] > 0) | ((totals[0] > 0) & (totals[2] > 0))
    called = counts.sum(axis=0)
    lacking = 2 * called < called.mean(axis=1, keepdims=True)
    shared = varies & (lacking.mean(axis=0) < _LACKING_SHARE)
    kept = shared if shared.sum() >= _FEWEST_SHARED else varies
    return counts.compress(kept, axis=2) if kept.any() else counts
