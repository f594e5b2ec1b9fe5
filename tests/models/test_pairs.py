"""The default model for expression, on samples of any scale and platform."""

from itertools import permutations

import numpy as np
import pytest
from cohorts import Study, column
from helpers import said, write_csv
from scipy.stats import rankdata, spearmanr
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import snpselect
from snpselect.core.moments import row_medians
from snpselect.loci.expression.patterns import log_bayes_factors, pattern_correlations


@pytest.fixture
def study():
    """That of the model, with other samples."""
    study = Study()
    study.random = np.random.default_rng(100)
    study.drawn = 1000
    return study


@pytest.fixture(scope="module")
def model():
    return Study().model()


@pytest.fixture
def new(study, model):
    """Values at the panel's genes alone, those genes, and the labels."""
    genes = model.markers["marker"].to_pylist()
    values, labels = study.values((30, 30))
    return values[:, [int(gene[1:]) for gene in genes]], genes, labels


def called(values, genes, model, **settings):
    data = snpselect.dataset(values, markers=genes, kind="expression")
    return snpselect.predict(data, model, **settings)


def test_every_scale_that_keeps_the_order_gives_the_same_rows(model, new):
    values, genes, labels = new
    own = called(values, genes, model)
    assert (column(own, "scale") == "training").mean() > 0.9
    scales = [2**values, values - 8, values / 10, values**3, 100 + rankdata(values, axis=1)]
    first, *others = (called(each, genes, model) for each in scales)
    assert all(other.table.equals(first.table) for other in others)
    assert (column(first, "best") == labels).mean() > 0.95
    assert (column(first, "status") == "assigned").mean() > 0.9
    assert "order of their genes" in said(first)


def test_a_row_is_the_same_alone_and_among_any_others(model, new):
    values, genes, _ = new
    mixed = np.vstack([values[:3], 2 ** values[3:6], 35 - values[6:9], values[9:12, ::-1]])
    mixed[0, :3] = mixed[4, 5:9] = np.nan
    together = called(mixed, genes, model).table.drop_columns("sample").to_pylist()
    alone = [called(row[None], genes, model).table.drop_columns("sample") for row in mixed]
    assert together == [each.to_pylist()[0] for each in alone]


def test_genes_match_in_any_case(model, new):
    values, genes, _ = new
    upper = [gene.upper() for gene in genes]
    assert called(values, upper, model).table.equals(called(values, genes, model).table)


def test_a_model_of_counts_takes_the_panel_alone_at_any_depth():
    study = Study(1)
    depths = study.random.uniform(0.5, 2, (80, 1))
    model = study.model(prepare=lambda values: study.random.poisson(depths * 2**values))
    assert model.classifier.transform.cpm
    genes = model.markers["marker"].to_pylist()
    values, labels = study.values((20, 20))
    counts = study.random.poisson(2**values)
    assert (column(snpselect.predict(study.data(counts), model), "scale") == "training").any()
    panel = counts[:, [int(gene[1:]) for gene in genes]]
    shallow, deep = (called(panel * depth, genes, model) for depth in (1, 50))
    assert shallow.table.equals(deep.table) and (column(deep, "best") == labels).mean() > 0.95
    assert set(column(deep, "call_rate")) == {1}


@pytest.mark.parametrize("non_detect", ["Undetermined", "40", "0", "999"])
def test_cts_are_turned_round_and_non_detects_come_last(model, new, non_detect, tmp_path):
    values, genes, labels = new
    cts = (40 - values).round(2)
    late = cts > 33.5
    assert 0.05 < late.mean() < 0.4
    cells = np.where(late, non_detect, cts.astype(str))
    rows = [["sample", *genes], *([f"q{at}", *row] for at, row in enumerate(cells))]
    result = snpselect.predict(snpselect.read(write_csv(tmp_path / "ct.csv", rows)), model)
    expected = called(np.where(late, -1000, -cts), genes, model, direction="same")
    assert set(column(result, "scale")) == {"reversed"}
    assert column(result, "probability") == pytest.approx(column(expected, "probability"), abs=0.02)
    assert (column(result, "best") == labels).mean() > 0.95


