"""The tuned fitnesses, against scikit-learn."""

import warnings

import numpy as np
import pytest
from helpers import expression, matrix
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import snpselect
from snpselect.core.splits import assign_folds
from snpselect.kernels import backpropagation as network_kernels
from snpselect.kernels import network
from snpselect.selection.searches.fitness import make_fitness

SEED = 7


def filled(data, markers):
    values = matrix(data)[:, markers]
    return np.where(np.isnan(values), np.nanmean(values, axis=0), values)


def check_svm(data, candidates, kernel, densities, tie=0.025, share=0.003):
    """Every call is the exact SVM's, unless one of that sample's duels is all but a tie."""
    settings = snpselect.GaSettings(
        classifier="svm", kernel=kernel, c=(0.01, 0.1, 1, 10), gamma=(0.003, 0.03)
    )
    cohort, values = data.cohort(), filled(data, candidates)
    fitness, fold_of = (
        make_fitness(data, cohort, candidates, settings, SEED),
        assign_folds(cohort, 5, SEED),
    )
    compared = differing = 0
    for density in densities:
        chosen = np.random.default_rng(SEED).random(len(candidates)) < density
        best = 0
        for gamma, by_c in zip(settings.gamma, fitness.right(chosen), strict=False):
            for c, ordered in zip(settings.c, by_c, strict=True):
                right = ordered[np.argsort(fitness.order)]
                best = max(best, right.mean())
                for fold in range(5):
                    train, test = (
                        values[fold_of != fold][:, chosen],
                        values[fold_of == fold][:, chosen],
                    )
                    svc = SVC(
                        kernel=kernel, C=c, gamma=gamma, tol=1e-5, decision_function_shape="ovo"
                    ).fit(train, cohort.classes[fold_of != fold])
                    theirs = svc.predict(test) == cohort.classes[fold_of == fold]
                    differs = theirs != right[fold_of == fold]
                    nearest_tie = (
                        np.abs(svc.decision_function(test)).reshape(len(test), -1).min(axis=1)
                    )
                    assert (nearest_tie[differs] < tie).all()
                    compared, differing = compared + len(test), differing + differs.sum()
        assert fitness(chosen[None])[0] == best
    assert differing <= share * compared


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_svm_calls_are_scikit_learns_with_missing_calls_and_unequal_classes(herd, kernel):
    assert np.isnan(matrix(herd)).any() and len(set(herd.cohort().sizes)) > 2
    check_svm(herd, np.arange(300), kernel, (0.05, 0.3, 0.9))


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("name", ["rice_44k", "goat_4breeds", "human_hapmap3"])
def test_svm_calls_on_real_subsets(shared, name, kernel):
    data = snpselect.read(
        shared / "genotypes" / name / "data.bed", labels=shared / "genotypes" / name / "labels.csv"
    )
    # Where markers part the classes more widely, a pair stops sooner and further from its optimum.
    for method, leeway in (("ig", ()), ("conditional", (0.1, 0.01))):
        best = snpselect.rank(data, method=method).runs[0].markers[:328]
        if method == "ig" or name == "rice_44k":
            check_svm(data, best, kernel, (0.6,), *leeway)


def test_a_subsets_fitness_does_not_depend_on_what_came_before(herd):
    subsets = np.random.default_rng(0).random((6, 200)) < 0.4
    for classifier in ("svm", "knn", "ann"):
        fitness = make_fitness(
            herd, herd.cohort(), np.arange(200), snpselect.GaSettings(classifier=classifier), SEED
        )
        assert fitness(subsets).tolist() == fitness(subsets[::-1].copy())[::-1].tolist()


