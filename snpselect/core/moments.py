"""Means, correlations and spans of markers × samples arrays, with NaN for missing."""

from collections.abc import Callable

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, Floats, ratio


def row_means(values: Floats) -> Floats:
    """Means that skip NaN; zero for a row with no value."""
    present = ~np.isnan(values)
    return ratio(np.where(present, values, 0).sum(axis=1, dtype=float), present.sum(axis=1))


def row_medians(values: Floats) -> Floats:
    """As `row_means`. Sorting is several times quicker than NumPy's `nanmedian`."""
    if not values.shape[1]:
        return np.zeros(len(values))
    counts = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    middles = np.take_along_axis(np.sort(values), np.hstack([counts - 1, counts]) // 2, axis=1)
    return np.nan_to_num(middles.mean(axis=1))


def row_varies(values: Floats) -> Bools:
    """Exact, where a computed variance would be rounding noise."""
    return np.asarray(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))


def unit_rows(values: Floats) -> Floats:
    """Rows centred and of length one, so that their products are correlations."""
    centred = values - row_means(values)[:, None].astype(values.dtype)
    centred[np.isnan(centred)] = 0
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    return centred * ratio(1, lengths * row_varies(values))[:, None].astype(values.dtype)


def class_moments(
    values: Floats, classes: ClassCodes, n_classes: int, weights: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """Counts and means (classes × markers), and the values less their class's mean.

    Missing values are left out, and have a residual of zero. `weights` are by sample.
    """
    members = np.eye(n_classes, dtype=values.dtype)[:, classes]
    if weights is not None:
        members = members * weights
    missing = np.isnan(values)
    residuals = values.copy()
    residuals[missing] = 0
    present = (~missing).astype(members.dtype)
    counts = members @ present.T
    means = ratio(members @ residuals.T, counts)
    residuals = residuals - means.T.take(classes, axis=1)
    residuals *= present
    return counts, means, residuals


def sample_span(values: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Markers × samples in as few coordinates as lose nothing, and the way back for weights.

    Weights learned from these samples lie in their span, so with far more markers than samples
    a learner can work there.
    """
    if len(values) <= 2 * values.shape[1]:
        return values, lambda weights: weights
    strengths, directions = np.linalg.eigh((values.T @ values).astype(float))
    kept = strengths >= max(strengths[-1] * 1e-6, 0)
    lengths = np.sqrt(np.maximum(strengths[kept], 1e-12))
    directions = directions[:, kept]

    def to_markers(weights: Floats) -> Floats:
        return values @ (directions / lengths @ weights).astype(values.dtype)

    return (directions * lengths).T, to_markers