def test_the_genes_levels_overrule_the_range_and_the_user_overrules_both(model, new):
    values, genes, labels = new
    for changed, scale in ((values + 20, "same_order"), (-values, "reversed")):
        result = called(changed, genes, model)
        assert (column(result, "scale") == scale).mean() > 0.8
        assert (column(result, "best") == labels).mean() > 0.95
    forced = called(values, genes, model, direction="reversed")
    assert set(column(forced, "scale")) == {"reversed"}


def test_a_model_of_cts_calls_expression_values():
    study = Study(2)
    model = study.model(prepare=lambda values: 36 - values)
    values, labels = study.values((20, 20))
    for changed in (2**values, 34 - values):
        assert (
            column(snpselect.predict(study.data(changed), model), "best") == labels
        ).mean() > 0.9


def test_calls_on_other_platforms_are_right_or_doubted(model, new):
    values, genes, labels = new
    random = np.random.default_rng(0)
    assigned = []
    for size in (1, 3, 30):
        result = called(100 + values + random.normal(0, size, values.shape), genes, model)
        sure = column(result, "status") == "assigned"
        assert (column(result, "best") != labels)[sure].sum() <= 0.12 * len(labels)
        assigned.append(sure.mean())
    assert assigned[0] > 0.6 and assigned[2] < 0.2
    assert "transfers poorly" in said(result)


def test_a_sample_with_no_order_is_never_assigned(model, new):
    _, genes, _ = new
    flat = np.array([[0.0], [40], [1e6], [np.nan]]).repeat(len(genes), axis=1)
    statuses = column(called(flat, genes, model), "status")
    assert set(statuses) == {"low_call_rate"}


@pytest.mark.parametrize("sizes", [(30, 30), (54, 6), (0, 40)])
@pytest.mark.parametrize("classifier", ["pairs", "logistic"])
def test_adjusting_a_cohort_is_sound_at_any_mix(sizes, classifier):
    study = Study(3)
    model = study.model(classifier=classifier)
    values, labels = study.values(sizes)
    ratios = 0.3 * (values - study.means.mean(axis=0) + study.shifts(0.7))
    result = snpselect.predict(study.data(ratios), model, adjust="cohort")
    assert (column(result, "best") == labels).mean() > 0.93
    assert set(column(result, "scale")) == {"adjusted"}


def test_adjusting_rescues_a_platform_that_single_calls_can_not(study, model):
    single, adjusted = [], []
    for _ in range(4):
        values, labels = study.values((30, 30))
        data = study.data(100 + values + study.shifts(8))
        for found, adjust in ((single, "none"), (adjusted, "cohort")):
            result = snpselect.predict(data, model, adjust=adjust, direction="same")
            found.append((column(result, "best") == labels).mean())
    assert np.mean(single) < 0.8 < 0.93 < np.mean(adjusted)


def test_each_batch_is_adjusted_by_itself_and_a_small_one_is_refused(study, model):
    values, labels = study.values((30, 30))
    batches = np.resize(["x", "y"], 60)
    values[batches == "y"] = 2 ** (values + study.shifts(1))[batches == "y"]
    result = snpselect.predict(study.data(values, batches=batches), model, adjust="cohort")
    assert (column(result, "best") == labels).mean() > 0.95
    with pytest.raises(snpselect.SnpselectError, match="needs 10 samples"):
        snpselect.predict(study.data(values[:9]), model, adjust="cohort")


