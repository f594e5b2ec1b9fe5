"""Statistics at loci with many alleles, beside sums over every genotype."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from helpers import scores_of
from sklearn.metrics import mutual_info_score
from stocks import Stocks

import snpselect
from snpselect.core.segments import Segments
from snpselect.popgen.alleles import AlleleFrequencies
from snpselect.popgen.sibs import sib_pairs

FREQUENCIES = np.array([[0.5, 0.3, 0.15, 0.05], [0.1, 0.2, 0.3, 0.4]])
GENOTYPES = list(combinations_with_replacement(range(4), 2))
PAIRS = np.array(GENOTYPES)[:, None]
MODEL = AlleleFrequencies(FREQUENCIES, Segments(np.array([4])), np.zeros(1))


def chances(first, second, inbreeding):
    """Of each genotype, from the two gametes' frequencies."""
    joint = (1 - inbreeding) * np.outer(first, second) + inbreeding * np.diag((first + second) / 2)
    return np.array([joint[a, b] + joint[b, a] * (a != b) for a, b in GENOTYPES])


def test_likelihoods_are_those_of_two_draws_with_inbreeding():
    inbreeding = np.array([0.0, 0.3])
    expected = np.array(list(map(chances, FREQUENCIES, FREQUENCIES, inbreeding, strict=True))).T
    assert np.exp(MODEL.log_likelihoods(PAIRS, inbreeding)) == pytest.approx(expected)
    assert np.exp(MODEL.logs_by_locus(PAIRS, inbreeding)[0]) == pytest.approx(expected, rel=1e-5)
    assert not MODEL.log_likelihoods(np.full((1, 1, 2), -1), inbreeding).any()


@pytest.mark.parametrize(("other", "inbreeding"), [(0, 0.0), (0, 0.2), (1, 0.0)])
def test_surprise_has_mean_zero_and_the_stated_variance(other, inbreeding):
    first, second = FREQUENCIES[[0]], FREQUENCIES[[other]]
    origins = np.zeros(len(PAIRS), int)
    surprise, variance = MODEL.deficit(PAIRS, first, second, np.array([inbreeding]), origins)
    weights = chances(first[0], second[0], inbreeding)
    assert weights @ surprise == pytest.approx(0, abs=1e-9)
    assert variance == pytest.approx(weights @ surprise**2)


def test_sibs_are_linked_and_others_seldom():
    stocks = Stocks(0, 1, 1, loci=15, alleles=12)
    sizes = np.vstack([stocks.sibs("A1", 5) for _ in range(30)])
    first, second = sib_pairs(sizes) // 5
    assert (first == second).sum() > 100 and (first != second).mean() < 0.02


def weir_cockerham(by_class):
    """Equations 2 to 4 of their 1984 paper, summed over alleles."""
    n = np.array([len(calls) for calls in by_class])
    r, mean_n = len(n), n.mean()
    n_c = (n.sum() - (n**2).sum() / n.sum()) / (r - 1)
    among = total = 0
    for allele in np.unique(np.vstack(by_class)):
        copies = [(calls == allele).sum(axis=1) for calls in by_class]
        p = np.array([own.mean() / 2 for own in copies])
        mean_p = n @ p / n.sum()
        spread = n @ (p - mean_p) ** 2 / ((r - 1) * mean_n)
        h = sum((own == 1).sum() for own in copies) / n.sum()
        inner = mean_p * (1 - mean_p) - (r - 1) / r * spread
        a = mean_n / n_c * (spread - (inner - h / 4) / (mean_n - 1))
        b = mean_n / (mean_n - 1) * (inner - (2 * mean_n - 1) / (4 * mean_n) * h)
        among += a
        total += a + b + h / 2
    return among / total


def informativeness(by_class):
    """Rosenberg's is the mutual information of one allele and a class, with classes alike."""
    alleles = np.unique(np.vstack(by_class))
    p = np.array([[(calls == allele).mean() for allele in alleles] for calls in by_class])
    return (p * np.log(np.where(p, p / p.mean(axis=0), 1))).sum() / len(p)


def information_gain(by_class):
    labels = np.repeat(range(len(by_class)), list(map(len, by_class)))
    return mutual_info_score(labels, np.sort(np.vstack(by_class)) @ [1000, 1]) / np.log(2)


@pytest.mark.parametrize(
    ("method", "reference"),
    [("fst", weir_cockerham), ("informativeness", informativeness), ("ig", information_gain)],
)
def test_rankings_score_whole_loci(method, reference, tmp_path):
    fish = Stocks(2, loci=8).baseline(25).take(slice(12, None))
    fish.sizes[:, 0] = np.where(fish.sizes[:, 0] > 106, 102, 100)
    expected = {
        locus: reference([fish.sizes[fish.labels == label, at] for label in set(fish.labels)])
        for at, locus in enumerate(fish.loci)
    }
    scores = scores_of(snpselect.rank(fish.read(tmp_path), method=method))
    assert scores == pytest.approx(expected, abs=1e-5)
