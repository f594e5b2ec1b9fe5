"""A sample's ancestry fractions: from the posterior over pedigrees and free mixes."""

from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Floats, log_sum_exp, ratio, softmax
from snpselect.popgen.admixture import DRAWS, Admixture
from snpselect.popgen.misfit import misfit
from snpselect.popgen.origins import GenePool, Origins
from snpselect.popgen.pedigrees import Pedigrees, fractions_of, purebreds
from snpselect.popgen.samples import Genotypes

# The priors of a purebred, a cross of two generations, a free mix, and a stranger.
_LOG_PRIORS = np.log([0.15, 0.5, 0.3, 0.05])
# The place of the lowest 2.5% among sorted draws.
_TAIL = DRAWS // 40 - 1
# Tempering by more than this widens an interval by under 5%, which is not worth a second walk.
_NEARLY_ONE = 0.91
# In standard deviations.
_SURELY_FITS = 2


class Ancestry(NamedTuple):
    # Samples × classes.
    fractions: Floats
    low: Floats
    high: Floats
    # By sample: the probability that it is no mix of these classes at all.
    strange: Floats
    # By sample: how badly it fits its likeliest pedigree or, if that is better, its fractions.
    misfit: Floats


def ancestry_of(pool: GenePool, genotypes: Genotypes, trust: float) -> Ancestry:
    """For the intervals, log-likelihoods are multiplied by `trust`.

    That allows for linkage, and for how a class's own members differ in ancestry. The latter is no
    noise, so the estimate is tempered only half as much.
    """
    half_way = trust**0.5
    samples = pool.samples(genotypes, half_way)
    origins = pool.origins(samples)
    logs, pedigrees = _known_pedigrees(origins, pool.classes)
    weights = softmax(logs)
    guess = fractions_of(pedigrees, weights, pool.classes)
    mix = Admixture.of(samples, origins.inbreeding.inherited[:, 0], guess)

    likeliest = np.take_along_axis(pedigrees, logs.argmax(axis=1)[:, None, None], axis=1)
    face = fractions_of(likeliest, np.ones(len(logs)), pool.classes)
    as_mix = mix.log_evidence(face) + _LOG_PRIORS[2]
    known = np.logaddexp(as_mix, log_sum_exp(logs))
    mixed = np.exp(as_mix - known)[:, None]
    draws = np.sort(_joint_draws(mix.draws, mixed, pedigrees, weights), axis=2)

    # Pedigrees are far apart, and their mean is none of them. A free mix is best at its mean.
    mean = mixed * mix.draws.mean(axis=2, dtype=float) + (1 - mixed) * guess
    fractions = mixed * mean + (1 - mixed) * _least_misplaced(draws)
    # The interval also spans that of free mixes, so it holds for a sample of no simple pedigree.
    free = np.sort(mix.draws if half_way > _NEARLY_ONE else mix.tempered(half_way), axis=2)
    low = np.minimum.reduce([draws[:, :, _TAIL], free[:, :, _TAIL], fractions])
    high = np.maximum.reduce([draws[:, :, ~_TAIL], free[:, :, ~_TAIL], fractions])
    strange = np.exp(-np.logaddexp(0, known - _as_stranger(origins, pool.classes)))
    return Ancestry(
        fractions, low, high, strange, _misfit(pool, genotypes, likeliest[:, 0], fractions)
    )


def _as_stranger(origins: Origins, classes: int) -> Floats:
    """The log-likelihood and prior of being a stranger, or a cross with one."""
    part_strange = np.where(origins.pedigrees.max(axis=2) < classes, -np.inf, origins.crosses)
    return log_sum_exp(
        np.hstack([origins.strangers + _LOG_PRIORS[3], part_strange + _LOG_PRIORS[1]])
    )


def _misfit(
    pool: GenePool, genotypes: Genotypes, likeliest: Pedigrees, fractions: Floats
) -> Floats:
    is_pure = np.ptp(likeliest, axis=1, keepdims=True) == 0
    found = pool.misfit(
        genotypes, np.where(is_pure, pool.class_pedigrees[likeliest[:, 0]], likeliest)
    )
    poor = found > _SURELY_FITS
    mixed = np.einsum(
        "sk,km->sm", fractions[poor].astype(np.float32), pool.frequencies[: pool.classes]
    )
    most_inbred = (fractions[poor] * pool.most_inbred[:-1]).sum(axis=1)
    as_mix = misfit(
        genotypes.of_samples(poor),
        (mixed, mixed),
        most_inbred,
        pool.marker_inbreeding,
        pool.alleles,
    )
    found[poor] = np.minimum(found[poor], as_mix)
    return found


def _known_pedigrees(origins: Origins, classes: int) -> tuple[Floats, Pedigrees]:
    """Purebreds and crosses of known classes, each with its log-likelihood and prior.

    A cross of two F1s is left out: it is just like a free mix, and would only round its fractions.
    """
    of_known = origins.pedigrees.max(axis=2) < classes
    a, b, c, d = np.moveaxis(origins.pedigrees, 2, 0)
    crosses = np.where(of_known & ((a == b) | (c == d)), origins.crosses + _LOG_PRIORS[1], -np.inf)
    pure = purebreds(np.tile(np.arange(classes), (len(crosses), 1)))
    pedigrees = np.hstack([pure, origins.pedigrees * of_known[:, :, None]])
    return np.hstack([origins.pure + _LOG_PRIORS[0], crosses]), pedigrees


def _joint_draws(free: Floats, mixed: Floats, pedigrees: Pedigrees, weights: Floats) -> Floats:
    """Samples × classes × draws: a `mixed` share of `free`, and pedigrees by their weights."""
    samples = len(free)
    ends = mixed + (1 - mixed) * weights.cumsum(axis=1)
    # Spread through the walk, whose neighbouring draws are alike.
    places = np.random.default_rng(0).permutation(np.arange(0.5, DRAWS) / DRAWS)
    picks = np.array([np.searchsorted(own[:-1], places) for own in ends])
    drawn = np.take_along_axis(pedigrees, picks[:, :, None], axis=1)
    draws = np.zeros_like(free)
    for grandparent in np.moveaxis(drawn, 2, 0):
        draws[np.arange(samples)[:, None], grandparent, np.arange(DRAWS)] += 0.25
    np.copyto(draws, free, where=places < mixed[:, :, None])
    return draws


def _least_misplaced(ordered: Floats) -> Floats:
    """The one quantile of every class at which they sum to one.

    No other fractions have a smaller expected absolute error.
    """
    totals = ordered.sum(axis=1, dtype=float)
    above = np.clip((totals < 1).sum(axis=1), 1, DRAWS - 1)
    rows = np.arange(len(ordered))
    lower = ordered[rows, :, above - 1].astype(float)
    upper = ordered[rows, :, above]
    step = ratio(1 - totals[rows, above - 1], totals[rows, above] - totals[rows, above - 1])
    return np.asarray(lower + np.clip(step, 0, 1)[:, None] * (upper - lower))
