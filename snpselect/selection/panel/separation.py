"""How far markers part pairs of classes."""

from collections.abc import Callable

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats
from snpselect.core.locus_type import ClassPoints


def separation(points: ClassPoints, first: ClassCodes, second: ClassCodes) -> Floats:
    """Pairs × markers."""
    squares = sum((axis[first] - axis[second]) ** 2 for axis in points.places)
    return squares * points.call_rates[first] * points.call_rates[second]


def all_separations(points: ClassPoints, marker: int) -> Floats:
    """Classes × classes, at one marker."""
    places = points.places[:, :, marker]
    rates = points.call_rates[:, marker]
    squares = ((places[:, :, None] - places[:, None]) ** 2).sum(axis=0)
    return np.asarray(squares * rates[:, None] * rates)


def weighted_separation(points: ClassPoints) -> Callable[[Floats], Floats]:
    """A function from pair weights (classes × classes) to each marker's weighted separation.

    That sum is a quadratic form in the weights, so no pairs × markers array is needed.
    """
    centred = points.places - points.places.mean(axis=1, keepdims=True)
    scaled = centred * points.call_rates
    right = np.concatenate([points.call_rates[None], scaled])
    left = np.concatenate([(scaled * centred).sum(axis=0, keepdims=True), -scaled])
    return lambda weights: 2 * np.einsum("dkm,dkm->m", left, weights.astype(np.float32) @ right)