@pytest.mark.parametrize(
    "text",
    [
        "a,0.2\nb,0.8\n",
        "class\tshare\nA\t20%\nB\t80%\n",
        "Our clinic\n\nb;0,8\n",
        "class,percent\na,20\n",
        "class,share,source\na,0.2,registry\nb,0.8,\nTotal,1,\n",
        "a,50\nb,200\n",
        "a,b\n0.2,0.8\n",
    ],
)
def test_prevalence_multiplies_the_odds(model, new, text, tmp_path):
    values, genes, _ = new
    (tmp_path / "p.csv").write_text(text)
    middle = (values[:30] + values[30:]) / 2
    even, skewed = (
        called(middle, genes, model, **given).extras["probabilities"]["b"].to_numpy()
        for given in ({}, {"prevalence": tmp_path / "p.csv"})
    )
    assert skewed == pytest.approx(4 * even / (4 * even + 1 - even), abs=1e-5)


@pytest.mark.parametrize(
    ("given", "message"),
    [({"z": 0.5}, "no class 'z'"), ({"a": 5}, "no share for 'b'"), ({"a": -1, "b": 2}, "zero or")],
)
def test_a_bad_prevalence_is_refused(model, new, given, message):
    with pytest.raises(snpselect.SnpselectError, match=message):
        called(*new[:2], model, prevalence=given)


def test_predicts_auc_is_scikit_learns():
    study = Study(4, effect=0.3)
    model = study.model()
    values, labels = study.values((30, 40))
    values[::2] = 2 ** values[::2]
    result = snpselect.predict(study.data(values, labels), model, positive="B")
    [row] = result.rows("metrics", metric="roc_auc")
    expected = roc_auc_score(labels == "b", result.extras["probabilities"]["b"].to_numpy())
    assert row["low"] < row["value"] == pytest.approx(expected, abs=1e-3) and row["value"] < 0.99


def test_pattern_correlations_are_spearmans():
    random = np.random.default_rng(0)
    values = random.integers(0, 6, (5, 12)).astype(float)
    means = random.normal(size=(3, 12))
    found = pattern_correlations(values, means)
    assert found[:, 0, 0] == pytest.approx(spearmanr(values, means, axis=1).statistic[:5, 5:])


def test_a_bayes_factor_averages_about_one_on_random_orders():
    random = np.random.default_rng(0)
    values = random.normal(size=(40_000, 10))
    correlations = pattern_correlations(values, random.normal(size=(2, 10)))
    assert np.exp(log_bayes_factors(values, correlations)).mean() == pytest.approx(1, abs=0.25)


def test_row_medians_are_numpys():
    random = np.random.default_rng(0)
    values = np.where(random.random((50, 7)) < 0.3, np.nan, random.normal(size=(50, 7)))
    assert row_medians(values) == pytest.approx(np.nanmedian(values, axis=1))


def test_a_portable_panel_has_genes_of_both_directions():
    random = np.random.default_rng(0)
    labels = np.arange(1000) % 2
    values = random.normal(8, 1, (1000, 100))
    values[:, :40] += 1.2 * labels[:, None]
    values[:, 40:50] -= 1.0 * labels[:, None]
    data = snpselect.dataset(values, labels)
    down = [
        sum(
            int(gene[1:]) >= 40 for gene in snpselect.panel(data, size=12, portable=on).marker_ids()
        )
        for on in (False, None)
    ]
    assert down[0] < 3 < down[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "least", "right", "shares"),
    [("breast_er", 0.84, 0.9, (0.5, 1)), ("prostate4", 0.56, 0.7, (0, 0.2))],
)
def test_real_cohorts(shared, name, least, right, shares):
    cohorts = [snpselect.read(path) for path in sorted((shared / "cohorts" / name).glob("*.gz"))]
    models = {id(each): snpselect.fit(each, snpselect.panel(each, size=20)) for each in cohorts}
    balanced, sure, correct = [], [], []
    for training, other in permutations(cohorts, 2):
        result = snpselect.predict(other, models[id(training)])
        balanced.append(balanced_accuracy_score(other.labels, column(result, "best")))
        sure += list(column(result, "status") == "assigned")
        correct += list(column(result, "best") == other.labels)
    assert np.mean(balanced) >= least
    assert shares[0] <= np.mean(sure) <= shares[1]
    assert np.mean(np.array(correct)[sure]) >= right


