"""Pedigree likelihoods and priors, against enumeration."""

from itertools import product

import numpy as np
import pytest
from helpers import of_snps
from scipy.optimize import minimize
from scipy.special import logsumexp

from snpselect.core.reads import genotype_likelihoods
from snpselect.popgen import pedigrees
from snpselect.popgen.blends import nearest_blends
from snpselect.popgen.breeding import LinkageMap, breed, random_pedigrees
from snpselect.popgen.origins import GenePool
from snpselect.popgen.pedigrees import Cross


def pool_of(classes, markers, seed=0, priors=None):
    random = np.random.default_rng(seed)
    frequencies = random.beta(0.5, 0.5, (classes, markers)).clip(0.005, 0.995)
    priors = np.ones(classes) if priors is None else priors
    return GenePool(frequencies, np.zeros(classes), np.zeros(markers), np.log(priors))


def by_alleles(frequencies, pedigree, inbreeding, reads):
    """Sum over which grandparent each allele is from, and over the alleles."""
    chance = 0
    for sire, dam, one, other in product(pedigree[:2], pedigree[2:], (0, 1), (0, 1)):
        first = frequencies[sire] if one else 1 - frequencies[sire]
        second = frequencies[dam] if other else 1 - frequencies[dam]
        chance += (1 - inbreeding) * first * second * reads[one + other] / 4
        chance += inbreeding * (first + second) / 2 * (one == other) * reads[2 * one] / 4
    return np.log(chance).sum()


@pytest.mark.parametrize("markers", [1, 17, 3000])
def test_likelihoods_are_the_sum_over_alleles(markers):
    random = np.random.default_rng(markers)
    pool = pool_of(5, markers)
    pool.marker_inbreeding = random.choice([0, 0.9], markers)
    reads = genotype_likelihoods(None, random.integers(-1, 3, (markers, 2)))
    reads[:, :, 1] = random.uniform(0.01, 1, (3, markers))
    tried = random.integers(5, size=(2, 30, 4))
    inbreeding = random.choice([0, 0.3, 0.98], (2, 30))
    found = pool.samples(of_snps(reads)).log_likelihoods(tried, inbreeding)
    for sample, at in np.ndindex(found.shape):
        lacking = 1 - (1 - inbreeding[sample, at]) * (1 - pool.marker_inbreeding)
        expected = by_alleles(pool.frequencies, tried[sample, at], lacking, reads[:, :, sample])
        assert found[sample, at] == pytest.approx(expected, rel=2e-4, abs=0.01)


@pytest.mark.parametrize("classes", [2, 3, 4, 6])
def test_with_no_calls_the_priors_of_each_sort_sum_to_one(classes):
    pool = pool_of(classes, 20, priors=np.arange(1.0, classes + 1) ** 2)
    origins = pool.origins(pool.samples(of_snps(np.ones((3, 20, 1)))))
    known = origins.pedigrees.max(axis=2) < classes
    sums = [logsumexp(each) for each in (origins.pure, origins.strangers, origins.crosses[known])]
    assert sums == pytest.approx([0, 0, 0], abs=1e-9)
    weighed = np.isfinite(origins.crosses[0])
    priors = [pool.log_prior(cross) for cross in origins.pedigrees[0, weighed]]
    assert origins.crosses[0, weighed] == pytest.approx(priors)


def test_each_cross_is_listed_once_under_its_kind():
    every = pedigrees.crosses_among(6)
    assert len(np.unique(pedigrees.in_order(every), axis=0)) == len(every)
    assert np.bincount(pedigrees.kinds_of(every)).tolist() == [15, 30, 15, 60, 60, 45]
    assert pedigrees.kinds_of(pedigrees.EXAMPLES[:, ::-1]).tolist() == list(Cross)


