"""The frequency prior, on simulated classes whose true frequencies are known."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import said
from simulations import child, frequencies

import snpselect
from snpselect.loci.biallelic.counts import GenotypeCounter, frequency_prior
from snpselect.popgen import noise
from snpselect.popgen.drift import Drift

CLOSE_SIZES = [24, 28, 12, 8, 15, 25, 28, 16]
CLOSE_FSTS = [0.008, 0.002, 0.002, 0.002, 0.007, 0.008, 0.010, 0.012]


def study(fsts, sizes, markers, seed=0, shapes=(0.7, 1.4)):
    """The data, the ancestor's frequencies and the classes'."""
    random = np.random.default_rng(seed)
    ancestral = random.beta(*shapes, markers).clip(0.02, 0.98)
    strength = 1 / np.array(fsts)[:, None] - 1
    truth = random.beta(ancestral * strength, (1 - ancestral) * strength)
    classes = np.repeat(np.arange(len(sizes)), sizes)
    labels = [f"c{code:02}" for code in classes]
    return snpselect.dataset(random.binomial(2, truth[classes]), labels), ancestral, truth


def counts_of(data):
    return GenotypeCounter(data, [data.cohort()])(slice(None))[0]


def estimate(data):
    return frequency_prior(data, data.cohort()).estimate(counts_of(data))[0]


def contrasts(values):
    return values - values.mean(axis=0)


@pytest.mark.parametrize("inbreeding", [0, 0.5, 1])
@pytest.mark.parametrize("frequency", [0.02, 0.4])
@pytest.mark.parametrize("size", [2, 5, 30])
def test_the_sampling_variance_is_unbiased(size, frequency, inbreeding):
    random = np.random.default_rng(0)
    first, second = random.random((2, size, 100_000)) < frequency
    dosages = first.astype(int) + np.where(random.random(first.shape) < inbreeding, first, second)
    counts = np.array([(dosages == dosage).sum(axis=0)[None] for dosage in range(3)])
    found = noise.sampling_variance(counts, np.full(100_000, frequency), np.zeros(1)).mean()
    expected = frequency * (1 - frequency) * (1 + inbreeding) / (2 * size)
    assert found == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("fst", [0.002, 0.02, 0.2])
@pytest.mark.parametrize(("size", "classes"), [(8, 2), (8, 30), (100, 5)])
def test_it_is_nearly_as_good_as_knowing_the_truth_behind_the_classes(fst, size, classes):
    data, ancestral, truth = study([fst] * classes, [size] * classes, 8000)
    _, one, two = counts_of(data)
    strength = 1 / fst - 1
    knowing = (one + 2 * two + ancestral * strength) / (2 * size + strength)
    ours, best = (np.mean(contrasts(each - truth) ** 2) for each in (estimate(data), knowing))
    assert ours < 1.06 * best


@pytest.mark.parametrize("shapes", [(0.7, 1.4), (0.3, 6)], ids=["chip", "rare alleles"])
def test_the_markers_that_look_best_differ_as_much_as_it_says(shapes):
    data, _, truth = study(CLOSE_FSTS, CLOSE_SIZES, 30_000, shapes=shapes)
    found = contrasts(estimate(data))
    best = np.argsort(-(found**2).sum(axis=0))[:300]
    slope = (found * contrasts(truth))[:, best].sum() / (found[:, best] ** 2).sum()
    # Where most alleles are rare, it errs on the side of doubt.
    assert 0.85 < slope < 1.25


def test_held_out_samples_are_likeliest_under_the_noise_that_it_finds():
    data, _, truth = study(np.array(CLOSE_FSTS) * 3, CLOSE_SIZES, 10_000)
    prior = frequency_prior(data, data.cohort())

    def likelihood(factor):
        drift = replace(prior.drift, variances=prior.drift.variances / factor)
        alt = replace(prior, drift=drift).estimate(counts_of(data))[0]
        return (truth * np.log(alt) + (1 - truth) * np.log1p(-alt)).sum()

    assert likelihood(1) > max(likelihood(0.6), likelihood(1.6))


def diagnostic_snps_found(seed):
    random = np.random.default_rng(seed)
    classes = np.arange(100) % 2
    by_class = frequencies(50_003, random, 2).astype(np.float32)
    planted = random.choice(50_003, 3, replace=False)
    by_class[:, planted] = [[0.9], [0.1]]
    dosages = (random.random((2, 100, 50_003), np.float32) < by_class[classes]).sum(axis=0)
    chosen = snpselect.panel(snpselect.dataset(dosages, classes), size=3).runs[0].markers
    return set(chosen) == set(planted)


def test_three_diagnostic_snps_are_found_among_null_ones():
    assert all(map(diagnostic_snps_found, range(8)))


@pytest.mark.slow
def test_they_are_found_at_a_hundred_seeds():
    assert all(map(diagnostic_snps_found, range(100)))


def test_a_marker_that_stands_out_in_one_small_class_is_not_shrunk_away():
    random = np.random.default_rng(0)
    classes = np.repeat(np.arange(8), CLOSE_SIZES)
    by_class = frequencies(20_000, random, 8, 0.003)
    by_class[:, 7] = np.where(np.arange(8) == 3, 0.9, 0.1)
    found = estimate(snpselect.dataset(random.binomial(2, by_class[classes]), classes))[:, 7]
    assert found[3] > 0.6 and np.delete(found, 3).max() < 0.2


def test_among_many_classes_one_outlier_leaves_the_others_shrunk():
    random = np.random.default_rng(0)
    classes = np.repeat(np.arange(30), 8)
    by_class = frequencies(5000, random, 30, 0.002)
    by_class[:, :50] = 0.3
    by_class[0, :50] = 0.95
    found = estimate(snpselect.dataset(random.binomial(2, by_class[classes]), classes))[:, :50]
    assert found[0].mean() > 0.65 and found[1:].std(axis=0).mean() < 0.03


def test_drift_too_faint_to_see_is_not_taken_for_none():
    deviations = np.random.default_rng(0).normal(0, 0.99, (2, 20_000))
    assert Drift.learn(deviations, np.ones(2)).variances == pytest.approx([np.sqrt(2 / 20_000)])


def test_few_calls_do_not_part_a_class_from_its_sister():
    random = np.random.default_rng(0)
    classes = np.arange(240) % 4
    by_class = frequencies(4000, random, 2, 0.3)[[0, 0, 1, 1]]
    values = random.binomial(2, by_class[classes]).astype(float)
    values[np.flatnonzero(classes == 0)[6:], :200] = np.nan
    found = estimate(snpselect.dataset(values, classes))
    assert np.abs(found[0] - found[1])[:200].mean() < 0.01


def families(seed, fst=0.02, markers=8000):
    """Six classes of 24, some in litters; then unrelated samples of each, with no label."""
    random = np.random.default_rng(seed)
    by_class = frequencies(markers, random, 6, fst)
    rows = []
    for code, size in enumerate([1, 1, 4, 4, 6, 8]):
        for sire, dam in random.binomial(2, by_class[code], (24 // size, 2, markers)):
            rows += [child(sire, dam, random) for _ in range(size)]
    fresh = np.arange(600) % 6
    labels = [*np.repeat(list("012345"), 24), *[""] * 600]
    return snpselect.dataset(np.vstack([rows, random.binomial(2, by_class[fresh])]), labels), fresh


def test_the_relatedness_of_litters_is_that_of_their_pedigree():
    data, _ = families(0)
    dosages = data.values(slice(None), np.arange(120, 144))
    # Each sample has 7 full sibs among 23 others.
    assert noise.relatedness(dosages, np.arange(24) // 8) == pytest.approx(0.5 * 7 / 23, abs=0.01)
    unrelated = data.values(slice(None), np.arange(24))
    assert noise.relatedness(unrelated, np.arange(24) // 8) < 0.005
    assert noise.relatedness(dosages, np.zeros(24, int)) == 0


def test_a_litters_quirks_are_not_taken_for_its_breeds():
    data, fresh = families(0)

    def accuracy(**settings):
        panel = snpselect.panel(data, size=96, **settings)
        model = snpselect.fit(data, panel, calibration="fixed", **settings)
        best = np.array(snpselect.predict(data, model).table["best"].to_pylist(), int)
        return (best[144:] == fresh).mean()

    assert accuracy() > accuracy(group_relatives=False) + 0.1
    assert "count for less" in said(snpselect.panel(data, size=5))
    assert "fold" not in said(snpselect.panel(data, size=5))


@pytest.mark.parametrize("sizes", [[1, 1], [1, 5, 5], [2, 2, 40]])
@pytest.mark.parametrize("markers", [1, 3, 200])
def test_the_smallest_studies_give_finite_frequencies(sizes, markers):
    data, _, _ = study([0.2] * len(sizes), sizes, markers)
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        found = estimate(data)
    assert ((found > 0) & (found < 1)).all()
