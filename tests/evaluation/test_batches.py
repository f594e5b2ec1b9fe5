"""Batches that follow the labels: what is measured, what is chosen, and what is said."""

import numpy as np
import pytest
from cohorts import in_batches
from helpers import assert_chance, figure, headline, read_csv, said, write_csv, write_table
from scipy.stats import chi2_contingency, norm
from sklearn.metrics import recall_score

import snpselect
from snpselect.core.batches import BatchLayout, relatedness
from snpselect.core.settings.values import TransformSettings
from snpselect.evaluation.protocols import fold_splits
from snpselect.evaluation.settings import FoldSettings
from snpselect.selection.panel.greedy import space_of

UNEVEN = [[50, 10], [10, 50]]
NESTED = [[15, 0]] * 4 + [[0, 15]] * 4
KINDS = ["expression", "genotypes"]


def simulated(counts, kind, seed=0, effect=0.0):
    values, labels, batches = in_batches(counts, kind, seed, effect)
    return snpselect.dataset(values, labels, batches=batches)


def nested(data, step=None, **settings):
    selection = step(data) if step else snpselect.panel(data, size=12)
    return snpselect.evaluate(data, selection, sizes=[12], baselines=["none"], **settings)


def top_ranked(data):
    return snpselect.cutoff(snpselect.rank(data, method="ftest"), method="top", size=12)


@pytest.mark.parametrize("kind", KINDS)
def test_labels_that_follow_the_batch_alone_are_at_chance(kind):
    def blind(data):
        return snpselect.panel(data, size=12, by_batch=False)

    results = [nested(simulated(UNEVEN, kind, seed), blind) for seed in range(4)]
    assert_chance(results)
    assert np.mean([figure(each, metric="unadjusted_accuracy") for each in results]) > 0.65
    assert figure(results[0], "batch") == pytest.approx(5 / 6)
    assert_chance([nested(simulated(UNEVEN, kind, seed)) for seed in range(4)])


@pytest.mark.parametrize("kind", KINDS)
def test_batches_of_one_class_are_held_out_whole(kind):
    results = [nested(simulated(NESTED, kind, seed)) for seed in range(4)]
    assert_chance(results)
    batches = in_batches(NESTED, kind)[2]
    folds = results[0].extras["calls"]["fold"].to_numpy()
    assert all(len(set(folds[batches == name])) == 1 for name in set(batches))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("step", [None, top_ranked])
def test_real_signal_in_uneven_batches_is_found(kind, step):
    data = simulated(UNEVEN, kind, effect=1.3)
    chosen = (step(data) if step else snpselect.panel(data, size=12)).marker_ids()
    assert sum(int(marker[1:]) < 20 for marker in chosen) >= 9
    assert figure(nested(data, step)) > 0.8


def test_the_figure_is_the_mean_recall_within_batches():
    values, labels, batches = in_batches([[45, 15], [15, 45]], "expression", effect=0.6)
    result = nested(snpselect.dataset(values, labels, batches=batches), positive="b")
    calls = np.array(result.extras["calls"]["call"].to_pylist())
    recalls = [
        recall_score(labels[batches == name], calls[batches == name], average=None)
        for name in ("p0", "p1")
    ]
    assert figure(result) == pytest.approx(np.mean(recalls))
    assert figure(result, metric="sensitivity") == pytest.approx(np.mean(recalls, axis=0)[1])


def test_auc_compares_samples_of_one_batch():
    data = simulated(UNEVEN, "genotypes")
    result = snpselect.evaluate(data, baselines=["none"], positive="b")
    assert figure(result, metric="unadjusted_accuracy") > 0.75
    assert abs(figure(result, metric="roc_auc") - 0.5) < 0.2


def test_a_gene_that_holds_in_one_batch_only_is_passed_over():
    values, labels, batches = in_batches([[30, 30], [30, 30]], "expression", effect=1.0)
    values[:, 100:110] = np.random.default_rng(0).normal(8, 1, (120, 10))
    values[:, 100:110] += 5.0 * ((labels == "b") & (batches == "p0"))[:, None]
    values[batches == "p1"] *= 0.5
    data = snpselect.dataset(values, labels, batches=batches)
    kept = {int(marker[1:]) for marker in snpselect.rank(data, method="ftest").marker_ids()}
    assert kept.isdisjoint(range(100, 110)) and len(kept & set(range(20))) >= 18
    assert len(snpselect.rank(data, by_batch=False).marker_ids()) == 600


def test_relatedness_is_pearsons_test():
    counts = np.array([[20, 10, 5], [10, 20, 12], [9, 9, 9]], float)
    assert norm.sf(relatedness(counts)) == pytest.approx(chi2_contingency(counts).pvalue, rel=0.15)


@pytest.mark.parametrize(
    ("counts", "design", "checked"),
    [
        ([[20, 20], [22, 18]], "unrelated", [True, True]),
        (UNEVEN, "within", [True, True]),
        ([[60, 2], [2, 60]], "within", [True, True]),
        (NESTED, "across", [True, True]),
        ([[30, 0], [0, 30]], "confounded", [False, False]),
        ([[30, 0], [30, 0], [0, 30]], "confounded", [False, False]),
        ([[20, 20, 0], [0, 0, 20]], "within", [True, True, False]),
        ([[20, 20, 0], [0, 20, 20], [20, 0, 20]], "across", [True, True, True]),
    ],
)
def test_designs(counts, design, checked):
    counts = np.array(counts)
    batches, classes = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    layout = BatchLayout.of(classes, batches.astype(str))
    assert (layout.design, layout.checked.tolist()) == (design, checked)


