"""Calls by parent, another lab's alleles, and the proportions in a batch."""

import numpy as np
import pytest
from helpers import said
from scipy.stats import beta
from stocks import Fish, Stocks, unlabelled

import snpselect
from snpselect.core.arrays import softmax
from snpselect.core.parents import Parents
from snpselect.popgen.mixtures import estimate_mixture

FLAT = Parents(("a", "b", "c"), np.arange(3))
HUGE_BASELINE = np.full(3, 10**6)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    stocks = Stocks(7, loci=60, between=0.15, within=0.003)
    baseline = stocks.baseline(40).read(tmp_path_factory.mktemp("baseline"))
    return stocks, snpselect.fit(baseline)


@pytest.fixture
def stocks(fitted):
    fitted[0].random = np.random.default_rng(0)
    return fitted[0]


@pytest.fixture
def model(fitted):
    return fitted[1]


def shares(result, **where):
    return {row["class"]: row["proportion"] for row in result.rows(level="parent", **where)}


def test_a_sample_that_is_sure_only_of_its_parent(stocks, model, tmp_path):
    fish = stocks.fish(["A1"] * 40 + ["A2"] * 40, dams=["A2"] * 40 + ["B1"] * 40)
    rows = snpselect.predict(unlabelled(fish, tmp_path, model), model).rows()
    within = [row for row in rows[:40] if row["status"] == "assigned_parent"]
    assert len(within) > 25 and {(row["call"], row["parent"]) for row in within} == {(None, "A")}
    assert "crossbred" not in {row["status"] for row in rows[:40]}
    assert sum(row["status"] == "crossbred" for row in rows[40:]) > 35


def test_a_plain_cross_within_a_parent_counts_as_that_parent(tmp_path):
    stocks = Stocks(0, loci=60, between=0.15, within=0.15)
    model = snpselect.fit(stocks.baseline().read(tmp_path))
    new = unlabelled(stocks.fish(["A1"] * 20, dams=["A2"] * 20), tmp_path, model)
    rows = snpselect.predict(new, model).rows(status="assigned_parent", parent="A", cross="A1 x A2")
    assert len(rows) >= 16
    assert shares(snpselect.mixture(new, model))["A"] > 0.9


def test_a_claim_may_name_a_parent(stocks, model, tmp_path):
    new = unlabelled(stocks.fish(["A1"] * 20), tmp_path, model, label=["A", "b"] * 10)
    verdicts = [row["verdict"] for row in snpselect.predict(new, model).rows()]
    assert verdicts[::2].count("confirmed") >= 9 and set(verdicts[1::2]) == {"rejected"}


def test_a_new_allele_favours_no_class(stocks, model, tmp_path):
    fish = stocks.fish(["A1", "B2", "C1"] * 5)

    def probabilities(size):
        fish.sizes[0, :2] = size
        calls = snpselect.predict(unlabelled(fish, tmp_path, model), model, cross_prior=0)
        return [row["probability"] for row in calls.rows()]

    with_new, without = probabilities(180), probabilities(0)
    assert with_new[0] == pytest.approx(without[0], abs=0.05) and with_new[1:] == without[1:]


@pytest.mark.parametrize("command", [snpselect.predict, snpselect.mixture])
@pytest.mark.parametrize(("loci", "shift"), [(slice(None), 2), (slice(None), -4), (7, 1)])
def test_shifted_sizes_are_refused(command, loci, shift, stocks, model, tmp_path):
    fish = stocks.fish(["A1", "B2", "C1"] * 5)
    fish.sizes[:, loci] += shift
    with pytest.raises(snpselect.SnpselectError, match="shift"):
        command(unlabelled(fish, tmp_path, model), model)


def test_each_mixture_in_a_file_is_checked_for_shifts(stocks, model, tmp_path):
    fish = stocks.fish(["A1", "B2", "C1"] * 30)
    fish.sizes[80:, :3] += 1
    new = unlabelled(fish, tmp_path, model, mixture=["ours"] * 80 + ["theirs"] * 10)
    with pytest.raises(snpselect.SnpselectError, match="'theirs' seems to give other allele sizes"):
        snpselect.mixture(new, model)


def test_sizes_are_checked_beside_snps_with_letters(tmp_path):
    stocks = Stocks(0, loci=12)

    def with_letters(fish):
        sizes = fish.sizes.astype(object)
        sizes[:, :2] = np.where(fish.sizes[:, :2] > 106, "A", "G")
        return fish._replace(sizes=sizes).read(tmp_path)

    model = snpselect.fit(with_letters(stocks.baseline()))
    new = stocks.fish(["A1", "B2", "C1"] * 5)
    assert len(snpselect.predict(with_letters(new), model).rows()) == 15
    with pytest.raises(snpselect.SnpselectError, match="other allele sizes"):
        snpselect.predict(with_letters(new._replace(sizes=new.sizes + 2)), model)


def test_a_batch_of_full_sibs_is_read_whole_and_called(stocks, model, tmp_path):
    for label in model.classifier.classes:
        new = unlabelled(Fish(stocks.sibs(label, 30), None, "sib"), tmp_path, model)
        rows = snpselect.predict(new, model).rows()
        assert {(row["parent"], row["call_rate"]) for row in rows} == {(label[0], 1)}


