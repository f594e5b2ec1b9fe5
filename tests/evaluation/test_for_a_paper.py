"""Covariates, permutations, held-out probabilities, effects and their plots."""

import numpy as np
import pytest
from cohorts import Study, in_batches
from helpers import figure, page_text, read_csv, said, write_table
from scipy.stats import ttest_1samp
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import snpselect
from snpselect.core.context import Context
from snpselect.evaluation.metrics import Calls
from snpselect.evaluation.permutations import shuffled
from snpselect.evaluation.probabilities import held_out_probabilities
from snpselect.evaluation.significance import paired_gain
from snpselect.io.covariates import covariate_features
from snpselect.report.probability_plots import Scored, mean_roc_curve

QUICK = {"baselines": ["none"], "sizes": [6]}


def clinical(seed, genes="noise"):
    """Age bears on the label. The genes are noise, a copy of age, or a cause of their own."""
    random = np.random.default_rng(seed)
    labels = np.arange(120) % 2
    age = random.normal(60 + 12 * labels, 8).round(1)
    values = random.normal(8, 1, (120, 150))
    signs = np.resize([1, -1], 6)
    values[:, :6] += (
        signs * {"noise": 0, "age": age[:, None] / 8 - 8, "own": labels[:, None]}[genes]
    )
    return snpselect.dataset(values, labels, columns={"age": age}), age


def with_age(data):
    return snpselect.evaluate(
        data, snpselect.panel(data, size=6), covariates=["age"], positive="1", **QUICK
    )


def test_covariates_alone_are_scikit_learns_on_the_same_folds():
    data, age = clinical(0, "own")
    result = with_age(data)
    folds = result.extras["calls"]["fold"].to_numpy()
    right = 0
    for fold in set(folds):
        learner = make_pipeline(StandardScaler(), LogisticRegression())
        learner.fit(age[folds != fold, None], data.labels[folds != fold])
        right += (learner.predict(age[folds == fold, None]) == data.labels[folds == fold]).sum()
    assert figure(result, "covariates") == pytest.approx(right / 120)
    assert figure(result, "combined") > max(figure(result), figure(result, "covariates"))
    assert result.rows("gain", added="markers")[0]["p"] < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("genes", ["noise", "age"])
def test_genes_that_know_no_more_than_the_covariates_add_nothing_and_cost_little(genes):
    results = [with_age(clinical(seed, genes)[0]) for seed in range(3)]
    gains = [result.rows("gain", added="markers")[0] for result in results]
    assert min(gain["p"] for gain in gains) > 0.05
    assert np.mean([gain["balanced_accuracy_gain"] for gain in gains]) > -0.04
    combined = np.mean([figure(result, "combined", "roc_auc") for result in results])
    assert (
        combined > np.mean([figure(result, "covariates", "roc_auc") for result in results]) - 0.02
    )


def test_a_covariate_among_the_genes_is_no_gene(tmp_path):
    data, age = clinical(0)
    values = data.values(slice(None)).T
    data = snpselect.read(write_table(tmp_path / "d.csv", values, data.labels, psa=age**1.01))
    result = snpselect.evaluate(data, snpselect.panel(data, size=6), covariates="psa", **QUICK)
    assert figure(result) < 0.62 < 0.7 < figure(result, "covariates")


def test_covariates_as_they_are_typed():
    def features(*cells):
        return covariate_features("c", np.array(cells, object)).tolist()

    np.testing.assert_equal(features("1,5", "NA", "2", ""), [[1.5, np.nan, 2, np.nan]])
    np.testing.assert_equal(features("Yes", "no", "yes", "yes", ""), [[1, 0, 1, 1, np.nan]])
    assert len(features("1", "2", "3a", "3b")) == 4
    with pytest.raises(snpselect.SnpselectError, match="'>90'"):
        features(*map(str, range(20)), ">90")


def test_the_gain_is_a_paired_t_test():
    data, _ = clinical(0)
    differences = np.random.default_rng(0).normal(0.1, 1, 120)
    calls = Calls(data.cohort(), np.arange(120), np.zeros((120, 2)), np.zeros(120, int))
    expected = ttest_1samp(differences, 0, alternative="greater").pvalue
    assert paired_gain(calls, differences).p == pytest.approx(expected)


def test_permutations_replay_the_recipe():
    def tested(effect):
        values, labels, _ = in_batches([[30, 30]], "genotypes", effect=effect)
        data = snpselect.dataset(values, labels)
        return snpselect.evaluate(data, snpselect.panel(data, size=6), permutations=19, **QUICK)

    signal, noise = tested(1.5), tested(0)
    assert figure(signal, metric="permutation_p") == 0.05
    null = noise.extras["permutations"]["balanced_accuracy"].to_numpy()
    assert abs(null.mean() - 0.5) < 0.06 and len(set(null)) > 5
    as_good = (null >= figure(noise, metric="balanced_accuracy")).sum()
    assert figure(noise, metric="permutation_p") == (as_good + 1) / 20


def test_a_shuffle_is_scored_as_its_own_study_would_be():
    values, labels, _ = in_batches([[30, 30]], "genotypes", effect=1.5)
    data = snpselect.dataset(values, labels)
    alone = {"group_relatives": False, "group_twins": False}
    result = snpselect.evaluate(
        data, snpselect.panel(data, size=6), permutations=2, **alone, **QUICK
    )
    for number, row in enumerate(result.rows("permutations")):
        again = shuffled(data, data.cohort().seed(0, "shuffle", number))
        own = snpselect.evaluate(again, snpselect.panel(again, size=6), **alone, **QUICK)
        assert row["balanced_accuracy"] == figure(own, metric="balanced_accuracy")


