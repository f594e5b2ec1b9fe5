"""What is kept, tabled or narrowed for speed gives what plain work does, on any processor."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from helpers import COLON, expression, matrix, names, said
from scipy.spatial.distance import cdist
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import snpselect
from sample_data.simulate_pigs import simulate
from snpselect.core import view as views
from snpselect.core.messages import SnpselectError
from snpselect.core.settings.values import ScaleSettings, TransformSettings
from snpselect.core.view import Transform, View
from snpselect.evaluation import replays
from snpselect.io.tables.sheet import Cells
from snpselect.io.tables.words import encoded_words
from snpselect.loci.features import Scaling
from snpselect.models.distances import distance_matrix, fill_linear_kernel
from snpselect.selection.panel import linkage, separation
from snpselect.selection.panel.greedy import space_of
from snpselect.selection.panel.lazy_gains import LazyGains


def fresh(data):
    return replace(data, memo={})


def test_fit_reuses_the_folds_of_evaluate_with_their_caveats(herd):
    data = fresh(herd)
    few = snpselect.cutoff(snpselect.rank(data, method="ig"), size=10)
    found = snpselect.ga(data, few, size=12, generations=1)
    alone = snpselect.fit(fresh(herd), found)
    assert "fewer than 12 candidates" in said(snpselect.evaluate(data, found, baselines="none"))
    with mock.patch.object(replays, "replay", side_effect=AssertionError):
        after = snpselect.fit(data, replace(found, caveats=()))
    assert after.calibration == alone.calibration
    assert "fewer than 12 candidates" in said(after)


@pytest.mark.parametrize("change", ["folds", "recipe", "groups", "columns"])
def test_other_folds_recipes_or_facts_are_replayed_afresh(change, herd):
    data = fresh(herd)
    panel = snpselect.panel(data, size=12)
    snpselect.evaluate(data, panel, baselines="none", protocol="nested")
    settings = {"baselines": "none", "seed": 5 if change == "folds" else 0}
    if change == "recipe":
        panel = snpselect.panel(data, size=13)
    if change == "groups":
        # Groups of one leave the folds as they are.
        data = replace(data, groups=data.samples)
    if change == "columns":
        data = replace(data, columns={**data.columns, "litter": data.samples})
    with mock.patch.object(replays, "replay", wraps=replays.replay) as replay:
        snpselect.evaluate(data, panel, **settings)
    assert replay.call_count == 5


def test_kept_logarithms_are_those_of_their_own_transform(colon, monkeypatch):
    monkeypatch.setattr(views, "_MOST_TRANSFORMS", 2)
    data = fresh(colon)
    random = np.random.default_rng(0)
    for _ in range(20):
        transform = Transform(random.random() < 0.5, random.choice([2.0, 50.0]))
        markers, rows = random.integers(30, size=12), random.integers(62, size=9)
        plain = data.matrix[markers][:, rows]
        if transform.cpm:
            plain = plain * 1e6 / data.matrix.sum(axis=0)[rows]
        expected = np.log2((plain + np.hypot(plain, transform.log_knee)) / 2)
        values = View(data, markers, rows, transform).values()
        np.testing.assert_allclose(values, expected)
        values[:] = 0


def test_a_few_samples_of_many_are_read_as_all_are(herd, shared):
    markers = np.array([7, 2, 3])
    for data in (herd, snpselect.read(shared / "genotypes/alewife_msat/data.csv.gz")):
        for rows in (np.array([119, 3, 2, 64, 3]), np.empty(0, int)):
            assert np.array_equal(data.genotypes(markers, rows), data.genotypes(markers)[:, rows])


def test_weighted_separation_is_the_sum_over_pairs(herd):
    points = space_of(herd, herd.cohort(), TransformSettings()).points(np.arange(200))
    weights = np.random.default_rng(0).random((5, 5))
    weights += weights.T
    by_pairs = (separation.all_separations(points, 9) * weights).sum()
    assert separation.weighted_separation(points)(weights)[9] == pytest.approx(by_pairs, rel=1e-5)


@pytest.mark.parametrize("many_alleles", [False, True])
def test_lazy_gains_find_the_best_of_all_gains(herd, shared, many_alleles):
    fish = shared / "genotypes/alewife_msat"
    data = (
        snpselect.read(fish / "data.csv.gz", labels=fish / "labels.csv") if many_alleles else herd
    )
    space = space_of(data, data.cohort(), TransformSettings())
    points = space.points(np.arange(data.n_markers))
    lazy, random = LazyGains(points), np.random.default_rng(0)
    weights = np.ones((len(points.call_rates),) * 2)
    weights[0, 1] = weights[1, 0] = 0
    for turn in range(60):
        change = np.exp(random.normal(0, 0.3, weights.shape))
        weights = weights * change * change.T / (1 + 99 * (turn == 10))
        if turn == 30:  # A pair that had no weight now has the most.
            weights[0, 1] = weights[1, 0] = 100 * weights.sum()
        novelty = random.uniform(0.8, 1, points.markers.total)
        eligible = random.random(data.n_markers) < 0.7
        exact = points.markers.sum(separation.weighted_separation(points)(weights) * novelty)
        found = np.where(eligible, lazy(weights, novelty, eligible), 0)
        assert found.max() == pytest.approx(exact[eligible].max(), rel=1e-4)
        assert exact[found.argmax()] == pytest.approx(found.max(), rel=1e-4)


@pytest.mark.parametrize("outlier", [3, 1e6])
def test_the_svms_kernel_keeps_small_distances_beside_a_huge_value(outlier):
    values = np.random.default_rng(0).normal(size=(12, 120))
    values[0, 0] = outlier
    values = (values - values.mean(axis=1, keepdims=True)).astype(np.float32)
    exact = -cdist(values.T, values.T, "sqeuclidean") / 2
    kernel = fill_linear_kernel(values, distance_matrix(120, 120))[:, :120]
    np.testing.assert_allclose(kernel, exact, rtol=1e-5, atol=1e-3)


def test_a_panel_of_many_classes_is_the_same_with_every_gain_worked_out(tmp_path, monkeypatch):
    simulate(tmp_path / "d", 280, 1500, 14)
    data = snpselect.read(tmp_path / "d.bed", labels=tmp_path / "d_labels.csv")
    goals = {"size": 40, "include": names(data)[:12], "min_distance": "5Mb"}
    lazy = snpselect.panel(data, **goals).runs[0]
    monkeypatch.setattr(linkage, "_CLASSES_WORTH_LAZINESS", 100)
    plain = snpselect.panel(fresh(data), **goals).runs[0]
    assert lazy.markers.tolist() == plain.markers.tolist()
    np.testing.assert_allclose(lazy.scores, plain.scores, rtol=1e-3)


@pytest.mark.parametrize("fill", ["mean", "median"])
def test_scaling_is_scikit_learns(fill):
    data = expression(missing=0.1)
    settings = ScaleSettings(fill=fill, log="none", scale="standard")
    view = views.view_of(data, np.arange(data.n_markers), np.arange(len(data.samples)), settings)
    theirs = make_pipeline(SimpleImputer(strategy=fill), StandardScaler()).fit_transform(
        matrix(data)
    )
    ours = Scaling.learn(view, settings, supervised=False).dense(view)
    np.testing.assert_allclose(ours.T, theirs, atol=1e-5)


def test_an_svm_warns_of_unscaled_values(colon):
    genes = snpselect.marker_list(names(colon)[:3])
    settings = {"classifier": "svm-rbf", "protocol": "fixed", "baselines": "none", "log": "none"}
    assert "Unscaled" in said(snpselect.evaluate(colon, genes, scale="none", **settings))
    assert "Unscaled" not in said(snpselect.evaluate(colon, genes, **settings))


def test_so_does_a_search(colon, cli):
    snpselect.save(colon, "colon.parquet")
    Path("genes.txt").write_text("\n".join(names(colon)[:3]))
    line = "ga colon.parquet --from genes.txt --generations 0 --population 2 --log none -o ga.csv"
    assert "Unscaled" in cli(f"{line} --scale none").err
    assert "Unscaled" not in cli(line).err


@pytest.mark.parametrize("classifier", ["knn", "svm-linear", "logistic"])
def test_values_whose_squares_overflow_are_refused_unscaled(colon, classifier):
    huge = replace(colon, matrix=colon.matrix * 1e18, memo={})
    genes = snpselect.marker_list(names(colon)[:30])
    settings = {"classifier": classifier, "protocol": "fixed", "baselines": "none", "log": "none"}
    settings["normalize"] = "none"
    with pytest.raises(SnpselectError, match="too large to use unscaled"):
        snpselect.evaluate(huge, genes, scale="none", **settings)
    assert (
        snpselect.evaluate(huge, genes, **settings).table
        == snpselect.evaluate(colon, genes, **settings).table
    )


# The last takes the branch for AVX-512's registers, in the instructions that this processor has.
PROCESSORS = {
    "own": "",
    "generic": "os.environ['NUMBA_CPU_NAME'] = 'generic'",
    "wide": "from snpselect.kernels import vectors; vectors.HAS_WIDE_REGISTERS = True",
}
JOBS = """
data = ss.read('d.vcf', labels='{labels}')
colon = ss.read('{colon}')
panel = ss.panel(data, size=24)
genes = ss.cutoff(ss.rank(colon), size=100)
searches = [ss.ga(data, panel, classifier=name, generations=3) for name in ('bayes', 'svm')]
searches.append(ss.bbo(colon, genes, classifier='knn', generations=3))
print([each.marker_ids() for each in (ss.rank(data, method='ig'), panel, *searches)])
print(ss.check_samples(data).table.to_pylist())
print(ss.predict(data, ss.fit(data, panel)).table.select(['best', 'status']).to_pylist())
"""


@pytest.mark.slow
def test_results_are_the_same_on_any_processor(herd, herd_stem, tmp_path):
    snpselect.export(herd, snpselect.qc(herd), tmp_path / "d.vcf", format="vcf")
    jobs = JOBS.format(labels=f"{herd_stem}_labels.csv", colon=COLON)
    printed = set()
    for name, setting in PROCESSORS.items():
        cache = {"NUMBA_CACHE_DIR": str(tmp_path / name)} if setting else {}
        script = f"import os\n{setting}\nimport snpselect as ss\n{jobs}"
        command = [sys.executable, "-c", script]
        printed.add(subprocess.check_output(command, cwd=tmp_path, env=os.environ | cache))
    assert len(printed) == 1


@pytest.mark.parametrize(
    "words",
    [["A", "G"], ["AG", "é", "GG"], ["0102", "0000"], ["A/G", "G/G"], ["A", "", "GG"], ["A", None]],
)
def test_short_words_are_encoded_as_any_others(words):
    cells = pa.array(np.random.default_rng(0).choice(words, 50).tolist(), pa.string())
    for part in (cells, cells[7:31], cells[:1], cells[:0]):
        assert encoded_words(part) == part.dictionary_encode()


def test_a_long_run_of_columns_is_cut_as_any_others():
    table = np.arange(4 * 900).astype(str).reshape(4, 900)
    cells = Cells(pa.array(table.ravel()), 900, np.arange(4))
    for columns in (np.arange(2, 899), np.delete(np.arange(2, 899), 400), np.arange(3, 9)):
        assert cells.columns(columns).flat.to_pylist() == table[:, columns].ravel().tolist()


def test_an_enormous_c_is_a_hard_margin(colon):
    genes = snpselect.marker_list(names(colon)[:200])
    settings = {"classifier": "svm-linear", "protocol": "fixed", "baselines": "none"}
    hard, harder = (snpselect.evaluate(colon, genes, c=[c], **settings) for c in (1e4, 1e300))
    assert hard.table == harder.table