def test_another_classifier_does_not_make_its_lean_a_sure_answer(tmp_path):
    held = []
    for seed in range(3):
        stocks = Stocks(seed, 3, 1, loci=15, between=0.01, within=0)
        baseline = stocks.fish(np.repeat(["A1", "B1", "C1"], [200, 40, 10]), prefix="s")
        model = snpselect.fit(baseline.read(tmp_path), classifier="logistic")
        new = unlabelled(stocks.fish(["A1", "B1", "C1"] * 60), tmp_path, model)
        held += [row["low"] < 1 / 3 < row["high"] for row in snpselect.mixture(new, model).rows()]
    assert sum(held) >= 7


def test_sure_samples_give_the_binomial_interval():
    counts = [240, 120, 40]
    found = estimate_mixture(np.eye(3).repeat(counts, axis=0), FLAT, HUGE_BASELINE, 0).classes
    assert found.mean == pytest.approx([0.6, 0.3, 0.1], abs=0.005)
    for end, tail in ((found.low, 0.025), (found.high, 0.975)):
        assert end == pytest.approx([beta.ppf(tail, n + 1, 402 - n) for n in counts], abs=0.006)


def test_intervals_hold_the_truth_where_counted_calls_are_far_off():
    random = np.random.default_rng(0)
    means = np.array([0.0, 1.5, 4.0])
    held, errors, counted = [], [], []
    for seed in range(40):
        truth = random.dirichlet([2, 0.7, 1])
        values = random.normal(means[random.choice(3, 300, p=truth)])
        likelihoods = softmax(-((values[:, None] - means) ** 2) / 2)
        found = estimate_mixture(likelihoods, FLAT, HUGE_BASELINE, seed).classes
        held.append((found.low <= truth) & (truth <= found.high))
        errors.append(abs(found.mean - truth))
        counted.append(abs(np.bincount(likelihoods.argmax(axis=1)) / 300 - truth))
    assert 0.88 < np.mean(held) < 0.995
    assert np.mean(errors) < np.mean(counted) / 2


def test_a_small_baseline_widens_only_what_is_in_doubt():
    doubtful = softmax(np.random.default_rng(0).normal(size=(200, 2)))
    likelihoods = np.block(
        [[doubtful, np.zeros((200, 1))], [np.zeros((100, 2)), np.ones((100, 1))]]
    )
    wide, narrow = (
        np.subtract(*estimate_mixture(likelihoods, FLAT, sizes, 0).classes[:0:-1])
        for sizes in (np.full(3, 20), HUGE_BASELINE)
    )
    assert wide[0] > 1.2 * narrow[0] and wide[2] == pytest.approx(narrow[2], rel=0.01)


def test_each_batch_is_estimated_alone_and_in_any_order(stocks, model, tmp_path):
    fish = stocks.fish(["A1"] * 45 + ["B2"] * 15 + ["C1"] * 30)
    new = unlabelled(fish, tmp_path, model, mixture=["may"] * 55 + ["May"] * 5 + ["june"] * 30)
    both = snpselect.mixture(new, model)
    assert shares(both, mixture="may") == pytest.approx({"A": 0.75, "B": 0.25, "C": 0}, abs=0.03)
    assert shares(both, mixture="june")["C"] > 0.95
    assert sum(row["proportion"] for row in both.rows(level="label")) == pytest.approx(2, abs=1e-4)

    header, *lines = (tmp_path / "new.csv").read_text().splitlines()
    (tmp_path / "may.csv").write_text("\n".join([header, *lines[59::-1]]))
    alone = snpselect.mixture(snpselect.read(tmp_path / "may.csv", model=model), model)
    assert alone.rows() == both.rows(mixture="may")


def test_samples_that_fit_no_class_are_counted_apart(stocks, model, tmp_path):
    members, strangers = stocks.fish(["A1", "B1"] * 30), Stocks(8, loci=60).fish(["A1"] * 20)
    fish = members._replace(sizes=np.vstack([members.sizes, strangers.sizes]))
    fish.sizes[:2, 5:] = 0
    result = snpselect.mixture(unlabelled(fish, tmp_path, model), model)
    first = result.rows()[0]
    assert first["low_call_rate"] == 2 and 20 <= first["unknown"] + first["crossbred"] <= 22
    assert shares(result) == pytest.approx({"A": 0.5, "B": 0.5, "C": 0}, abs=0.04)
    assert "fits no class" in said(result)


@pytest.mark.slow
def test_challenges_show_which_proportions_can_be_trusted(tmp_path):
    data = Stocks(9, within=0).baseline().read(tmp_path)
    result = snpselect.evaluate(data, challenges=True, baselines="none")
    by_parent, by_class = (
        result.rows("mixtures", mixture="pure", level=level) for level in ("parent", "label")
    )
    assert min(row["estimate"] for row in by_parent) > 0.93
    assert np.mean([row["bias"] for row in by_class]) == pytest.approx(-0.5, abs=0.2)
    mixed = result.rows("mixtures", mixture="mixed", level="parent")
    assert 0.88 < np.mean([row["coverage"] for row in mixed]) < 1
