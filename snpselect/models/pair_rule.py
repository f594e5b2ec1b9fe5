"""A linear discriminant on which gene of each pair is the higher."""

from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Floats, Ints
from snpselect.core.stored import Section

# More pairs add nothing to the order, and cost their square.
_MOST_PAIRS = 500
# Pairs share genes, so their covariance is far from full: the ridge is this many variances.
_RIDGE = 2.0
_LEAST_RIDGE = 1e-3


def pairs_near_in_level(levels: Floats) -> Ints:
    """Pairs × 2: all of them or, of many genes, those likeliest to swap places."""
    if len(levels) == 1:
        return np.zeros((1, 2), int)
    order = np.argsort(levels, kind="stable")
    first, second = np.triu_indices(len(levels), 1)
    nearest = np.argsort(second - first, kind="stable")[:_MOST_PAIRS]
    return np.column_stack([order[first[nearest]], order[second[nearest]]])


def pair_signs(values: Floats, pairs: Ints) -> Floats:
    """Samples × pairs: 1 where the first gene is the higher, -1 where the second is, or else 0."""
    by_gene = np.ascontiguousarray(values.T)
    first = by_gene[pairs[:, 0]]
    second = by_gene[pairs[:, 1]]
    signs = (first > second).view(np.int8) - (first < second).view(np.int8)
    return np.ascontiguousarray(signs.T).astype(np.float32)


class PairRule(NamedTuple):
    # Classes × pairs. A pair adds weight × (sign - midpoint) to a class's score.
    weights: Floats
    midpoints: Floats

    @classmethod
    def train(cls, signs: Floats, n_classes: int) -> Self:
        """From as many samples of each class, one class after another."""
        by_class = signs.reshape(n_classes, -1, signs.shape[1])
        means = by_class.mean(axis=1)
        residuals = (by_class - means[:, None]).reshape(signs.shape)
        covariance = (residuals.T @ residuals).astype(float) / len(signs)
        ridge = _RIDGE * covariance.diagonal().mean() + _LEAST_RIDGE
        covariance[np.diag_indices_from(covariance)] += ridge
        centre = means.mean(axis=0, dtype=float)
        return cls(np.linalg.solve(covariance, (means - centre).T).T, (means + centre) / 2)

    def scores(self, signs: Floats) -> Floats:
        """Samples × 2 × classes: as given, and reversed. A pair whose sign is 0 says nothing."""
        signed = signs @ self.weights.T
        base = np.abs(signs) @ (self.weights * self.midpoints).T
        return np.stack([signed - base, -signed - base], axis=1)

    @classmethod
    def from_json(cls, stored: Section, classes: int, pairs: int) -> Self:
        shape = classes, pairs
        return cls(stored.numbers("weights", shape), stored.numbers("midpoints", shape, -1, 1))
