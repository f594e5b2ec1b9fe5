"""Free mixes against integration on a grid, and ancestry against a known truth."""

import numpy as np
import pytest
from helpers import of_snps
from scipy.special import logsumexp
from scipy.stats import binom, kstest, truncnorm
from simulations import frequencies

from snpselect.core.reads import genotype_likelihoods
from snpselect.popgen import admixture
from snpselect.popgen.admixture import Admixture
from snpselect.popgen.ancestry import ancestry_of
from snpselect.popgen.origins import GenePool


def pool_of(classes, markers, fst):
    alt = frequencies(markers, np.random.default_rng(0), classes, fst).clip(0.005, 0.995)
    return GenePool(alt, np.zeros(classes), np.zeros(markers), np.zeros(classes)), alt


def three_class_grid(steps=120):
    """Points on the corners, edges and inside, and the prior mass of each."""
    densities = np.exp(admixture._log_densities(3))
    middles = np.arange(0.5, steps) / steps
    corners = np.eye(3)
    edges = [
        np.outer(middles, a) + np.outer(1 - middles, b)
        for a, b in zip(corners, np.roll(corners, 1, 0), strict=True)
    ]
    a, b = (each.ravel() for each in np.meshgrid(middles - 0.1 / steps, middles - 0.1 / steps))
    inside = np.column_stack([a, b, 1 - a - b])[a + b < 1]
    masses = [densities[1], densities[2] / steps, densities[3] / steps**2]
    return np.vstack([corners, *edges, inside]), np.repeat(masses, [3, 3 * steps, len(inside)])


@pytest.mark.parametrize("truth", [(1, 0, 0), (0.7, 0.3, 0), (0.5, 0.25, 0.25), (0.1, 0.1, 0.8)])
def test_a_free_mixs_mean_and_evidence_are_those_of_the_exact_likelihood(truth):
    pool, alt = pool_of(3, 300, 0.15)
    dosages = np.random.default_rng(1).binomial(2, truth @ alt, (4, 300))
    points, prior = three_class_grid()
    assert prior.sum() == pytest.approx(1, abs=0.01)
    by_genotype = binom.logpmf(np.arange(3)[:, None, None], 2, points @ alt)
    logs = sum((dosages == g) @ by_genotype[g].T for g in range(3)) + np.log(prior)
    evidence = logsumexp(logs, axis=1)

    guess = np.tile(np.array(truth, float), (4, 1))
    mix = Admixture.of(
        pool.samples(of_snps(genotype_likelihoods(None, dosages.T))), np.zeros(4), guess
    )
    means = np.exp(logs - evidence[:, None]) @ points
    assert mix.draws.mean(axis=2) == pytest.approx(means, abs=0.02)
    # A quadratic is least exact near the edge of the simplex.
    assert np.abs(mix.log_evidence(guess) - evidence).mean() < 0.4


def test_with_no_calls_the_walk_follows_the_prior():
    position = np.eye(5)[:1].copy()
    [draws] = admixture._walk(np.zeros((1, 5)), np.zeros((1, 5, 5)), position, 40_000)
    faces = np.array([5, 10, 10 / 2, 5 / 6, 1 / 24])
    expected = np.exp(admixture._log_densities(5)[1:]) * faces
    assert np.bincount((draws > 0).sum(axis=0))[1:] / 40_000 == pytest.approx(expected, abs=0.02)
    assert draws.mean(axis=1) == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("mode", "sd"), [(0.3, 0.1), (-0.2, 0.1), (1.4, 0.3), (0.5, 3), (-1, 0.03)]
)
def test_draws_along_an_edge_are_a_truncated_normal(mode, sd, monkeypatch):
    monkeypatch.setattr(admixture, "_log_densities", lambda _: np.array([0, 0, 30.0]))
    linear = np.array([[0, mode / sd**2]])
    curvature = np.array([[[0, 0], [0, 1 / sd**2]]])
    draws = admixture._walk(linear, curvature, np.full((1, 2), 0.5), 3000)[0, 1]
    assert kstest(draws, truncnorm(-mode / sd, (1 - mode) / sd, mode, sd).cdf).pvalue > 0.001


def maximum_likelihood(alt, dosages):
    fractions = np.full((len(dosages), len(alt)), 1 / len(alt))
    for _ in range(300):
        own = fractions @ alt
        fractions *= (dosages / own) @ alt.T + ((2 - dosages) / (1 - own)) @ (1 - alt).T
        fractions /= fractions.sum(axis=1, keepdims=True)
    return fractions


@pytest.mark.parametrize(
    ("sire", "dam", "most"),
    [
        ([1, 0, 0, 0, 0], [1, 0, 0, 0, 0], 0.2),
        ([1, 0, 0, 0, 0], [0, 1, 0, 0, 0], 0.3),
        ([1, 0, 0, 0, 0], [0.5, 0, 0.5, 0, 0], 0.5),
        ([0, 0, 0, 1, 0], [0.5, 0, 0.5, 0, 0], 0.5),
        (None, None, 1.05),
    ],
)
def test_it_misplaces_less_than_maximum_likelihood_and_its_intervals_hold(sire, dam, most):
    random = np.random.default_rng(2)
    pool, alt = pool_of(5, 300, 0.3)
    free = random.dirichlet(np.ones(5), 150)
    sire, dam = (free if each is None else np.tile(each, (150, 1)) for each in (sire, dam))
    truth = (sire + dam) / 2
    dosages = random.binomial(1, sire @ alt) + random.binomial(1, dam @ alt)
    found = ancestry_of(pool, of_snps(genotype_likelihoods(None, dosages.T)), 1.0)
    errors = [
        np.abs(each - truth).sum() for each in (found.fractions, maximum_likelihood(alt, dosages))
    ]
    assert errors[0] < most * errors[1]
    assert found.fractions.sum(axis=1) == pytest.approx(1, abs=1e-5)
    covered = ((found.low <= truth) & (truth <= found.high)).mean()
    assert covered > 0.92 and (covered < 0.98 or sire is not free)
    assert (found.strange > 0.8).mean() < 0.02
