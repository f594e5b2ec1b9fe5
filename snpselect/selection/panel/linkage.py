"""What each marker would still add, given its correlation with the chosen ones within classes.

That depends on the classifier. One that takes markers as independent gains only from what is new.
One that weighs them jointly also gains from a marker that explains another's noise.
"""

from functools import cached_property
from typing import Protocol

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, MarkerRows, ratio, spread
from snpselect.core.locus_type import ClassPoints, ClassSpace, features_of
from snpselect.core.moments import class_moments
from snpselect.selection.panel.lazy_gains import LazyGains
from snpselect.selection.panel.separation import (
    all_separations,
    weighted_separation,
)

# Enough to see linkage that matters.
_LINKAGE_SAMPLES = 1500
# Unlinked markers show an r² of about 1 / n by chance, and one in 200 this many times that.
_CHANCE_R2 = 8
# Correlations are found for so many likely picks at once, which costs little more than for one.
_LOOK_AHEAD = 32
# With fewer, all gains cost less than finding out which are needed.
_CLASSES_WORTH_LAZINESS = 12
_MOST_READY = 256
# Between genes, a correlation is half believed with so many degrees of freedom.
_CORRELATION_PRIOR = 200
_COPY_POWER = 4
# Later markers are no longer regressed out, so that the cost stays linear in the panel's size.
_MOST_REGRESSORS = 256
_LEAST_NOVELTY = 1e-6
_LEAST_WORTH = 1e-30


class Correlations:
    """Within classes, between one feature of a pool and all of them."""

    def __init__(self, space: ClassSpace, pool: MarkerRows) -> None:
        self._residuals = _residuals(space, pool)
        self.freedom = max(self._residuals.shape[1] - len(space.efficiency), 0)
        self._ready: dict[int, Floats] = {}

    def take(self, feature: int, gains: Floats) -> Floats:
        """`gains` say which features may be asked for next."""
        if feature not in self._ready:
            self._look_ahead(feature, gains)
        return self._ready[feature]

    def _look_ahead(self, feature: int, gains: Floats) -> None:
        while len(self._ready) > _MOST_READY:
            del self._ready[next(iter(self._ready))]
        wanted = gains.copy()
        wanted[list(self._ready)] = -np.inf
        wanted[feature] = np.inf
        count = min(_LOOK_AHEAD, len(gains))
        likely = np.argpartition(-wanted, count - 1)[:count]
        products = self._residuals[likely] @ self._residuals.T
        self._ready.update(zip(likely.tolist(), map(np.copy, products), strict=True))


class Remaining(Protocol):
    # By feature: the share of its separation that counts.
    novelty: Floats

    def gains(self, weights: Floats) -> Floats:
        """By marker: what it would add to the separation of pairs with these weights."""

    def leading_gains(self, weights: Floats, eligible: Bools) -> Floats:
        """As `gains`, but only the best among the eligible need be exact."""

    def take(self, marker: int, weights: Floats, gains: Floats) -> tuple[Floats, float]:
        """Discount the others for this marker.

        Returns its own separations, as classes × classes, and the share of them that counts.
        """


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
        return self._points.markers.sum(self._separation(weights) * self.novelty)

    def leading_gains(self, weights: Floats, eligible: Bools) -> Floats:
        if len(weights) < _CLASSES_WORTH_LAZINESS:
            return self.gains(weights)
        return self._lazy_gains(weights, self.novelty, eligible)

    @cached_property
    def _lazy_gains(self) -> LazyGains:
        return LazyGains(self._points)

    def take(self, marker: int, weights: Floats, gains: Floats) -> tuple[Floats, float]:
        markers = self._points.markers
        features = markers.rows(np.array([marker]))
        separations = np.array([all_separations(self._points, each) for each in features])
        worth = (separations * weights).sum(axis=(1, 2)) + _LEAST_WORTH
        novelty = float(worth / worth.sum() @ self.novelty[features])
        likely = markers.spread(gains)
        for feature in features.tolist():
            self._discount_for(feature, weights, likely)
        return separations.sum(axis=0), novelty

    def _discount_for(self, feature: int, weights: Floats, gains: Floats) -> None:
        correlations = self._correlations.take(feature, gains)
        linked = np.flatnonzero(correlations**2 > self._chance)
        beyond_chance = (correlations[linked] ** 2 - self._chance) / (1 - self._chance)
        links = np.copysign(np.sqrt(beyond_chance), correlations[linked])

        laplacian = (np.diag(weights.sum(axis=1)) - weights).astype(np.float32)
        means = self._means[:, linked]
        weighted = laplacian @ means
        own = np.maximum((means * weighted).sum(axis=0), 1e-20)
        # The share of a feature's differences between classes that its link to this one predicts.
        predicted = np.clip(links * (self._means[:, feature] @ weighted) / own, 0, 1)
        remaining = self.novelty[linked] * (1 - predicted) ** 2
        self.novelty[linked] = np.maximum(remaining, _LEAST_NOVELTY)