def test_a_list_that_these_samples_chose_gets_no_p_value():
    data, _ = clinical(0)
    with pytest.raises(snpselect.SnpselectError, match="any list significant"):
        snpselect.evaluate(data, snpselect.panel(data, size=6), protocol="fixed", permutations=9)


def test_shuffles_keep_batches_and_groups():
    values, labels, batches = in_batches([[40, 10], [10, 40]], "genotypes", markers=20)
    again = shuffled(snpselect.dataset(values, labels, batches=batches), 0).labels
    assert (again != labels).any()
    assert sorted(zip(batches, again, strict=True)) == sorted(zip(batches, labels, strict=True))

    groups = np.arange(100) // 2
    for labels, classes in ((groups % 2, 1), (np.arange(100) % 2, 2)):
        data = snpselect.dataset(values, labels, groups=groups)
        again = shuffled(data, 0).labels
        assert 0.2 < (again != data.labels).mean() < 0.8
        assert {len(set(pair)) for pair in again.reshape(-1, 2)} == {classes}


def test_held_out_probabilities_are_calibrated_without_their_own_label():
    random = np.random.default_rng(0)
    labels = np.arange(2000) % 2
    log_odds = random.normal(2 * labels - 1, np.sqrt(2))
    scores = np.column_stack([0 * log_odds, 7 * log_odds])
    parts = np.arange(2000) // 400

    def probabilities(labels):
        cohort = snpselect.dataset(scores, labels).cohort()
        return held_out_probabilities(
            Calls(cohort, np.arange(2000), scores, parts), "equal", Context()
        )

    found = probabilities(labels)
    assert np.abs(found[:, 1] - 1 / (1 + np.exp(-log_odds))).max() < 0.06
    changed = probabilities(np.where(parts == 0, 1 - labels, labels))
    assert (changed[:400] == found[:400]).all() and (changed[400:] != found[400:]).any()


@pytest.fixture(scope="module")
def evaluated():
    study = Study(5, effect=0.4)
    values, labels = study.values((30, 50))
    data = study.data(values, labels)
    panel = snpselect.panel(data, size=6)
    return data, panel, snpselect.evaluate(data, panel, positive="b", repeats=2)


def test_the_roc_curve_has_the_stated_area(evaluated):
    *_, result = evaluated
    false, true = mean_roc_curve(Scored.of(result), 1)
    area = (np.diff(false) * (true[1:] + true[:-1]) / 2).sum()
    assert area == pytest.approx(figure(result, metric="roc_auc"), abs=0.005) and area < 0.98
    for call, row in zip(result.rows("calls"), result.rows("probabilities"), strict=True):
        assert call["probability"] == pytest.approx(row[call["call"]], abs=1e-4)


def test_effects_are_cohens(evaluated):
    data, _, result = evaluated
    for row in result.rows("effects"):
        values = data.values(np.array([int(row["marker"][1:])]))[0]
        high, low = (values[data.labels == row[side]] for side in ("higher_in", "lower_in"))
        pooled = np.sqrt((len(high) * high.var() + len(low) * low.var()) / 78)
        assert 0 < row["difference"] == pytest.approx(high.mean() - low.mean(), abs=1e-4)
        assert row["effect"] == pytest.approx(row["difference"] / pooled, abs=1e-3)


def test_a_lower_ct_is_higher_expression(evaluated, tmp_path):
    data, *_ = evaluated
    path = write_table(tmp_path / "ct.csv", 36 - data.values(slice(None)).T, data.labels)
    genes = snpselect.marker_list(["g0", "g1", "g2"])
    stated, plain = (
        snpselect.evaluate(snpselect.read(path, input_format=form), genes, protocol="fixed")
        for form in ("qpcr", "table")
    )
    assert stated.extras["effects"]["higher_in"] == plain.extras["effects"]["lower_in"]
    assert "could be Cts" in said(plain)


def test_the_report_has_a_papers_plots_and_compare_has_auc(evaluated, tmp_path):
    data, panel, result = evaluated
    snpselect.save(result, tmp_path / "metrics.csv")
    text = page_text(tmp_path)
    assert all(title in text for title in ("ROC", "Calibration", "directions and effects"))
    lines = {line.get_label(): line for line in snpselect.plot(result).axes[0].lines}
    assert lines["chance (largest class)"].get_ydata()[0] == 50 / 80
    [row] = snpselect.compare(data, {"p": panel}, repeats=2).rows(method="p")
    [expected] = result.rows(markers="selected", metric="roc_auc")
    assert [row[f"roc_auc{end}"] for end in ("", "_low", "_high")] == pytest.approx(
        [expected[key] for key in ("value", "low", "high")]
    )


def test_reference_genes_are_steady_and_well_expressed(tmp_path):
    study = Study(6)
    values, labels = study.values((30, 30))
    steady = study.random.normal(0, 0.1, (60, 6))
    values[:, 100:106] = steady + np.array([11, 11, 11, 2, 2, 11])
    values[:, 105] += labels == "a"
    values += study.random.normal(0, 1, (60, 1))
    values[:, 106] = 14  # At the platform's ceiling.
    data = study.data(values, labels)
    snpselect.export(data, snpselect.marker_list(["x0", "x1"]), tmp_path / "a.csv", format="assay")
    row = read_csv(tmp_path / "a.csv")[0]
    assert {row[f"reference_{number}"] for number in (1, 2, 3)} == {"x100", "x101", "x102"}
    assert row["higher_in"] == "ab"[study.means[:, 0].argmax()]
