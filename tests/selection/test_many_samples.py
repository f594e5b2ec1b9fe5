"""Twins and relatives among more samples than are compared pair by pair."""

import numpy as np
import pytest

import snpselect
from snpselect.core.context import Context
from snpselect.loci import circles, likeness


def with_twins(samples, twins, kind):
    """The last `twins` samples repeat the first, imperfectly, and in another class."""
    random = np.random.default_rng(0)
    if kind == "genotypes":
        values = random.binomial(2, random.uniform(0.1, 0.9, 600), (samples, 600)).astype("f4")
        copies = values[:twins].copy()
        copies[random.random(copies.shape) < 0.02] = 1
        copies[random.random(copies.shape) < 0.03] = np.nan
    else:
        values = random.normal(8, 1, (samples, 600))
        copies = values[:twins] + random.normal(0, 0.1, (twins, 600))
    values[-twins:] = copies
    return snpselect.dataset(values, np.arange(samples) * 3 // samples)


def links_of(data):
    alike = likeness.Likeness(data, data.labelled)
    links = alike.links(likeness.SECOND_DEGREE, alike.class_kinship(), Context())
    return sorted(zip(links.first.tolist(), links.second.tolist(), strict=True))


@pytest.mark.parametrize("kind", ["genotypes", "expression"])
def test_twins_are_found_once_in_any_class(kind, monkeypatch):
    monkeypatch.setattr(likeness, "MOST_FOR_ALL_PAIRS", 0)
    assert links_of(with_twins(2000, 40, kind)) == [(at, 1960 + at) for at in range(40)]


@pytest.mark.slow
def test_nearly_all_twins_are_found_among_very_many():
    found = links_of(with_twins(60_000, 500, "genotypes"))
    assert len(found) >= 495 and {second - first for first, second in found} == {59_500}


def test_relatives_in_a_class_are_found_as_by_all_pairs(monkeypatch):
    random = np.random.default_rng(0)
    gametes = random.random((2, 900, 3000)) < 0.4
    gametes[0, 150:200] = gametes[1, :50]
    data = snpselect.dataset(gametes.sum(axis=0), np.arange(900) // 300)
    by_all_pairs = links_of(data)
    monkeypatch.setattr(likeness, "MOST_FOR_ALL_PAIRS", 0)
    assert links_of(data) == by_all_pairs == [(at, 150 + at) for at in range(50)]


def test_the_pairs_grow_as_the_samples_do():
    sizes = [len(circle) for circle in circles.class_circles(np.zeros(200_000, int))]
    assert sum(sizes) == 200_000 and max(sizes) <= circles.CLASS_CIRCLE
