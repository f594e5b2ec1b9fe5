"""The fitness of `bayes`."""

from typing import cast

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort
from snpselect.core.limits import MAX_DENSE_VALUES, check_limit
from snpselect.core.locus_type import Likelihoods
from snpselect.core.view import View
from snpselect.kernels.likelihoods import add_log_likelihoods

# Smaller differences mean nothing, and are left to the rule for ties.
_DECIMALS = 3


class BayesFitness:
    """The mean probability that a held-out sample is given for its own class, over classes."""

    batch = 8

    def __init__(self, view: View, cohort: Cohort, fold_of: Ints) -> None:
        dataset = view.dataset
        dataset.loci.require_alleles(dataset, "bayes", "Try --classifier svm.")
        folds = np.unique(fold_of)
        values = len(view.markers) * max(len(cohort), 3 * len(folds) * len(cohort.names))
        check_limit(
            values, MAX_DENSE_VALUES, "values in a search", "Use `rank` and `cutoff` first."
        )
        self.folds = [_fold(view, cohort, fold_of == fold) for fold in folds]
        order = np.argsort(fold_of, kind="stable")
        self.classes = cohort.classes[order]
        self.weights = cohort.weights("equal")[self.classes] / len(cohort)

    def __call__(self, subsets: Bools) -> Floats:
        scores = np.array([self.scores(subset) for subset in subsets])
        own = self.classes, np.arange(len(self.classes))
        scores -= scores.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(scores, -50))
        right = odds[:, *own] / odds.sum(axis=1)
        return (right * self.weights).sum(axis=1).round(_DECIMALS)

    def scores(self, subset: Bools) -> Floats:
        """Classes × samples, fold after fold."""
        markers = np.flatnonzero(subset)
        parts = []
        for genotypes, logs, start in self.folds:
            parts.append(start.copy())
            add_log_likelihoods(genotypes, logs, markers, parts[-1])
        return np.concatenate(parts, axis=1)


def _fold(view: View, cohort: Cohort, held_out: Bools) -> tuple[Ints, Floats, Floats]:
    """The held-out genotypes, the others' log probabilities, and the scores before any marker."""
    training = view.dataset.cohort(cohort.rows[~held_out])
    profile = view.dataset.loci.profile.train(
        view.of_rows(training.rows), training, training.priors("equal"), Context()
    )
    likelihoods = cast(Likelihoods, profile)
    known = np.isin(cohort.names, training.names)
    logs = np.zeros((len(view.markers), len(known), 3), np.float32)
    logs[:, known] = likelihoods.log_probabilities().T
    start = np.zeros((len(known), held_out.sum()), np.float32)
    start[~known] = -np.inf
    genotypes = likelihoods.genotypes(view.of_rows(cohort.rows[held_out]))
    return np.ascontiguousarray(genotypes), logs, start
