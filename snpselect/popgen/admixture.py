"""The posterior of ancestry fractions that may take any values: the supervised admixture model.

Each allele comes from a class with the chance of that class's fraction. Under the prior a sample
has few classes more often than many, and their fractions are uniform.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from snpselect.core.arrays import Floats, aligned_zeros, log_sum_exp, ratio
from snpselect.popgen.noise import MOST_INBRED
from snpselect.popgen.samples import AlleleCalls, Samples

# The quadratic is fitted again at the mean of a short walk, so many times.
_REFITS = 2
_SHORT_WALK = 40
DRAWS = 500
_FEWEST_MOVES = 6
# The first fit is this far toward an even mix, where a rare allele can't dominate it.
_FIRST_BLEND = 0.15
# About the inverse of a fraction's variance under the prior.
_PRIOR_CURVATURE = 12.0
# Weights in the prior, beside about two for all other sizes of face.
_OF_ONE_CLASS = 0.02
_OF_ALL_CLASSES = 0.75
_SEED = 2018


@dataclass(frozen=True, eq=False)
class Admixture:
    """A sample's log-likelihood is `constant` + q·`linear` − q·`curvature`·q / 2."""

    constant: Floats
    linear: Floats
    curvature: Floats
    # Samples × classes × draws.
    draws: Floats

    @classmethod
    def of(cls, samples: Samples, inbreeding: Floats, guess: Floats) -> Self:
        """`guess` is samples × classes."""
        centre = guess + _FIRST_BLEND * (1 / guess.shape[1] - guess)
        inbreeding = _outbred_or_a_line(samples, inbreeding, centre)
        # The walk starts on the few classes that the guess is surest of.
        position = np.where(guess >= guess.max(axis=1, keepdims=True) / 4, guess, 0)
        position /= position.sum(axis=1, keepdims=True)
        for count in [_SHORT_WALK] * _REFITS + [DRAWS]:
            constant, linear, curvature = _quadratic(samples, inbreeding, centre)
            draws = _walk(linear, curvature, position, count)
            centre = draws[:, :, count // 4 :].mean(axis=2, dtype=float)
        return cls(constant, linear, curvature, draws)

    def tempered(self, factor: float) -> Floats:
        """Draws as they are when the log-likelihood is multiplied by `factor`."""
        position = self.draws[:, :, -1].astype(float)
        position /= position.sum(axis=1, keepdims=True)
        return _walk(factor * self.linear, factor * self.curvature, position, DRAWS)

    def log_evidence(self, guess: Floats) -> Floats:
        """By sample: the log of the likelihood's mean under the prior.

        That is its integral over some faces, divided by the share of draws that lie on them: the
        corners, the edges and the face of `guess`. Where no draw does, it is only known to be
        large, and the likelihood at the draws' mean stands in for it.
        """
        from snpselect.kernels.admixture import edge_log_masses

        samples, classes = self.linear.shape
        densities = _log_densities(classes)
        corners = self.linear - self.curvature.diagonal(axis1=1, axis2=2) / 2
        edges = np.empty((samples, classes * (classes - 1) // 2))
        edge_log_masses(self.linear, self.curvature, edges)
        mass = np.logaddexp(log_sum_exp(corners) + densities[1], log_sum_exp(edges) + densities[2])

        present = self.draws > 0
        visits = (present.sum(axis=1) <= 2).mean(axis=1)
        for sample in np.flatnonzero(np.count_nonzero(guess, axis=1) > 2).tolist():
            face = guess[sample] > 0
            if on_face := (present[sample] == face[:, None]).all(axis=0).mean():
                visits[sample] += on_face
                own = self._face_log_mass(sample, guess[sample]) + densities[face.sum()]
                mass[sample] = np.logaddexp(mass[sample], own)
        means = self.draws.mean(axis=2, dtype=float)
        pulls = (self.curvature * means[:, None]).sum(axis=2)
        peaks = (means * (self.linear - pulls / 2)).sum(axis=1)
        visited = mass - np.log(np.maximum(visits, 1 / DRAWS))
        return np.asarray(self.constant + np.where(visits > 0, visited, np.maximum(peaks, visited)))

    def _face_log_mass(self, sample: int, inside: Floats) -> float:
        """By Laplace's method, from a point inside the face."""
        linear = self.linear[sample]
        curvature = self.curvature[sample]
        first, *others = np.eye(len(inside))[inside > 0]
        directions = np.array(others) - first
        slopes = directions @ (linear - curvature @ inside)
        bends = directions @ curvature @ directions.T + _PRIOR_CURVATURE * np.eye(len(others))
        height = inside @ (linear - curvature @ inside / 2)
        rise = slopes @ np.linalg.solve(bends, slopes) / 2
        return float(height + rise - np.linalg.slogdet(bends / (2 * np.pi))[1] / 2)


@cache
def _log_densities(classes: int) -> Floats:
    """By the number of classes in a face.

    Some mixes are of few classes, some of any number, and some of all. A corner is a purebred,
    which has a prior of its own, and is kept only for the walk to pass through.
    """
    sizes = np.arange(1, classes + 1)
    priors = 1 / (sizes * np.log(classes)) + 1 / classes + _OF_ALL_CLASSES * (sizes == classes)
    priors[0] = _OF_ONE_CLASS
    # One over a face's volume, and over the number of such faces.
    logs = [math.lgamma(size) - math.log(math.comb(classes, size)) for size in sizes.tolist()]
    return np.append(0, np.log(priors / priors.sum()) + logs)


def standardised_errors(samples: Samples, truth: Floats, directions: Floats) -> Floats:
    """By sample: how many standard errors its fractions lie from `truth`, along a direction."""
    _, linear, curvature = _quadratic(samples, np.zeros(len(truth)), truth)
    pulls = (curvature * directions[:, None]).sum(axis=2)
    scores = (linear * directions - pulls * truth).sum(axis=1)
    return ratio(scores, np.sqrt(np.abs((pulls * directions).sum(axis=1))))


def _outbred_or_a_line(samples: Samples, inbreeding: Floats, centre: Floats) -> Floats:
    """By sample: `inbreeding` or, where that fits better, that of an inbred line."""
    count, classes = centre.shape
    halves = np.einsum("sk,km->sm", centre.astype(np.float32), samples.halves[:classes])
    levels = np.column_stack([inbreeding, np.full(count, MOST_INBRED)])
    logs = samples.as_mixes(centre, halves, levels)
    return levels[np.arange(count), logs.argmax(axis=1)]


def _quadratic(
    samples: Samples, inbreeding: Floats, centre: Floats
) -> tuple[Floats, Floats, Floats]:
    from snpselect.kernels.admixture import CHUNK, expand

    count, classes = centre.shape
    frequencies = 2 * samples.halves[:classes]
    means = frequencies.mean(axis=0)
    deviations = frequencies - means
    inbreeding = np.ascontiguousarray(inbreeding, float)
    halves = aligned_zeros((count, len(means)))
    gradient = np.zeros((count, classes))
    lower = np.zeros((count, classes, classes))
    scratch = aligned_zeros((3, CHUNK))
    expand(samples.terms, inbreeding, means, deviations, centre, scratch, halves, gradient, lower)
    curvature = lower + np.tril(lower, -1).transpose(0, 2, 1)
    if samples.alleles.pairs.size:
        _add_many_alleles(samples.alleles, inbreeding, centre, gradient, curvature)
    there = samples.as_mixes(centre, halves, inbreeding[:, None])[:, 0]
    pull = (curvature * centre[:, None]).sum(axis=2)
    constant = there - (centre * (gradient + pull / 2)).sum(axis=1)
    return samples.trust * constant, samples.trust * (gradient + pull), samples.trust * curvature


def _add_many_alleles(
    calls: AlleleCalls, inbreeding: Floats, centre: Floats, gradient: Floats, curvature: Floats
) -> None:
    """A call's probability is a product of two factors, each linear in the fractions."""
    frequencies = calls.frequencies[:, : centre.shape[1]].astype(float)
    for sample, pairs in enumerate(calls.pairs):
        called = pairs[:, 0] >= 0
        first, second = pairs[called].T
        two_draws = (1 - inbreeding[sample]) * calls.outbred[called, None]
        again = 1 - two_draws + two_draws * frequencies[second]
        factors = np.vstack(
            [frequencies[first], np.where((first == second)[:, None], again, frequencies[second])]
        )
        deviations = factors - factors.mean(axis=1, keepdims=True)
        scores = deviations / (factors @ centre[sample])[:, None]
        gradient[sample] += scores.sum(axis=0)
        curvature[sample] += scores.T @ scores


def _walk(linear: Floats, curvature: Floats, position: Floats, count: int) -> Floats:
    """It moves `position`."""
    from snpselect.kernels.admixture import walk

    samples, classes = linear.shape
    draws = np.empty((samples, classes, count), np.float32)
    growth = np.exp(np.diff(_log_densities(classes)))
    state = np.array([0, _SEED + count], np.uint64)
    moves = max(classes, _FEWEST_MOVES)
    slopes = np.empty(classes)
    present = np.empty(classes, np.int64)
    walk(linear, curvature, growth, moves, position, slopes, present, state, draws)
    return draws
