"""What each marker would still add, given its correlation with the chosen ones within classes.

That depends on the classifier. One that takes markers as independent gains only from what is new.
One that weighs them jointly also gains from a marker that explains another's noise.
"""

from typing import Protocol

import numpy as np

from snpselect.core.arrays import Floats, Ints, MarkerRows, spread
from snpselect.core.locus_type import ClassPoints, ClassSpace
from snpselect.core.moments import class_moments, unit_rows
from snpselect.selection.panel.separation import all_separations, weighted_separation

# Enough to see linkage that matters.
_LINKAGE_SAMPLES = 1500
# Unlinked markers show an r² of about 1 / n by chance, and one in 200 this many times that.
_CHANCE_R2 = 8
# Correlations are found for so many likely picks at once, which costs little more than for one.
_LOOK_AHEAD = 16
_MOST_READY = 256
# Between genes, a correlation is half believed with so many degrees of freedom.
_CORRELATION_PRIOR = 200
_COPY_POWER = 4
# Later markers are no longer regressed out, so that the cost stays linear in the panel's size.
_MOST_REGRESSORS = 256
_LEAST_NOVELTY = 1e-6


class Correlations:
    """Within classes, between one marker of a pool and all of it."""

    def __init__(self, space: ClassSpace, pool: MarkerRows) -> None:
        self._residuals = _residuals(space, pool)
        self.freedom = max(self._residuals.shape[1] - len(space.efficiency), 0)
        self._ready: dict[int, Floats] = {}

    def take(self, marker: int, gains: Floats) -> Floats:
        """`gains` say which markers may be asked for next."""
        if marker not in self._ready:
            self._look_ahead(marker, gains)
        return self._ready.pop(marker)

    def _look_ahead(self, marker: int, gains: Floats) -> None:
        while len(self._ready) > _MOST_READY:
            del self._ready[next(iter(self._ready))]
        wanted = gains.copy()
        wanted[list(self._ready)] = -np.inf
        wanted[marker] = np.inf
        count = min(_LOOK_AHEAD, len(gains))
        likely = np.argpartition(-wanted, count - 1)[:count]
        products = self._residuals[likely] @ self._residuals.T
        self._ready.update(zip(likely.tolist(), map(np.copy, products), strict=True))


class Remaining(Protocol):
    # By marker: the share of its separation that counts.
    novelty: Floats

    def gains(self, weights: Floats) -> Floats:
        """By marker: what it would add to the separation of pairs with these weights."""

    def take(self, marker: int, weights: Floats, gains: Floats) -> Floats:
        """Discount the others for this marker. Its own separations, as classes × classes."""


class Independent:
    """For a classifier that takes markers as independent, a link can only discount."""

    def __init__(self, points: ClassPoints, correlations: Correlations) -> None:
        self.novelty = np.ones(points.places.shape[2], np.float32)
        self._points = points
        self._correlations = correlations
        self._separation = weighted_separation(points)
        self._means = points.places[0] - points.places[0].mean(axis=0)
        self._chance = _CHANCE_R2 / max(correlations.freedom, _CHANCE_R2 + 1)

    def gains(self, weights: Floats) -> Floats:
        return self._separation(weights) * self.novelty

    def take(self, marker: int, weights: Floats, gains: Floats) -> Floats:
        correlations = self._correlations.take(marker, gains)
        linked = np.flatnonzero(correlations**2 > self._chance)
        beyond_chance = (correlations[linked] ** 2 - self._chance) / (1 - self._chance)
        links = np.copysign(np.sqrt(beyond_chance), correlations[linked])

        laplacian = (np.diag(weights.sum(axis=1)) - weights).astype(np.float32)
        means = self._means[:, linked]
        weighted = laplacian @ means
        own = np.maximum((means * weighted).sum(axis=0), 1e-20)
        # The share of a marker's differences between classes that its link to this one predicts.
        predicted = np.clip(links * (self._means[:, marker] @ weighted) / own, 0, 1)
        remaining = self.novelty[linked] * (1 - predicted) ** 2
        self.novelty[linked] = np.maximum(remaining, _LEAST_NOVELTY)
        return all_separations(self._points, marker)


class Joint:
    """For one that weighs them jointly, each marker is regressed on the chosen ones."""

    def __init__(self, points: ClassPoints, correlations: Correlations) -> None:
        markers = points.places.shape[2]
        self.novelty = np.ones(markers, np.float32)
        self._points = points
        self._correlations = correlations
        self._trust = correlations.freedom / (correlations.freedom + _CORRELATION_PRIOR)
        self._variances = np.ones(markers, np.float32)
        # The rows of Cholesky's factor of the shrunk correlations: one for each chosen marker.
        self._factor = np.empty((0, markers), np.float32)

    def gains(self, weights: Floats) -> Floats:
        return weighted_separation(self._points)(weights) / self._variances * self.novelty

    def take(self, marker: int, weights: Floats, gains: Floats) -> Floats:
        correlations = self._correlations.take(marker, gains)
        spread = np.sqrt(self._variances[marker])
        separations = all_separations(self._points, marker) / spread**2
        # Shrinking would hide that a second probe of one gene is a copy.
        self.novelty *= np.maximum(1 - (correlations**2) ** _COPY_POWER, _LEAST_NOVELTY)
        if len(self._factor) < _MOST_REGRESSORS:
            explained = self._factor[:, marker] @ self._factor
            loadings = (self._trust * correlations - explained) / spread
            self._factor = np.vstack([self._factor, loadings])
            places = self._points.places
            places = places - places[:, :, marker, None] / spread * loadings
            self._points = self._points._replace(places=places)
            self._variances = np.maximum(self._variances - loadings**2, 1 - self._trust)
        return separations


def remaining_in(space: ClassSpace, pool: MarkerRows) -> Remaining:
    kind = Joint if space.weighed_jointly else Independent
    return kind(space.points(pool), Correlations(space, pool))


def _residuals(space: ClassSpace, pool: Ints) -> Floats:
    """Unit rows whose products are correlations within classes."""
    cohort = space.cohort
    kept = np.argsort(cohort.classes, kind="stable")[spread(len(cohort), _LINKAGE_SAMPLES)]
    view = space.view.of_markers(pool).of_rows(cohort.rows[kept])
    residuals = np.empty((len(pool), len(kept)), np.float32)
    for part in view.blocks():
        residuals[part] = unit_rows(
            class_moments(view.values(part), cohort.classes[kept], len(cohort.names))[2]
        )
    return residuals
