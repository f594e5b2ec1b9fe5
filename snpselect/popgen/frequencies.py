"""Allele frequencies by class, shrunk toward related classes (empirical Bayes).

The covariance between classes is learned from markers across the genome, so a small class
borrows from those that resemble it. That covariance comes at several scales, and each marker's
own counts decide among them: a marker that truly differs is shrunk less than the rest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.core.arrays import Floats, GenotypeCounts, ratio

# From markers that have drifted less than most, to those under strong selection.
_SCALES = np.array([0.25, 0.5, 1, 2, 4, 8, 16])
_MIXTURE_ROUNDS = 20
# Frequencies near 0 and 1 are less noisy than the average says, so a little less is shrunk.
_NOISE_SHARE = 0.85
# So that no one call, which may be an error, can rule a class out.
_RAREST = 0.005
# Likewise for one heterozygous call in an inbred line.
_MOST_INBRED = 0.98
# Heterozygotes credited to every marker, so that a few missing by chance count for little.
_BENEFIT_OF_DOUBT = 10


@dataclass(frozen=True, eq=False)
class FrequencyPrior:
    # By class.
    inbreeding: Floats
    usual_calls: Floats
    # In `basis` the classes' deviations are independent, with these precisions at each scale.
    basis: Floats
    precisions: Floats
    noise: Floats
    log_weights: Floats

    @classmethod
    def learn(cls, counts: GenotypeCounts) -> Self:
        """From markers across the genome."""
        counts = _polymorphic(counts)
        inbreeding = _class_inbreeding(counts)
        usual_calls = np.maximum(counts.sum(axis=0).mean(axis=1), 0.5)
        centre, scale, deviations = _deviations(counts, usual_calls)
        noise = _sampling_noise(centre + scale * deviations, scale, inbreeding, usual_calls)
        signal = _class_covariance(deviations, noise)
        noise = noise * _NOISE_SHARE
        basis, precisions = _independent_basis(signal, noise)
        weights = _scale_weights(_likelihoods(basis @ deviations, precisions, 0.0))
        parts = (inbreeding, usual_calls, basis, precisions, noise, np.log(weights))
        return cls(*(part.astype(np.float32) for part in parts))

    def marker_inbreeding(self, counts: GenotypeCounts) -> Floats:
        """The share of heterozygotes that each marker lacks, beyond what its classes explain.

        On a sex chromosome or an organelle, or with a null allele, two alleles are not two draws.
        """
        expected = (1 - self.inbreeding) @ _expected_heterozygotes(counts)
        lacking = 1 - (counts[1].sum(axis=0) + _BENEFIT_OF_DOUBT) / (expected + _BENEFIT_OF_DOUBT)
        return np.clip(lacking - 0.5 / np.sqrt(expected + 1), 0, _MOST_INBRED).astype(np.float32)

    def frequencies(self, counts: GenotypeCounts) -> Floats:
        """Of the `alt` allele: classes × markers."""
        centre, scale, deviations = _deviations(counts, self.usual_calls)
        rotated = self.basis @ deviations
        posterior = _likelihoods(rotated, self.precisions, self.log_weights[:, None])
        rotated *= self.precisions.T @ (posterior / posterior.sum(axis=0))
        deviations -= self.noise[:, None] * self.basis.T @ rotated
        return np.clip(centre + scale * deviations, _RAREST, 1 - _RAREST)


def _polymorphic(counts: GenotypeCounts) -> GenotypeCounts:
    totals = counts.sum(axis=1)
    varies = (totals[1] > 0) | (totals[0] * totals[2] > 0)
    return counts[..., varies] if varies.any() else counts


def _class_inbreeding(counts: GenotypeCounts) -> Floats:
    """By class: the share of Hardy-Weinberg's heterozygotes that it lacks."""
    expected = _expected_heterozygotes(counts).sum(axis=1)
    return np.clip(1 - ratio(counts[1].sum(axis=1), expected, 1), 0, _MOST_INBRED)


def _sampling_noise(
    frequencies: Floats, scale: Floats, inbreeding: Floats, usual_calls: Floats
) -> Floats:
    """By class: the variance of a deviation. An inbred line carries one independent allele."""
    observed = np.clip(frequencies, _RAREST, 1 - _RAREST)
    binomial = (observed * (1 - observed) / scale**2).mean(axis=1)
    return np.asarray(binomial * (1 + inbreeding) / (2 * usual_calls))


def _class_covariance(deviations: Floats, noise: Floats) -> Floats:
    """Classes × classes: that of the deviations less the noise, with no negative variance."""
    centring = np.eye(len(noise)) - 1 / len(noise)
    observed = deviations @ deviations.T / deviations.shape[1]
    values, vectors = np.linalg.eigh(observed - centring * noise @ centring)
    return np.asarray(vectors * np.maximum(values, 0) @ vectors.T)


def _independent_basis(signal: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The basis (classes × classes) that parts both, and the precisions (scales × classes)."""
    # The 1 leaves the classes' common mean free.
    whitening = np.linalg.inv(np.linalg.cholesky(np.diag(noise) + 1))
    values, vectors = np.linalg.eigh(whitening @ signal @ whitening.T)
    return vectors.T @ whitening, 1 / (1 + _SCALES[:, None] * np.maximum(values, 0))


def _scale_weights(likelihoods: Floats) -> Floats:
    """By scale: the share of markers that are at it, by EM."""
    weights = np.full(len(_SCALES), 1 / len(_SCALES))
    for _ in range(_MIXTURE_ROUNDS):
        responsibility = likelihoods @ (1 / (weights @ likelihoods))
        weights = weights * responsibility / likelihoods.shape[1] + 1e-9
    return weights


def _expected_heterozygotes(counts: GenotypeCounts) -> Floats:
    """Classes × markers, under Hardy-Weinberg."""
    none, one, two = counts.astype(np.float32)
    return np.asarray(
        (one + 2 * two) * (one + 2 * none) / np.maximum(2 * (none + one + two) - 1, 1)
    )


def _deviations(counts: GenotypeCounts, usual_calls: Floats) -> tuple[Floats, Floats, Floats]:
    """Each class's distance from the marker's centre, in binomial units.

    A class with few calls at a marker is drawn to the centre: failing is not a genotype.
    """
    none, one, two = counts.astype(usual_calls.dtype)
    called = none + one + two
    observed = (one + 2 * two) / np.maximum(2 * called, 1)
    trust = np.sqrt(np.minimum(called / usual_calls[:, None], 1))
    centre = ratio((observed * trust).sum(axis=0), trust.sum(axis=0), 0.5)
    scale = np.sqrt(centre * (1 - centre) + 0.01)
    return centre, scale, (observed - centre) * trust / scale


def _likelihoods(rotated: Floats, precisions: Floats, log_weights: Floats | float) -> Floats:
    """Scales × markers, up to a factor for each marker."""
    logs = (
        log_weights + (np.log(precisions).sum(axis=1, keepdims=True) - precisions @ rotated**2) / 2
    )
    return np.exp(np.maximum(logs - logs.max(axis=0), -50))
