"""The conditional ranking, its elbow, and the chain that starts from it."""

import numpy as np
import pytest
from helpers import assert_chance, expression, figure, noise, read_csv
from scipy.optimize import isotonic_regression
from simulations import frequencies, unrelated

import snpselect
from snpselect.selection.panel.error import expected_error
from snpselect.selection.rankings.conditional import _never_rising

QUICK = {"population": 10, "generations": 4}


def chain(data, search=snpselect.ga, runs=5, **settings):
    cut = snpselect.cutoff(snpselect.rank(data, runs=runs, depth=120))
    return snpselect.ffs(search(data, cut, **QUICK), **settings)


def test_it_is_the_default_for_genotypes_and_the_recipe_names_it(herd):
    assert snpselect.rank(herd).recipe.settings.method == "conditional"
    assert snpselect.rank(expression()).recipe.settings.method == "ig"


def test_its_head_is_the_panel_and_every_candidate_has_a_place(herd):
    for data in (herd, expression(missing=0.02)):
        ranking = snpselect.rank(data, method="conditional", depth=60)
        [run] = ranking.runs
        assert ranking.marker_ids()[:60] == snpselect.panel(data, size=60).marker_ids()
        assert sorted(run.markers) == list(range(data.n_markers))
        assert (np.diff(run.scores) <= 0).all() and run.scores[0] > 0 and not run.scores[60:].any()


def test_past_its_depth_the_better_markers_come_first():
    random = np.random.default_rng(0)
    by_class = frequencies(400, random, 2)
    by_class[:, 100:140] = [[0.2], [0.8]]
    classes = np.arange(100) % 2
    data = snpselect.dataset(random.binomial(2, by_class[classes]), classes)
    assert sorted(snpselect.rank(data, depth=5).runs[0].markers[:40]) == list(range(100, 140))


@pytest.mark.parametrize("kind", ["genotypes", "expression"])
def test_a_copy_gains_nothing(kind):
    values, classes = unrelated(0, samples=120, markers=200, classes=3, fst=0.05)
    data = snpselect.dataset(np.hstack([values, 2 - values]), classes, kind=kind)
    first = snpselect.rank(data, method="conditional").runs[0].markers[:60]
    assert len(set(first % 200)) == 60


def test_a_gene_that_explains_anothers_noise_is_chosen():
    random = np.random.default_rng(0)
    classes = np.arange(400) % 2
    values = random.normal(8, 1, (400, 500))
    purity = random.normal(0, 2, 400)
    values[:, 0] += purity + 3 * classes
    values[:, 1] += purity
    data = snpselect.dataset(values, classes)
    assert snpselect.panel(data, size=2).marker_ids() == ["x0", "x1"]


def test_the_expected_error_is_near_that_of_fresh_samples():
    for classes, fst in ((2, 0.01), (6, 0.03)):
        values, codes = unrelated(0, samples=2400, markers=2000, classes=classes, fst=fst)
        data = snpselect.dataset(values, codes)
        training = data.restricted_to(np.arange(60 * classes))
        ranking = snpselect.rank(training)
        gained = ranking.runs[0].scores[:24].sum()
        expected = np.sin(np.arcsin(np.sqrt(1 - 1 / classes)) - gained) ** 2
        model = snpselect.fit(training, snpselect.cutoff(ranking, size=24), calibration="fixed")
        best = np.array(snpselect.predict(data, model).table["best"].to_pylist(), int)
        assert (best != codes)[60 * classes :].mean() == pytest.approx(expected, abs=0.05)


def test_with_no_evidence_the_expected_error_is_chance():
    for classes in (2, 3, 20):
        assert expected_error(np.zeros((classes, classes - 1))) == pytest.approx(1 - 1 / classes)


@pytest.mark.parametrize("seed", range(5))
def test_gains_are_evened_out_as_by_scipy(seed):
    gains = np.random.default_rng(seed).exponential(1 / np.arange(1, 80))
    assert _never_rising(gains) == pytest.approx(isotonic_regression(gains, increasing=False).x)


def test_the_elbow_is_that_of_the_running_total_and_follows_the_need():
    kept = []
    for fst in (0.3, 0.1, 0.03):
        values, classes = unrelated(0, samples=150, classes=5, fst=fst)
        ranking = snpselect.rank(snpselect.dataset(values, classes))
        total = np.cumsum(ranking.runs[0].scores[:2000])
        chord = total[-1] * np.arange(1, 2001) / 2000
        kept.append(len(snpselect.cutoff(ranking).marker_ids()))
        assert kept[-1] == np.argmax(total - chord) + 1
    assert 5 < kept[0] < kept[1] / 2 < kept[2] / 4


def test_the_elbow_is_the_same_from_a_file(cli, herd, herd_flags):
    cli(f"rank {herd_flags} -o rank.csv")
    cli("cutoff rank.csv -o cut.csv --plot cut.png")
    in_memory = snpselect.cutoff(snpselect.rank(herd)).marker_ids()
    assert [row["marker"] for row in read_csv("cut.csv")] == in_memory


@pytest.mark.parametrize("search", [snpselect.ga, snpselect.bbo])
@pytest.mark.slow
def test_distinct_breeds_keep_a_panel_that_tells_them_all_apart(search):
    values, classes = unrelated(0, samples=90, classes=6, fst=0.45)
    data = snpselect.dataset(values, classes)
    result = snpselect.evaluate(data, chain(data, search))
    assert figure(result) >= 0.98 and 6 <= result.rows()[0]["size"] <= 40
    assert figure(result) >= max(figure(result, "top"), figure(result, "random"))


@pytest.mark.parametrize(
    "select",
    [
        lambda data: snpselect.cutoff(snpselect.rank(data, depth=100)),
        lambda data: snpselect.bbo(data, size=12, **QUICK),
        lambda data: chain(data, runs=2),
        lambda data: chain(data, runs=2, size=24),
    ],
    ids=["elbow", "search of a size", "chain", "chain of a size"],
)
@pytest.mark.slow
def test_noise_is_at_chance(select):
    sets = [noise(markers=1500, seed=seed) for seed in range(6)]
    assert_chance([snpselect.evaluate(data, select(data), baselines="none") for data in sets])
