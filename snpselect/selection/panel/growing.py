"""A panel as it grows: how far it parts the classes, and what each marker of a pool would add."""

from copy import copy
from typing import Self

import numpy as np

from snpselect.core.arrays import Floats, Ints, MarkerRows, codes_of, ratio
from snpselect.core.locus_type import ClassPoints, ClassSpace
from snpselect.selection.panel.error import expected_error, pair_weights
from snpselect.selection.panel.linkage import remaining_in


def targets_of(space: ClassSpace, aim: str) -> Ints:
    """By class: a code that it shares with those that it need not be told from."""
    parents = space.view.dataset.parents if aim == "parent" else {}
    return codes_of(np.array([parents.get(name, name) for name in space.cohort.names]))


def _relevance(points: ClassPoints, targets: Ints) -> Floats:
    """Classes × classes: one for a class's nearest rival in each parent, and less for the others.

    Two parents are no further apart than their nearest classes. Without this, the first picks
    part only pairs that later ones would part anyway.
    """
    if len(set(targets)) == len(targets):
        return np.ones(1)
    places = np.concatenate(points.places, axis=1, dtype=float)
    products = places @ places.T
    apart = products.diagonal() + products.diagonal()[:, None] - 2 * products
    nearest = np.full((targets.max() + 1, len(targets)), np.inf)
    np.minimum.at(nearest, targets, apart)
    shares = ratio(nearest[targets], apart, 1)
    return np.asarray(np.maximum(shares, shares.T) ** 2)


class GrowingPanel:
    """Markers are positions in the pool."""

    def __init__(self, space: ClassSpace, pool: MarkerRows, targets: Ints) -> None:
        self._space = space
        self.points = space.points(pool)
        self.remaining = remaining_in(space, pool, self.points)
        self._relevance = _relevance(self.points, targets)
        self._distance = np.where(targets[:, None] != targets, 0, np.inf)

    @property
    def error(self) -> Floats:
        return expected_error(self._distance)

    def weights(self) -> Floats:
        """Classes × classes: how much each pair still matters."""
        return np.asarray(pair_weights(self._distance) * self._space.efficiency * self._relevance)

    def take(self, marker: int, weights: Floats, gains: Floats) -> None:
        """`gains` say which markers are likely to follow."""
        separations, novelty = self.remaining.take(marker, weights, gains)
        evidence = self._space.evidence(separations, self.points.markers.several[marker])
        self._distance = self._distance + evidence * (novelty * self._space.efficiency)

    def branch(self) -> Self:
        """A copy that can grow another way."""
        other = copy(self)
        other.remaining = copy(self.remaining)
        other.remaining.novelty = self.remaining.novelty.copy()
        return other
