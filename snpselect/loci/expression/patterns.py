"""How well the order of a sample's genes agrees with each class's, whatever its platform."""

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, log_sum_exp, ratio
from snpselect.core.moments import row_means

# How much of the genes' usual levels a platform may keep.
_LEVELS_KEPT = (1.0, 0.5, 0.0)
# The logistic curve with this slope is within 0.01 of the normal one.
_PROBIT_SLOPE = 1.7


def pattern_correlations(values: Floats, means: Floats) -> Floats:
    """Samples × 2 × shares of the levels × classes: as given, and reversed.

    `values` is samples × genes, and `means` is classes × genes.
    """
    levels = means.mean(axis=0)
    patterns = np.vstack([means - (1 - kept) * levels for kept in _LEVELS_KEPT])
    forward = _rank_correlations(values, patterns).reshape(len(values), -1, len(means))
    return np.stack([forward, -forward], axis=1)


def log_bayes_factors(values: Floats, correlations: Floats) -> Floats:
    """For each of `correlations`: that pattern against a random order, by Zellner's g-prior."""
    g = np.maximum(_distinct(values), 2)[:, None, None, None]
    unexplained = 1 - correlations**2
    two_sided = (g - 2) / 2 * np.log1p(g) - (g - 1) / 2 * np.log1p(g * unexplained)
    t = correlations * np.sqrt((g - 1) / (unexplained + 1 / g))
    return np.asarray(two_sided + np.log(2) - np.logaddexp(0, -_PROBIT_SLOPE * t))


def direction_and_evidence(factors: Floats, reversed_prior: Floats) -> tuple[Floats, Floats]:
    """Samples × 2 probabilities; and by sample, the log odds of any pattern against none."""
    by_pattern = factors.reshape(len(factors), 2, -1)
    with np.errstate(divide="ignore"):
        log_priors = np.log([1 - reversed_prior, reversed_prior]).T
    joint = log_sum_exp(by_pattern) - np.log(by_pattern.shape[2]) + log_priors
    evidence = log_sum_exp(joint)
    return np.exp(joint - evidence[:, None]), evidence


def _ranks(values: Floats) -> Floats:
    """Along each row, with ties at their mean rank and NaN kept."""
    forward = np.argsort(np.argsort(values, kind="stable"))
    backward = np.argsort(np.argsort(values[:, ::-1], kind="stable"))[:, ::-1]
    return np.where(np.isnan(values), np.nan, (forward + backward) / 2)


def _distinct(values: Floats) -> Ints:
    """By row: how many different values it has."""
    return np.asarray((np.diff(np.sort(values)) > 0).sum(axis=1) + 1)


def _rank_correlations(values: Floats, patterns: Floats) -> Floats:
    """Samples × patterns, each over the genes that the sample has."""
    ranks = _ranks(values)
    present: Bools = ~np.isnan(ranks)
    centred = np.where(present, ranks - row_means(ranks)[:, None], 0)
    theirs = _ranks(patterns).T
    counts = present.sum(axis=1, keepdims=True)
    squares = present @ theirs**2 - ratio((present @ theirs) ** 2, counts)
    lengths = np.sqrt(np.maximum(squares, 0) * (centred**2).sum(axis=1, keepdims=True))
    return np.clip(ratio(centred @ theirs, lengths), -1, 1)
