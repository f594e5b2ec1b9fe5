"""Leaving one sample out, scores by parent, and the merges that are suggested without parents."""

import numpy as np
import pytest
from helpers import assert_chance, figure, noise, said
from simulations import litters, unrelated
from stocks import Fish, Stocks

import snpselect
from snpselect.loci.leaving_out import removals


def loo(data, selection=None):
    return snpselect.evaluate(data, selection, protocol="loo")


@pytest.mark.parametrize("size", [2, 3, 12])
@pytest.mark.slow
def test_noise_is_at_chance_at_many_alleles(size, tmp_path):
    def run(seed):
        stocks = Stocks(seed, 4, 24 // size, loci=100, between=0, within=0, alleles=20)
        return loo(stocks.baseline(size).read(tmp_path))

    assert_chance([run(seed) for seed in range(5)], 96 // size)


def test_noise_is_at_chance_at_snps():
    assert_chance([loo(noise(markers=1000, seed=seed)) for seed in range(6)])


def test_a_panel_of_noise_is_at_chance_when_nested(tmp_path):
    def run(seed):
        data = Stocks(seed, 2, 1, loci=200, between=0, within=0).baseline().read(tmp_path)
        return snpselect.evaluate(data, snpselect.panel(data, size=10), baselines="none")

    assert_chance([run(seed) for seed in range(4)])


def test_litters_go_out_together():
    def run(seed):
        return loo(snpselect.dataset(*litters(seed, markers=1500)[:2]))

    assert_chance([run(seed) for seed in range(4)])


def test_sibs_are_found_at_twenty_microsatellites_and_only_sibs(tmp_path):
    def run(seed):
        stocks = Stocks(seed, 2, 1, loci=20, between=0, within=0, alleles=12)
        sizes = np.vstack([stocks.sibs("A1", 8) for _ in range(16)])
        assert "have a close relative" not in said(loo(stocks.baseline(64).read(tmp_path)))
        return loo(Fish(sizes, np.repeat(["A1", "B1"], 64)).read(tmp_path))

    assert_chance([run(seed) for seed in range(4)])


@pytest.mark.parametrize(("loci", "shift"), [(slice(None), 2), (3, 1)])
def test_a_class_on_another_ladder_is_named(loci, shift, tmp_path):
    fish = Stocks(0, 2, 1, loci=12, between=0.01, within=0).baseline()
    assert "one ladder" not in said(loo(fish.read(tmp_path)))
    fish.sizes[fish.labels == "B1", loci] += shift
    assert f"{shift} at" in said(loo(fish.read(tmp_path)))


def test_a_list_that_was_chosen_on_the_samples_is_called_biased():
    data = noise(markers=500)
    assert loo(data, snpselect.panel(data, size=10)).about["protocol"] == "loo-biased"


def test_the_counts_left_are_those_of_the_other_samples():
    dosages, codes = unrelated(0, samples=18, markers=7, classes=3)
    groups = [0, 0, 1, 1, 1, *range(2, 15)]
    data = snpselect.dataset(dosages, codes, groups=groups)
    cohort = data.cohort()
    dosages = dosages[cohort.rows]

    def counts(kept):
        members = (cohort.classes == np.arange(3)[:, None]) & kept
        return np.array([members.astype(int) @ (dosages == dosage) for dosage in range(3)])

    tested = []
    for unit in removals(cohort, np.ones(18, bool)):
        left, _, cases = unit.counts_left(counts(True), counts(True), dosages[unit.members].T)
        for member, own in zip(unit.members, cases.T, strict=True):
            assert (left[:, :, own] == counts(cohort.groups != cohort.groups[member])).all()
            tested.append(member)
    assert sorted(tested) == list(range(18))


def test_accuracy_is_that_of_a_model_on_fresh_samples(tmp_path):
    stocks = Stocks(3, loci=15)
    fish = stocks.baseline(100)
    data = fish.read(tmp_path)
    fresh = stocks.baseline(300)._replace(prefix="new")
    calls = snpselect.predict(fresh.read(tmp_path), snpselect.fit(data), cross_prior=0).table
    result = loo(data)
    for metric, column, truth in [
        ("accuracy", "best", fresh.labels),
        ("parent_accuracy", "parent", fresh.parents),
    ]:
        right = np.mean(np.array(calls[column]) == truth)
        assert figure(result, metric=metric) == pytest.approx(right, abs=0.04)
    assert figure(result, metric="parent_accuracy") > figure(result) + 0.1


def test_classes_that_cannot_be_told_apart_are_offered_as_one(tmp_path):
    fish = Stocks(4, loci=12, between=0.04, within=0).baseline(60)
    result = loo(fish.read(tmp_path, parent_column="none"))
    suggested = {row["class"]: row["suggested_parent"] for row in result.rows("merges")}
    assert suggested == {label: f"{label[0]}1 + {label[0]}2" for label in fish.labels}
    by_parent = figure(loo(fish.read(tmp_path)), metric="parent_accuracy")
    assert by_parent < 0.975
    assert result.about["merged"]["value"] == pytest.approx(by_parent, abs=0.02)

    distinct = Stocks(4, within=0.1).baseline().read(tmp_path, parent_column="none")
    assert "merges" not in loo(distinct).extras


def test_a_panel_for_parents_spends_nothing_inside_one(tmp_path):
    inside = Stocks(5, 2, 3, loci=10, between=0, within=0.3)
    for number in "123":
        inside.frequencies[f"B{number}"] = inside.frequencies[f"A{number}"]
    between = Stocks(6, 2, 3, loci=10, between=0.1, within=0).baseline()
    fish = between._replace(sizes=np.hstack([inside.baseline().sizes, between.sizes]))
    data = fish.read(tmp_path)
    for_parents, for_classes = (
        set(snpselect.panel(data, size=6, aim=aim).marker_ids()) for aim in ("parent", "label")
    )
    assert for_parents <= set(fish.loci[10:]) and for_classes & set(fish.loci[:10])
