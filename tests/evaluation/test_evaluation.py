"""Classifiers, metrics, comparisons and PCA, against scikit-learn and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import expression, figure, matrix, subset
from scipy import stats
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import snpselect
from benchmarks.intervals import coverage
from snpselect.core.context import Context
from snpselect.core.view import view_of
from snpselect.evaluation.metrics import Calls, wilson
from snpselect.explore import pca
from snpselect.models.training import train_classifier


@pytest.mark.parametrize("genes", [30, 300])
@pytest.mark.parametrize(
    ("name", "settings", "peer"),
    [
        ("svm-linear", {"c": 0.1}, SVC(kernel="linear", C=0.1, class_weight="balanced")),
        ("svm-rbf", {"c": 3, "gamma": 0.005}, SVC(C=3, gamma=0.005, class_weight="balanced")),
        ("svm-rbf", {"c": 3, "gamma": 0.005, "priors": "sample"}, SVC(C=3, gamma=0.005)),
        ("knn", {"neighbors": 3, "priors": "sample"}, KNeighborsClassifier(3)),
        ("logistic", {}, LogisticRegression(class_weight="balanced", tol=1e-6, max_iter=1000)),
    ],
)
def test_final_classifiers_call_as_scikit_learns_do(name, settings, peer, genes):
    data = expression(samples=300, genes=genes, classes=4, missing=0.05)
    train, test = np.r_[:60, 60:120:4], np.arange(120, 300)
    ours = train_classifier(
        name,
        data.restricted_to(train),
        np.arange(genes),
        snpselect.FitSettings.parse(settings),
        Context(),
    )
    theirs = make_pipeline(SimpleImputer(), StandardScaler(), peer).fit(
        matrix(data)[train], data.labels[train]
    )
    calls = np.array(ours.classes)[ours.scores(data, np.arange(genes), test).argmax(axis=1)]
    assert (calls != theirs.predict(matrix(data)[test])).sum() <= 1


def test_metrics_are_scikit_learns(colon):
    result = snpselect.evaluate(colon, snpselect.panel(colon, size=8), positive="Tumor")
    truth, called = (
        np.array(result.extras["calls"][name].to_pylist()) == "tumor" for name in ("label", "call")
    )
    expected = {
        "accuracy": metrics.accuracy_score(truth, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "sensitivity": metrics.recall_score(truth, called),
        "specificity": metrics.recall_score(~truth, ~called),
        "ppv": metrics.precision_score(truth, called),
        "npv": metrics.precision_score(~truth, ~called),
    }
    assert {name: figure(result, metric=name) for name in expected} == pytest.approx(expected)
    assert (
        result.extras["confusion"]["count"].to_pylist()
        == metrics.confusion_matrix(truth, called).ravel().tolist()
    )
    [row] = result.rows(markers="selected", metric="accuracy")
    # Wilson's bounds are the rates from which the one seen is 1.96 standard errors away.
    for bound in (row["low"], row["high"]):
        error = np.sqrt(bound * (1 - bound) / 62 * (1 + 2 / np.pi))
        assert abs(row["value"] - bound) / error == pytest.approx(stats.norm.ppf(0.975))
    assert wilson(50 / 62, 62)[1:] == pytest.approx(
        tuple(stats.binomtest(50, 62).proportion_ci(method="wilson"))
    )


def calls_of(cohort, scores, members=None):
    members = np.arange(len(cohort)) if members is None else members
    return Calls(cohort, members, scores[members], np.zeros(len(members), int))


def test_roc_auc_with_ties_and_a_class_that_is_never_called(herd):
    cohort, scores = (
        herd.cohort(),
        np.random.default_rng(0).integers(5, size=(120, 5)).astype(float),
    )
    scores[:, 4] = -1
    rows = calls_of(cohort, scores).class_rows()
    assert rows[0]["roc_auc"] == pytest.approx(
        metrics.roc_auc_score(cohort.classes == 0, scores[:, 0] - scores[:, 1:].max(axis=1))
    )
    assert (rows[4]["sensitivity"], rows[4]["ppv"]) == (0, None)


def test_intervals_do_not_narrow_with_repeats_and_widen_with_groups(herd):
    cohort, scores = (
        herd.cohort(),
        np.repeat(np.random.default_rng(0).normal(size=(30, 5)), 4, axis=0),
    )
    once = calls_of(cohort, scores).overall()["accuracy"]
    assert calls_of(cohort, scores, np.tile(np.arange(120), 5)).overall()[
        "accuracy"
    ] == pytest.approx(once)
    grouped = calls_of(replace(cohort, groups=np.arange(120) // 4), scores).overall()["accuracy"]
    assert grouped.high - grouped.low > 1.6 * (once.high - once.low)


def test_the_curve_is_what_smaller_panels_score_and_finds_the_target(herd):
    result = snpselect.evaluate(herd, snpselect.panel(herd, size=48), target=0.6)
    points = result.rows("curve", markers="selected", metric="accuracy")
    assert result.rows("curve", markers="selected", metric="accuracy", size=12)[0][
        "value"
    ] == figure(snpselect.evaluate(herd, snpselect.panel(herd, size=12)))
    assert result.about["target"]["size"] == min(
        point["size"] for point in points if point["low"] >= 0.6
    )
    assert (
        snpselect.evaluate(
            herd, snpselect.panel(herd, size=48), target=0.95, target_for="every-class"
        ).about["target"]["size"]
        is None
    )


def test_the_top_baseline_is_the_ranking_inside_each_fold(herd):
    result = snpselect.evaluate(herd, snpselect.cutoff(snpselect.rank(herd, method="ig"), size=20))
    assert figure(result) == figure(result, "top") > figure(result, "random")


@pytest.mark.slow
def test_the_default_classifier_is_the_recipes_in_evaluate_and_fit(herd):
    quick, cut, genes = (
        {"population": 4, "generations": 1},
        snpselect.cutoff(snpselect.rank(herd), size=30),
        expression(),
    )
    linear, rbf = (snpselect.ga(herd, cut, kernel=kernel, **quick) for kernel in ("linear", "rbf"))
    cases = [
        (herd, cut, "bayes"),
        (herd, rbf, "svm-rbf"),
        (herd, snpselect.ffs(linear, rbf), "svm"),
        (genes, snpselect.panel(genes, size=5), "pairs"),
        (herd, snpselect.bbo(herd, cut, neighbors=3, **quick), "knn"),
    ]
    for data, selection, name in cases:
        result, model = (
            snpselect.evaluate(data, selection, baselines="none"),
            snpselect.fit(data, selection),
        )
        assert result.rows()[0]["classifier"] == model.classifier.name == name
        assert model.about.held_out.accuracy[0] == figure(result)
    assert model.classifier.engine.neighbors == 3


def test_compare_agrees_with_evaluate_and_scipy_and_shares_steps(herd, monkeypatch):
    ranking = snpselect.rank(herd, method="ig")
    selections = {
        "few": snpselect.cutoff(ranking, size=4),
        "more": snpselect.cutoff(ranking, size=40),
        "panel": snpselect.panel(herd, size=40),
    }
    ranked = []
    rank = snpselect.RankSettings.select
    monkeypatch.setattr(
        snpselect.RankSettings, "select", lambda *arguments: ranked.append(1) or rank(*arguments)
    )
    result = snpselect.compare(herd, selections, repeats=2)
    assert len(ranked) == 10
    assert result.rows(method="panel")[0]["accuracy"] == figure(
        snpselect.evaluate(herd, selections["panel"], repeats=2)
    )

    methods = result.table["method"].to_pylist()
    folds = np.array(
        [[row["accuracy"] for row in result.rows("folds", method=method)] for method in methods]
    )
    [anova], tukey = result.rows("anova"), stats.tukey_hsd(*folds).pvalue
    assert (anova["f"], anova["p"]) == pytest.approx(stats.f_oneway(*folds))
    for row in result.rows("tests"):
        first, second = methods.index(row["first"]), methods.index(row["second"])
        assert row["tukey_p"] == pytest.approx(tukey[first, second], abs=1e-6)
        corrected = stats.ttest_rel(folds[first], folds[second]).statistic / np.sqrt(1 + 10 * 0.25)
        assert row["corrected_p"] == pytest.approx(2 * stats.t.sf(abs(corrected), 9))


@pytest.mark.parametrize("exact", [True, False])
def test_pca_is_scikit_learns(exact, tmp_path, monkeypatch):
    from helpers import simulated

    data = snpselect.read(simulated(tmp_path / "s", samples=400, markers=2000, breeds=8))
    monkeypatch.setattr(pca, "_EXACT_SAMPLES", 1000 * exact)
    result, peer = snpselect.pca(data), PCA(4, svd_solver="full")
    expected = peer.fit_transform(SimpleImputer().fit_transform(matrix(data)))
    assert (
        pytest.approx(np.abs(expected), abs=0.01)
        == np.abs([result.table[f"PC{n}"].to_numpy() for n in range(1, 5)]).T
    )
    assert result.about["all"]["explained"] == pytest.approx(
        peer.explained_variance_ratio_, abs=1e-5
    )


def test_counts_are_recognised_and_library_size_is_removed():
    random = np.random.default_rng(0)
    counts = random.poisson(random.lognormal(4, 1.5, 300), (20, 300))
    counts[1] = 5 * counts[0]
    view = view_of(
        snpselect.dataset(counts), np.arange(300), np.arange(20), snpselect.FitSettings()
    )
    assert view.transform.describe() == "counts per million, then log2"
    assert view.values()[:, 0] == pytest.approx(view.values()[:, 1])


def test_only_unlogged_values_are_logged(colon):
    def transformed(data):
        return (
            view_of(data, np.arange(data.n_markers), data.labelled, snpselect.FitSettings())
            .values()
            .T
        )

    assert transformed(colon) == pytest.approx(np.log2(matrix(colon)), abs=0.05)
    logged = snpselect.dataset(np.log2(matrix(colon)), colon.labels)
    assert (transformed(logged) == matrix(logged)).all()


@pytest.mark.parametrize("classifier", ["logistic", "svm", "knn", "ann"])
def test_constant_and_empty_genes_change_no_call(classifier):
    data = subset(expression(), markers=slice(20))
    padded = snpselect.dataset(
        np.column_stack([matrix(data), np.full((60, 2), [0.1, np.nan])]),
        data.labels,
        samples=data.samples,
    )
    plain, result = (
        figure(snpselect.evaluate(each, classifier=classifier)) for each in (data, padded)
    )
    assert result == pytest.approx(plain, abs=0.05 if classifier == "ann" else 0) and result > 0.8


@pytest.mark.slow
def test_intervals_hold_the_true_accuracy_where_plain_ones_do_not():
    _, held, plain = coverage(("expression", 2, 0.2), 60, range(150))
    assert plain < 0.9 <= held < 0.99