def test_among_many_classes_the_shortlist_holds_the_true_pedigree():
    random = np.random.default_rng(1)
    pool = pool_of(40, 1000)
    kinds = np.repeat(list(Cross), 10)
    truth = random_pedigrees(kinds, random.integers(40, size=60), 40, random)
    gametes = pool.frequencies[truth].reshape(60, 2, 2, -1).mean(axis=2)
    dosages = random.binomial(1, gametes).sum(axis=1).T
    found = pool.origins(
        pool.samples(of_snps(genotype_likelihoods(None, dosages)))
    ).likeliest_crosses()
    right = (pedigrees.in_order(found) == pedigrees.in_order(truth)).all(axis=1)
    assert right[kinds <= Cross.THREE_WAY].all() and right.mean() > 0.9


def test_classes_between_the_parents_do_not_crowd_them_out():
    random = np.random.default_rng(0)
    parents = random.beta(0.3, 0.3, (2, 1000))
    between = parents.mean(axis=0) + random.normal(0, 0.05, (10, 1000))
    alt = np.vstack([parents, between]).clip(0.005, 0.995)
    pool = GenePool(alt, np.zeros(12), np.zeros(1000), np.zeros(12))
    dosages = random.binomial(1, parents, (20, 2, 1000)).sum(axis=1).T
    found = pool.origins(
        pool.samples(of_snps(genotype_likelihoods(None, dosages)))
    ).likeliest_crosses()
    assert (pedigrees.in_order(found) == [0, 0, 1, 1]).all()


def test_the_nearest_blend_is_the_constrained_least_squares():
    random = np.random.default_rng(0)
    points = random.normal(size=(6, 3)) @ random.normal(size=(3, 50)) + random.normal(size=(6, 50))
    found = nearest_blends(points @ points.T, 30)
    assert not found.diagonal().any() and found.sum(axis=1) == pytest.approx(1)
    others = points[1:]
    best = minimize(
        lambda weights: ((weights @ others - points[0]) ** 2).mean(),
        np.full(5, 0.2),
        bounds=[(0, 1)] * 5,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
    )
    assert ((found[0] @ points - points[0]) ** 2).mean() == pytest.approx(best.fun, rel=0.02)


def offspring_of(pedigree, positions, inbred=False, dosages=None, count=4000):
    """From two classes that differ at every marker."""
    markers = len(positions)
    dosages = np.tile(np.array([0, 0, 2, 2], np.int8), (markers, 1)) if dosages is None else dosages
    linkage = LinkageMap.of(np.zeros(markers, int), np.array(positions))
    litter = np.tile(pedigree, (count, 1))
    random = np.random.default_rng(0)
    return breed(dosages, np.array([0, 0, 1, 1]), litter, np.full(count, inbred), linkage, random)


@pytest.mark.parametrize(
    ("pedigree", "inbred", "shares"),
    [
        ([0, 0, 1, 1], False, [0, 1, 0]),
        ([0, 0, 0, 1], False, [0.5, 0.5, 0]),
        ([0, 1, 0, 1], False, [0.25, 0.5, 0.25]),
        ([0, 0, 0, 1], True, [0.75, 0, 0.25]),
    ],
)
def test_offspring_follow_mendel(pedigree, inbred, shares):
    calls = offspring_of(pedigree, [0] * 5, inbred)
    assert np.bincount(calls.ravel(), minlength=3) / calls.size == pytest.approx(shares, abs=0.015)


def test_recombination_follows_haldane():
    far, near, first, unplaced = offspring_of([0, 0, 0, 1], [60_000_001, 10_000_001, 1, 0])
    switched = [(first != other).mean() for other in (near, far, unplaced)]
    assert switched == pytest.approx([0.0906, 0.3494, 0.5], abs=0.025)


def test_the_two_sides_of_a_backcross_are_different_animals():
    # With one animal on both sides, no offspring would be heterozygous by class 0 alone.
    dosages = np.tile(np.array([0, 2, 0, 0], np.int8), (200, 1))
    calls = offspring_of([0, 0, 0, 1], [0] * 200, dosages=dosages, count=50)
    assert not (calls == 2).any() and (calls == 1).any(axis=0).all()
