"""The fitness of `bayes`."""

from typing import NamedTuple, cast

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort
from snpselect.core.limits import MAX_DENSE_VALUES, check_limit
from snpselect.core.locus_type import features_of
from snpselect.core.view import View
from snpselect.kernels.likelihoods import CALLS, SAMPLES_AT_ONCE, add_log_likelihoods
from snpselect.kernels.vectors import LANES
from snpselect.loci.inherited import InheritedProfile

# Smaller differences mean nothing, and are left to the rule for ties.
_DECIMALS = 3


class BayesFitness:
    """The mean probability that a held-out sample is given for its own class, over classes."""

    batch = 8

    def __init__(self, view: View, cohort: Cohort, fold_of: Ints) -> None:
        dataset = view.dataset
        dataset.loci.require_alleles(dataset, "bayes", "Try --classifier svm.")
        folds = np.unique(fold_of)
        self.several = features_of(view).markers.several
        values = len(view.markers) * max(len(cohort), CALLS * len(folds) * len(cohort.names))
        values += int(self.several.sum()) * len(cohort) * len(cohort.names)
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
        snps = np.flatnonzero(subset[~self.several])
        others = subset[self.several].astype(np.float32)
        lanes = np.empty(LANES, np.float32)
        parts = []
        for calls, logs, by_locus, start in self.folds:
            parts.append(
                start + (by_locus @ others).reshape(start.shape) if len(others) else start.copy()
            )
            add_log_likelihoods(calls, logs, snps, lanes, parts[-1])
        return np.concatenate(parts, axis=1)


class _Fold(NamedTuple):
    # For `add_log_likelihoods`: the held-out samples, and the classes as the others give them.
    calls: Ints
    logs: Floats
    # (Classes × held-out samples) × the loci that are no SNPs.
    by_locus: Floats
    # Classes × held-out samples: the scores before any marker.
    start: Floats


def _fold(view: View, cohort: Cohort, held_out: Bools) -> _Fold:
    training = view.dataset.cohort(cohort.rows[~held_out])
    trained = view.dataset.loci.profile.train(
        view.of_rows(training.rows), training, training.priors("equal"), Context()
    )
    profile = cast(InheritedProfile, trained)
    snps, pairs = profile.split(view.of_rows(cohort.rows[held_out]))
    known = np.isin(cohort.names, training.names)
    logs = np.zeros((len(snps.markers), CALLS, len(known)), np.float32)
    logs[:, 1:, known] = profile.snps.log_probabilities().transpose(2, 0, 1)
    start = np.zeros((len(known), len(pairs)), np.float32)
    start[~known] = -np.inf
    by_locus = np.zeros((*start.shape, pairs.shape[1]), np.float32)
    by_locus[known] = profile.alleles.logs_by_locus(pairs, profile.inbreeding).T
    dosages = snps.dataset.genotypes(snps.markers, snps.rows)
    calls = np.pad(dosages + 1, ((0, 0), (0, -len(pairs) % SAMPLES_AT_ONCE)))
    calls = np.ascontiguousarray(calls, np.uint8)
    return _Fold(
        calls, np.pad(logs.ravel(), (0, LANES)), by_locus.reshape(start.size, pairs.shape[1]), start
    )