def test_classes_that_are_their_batches_get_no_headline(cli, refused, tmp_path):
    values, labels, batches = in_batches([[20, 0], [0, 20]], "expression", markers=100)
    write_table(tmp_path / "d.csv", values, labels, **{"Plate ID": batches})
    cli("panel d.csv --size 8 -o out/panel.csv")
    shown = cli("evaluate d.csv --from out/panel.csv --target 0.8 -o out/m.csv --plot m.png").out
    assert "No accuracy can be given" in shown and "%" not in shown
    rows = read_csv(tmp_path / "out/m.csv")
    assert {row["value"] for row in rows if row["metric"] == "accuracy" and row["size"] != "0"} == {
        ""
    }
    assert headline(tmp_path / "out").startswith("No accuracy can be given")
    assert "can't be told" in refused("compare d.csv out/panel.csv -o c.csv")
    assert "no accuracy" in cli("fit d.csv --from out/panel.csv -o model.json").out
    assert "may be of the batch" in cli("predict d.csv --model model.json -o calls.csv").out
    assert "%" in cli("evaluate d.csv --batch-column none -o plain.csv").out


@pytest.mark.parametrize(
    "name", ["batch", "Plate", "site_id", "COHORT", "study", "Sequencing batch"]
)
@pytest.mark.parametrize("where", ["table", "labels"])
def test_a_batch_column_is_found_and_survives_conversion(name, where, tmp_path):
    values, labels, batches = in_batches(UNEVEN, "expression", markers=30)
    numbers = (batches == "p1") + 1
    if where == "table":
        data = snpselect.read(write_table(tmp_path / "d.csv", values, labels, **{name: numbers}))
    else:
        rows = [[f"s{at}", numbers[at], labels[at]] for at in range(len(labels))]
        file = write_csv(tmp_path / "l.csv", [["sample", name, "relapse"], *rows])
        data = snpselect.read(write_table(tmp_path / "d.csv", values), labels=file)
    snpselect.save(data, tmp_path / "d.parquet")
    for each in (data, snpselect.read(tmp_path / "d.parquet")):
        assert each.n_markers == 30 and each.batches.tolist() == list(map(str, numbers))


def test_a_site_that_is_the_label_is_no_batch(tmp_path):
    values, labels, _ = in_batches(UNEVEN, "genotypes", markers=30)
    path = write_table(tmp_path / "d.csv", values, site=labels)
    assert snpselect.read(path, label_column="Site").batches is None


def test_a_recipe_is_replayed_as_it_was_made():
    values, labels, batches = in_batches(UNEVEN, "genotypes")
    plain = snpselect.dataset(values, labels)
    data = snpselect.dataset(values, labels, batches=batches)
    blind = snpselect.panel(plain, size=12)
    made = [nested(each, lambda _: blind).extras["stability"] for each in (plain, data)]
    assert made[0].equals(made[1])
    with pytest.raises(snpselect.SnpselectError, match="other batches"):
        snpselect.evaluate(plain, snpselect.panel(data, size=12))


def test_leaving_one_batch_out():
    values, labels, batches = in_batches([[15, 15]] * 3, "expression", effect=2.0)
    groups = np.arange(90) // 2
    data = snpselect.dataset(values, labels, batches=batches, groups=groups)
    result = nested(data, leave_batch_out=True)
    folds = result.extras["calls"]["fold"].to_numpy()
    assert (folds == np.unique(batches, return_inverse=True)[1] + 1).all()
    assert [row["samples"] for row in result.rows("batches")] == [30] * 3
    assert "not clearly related" in said(result)
    with pytest.raises(snpselect.SnpselectError, match="needs several batches"):
        nested(snpselect.dataset(values, labels), leave_batch_out=True)


def test_relatives_in_other_batches_neither_chain_them_nor_train():
    values, labels, batches = in_batches(NESTED, "genotypes")
    groups = np.array([f"{label}{at % 20}" if at < 80 else "" for at, label in enumerate(labels)])
    data = snpselect.dataset(values, labels, batches=batches, groups=groups)
    splits = fold_splits(data, 1, FoldSettings())
    assert len(splits) == 4
    for split in splits:
        assert set(batches[split.train]).isdisjoint(batches[split.test])
        assert set(groups[split.train]) & set(groups[split.test]) <= {""}


@pytest.mark.parametrize("counts", [[[30, 0], [0, 30]], NESTED])
def test_samples_with_no_batch_vouch_for_nothing(counts):
    values, labels, batches = in_batches(counts, "expression")
    batches[::5] = ""
    result = nested(snpselect.dataset(values, labels, batches=batches))
    assert (figure(result) or 0) < 0.7 and "with no 'batch'" in said(result)


@pytest.mark.parametrize("shifted", ["site", "plate"])
def test_two_columns_of_batches_are_both_allowed_for(shifted):
    _, labels, sites = in_batches(UNEVEN, "expression")
    random = np.random.default_rng(0)
    columns = {
        "plate": np.char.add(labels, random.integers(5, size=120).astype(str)),
        "site": sites,
    }
    codes = np.unique(columns[shifted], return_inverse=True)[1]
    values = random.normal(8, 1, (120, 300)) + random.normal(0, 2, (10, 300))[codes]
    result = nested(snpselect.dataset(values, labels, columns=columns))
    assert result.about["batches"]["column"] == "site" and figure(result) < 0.7


def test_learners_see_classes_as_if_the_batches_were_even():
    _, labels, batches = in_batches(UNEVEN, "expression")
    values = np.random.default_rng(0).normal(8, 0.1, (120, 2))
    values[:, 0] += batches == "p1"
    data = snpselect.dataset(values, labels, batches=batches)
    model = snpselect.fit(data, classifier="logistic")
    assert np.abs(model.classifier.engine.weights[:, 0]).max() < 0.1
    space = space_of(data, data.cohort(), TransformSettings())
    assert np.abs(space.points(np.array([0])).places).max() < 0.03
