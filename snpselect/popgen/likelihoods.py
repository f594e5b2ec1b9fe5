"""The likelihood of genotypes under class allele frequencies.

Dosages are markers × samples: copies of `alt`, or -1 for no call. Tables of probabilities and of
their logarithms are dosage × classes × markers.
"""

from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats, Ints, ratio, softmax

# Before any evidence, this share of markers is thought to count the other allele.
_REVERSED_PRIOR = 0.1
_REVERSAL_ROUNDS = 5
_LEAST_SPREAD = 0.1


class Deficit(NamedTuple):
    """By sample: how much less likely it is than expected, and the variance of that."""

    surprise: Floats
    variance: Floats

    def plus(self, other: Deficit) -> Deficit:
        return Deficit(self.surprise + other.surprise, self.variance + other.variance)

    @property
    def standardised(self) -> Floats:
        return ratio(self.surprise, np.sqrt(np.maximum(self.variance, 0)))


def genotype_probabilities(alt: Floats, inbreeding: Floats, marker_inbreeding: Floats) -> Floats:
    """Hardy-Weinberg's, less the heterozygotes lost by class and by marker.

    `alt` is the frequency of that allele, classes × markers.
    """
    return cross_probabilities(alt, alt, inbreeding, marker_inbreeding)


def cross_probabilities(
    first: Floats, second: Floats, inbreeding: Floats, marker_inbreeding: Floats
) -> Floats:
    """The same, where the two gametes carry `alt` at different frequencies."""
    unlike = first * (1 - second) + second * (1 - first)
    heterozygous = unlike * (1 - inbreeding[:, None]) * (1 - marker_inbreeding)
    alt = (first + second) / 2
    return np.array([1 - alt - heterozygous / 2, heterozygous, alt - heterozygous / 2])


def with_miscalls(by_genotype: Floats, error_rate: float) -> Floats:
    """Chances or likelihoods along the first axis, if a wrong call is either other genotype."""
    if not error_rate:
        return by_genotype
    return by_genotype * (1 - 1.5 * error_rate) + error_rate / 2 * by_genotype.sum(axis=0)


def sum_by_dosage(dosages: Ints, terms: Floats) -> Floats:
    """Samples × classes: the sum over called markers of `terms[dosage, class, marker]`."""
    sums = (terms[dosage] @ (dosages == dosage).astype(terms.dtype) for dosage in range(3))
    return np.asarray(sum(sums)).T


def call_deficit(dosages: Ints, probabilities: Floats, classes: ClassCodes) -> Deficit:
    """Each sample being of the class given for it."""
    logs = np.log(probabilities)
    surprise = (probabilities * logs).sum(axis=0) - logs
    variance = np.broadcast_to((probabilities * surprise**2).sum(axis=0), surprise.shape)
    own = np.arange(len(classes)), classes
    return Deficit(sum_by_dosage(dosages, surprise)[own], sum_by_dosage(dosages, variance)[own])


def reversal_evidence(dosages: Ints, probabilities: Floats) -> Floats:
    """By marker: the log-likelihood ratio that these samples count the other allele."""
    logs = np.log(probabilities)
    odds_against = (1 - _REVERSED_PRIOR) / _REVERSED_PRIOR
    # Classes are judged with either coding allowed, or reversed markers would mislead them.
    flipped = np.full(len(dosages), _REVERSED_PRIOR)
    for _ in range(_REVERSAL_ROUNDS):
        blended = np.logaddexp(logs + np.log1p(-flipped), logs[::-1] + np.log(flipped))
        membership = softmax(sum_by_dosage(dosages, blended))
        evidence = sum(
            ((dosages == dosage) @ membership * (logs[2 - dosage] - logs[dosage]).T).sum(axis=1)
            for dosage in (0, 2)
        )
        flipped = 1 / (1 + odds_against * np.exp(-np.clip(evidence, -20, 20)))
    return np.asarray(evidence)


def read_log_likelihoods(reads: Floats, probabilities: Floats) -> Floats:
    """Samples × classes. `reads` is dosage × markers × samples: each genotype's likelihood."""
    by_class = np.moveaxis(probabilities, 1, 0)
    sums = [np.log(np.einsum("gm,gms->ms", own, reads)).sum(axis=0) for own in by_class]
    return np.array(sums).T


def genotype_posteriors(reads: Floats, probabilities: Floats, classes: ClassCodes) -> Floats:
    """Dosage × markers × samples, each sample being of the class given for it."""
    joint = reads * probabilities[:, classes].transpose(0, 2, 1)
    return np.asarray(joint / joint.sum(axis=0))


def read_deficit(reads: Floats, probabilities: Floats, classes: ClassCodes) -> Deficit:
    """`call_deficit`, where genotypes are known only by their reads.

    The surprise that the reads lead one to expect has a mean of zero. Its variance is the
    genotype's, less what the reads leave in doubt.
    """
    logs = np.log(probabilities)
    surprise = (probabilities * logs).sum(axis=0) - logs
    variance = (probabilities * surprise**2).sum(axis=0)[classes]
    # Samples × markers from here on.
    surprise = surprise.take(classes, axis=1)
    weighted = probabilities.take(classes, axis=1)
    weighted *= reads.transpose(0, 2, 1)
    total = weighted.sum(axis=0)
    weighted *= surprise
    expected = weighted.sum(axis=0) / total
    weighted *= surprise
    doubt = weighted.sum(axis=0) / total - expected**2
    # That estimate is unbiased, but with very few reads it can come out at nothing.
    spread = np.maximum((variance - doubt).sum(axis=1), _LEAST_SPREAD * (expected**2).sum(axis=1))
    return Deficit(expected.sum(axis=1), spread)
