"""Where a search starts, how it breaks ties, its sizes, and how `ffs` merges its runs."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import expression, read_csv, said
from scipy.special import softmax
from simulations import unrelated

import snpselect
from snpselect.core.context import Context
from snpselect.core.recipe import Recipe
from snpselect.core.selection import Run
from snpselect.core.splits import assign_folds
from snpselect.models.settings import ClassifierSettings
from snpselect.models.training import train_classifier
from snpselect.selection.searches.fitness import make_fitness
from snpselect.selection.searches.search import flip_bits

SEARCHES = [snpselect.ga, snpselect.bbo]


def test_the_bayes_fitness_is_the_classifiers_held_out_probability(herd):
    cohort = herd.cohort()
    candidates = np.arange(0, 900, 3)
    fitness = make_fitness(herd, cohort, candidates, snpselect.GaSettings(classifier="bayes"), 7)
    fold_of = assign_folds(cohort, 5, 7)
    subsets = np.random.default_rng(0).random((3, 300)) < [[0.02], [0.1], [0.5]]
    for subset, found in zip(subsets, fitness(subsets), strict=True):
        right = np.empty(len(cohort))
        for held in (fold_of == fold for fold in range(5)):
            training = herd.restricted_to(cohort.rows[~held])
            markers = candidates[subset]
            model = train_classifier("bayes", training, markers, ClassifierSettings(), Context())
            probabilities = softmax(model.scores(herd, markers, cohort.rows[held]), axis=1)
            right[held] = probabilities[np.arange(held.sum()), cohort.classes[held]]
        by_class = np.bincount(cohort.classes, right) / cohort.sizes
        assert found == pytest.approx(by_class.mean(), abs=6e-4)


def test_the_default_fitness_follows_the_data_and_the_flags(herd):
    def fitness(search, data, **flags):
        return search(data, population=2, generations=0, **flags).recipe.settings.classifier_name

    genes = expression()
    assert [fitness(search, herd) for search in SEARCHES] == ["bayes", "bayes"]
    assert [fitness(search, genes) for search in SEARCHES] == ["svm-linear", "knn"]
    assert fitness(snpselect.ga, herd, kernel="linear") == "svm-linear"
    assert fitness(snpselect.bbo, herd, neighbors=3) == "knn"
    with pytest.raises(snpselect.SnpselectError, match="bayes needs genotypes"):
        fitness(snpselect.ga, genes, classifier="bayes")


@pytest.mark.parametrize("classifier", ["bayes", "svm", "knn", "ann"])
@pytest.mark.parametrize("search", SEARCHES)
def test_a_size_is_exact_in_every_generation(herd, search, classifier):
    cut = snpselect.cutoff(snpselect.rank(herd, runs=2), size=50)
    settings = {"classifier": classifier, "population": 6, "generations": 4, "epochs": 10}
    for size in (1, 12, 49, 50):
        found = search(herd, cut, size=size, threads=1, **settings)
        assert set(found.history["size"].to_pylist()) == {size}
        assert [len(run.markers) for run in found.runs] == [size, size]
    assert found.table == search(herd, cut, size=50, threads=3, **settings).table


def test_too_few_candidates_for_a_size_are_all_kept_with_a_warning(herd):
    cut = snpselect.cutoff(snpselect.rank(herd), size=10)
    for made in (snpselect.ga(herd, cut, size=11), snpselect.ffs(cut, size=11)):
        assert made.marker_ids() == cut.marker_ids() and "fewer than 11" in said(made)
    with pytest.raises(snpselect.SnpselectError, match="not both"):
        snpselect.ga(herd, size=5, max_size=9)


@pytest.mark.parametrize("search", SEARCHES)
def test_the_first_generation_holds_the_rankings_best(herd, search):
    def first_fitness(source, **settings):
        found = search(herd, source, generations=0, population=2, **settings)
        return found.runs[0].details["fitness"]

    ranking = snpselect.rank(herd)
    head = snpselect.cutoff(ranking, size=12)
    for source in (ranking, None, snpselect.rank(herd, method="pearson")):
        assert first_fitness(source, size=12) >= first_fitness(head)
    assert first_fitness(ranking, size=12, start="random") < first_fitness(head) - 0.1


@pytest.mark.parametrize("classifier", ["bayes", "svm", "knn"])
def test_a_saturated_search_does_not_shrink_to_what_its_own_samples_need(classifier):
    values, classes = unrelated(0, samples=1236, markers=80, classes=3, fst=0.6)
    data = snpselect.dataset(values, classes)
    training = data.restricted_to(np.arange(36))

    def errors(ties):
        settings = {"classifier": classifier, "ties": ties, "patience": 0, "mutation": "flip"}
        found = snpselect.ga(training, generations=60, **settings)
        assert found.runs[0].details["fitness"] == 1
        model = snpselect.fit(training, found, classifier="bayes", calibration="fixed")
        best = np.array(snpselect.predict(data, model).table["best"].to_pylist(), int)
        return (best != classes).sum(), len(found.marker_ids())

    wrong, size = errors("margin")
    assert wrong <= 1 and size < 40
    assert errors("smaller")[1] < size


@pytest.mark.parametrize("density", [0.05, 0.5, 0.9])
def test_inverting_bits_keeps_the_density(density):
    random = np.random.default_rng(0)
    population = random.random((50, 4000)) < density
    before = population.copy()
    flip_bits(population, 0.5, density, random)
    assert population.mean() == pytest.approx(density, abs=0.005) and (population != before).any()


def test_a_recipe_from_before_these_settings_is_still_the_papers_method(herd):
    record = snpselect.ga(herd, kernel="rbf", population=2, generations=0).recipe.to_json()
    for key in ("start", "ties", "size"):
        del record["settings"][key]
    settings = Recipe.from_json(record).settings
    assert (settings.start, settings.ties, settings.size) == ("random", "smaller", None)


def runs_of(source, lists):
    runs = (Run(n, np.array(each), np.zeros(len(each))) for n, each in enumerate(lists, 1))
    return replace(source, runs=tuple(runs))


@pytest.fixture(scope="module")
def unranked(herd):
    return snpselect.ga(herd, runs=10, population=2, generations=0)


def test_votes_that_are_shared_among_equivalents_still_fill_every_job(unranked):
    # Markers 0 to 99 do five jobs, told by their tens. Two jobs have no favourite.
    lists = [[run % 2, 10 + run % 2, 20 + run % 3, 30 + run, 40 + run] for run in range(10)]
    kept = snpselect.ffs(runs_of(unranked, lists)).runs[0].markers
    assert set(kept // 10) == set(range(5)) and len(kept) <= 10
    assert {0, 1, 10, 11} <= set(kept)


def test_runs_that_agree_give_just_their_list(unranked):
    lists = [[5, 6, 7]] * 9 + [[5, 6, 8]]
    assert snpselect.ffs(runs_of(unranked, lists)).runs[0].markers.tolist() == [5, 6, 7]


def test_a_size_keeps_the_most_frequent(unranked):
    lists = [[50 + run, 60 + run, *range(9 - run, 10)] for run in range(10)]
    [run] = snpselect.ffs(runs_of(unranked, lists), size=3).runs
    assert run.markers.tolist() == [9, 8, 7] and run.scores.tolist() == [1, 0.9, 0.8]


def test_runs_in_conditional_order_vote_with_their_heads(herd):
    lists = [[run % 2, 9, 20 + run] for run in range(10)]
    ranking = snpselect.rank(herd, runs=10, depth=1)
    assert snpselect.ffs(runs_of(ranking, lists), size=1).runs[0].markers.tolist() == [0]
    by_gain = snpselect.rank(herd, runs=10, method="ig")
    assert snpselect.ffs(runs_of(by_gain, lists), size=1).runs[0].markers.tolist() == [9]


def test_the_chain_with_sizes_on_the_command_line(cli, herd_flags):
    cli(f"rank {herd_flags} --runs 3 -o rank.csv")
    cli("cutoff rank.csv -o cut.csv")
    cli(f"bbo {herd_flags} --from cut.csv --size 20 --generations 3 -o bbo.csv")
    cli("ffs bbo.csv --size 24 -o ffs.csv --plot ffs.png")
    assert (len(read_csv("bbo.csv")), len(read_csv("ffs.csv"))) == (60, 24)
    assert "--method conditional" in cli("info ffs.csv").out


def test_a_panel_of_a_size_serves_every_class_where_markers_are_interchangeable():
    random = np.random.default_rng(0)
    classes = np.arange(240) % 12
    private = np.where(np.arange(600) // 50 == classes[:, None], 0.98, 0.02)
    data = snpselect.dataset(random.binomial(2, private), classes)
    quick = {"population": 6, "generations": 2}
    cut = snpselect.cutoff(snpselect.rank(data, runs=10, depth=60))
    for runs in (snpselect.ga(data, cut, **quick), snpselect.ga(data, runs=10, size=12, **quick)):
        assert len(set(snpselect.ffs(runs, size=12).runs[0].markers // 50)) >= 11


@pytest.mark.parametrize("search", SEARCHES)
def test_with_no_cut_a_search_still_finds_the_few_markers_that_matter(search):
    values, classes = unrelated(0, samples=100, markers=2000)
    values[:, [5, 700, 1500]] = (
        np.random.default_rng(0).binomial(2, 0.1 + 0.8 * classes, (3, 100)).T
    )
    kept = search(snpselect.dataset(values, classes), generations=5, max_size=30).runs[0].markers
    assert {5, 700, 1500} <= set(kept)
