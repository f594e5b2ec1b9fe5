"""How far markers part pairs of classes."""

from collections.abc import Callable

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats
from snpselect.core.locus_type import ClassPoints


def separation(points: ClassPoints, first: ClassCodes, second: ClassCodes) -> Floats:
    """Pairs × markers."""
    squares = sum((axis[first] - axis[second]) ** 2 for axis in points.places)
    return points.markers.sum(squares * points.call_rates[first] * points.call_rates[second])


def all_separations(points: ClassPoints, feature: int) -> Floats:
    """Classes × classes, at one feature."""
    places = points.places[:, :, feature]
    rates = points.call_rates[:, feature]
    squares = ((places[:, :, None] - places[:, None]) ** 2).sum(axis=0)
    return np.asarray(squares * rates[:, None] * rates)


def mean_separations(points: ClassPoints) -> Floats:
    """Classes × classes, over the markers."""
    left, right = factors(points)
    half = (left @ right.transpose(0, 2, 1)).sum(axis=0, dtype=float) / len(points.markers)
    means = np.maximum(half + half.T, 0)
    np.fill_diagonal(means, 0)
    return np.asarray(means)


def weighted_separation(points: ClassPoints) -> Callable[[Floats], Floats]:
    """A function from pair weights (classes × classes) to each feature's weighted separation."""
    left, right = factors(points)
    return lambda weights: 2 * np.einsum("dkm,dkm->m", left, weights.astype(np.float32) @ right)


def factors(points: ClassPoints) -> tuple[Floats, Floats]:
    """A pair's separation is a sum of products of these, so no pairs × markers array is needed."""
    centred = points.places - points.places.mean(axis=1, keepdims=True)
    scaled = centred * points.call_rates
    left = np.concatenate([(scaled * centred).sum(axis=0, keepdims=True), -scaled])
    return left, np.concatenate([points.call_rates[None], scaled])