def test_a_direction_that_the_order_can_not_show_is_warned_of(study, model, new):
    values, genes, _ = new
    assert "which way" in said(called(values.mean(axis=0) - values, genes, model))
    assert "which way" not in said(called(35 - values, genes, model))
    assert "wrong way round" in said(called(35 - values, genes, model, direction="same"))


@pytest.mark.parametrize("cell", ["Undetermined", "0", "", "1"])
def test_a_failed_sample_alone_gets_its_row(model, new, cell, tmp_path):
    _, genes, _ = new
    path = write_csv(tmp_path / "one.csv", [["sample", *genes], ["s", *[cell] * len(genes)]])
    result = snpselect.predict(snpselect.read(path, model=model), model)
    assert column(result, "status").tolist() == ["low_call_rate"]


@pytest.mark.parametrize("cell", ["ND", "n.d.", ">40", "Undetermined"])
def test_one_sample_of_cts_with_three_decimals(cell, tmp_path):
    rows = [
        ["sample", *"abcdefg"],
        ["s", "34.707", "21.003", cell, cell, "30.500", "25.125", "19.010"],
    ]
    data = snpselect.read(write_csv(tmp_path / "one.csv", rows))
    assert data.cts and data.values(slice(3)).ravel().tolist() == [34.707, 21.003, 40]


def test_each_file_is_adjusted_by_itself(study, model, tmp_path):
    values, labels = study.values((15, 15))
    for name, changed in (("x", values), ("y", 0.3 * (values - study.means.mean(axis=0)))):
        snpselect.save(study.data(changed), tmp_path / f"{name}.parquet")
    both = snpselect.read(sorted(tmp_path.glob("*.parquet")), model=model)
    calls = column(snpselect.predict(both, model, adjust="cohort"), "best")
    assert (calls == np.tile(labels, 2)).mean() > 0.95


@pytest.mark.parametrize("text", ["a\t1,800\nb\t200\n", "a,0.9\nb,0.9\n"])
def test_a_doubtful_prevalence_file_is_refused(model, new, text, tmp_path):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(snpselect.SnpselectError, match=r"thousands|add up"):
        called(*new[:2], model, prevalence=tmp_path / "p.csv")


def test_the_second_rule_bears_shifts_that_the_first_does_not():
    study = Study(7)
    study.means[1] = study.means[0]
    study.means[1, 2:4] += [4, -4]
    values, labels = study.values((60, 60))
    values[:, :2] = (
        8 + np.outer(labels == "b", [0.4, -0.4]) + study.random.normal(0, 0.02, (120, 2))
    )
    genes = snpselect.marker_list([f"x{at}" for at in range(8)])
    model = snpselect.fit(study.data(values, labels), genes, chosen_elsewhere=True)
    order = model.classifier.engine.order
    [small] = np.flatnonzero((np.sort(order.pairs) == [0, 1]).all(axis=1))
    weights = np.abs(order.other_platform.weights[0])
    assert weights[small] < 0.3 * weights.max()


def test_probabilities_hold_on_rough_platforms(study, model):
    values, labels = study.values((1000, 1000))
    shift = model.classifier.engine.order.shift
    data = study.data(100 + values + study.random.normal(0, 3 * shift, values.shape))
    result = snpselect.predict(data, model, direction="same")
    right = (column(result, "best") == labels).mean()
    assert right - 0.1 < column(result, "probability").mean() < right + 0.02


def test_a_small_common_offset_is_off_the_training_scale(model, new):
    values, genes, _ = new
    assert (column(called(values + 0.7, genes, model), "scale") == "training").mean() < 0.25


def test_a_portable_panel_takes_no_noise_while_real_genes_are_needed():
    random = np.random.default_rng(0)
    labels = np.arange(300) % 2
    values = random.normal(8, 1, (300, 300))
    values[:, :40] += 0.8 * labels[:, None]
    chosen = snpselect.panel(snpselect.dataset(values, labels), size=16).marker_ids()
    assert all(int(gene[1:]) < 40 for gene in chosen)
