"""Nothing learned from held-out samples reaches selection, filling, scaling or tuning."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import expression, figure, matrix, noise, subset
from sklearn.model_selection import StratifiedKFold

import snpselect
from snpselect.core import splits
from snpselect.core.context import Context
from snpselect.evaluation.protocols import make_plan
from snpselect.models.training import train_classifier

QUICK = {"population": 10, "generations": 4}


def pig_chain(data, runs=5):
    cut = snpselect.cutoff(snpselect.rank(data, runs=runs))
    return snpselect.ffs(
        *(snpselect.ga(data, cut, kernel=kernel, **QUICK) for kernel in ("linear", "rbf"))
    )


CHAINS = {
    "pig": pig_chain,
    "panel": lambda data: snpselect.panel(data, snpselect.qc(data), size=24),
    "bbo": lambda data: snpselect.bbo(
        data, snpselect.cutoff(snpselect.rank(data, method="ftest"), size=60), **QUICK
    ),
}


@pytest.mark.parametrize("chain", CHAINS)
@pytest.mark.slow
def test_on_noise_nested_is_chance_and_fixed_says_that_it_is_biased(chain):
    nested, fixed = [], []
    for seed in range(3):
        data = noise(seed=seed)
        selection = CHAINS[chain](data)
        nested.append(figure(snpselect.evaluate(data, selection, baselines="none")))
        result = snpselect.evaluate(data, selection, protocol="fixed", baselines="none")
        fixed.append(figure(result))
        assert set(result.table["protocol"].to_pylist()) == {"fixed-biased"}
    assert 0.38 < np.mean(nested) < 0.62 and np.mean(fixed) > 0.85


def tampered(data, rows):
    """Those samples get other labels and other values."""
    values, labels = matrix(data), data.labels.copy()
    values[rows] = 2 - values[rows] if data.kind == "genotypes" else np.exp(values[rows])
    labels[rows] = np.roll(labels[rows], len(rows) // 2 + 1)
    assert (labels != data.labels).any()
    return snpselect.dataset(
        values, labels, samples=data.samples, markers=data.markers["marker"].to_pylist()
    )


@pytest.mark.parametrize("chain", CHAINS)
def test_a_folds_selection_ignores_its_held_out_samples(herd, chain):
    for data in (herd, expression(missing=0.05)):
        plan = make_plan(
            data, [CHAINS[chain](data)], "nested", 1, snpselect.EvaluateSettings(), Context()
        )
        first, second = plan.splits[:2]
        changed = replace(plan, dataset=tampered(data, first.test))

        def chosen(plan, split):
            return plan.runs_in(split, Context())[0][0].markers.tolist()

        assert chosen(plan, first) == chosen(changed, first)
        assert chosen(plan, second) != chosen(changed, second)
        # It is also just what a user gets from a file of the training samples alone.
        assert (
            chosen(plan, first) == CHAINS[chain](subset(data, first.train)).runs[0].markers.tolist()
        )


@pytest.mark.parametrize("name", ["bayes", "logistic", "svm", "knn", "ann"])
def test_a_classifier_ignores_unlabelled_samples(herd, name):
    data = herd if name == "bayes" else expression(missing=0.1)
    train, test = np.arange(len(data.samples))[::2], np.arange(len(data.samples))[1::2]
    first, second = (
        train_classifier(
            name, each.restricted_to(train), np.arange(50), snpselect.FitSettings(), Context()
        ).scores(data, np.arange(50), test)
        for each in (data, tampered(data, test))
    )
    assert (first == second).all()


@pytest.mark.parametrize("seed", range(4))
def test_folds_are_scikit_learns(herd, seed):
    cohort = subset(herd, np.random.default_rng(seed).permutation(120)).cohort()
    fold_of = splits.assign_folds(cohort, 5, seed)
    for fold, (_, test) in enumerate(
        StratifiedKFold(5, shuffle=True, random_state=seed).split(cohort.rows, cohort.classes)
    ):
        assert np.flatnonzero(fold_of == fold).tolist() == test.tolist()


def test_groups_stay_whole_at_every_level_and_are_remembered(herd, monkeypatch):
    grouped, dealt = (
        replace(herd, groups=np.array([f"litter{at // 3}" for at in range(120)], object)),
        [],
    )
    selection = pig_chain(grouped, runs=2)
    monkeypatch.setattr(splits, "_has_groups", lambda cohort: dealt.append(cohort) or True)
    calls = snpselect.evaluate(herd, selection, baselines="none").extras["calls"]
    assert (np.ptp(calls["fold"].to_numpy().reshape(-1, 3), axis=1) == 0).all()
    # The outer folds; then in each, two runs, four searches and the final SVM's tuning.
    assert len(dealt) == 1 + 5 * (2 + 4 + 1)
    for cohort in dealt:
        assert set(np.bincount(cohort.rows // 3)) <= {0, 3} and set(np.bincount(cohort.groups)) == {
            3
        }


def test_grouped_splits_are_stratified(herd):
    cohort = replace(herd, groups=np.array([str(at // 2) for at in range(120)], object)).cohort()
    for seed in range(5):
        fold_of, kept = splits.assign_folds(cohort, 5, seed), splits.subsample(cohort, 0.8, seed)
        assert (fold_of[::2] == fold_of[1::2]).all() and (kept[::2] == kept[1::2]).all()
        for code, size in enumerate(cohort.sizes):
            assert np.ptp(np.bincount(fold_of[cohort.classes == code], minlength=5)) <= 3
            assert abs(kept[cohort.classes == code].sum() - 0.8 * size) <= 2


@pytest.mark.parametrize("kind", ["genotypes", "expression"])
def test_twins_stay_in_one_fold_by_default(kind):
    random = np.random.default_rng(0)
    values = matrix(noise(40, 600)) if kind == "genotypes" else random.normal(size=(40, 600))
    copies = np.where(random.random(values.shape) < 0.01, np.roll(values, 1, axis=0), values)
    data = snpselect.dataset(np.vstack([values, copies]), np.tile(np.arange(40) % 2, 2))
    assert figure(snpselect.evaluate(data, classifier="knn", group_twins=False)) > 0.85
    result = snpselect.evaluate(data, classifier="knn")
    folds = result.extras["calls"]["fold"].to_numpy()
    assert figure(result) < 0.7 and (folds[:40] == folds[40:]).all()


def test_each_protocol_says_what_it_is(herd):
    def verdict(data, selection, protocol):
        return snpselect.evaluate(data, selection, protocol=protocol, baselines="none").about[
            "protocol"
        ]

    even, odd = subset(herd, slice(0, None, 2)), subset(herd, slice(1, None, 2))
    panel, runs = snpselect.panel(even, size=10), snpselect.panel(herd, size=10, runs=4)
    typed = snpselect.marker_list(panel.marker_ids())
    assert [verdict(data, panel, "fixed") for data in (odd, even, herd)] == [
        "fixed",
        "fixed-biased",
        "fixed-biased",
    ]
    assert (
        verdict(replace(even, samples=even.samples + "x", memo={}), panel, "fixed")
        == "fixed-biased"
    )
    assert verdict(even, typed, "fixed") == "fixed-unverified"
    assert verdict(herd, runs, "holdout") == "holdout"
    assert verdict(herd, snpselect.ffs(runs, min_frequency=0.5), "holdout") == "holdout-biased"
    assert (
        verdict(
            herd,
            snpselect.panel(herd, snpselect.cutoff(snpselect.rank(herd)), size=5, runs=2),
            "holdout",
        )
        == "holdout-biased"
    )
    relabelled = replace(even, labels=even.labels[::-1])
    for data, selection, reason in (
        (odd, panel, "other data"),
        (relabelled, panel, "other labels"),
        (even, typed, "no recipe"),
        (herd, snpselect.rank(herd, panel), "helped to choose"),
    ):
        with pytest.raises(snpselect.SnpselectError, match=f"{reason}.*--protocol fixed"):
            verdict(data, selection, "nested")
    assert verdict(odd, snpselect.rank(odd, panel), "nested") == "nested"
    with pytest.raises(snpselect.SnpselectError, match="no holdout"):
        verdict(even, panel, "holdout")


def test_holdout_scores_each_run_on_what_it_left_out(herd):
    runs = snpselect.panel(herd, size=10, runs=3)
    result = snpselect.evaluate(herd, runs, protocol="holdout")
    for run in runs.runs:
        left_out = herd.samples[~np.isin(herd.sample_hashes, run.samples)]
        assert [row["sample"] for row in result.rows("calls", run=run.number)] == left_out.tolist()


def test_a_fold_that_selects_nothing_predicts_its_majority_and_is_counted(caplog):
    values = np.zeros((30, 4))
    values[0, 0] = 2  # The only information there is; the fold that holds it out has none.
    data = snpselect.dataset(values, ["rare"] * 10 + ["usual"] * 20)
    result = snpselect.evaluate(data, snpselect.cutoff(snpselect.rank(data), method="nonzero"))
    calls = result.rows("calls")
    assert len(calls) == 30 and {
        row["call"] for row in calls if row["fold"] == calls[0]["fold"]
    } == {"usual"}
    assert "Nothing was selected in 1 of 5" in caplog.text


def test_only_runs_that_hold_samples_out_pass_their_samples_on(herd):
    half, runs = (
        snpselect.qc(subset(herd, slice(0, None, 2))),
        snpselect.panel(herd, size=9, runs=2),
    )
    for source, samples in (
        (half, 120),
        (snpselect.ffs(runs, min_frequency=0.5), 120),
        (runs, len(runs.runs[0].samples)),
    ):
        assert len(snpselect.rank(herd, source).runs[0].samples) == samples