@pytest.mark.parametrize(("neighbors", "folds"), [(1, 2), (3, 2), (5, 4)])
def test_neighbour_calls_equal_scikit_learns(colon, neighbors, folds):
    # Folds of 17 and 33 end just past a vector.
    for data in (colon, expression(classes=4, missing=0.05), expression(samples=66, classes=3)):
        settings = snpselect.BboSettings(
            classifier="knn", neighbors=neighbors, folds=folds, log="none", scale="none"
        )
        cohort, candidates = data.cohort(), np.arange(250)
        fitness, fold_of = (
            make_fitness(data, cohort, candidates, settings, SEED),
            assign_folds(cohort, folds, SEED),
        )
        subsets = np.random.default_rng(0).random((10, 250)) < np.linspace(0.05, 1, 10)[:, None]
        for chosen, calls in zip(
            subsets, fitness.calls(subsets)[:, np.argsort(fitness.order)], strict=True
        ):
            values = filled(data, candidates[chosen])
            for fold in range(folds):
                model = KNeighborsClassifier(neighbors).fit(
                    values[fold_of != fold], cohort.classes[fold_of != fold]
                )
                assert (model.predict(values[fold_of == fold]) == calls[fold_of == fold]).all()


@pytest.mark.parametrize(("hidden", "n_classes"), [(5, 3), (20, 18)])
def test_the_networks_gradient_is_the_numerical_one(hidden, n_classes):
    random = np.random.default_rng(0)
    values, classes = random.normal(size=(11, 21)).astype(np.float32), np.arange(21) % n_classes
    shares = random.dirichlet(np.ones(21))
    training = network.start_training(
        values, classes, shares, network.draw_noise(11, n_classes, hidden, 0)
    )
    layers = [
        layer.astype(float)
        for layer in vars(network.network_in(training.parameters, training, 11, hidden)).values()
    ]
    network_kernels.train(training, 1, 0.0)

    def loss():
        logits = np.maximum(values.T @ layers[0][:-1] + layers[0][-1], 0) @ layers[1].T + layers[2]
        return shares @ (np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(21), classes])

    for layer, gradient in zip(
        layers,
        vars(network.network_in(training.gradient, training, 11, hidden)).values(),
        strict=True,
    ):
        for at in np.ndindex(layer.shape):
            layer[at] += 1e-6
            above = loss()
            layer[at] -= 2e-6
            assert gradient[at] == pytest.approx((above - loss()) / 2e-6, abs=1e-5)
            layer[at] += 1e-6


def test_the_network_learns_as_well_as_mlp_classifier():
    ours, theirs = [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        values = random.normal(size=(200, 6))
        classes = (values[:, 0] * values[:, 1] > 0).astype(int)  # No line separates these.
        data = snpselect.dataset(values, classes)
        settings = snpselect.BboSettings(classifier="ann", scale="none")
        ours.append(
            make_fitness(data, data.cohort(), np.arange(6), settings, seed)(np.ones((1, 6), bool))[
                0
            ]
        )
        fold_of = assign_folds(data.cohort(), 2, seed)
        for fold in range(2):
            with warnings.catch_warnings(action="ignore"):
                model = MLPClassifier(
                    (16,),
                    max_iter=100,
                    learning_rate_init=0.01,
                    n_iter_no_change=100,
                    random_state=seed,
                )
                theirs.append(
                    model.fit(values[fold_of != fold], classes[fold_of != fold]).score(
                        values[fold_of == fold], classes[fold_of == fold]
                    )
                )
    assert np.mean(ours) > max(0.8, np.mean(theirs) - 0.02)


def test_it_does_so_with_more_genes_than_samples_too(colon):
    candidates, cohort = (
        snpselect.cutoff(snpselect.rank(colon), size=300).runs[0].markers,
        colon.cohort(),
    )
    ours, theirs = [], []
    for seed in range(8):
        fitness = make_fitness(
            colon, cohort, candidates, snpselect.BboSettings(classifier="ann"), seed
        )
        ours.append(fitness(np.ones((1, 300), bool))[0])
        for held in fitness.held_out:
            with warnings.catch_warnings(action="ignore"):
                model = MLPClassifier(
                    (16,), max_iter=100, learning_rate_init=0.01, random_state=seed
                )
                model.fit(fitness.values.T[~held], cohort.classes[~held])
            theirs.append(model.score(fitness.values.T[held], cohort.classes[held]))
    assert np.mean(ours) > np.mean(theirs) - 0.02
