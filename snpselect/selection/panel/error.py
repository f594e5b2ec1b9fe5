"""The error that a panel is expected to make, from the distances between its classes."""

import numpy as np

from snpselect.core.arrays import Floats

# The error of a pair falls a little faster than its Bhattacharyya distance says.
_STEEPNESS = 1.2


def confusion(distance: Floats) -> Floats:
    """The chance that a sample is taken for one rival class: a normal tail."""
    steep = distance * _STEEPNESS
    return np.exp(-steep) / (np.sqrt(np.pi * steep) + np.sqrt(np.pi * steep + 4))


def expected_error(distances: Floats) -> Floats:
    """The mean over classes, from their distances to their rivals along the last axis."""
    confused = confusion(distances)
    odds = (confused / (1 - confused)).sum(axis=-1)
    return np.asarray((odds / (1 + odds)).mean(axis=-1))


def stabilised(error: Floats) -> Floats:
    """On the arcsine scale, where a step is as easy to detect at any level of error."""
    return np.arcsin(np.sqrt(error))


def slopes(distance: Floats) -> Floats:
    """How fast `confusion` falls, up to a common factor."""
    steep = distance * _STEEPNESS
    return np.asarray(np.exp(np.maximum(steep.min() - steep, -30)) / np.sqrt(steep + 0.05))


def pair_weights(distance: Floats) -> Floats:
    """The slope of the expected error in each pair's distance, summing to one.

    A class's distance to itself is infinite. One that is lost among many others counts for less,
    since it can be wrong only once.
    """
    weights = slopes(distance) / (1 + confusion(distance).sum(axis=1, keepdims=True)) ** 2
    return np.asarray((weights + weights.T) / (2 * weights.sum()))