class Joint:
    """For one that weighs them jointly, each marker is regressed on the chosen ones.

    Its markers have one feature each.
    """

    def __init__(self, points: ClassPoints, correlations: Correlations) -> None:
        markers = points.places.shape[2]
        self.novelty = np.ones(markers, np.float32)
        self._points = points
        self._correlations = correlations
        self._trust = correlations.freedom / (correlations.freedom + _CORRELATION_PRIOR)
        own_share = np.ones(markers) if points.own_share is None else points.own_share
        shared = np.empty((0, markers)) if points.shared_shifts is None else points.shared_shifts
        self._own = np.sqrt(own_share, dtype=np.float32)
        self._shared = shared.astype(np.float32)
        self._variances = 1 + (self._shared**2).sum(axis=0)
        # The rows of Cholesky's factor of the shrunk correlations: one for each chosen marker.
        self._factor = np.empty((0, markers), np.float32)

    def gains(self, weights: Floats) -> Floats:
        return weighted_separation(self._points)(weights) / self._variances * self.novelty

    def leading_gains(self, weights: Floats, eligible: Bools) -> Floats:
        return self.gains(weights)

    def take(self, marker: int, weights: Floats, gains: Floats) -> tuple[Floats, float]:
        correlations = self._correlations.take(marker, gains)
        novelty = float(self.novelty[marker])
        spread = np.sqrt(self._variances[marker])
        separations = all_separations(self._points, marker) / spread**2
        # Shrinking would hide that a second probe of one gene is a copy.
        self.novelty *= np.maximum(1 - (correlations**2) ** _COPY_POWER, _LEAST_NOVELTY)
        if len(self._factor) < _MOST_REGRESSORS:
            explained = self._factor[:, marker] @ self._factor
            covariances = self._trust * correlations * self._own * self._own[marker]
            covariances += self._shared[:, marker] @ self._shared
            loadings = (covariances - explained) / spread
            self._factor = np.vstack([self._factor, loadings])
            places = self._points.places
            places = places - places[:, :, marker, None] / spread * loadings
            self._points = self._points._replace(places=places)
            least = 1 - self._trust * self._own**2
            self._variances = np.maximum(self._variances - loadings**2, least)
        return separations, novelty


def remaining_in(space: ClassSpace, pool: MarkerRows, points: ClassPoints) -> Remaining:
    kind = Joint if space.weighed_jointly else Independent
    return kind(points, Correlations(space, pool))


def _residuals(space: ClassSpace, pool: Ints) -> Floats:
    """Unit rows whose products are correlations within classes."""
    cohort = space.cohort
    kept = np.argsort(cohort.classes, kind="stable")[spread(len(cohort), _LINKAGE_SAMPLES)]
    view = features_of(space.view.of_markers(pool).of_rows(cohort.rows[kept])).view
    residuals = np.empty((len(view.markers), len(kept)), np.float32)
    for part in view.blocks():
        own = class_moments(view.values(part), cohort.classes[kept], len(cohort.names))[2]
        lengths = np.sqrt(np.einsum("ij,ij->i", own, own))
        np.multiply(own, ratio(1, lengths)[:, None], out=residuals[part])
    return residuals
