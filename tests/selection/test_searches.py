"""`ga`, `bbo` and `ffs`."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import expression

import snpselect
from snpselect.core.selection import Run
from snpselect.selection.searches.knn_fitness import NeighbourFitness


@pytest.mark.parametrize("classifier", ["svm", "knn", "ann"])
@pytest.mark.parametrize("search", [snpselect.ga, snpselect.bbo])
def test_every_search_runs_with_every_fitness_on_both_kinds(herd, search, classifier):
    for data in (herd, expression(missing=0.02)):
        cut = snpselect.cutoff(snpselect.rank(data, runs=2), size=40)
        settings = {
            "classifier": classifier,
            "population": 8,
            "generations": 5,
            "patience": 0,
            "epochs": 20,
        }
        found = search(data, cut, threads=1, **settings)
        assert found.table == search(data, cut, threads=4, **settings).table
        for run, source in zip(found.runs, cut.runs, strict=True):
            history = run.details["history"]
            assert set(run.markers) <= set(source.markers) and (run.samples == source.samples).all()
            assert history["generation"] == list(range(6)) and history["size"][-1] == len(
                run.markers
            )
            assert (np.diff(history["best_fitness"]) >= 0).all() and history["evaluations"][
                0
            ] == 8 < history["evaluations"][-1]
        assert snpselect.ffs(found, min_frequency=0.5).marker_ids()


@pytest.mark.parametrize(
    ("search", "settings"),
    [(snpselect.ga, {"mutation": "flip"}), (snpselect.ga, {}), (snpselect.bbo, {})],
)
def test_every_candidate_meets_the_size_cap_and_the_search_still_climbs(
    monkeypatch, search, settings
):
    sizes, score = [], NeighbourFitness.__call__
    monkeypatch.setattr(
        NeighbourFitness,
        "__call__",
        lambda self, subsets: (sizes.extend(subsets.sum(axis=1)), score(self, subsets))[1],
    )
    found = search(
        expression(genes=3000),
        classifier="knn",
        max_size=20,
        patience=0,
        start="random",
        **settings,
    )
    fitness = found.runs[0].details["history"]["best_fitness"]
    assert min(sizes) >= 1 and max(sizes) == 20 and fitness[-1] > fitness[0] + 0.05


def test_ties_go_to_the_smaller_subset_and_patience_stops_a_flat_search():
    values = np.repeat([[0] * 30, [2] * 30], 10, axis=0)
    data = snpselect.dataset(values, [0] * 10 + [1] * 10)
    history = (
        snpselect.ga(data, patience=0, mutation="flip", ties="smaller").runs[0].details["history"]
    )
    assert set(history["best_fitness"]) == {1} and history["size"][-1] < history["size"][0] / 2
    assert (
        snpselect.ga(data, patience=4, ties="smaller").runs[0].details["history"]["generation"][-1]
        == 4
    )


@pytest.mark.parametrize(
    ("mutation", "density", "expected"),
    [("biased", 0.1, 0.1), ("biased", 0.7, 0.7), ("flip", 0.5, 0)],
)
def test_mutation_of_every_bit(mutation, density, expected):
    settings = snpselect.GaSettings(mutation=mutation, mutation_rate=1)
    assert settings.strategy().breed(
        np.ones((20, 2000), bool), density, np.random.default_rng(0)
    ).mean() == pytest.approx(expected, abs=0.01)


def test_migration_follows_the_rates():
    """Only the best of five islands has the bits. It emigrates at 0.8 of the total of 2."""
    islands = np.zeros((5, 40_000), bool)
    islands[0] = True
    migrate = snpselect.BboSettings(mutation_rate=0).strategy().breed
    shares = migrate(islands, 0.5, np.random.default_rng(0)).mean(axis=1)
    assert shares == pytest.approx(
        [0.8 + 0.2 * 0.4, 0.4 * 0.4, 0.6 * 0.4, 0.8 * 0.4, 0.4], abs=0.01
    )


PAPER = {
    "normalize": "none",
    "log": "none",
    "scale": "none",
    "runs": 10,
    "subsample": 1,
    "start": "random",
    "ties": "smaller",
}


def paper_fitness(data):
    found = snpselect.bbo(data, snpselect.cutoff(snpselect.rank(data), method="nonzero"), **PAPER)
    return np.mean([run.details["fitness"] for run in found.runs])


def test_the_papers_fitness_on_colon(colon):
    assert paper_fitness(colon) >= 0.90


@pytest.mark.slow
def test_the_papers_fitness_on_prostate(shared):
    assert paper_fitness(snpselect.read(shared / "expression" / "prostate" / "data.csv.gz")) >= 0.92


def test_a_filter_that_keeps_one_gene():
    data = expression()
    cut = snpselect.cutoff(snpselect.rank(data), size=1)
    for classifier in ("knn", "svm", "ann"):
        found = snpselect.bbo(data, cut, classifier=classifier, generations=2)
        assert found.marker_ids() == cut.marker_ids()
        assert snpselect.evaluate(data, found).rows()[0]["size"] == 1


@pytest.fixture
def kernels(herd):
    """Five runs per kernel, whose choices are set by hand."""
    chosen = {"linear": [[0, 1, 2]] * 4 + [[0, 3]], "rbf": [[1, 4]] * 3 + [[1, 4, 2], [4, 2]]}
    made = {
        kernel: snpselect.ga(herd, kernel=kernel, runs=5, population=2, generations=0)
        for kernel in chosen
    }
    return [
        replace(
            made[kernel],
            runs=tuple(
                Run(n, np.array(markers), np.zeros(len(markers)))
                for n, markers in enumerate(runs, 1)
            ),
        )
        for kernel, runs in chosen.items()
    ]


def test_ffs_counts_within_a_kernel_then_joins(kernels):
    assert set(snpselect.ffs(*kernels, min_frequency=0.8).marker_ids()) == {
        "sim1",
        "sim2",
        "sim3",
        "sim5",
    }
    assert snpselect.ffs(*kernels, combine="intersection", min_frequency=0.8).marker_ids() == [
        "sim2"
    ]
    with pytest.raises(snpselect.SnpselectError, match=r"0\.8 keeps 1, 0\.4 keeps 2"):
        snpselect.ffs(*kernels, combine="intersection", min_frequency=1)


def test_ffs_groups_by_recipe_and_notices_a_missing_or_repeated_run(kernels):
    parts = [selection.only(number) for selection in kernels for number in range(1, 6)]
    assert snpselect.ffs(*parts[::-1]).table == snpselect.ffs(*kernels).table
    with pytest.raises(snpselect.SnpselectError, match="run 1 of 5 is missing"):
        snpselect.ffs(*parts[1:])
    with pytest.raises(snpselect.SnpselectError, match="run 3 is repeated"):
        snpselect.ffs(*parts, parts[2])
