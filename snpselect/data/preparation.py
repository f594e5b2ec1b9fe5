"""From stored values to what a learner sees: normalised, logged, filled and scaled."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from snpselect.data.arrays import Floats, Ints, aligned_zeros, ratio, spread
from snpselect.data.dataset import Dataset
from snpselect.data.limits import MAX_DENSE_VALUES, check_limit
from snpselect.messages import SnpselectError
from snpselect.settings.learning import ScaleSettings, TransformSettings

HIGHEST_LOGGED = 50
_GENES_INSPECTED = 2000
_FEWEST_GENES_OF_A_LIBRARY = 100


@dataclass(frozen=True)
class Transform:
    """What is done to each expression value. Genotypes stay as they are."""

    cpm: bool = False
    # The generalised logarithm is log2 well above this value, and linear through zero.
    log_knee: float | None = None

    def describe(self) -> str:
        steps = ["counts per million"] * self.cpm + ["log2"] * (self.log_knee is not None)
        return ", then ".join(steps)


@dataclass(frozen=True, eq=False)
class View:
    """The transformed values of some markers in some samples, read on demand."""

    dataset: Dataset
    markers: Ints
    rows: Ints
    transform: Transform = Transform()

    def blocks(self) -> Iterator[slice]:
        return self.dataset.blocks(len(self.markers))

    def of_rows(self, rows: Ints) -> Self:
        return replace(self, rows=rows)

    def of_markers(self, markers: Ints) -> Self:
        return replace(self, markers=markers)

    def values(self, part: slice = slice(None)) -> Floats:
        """Markers × samples, with NaN for missing."""
        values = self.dataset.values(self.markers[part], self.rows)
        if self.transform.cpm:
            values *= ratio(1e6, self.dataset.library_sizes[self.rows], np.nan)
        if knee := self.transform.log_knee:
            values = np.arcsinh(values / knee) / np.log(2) + np.log2(knee / 2)
        return values


def looks_like_counts(values: Floats) -> bool:
    """`values` is genes × samples."""
    present = values[~np.isnan(values)]
    if len(values) < _FEWEST_GENES_OF_A_LIBRARY or not len(present):
        return False
    return bool(
        present.min() >= 0
        and present.max() >= HIGHEST_LOGGED
        and (present == present.round()).all()
    )


def learn_transform(dataset: Dataset, rows: Ints, settings: TransformSettings) -> Transform:
    """Settle `auto` from these samples alone."""
    if dataset.is_genotypes or settings.normalize == settings.log == "none":
        return Transform()
    asked = "transform", settings.normalize, settings.log
    return dataset.learned(asked, [rows], lambda: _judge_transform(dataset, rows, settings))


def _judge_transform(dataset: Dataset, rows: Ints, settings: TransformSettings) -> Transform:
    values = dataset.values(spread(dataset.n_markers, _GENES_INSPECTED), rows)
    cpm = settings.normalize == "cpm" or (
        settings.normalize == "auto" and looks_like_counts(values)
    )
    present = values[~np.isnan(values)]
    if cpm and (present < 0).any():
        raise SnpselectError(f"{dataset.name} has negative values, so --normalize cpm can't apply.")
    if settings.log == "none" or not len(present):
        return Transform(cpm)
    low, middle, high = np.quantile(present, [0.01, 0.5, 0.99])
    unlogged = high > max(100, -3 * low) or (present.min() > 0 and high > 5 * middle)
    if settings.log == "auto" and not (cpm or unlogged):
        return Transform(cpm)
    if present.min() < 0:  # Negative intensities show how wide the background noise is.
        return Transform(cpm, 2 * float(np.median(-present[present < 0])))
    return Transform(cpm, 2.0 if cpm or present.min() == 0 else min(2.0, float(present.min())))


def view_of(dataset: Dataset, markers: Ints, rows: Ints, settings: TransformSettings) -> View:
    return View(dataset, markers, rows, learn_transform(dataset, rows, settings))


def row_means(values: Floats) -> Floats:
    """Means that skip NaN; zero for a row with no value."""
    present = ~np.isnan(values)
    return ratio(np.where(present, values, 0).sum(axis=1, dtype=float), present.sum(axis=1))


def unit_rows(values: Floats) -> Floats:
    """Rows centred and of length one, so that their products are correlations."""
    centred = values - row_means(values)[:, None].astype(values.dtype)
    centred[np.isnan(centred)] = 0
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    return centred * ratio(1, lengths * _varies(values))[:, None].astype(values.dtype)


def sample_span(values: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Markers × samples in as few coordinates as lose nothing, and the way back for weights.

    Weights learned from these samples lie in their span, so with far more markers than samples
    a learner can work there.
    """
    if len(values) <= 2 * values.shape[1]:
        return values, lambda weights: weights
    strengths, directions = np.linalg.eigh((values.T @ values).astype(float))
    kept = strengths >= max(strengths[-1] * 1e-6, 0)
    lengths, directions = np.sqrt(np.maximum(strengths[kept], 1e-12)), directions[:, kept]
    return (
        directions * lengths
    ).T, lambda weights: values @ (directions / lengths @ weights).astype(values.dtype)


def _varies(values: Floats) -> Floats:
    """Exact, where a computed variance would be rounding noise."""
    return np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)


@dataclass(frozen=True, eq=False)
class Scaling:
    """Per marker: what replaces a missing value, and the centre and factor applied after."""

    fill: Floats
    centre: Floats
    factor: Floats
    # Of the scaled values.
    variance: Floats

    @classmethod
    def learn(cls, view: View, settings: ScaleSettings) -> Self:
        standard = settings.scale == "standard" or (
            settings.scale == "auto" and not view.dataset.is_genotypes
        )
        learned = np.empty((4, len(view.markers)))
        for part in view.blocks():
            values = view.values(part)
            fill = row_means(values) if settings.fill == "mean" else _row_medians(values)
            varies = _varies(values)
            np.copyto(values, fill[:, None], where=np.isnan(values), casting="same_kind")
            variance = values.var(axis=1) * varies
            factor = ratio(1, np.sqrt(variance)) if standard else np.ones(len(values))
            learned[:, part] = fill, values.mean(axis=1, dtype=float), factor, variance * factor**2
        return cls(*learned)

    def apply(self, view: View, part: slice) -> Floats:
        """A block of markers × samples, as float32."""
        values = view.values(part)
        np.copyto(values, self.fill[part, None], where=np.isnan(values), casting="same_kind")
        values -= self.centre[part, None].astype(values.dtype)
        if (self.factor[part] != 1).any():
            values *= self.factor[part, None].astype(values.dtype)
        return values.astype(np.float32, copy=False)

    def dense(self, view: View, spare_columns: int = 0) -> Floats:
        """All of the view at once, followed by columns of zeros."""
        size = len(view.markers) * len(view.rows)
        check_limit(
            size,
            MAX_DENSE_VALUES,
            "values (markers × samples) at once",
            "Use `rank` and `cutoff` first.",
        )
        values = aligned_zeros((len(view.markers), len(view.rows) + spare_columns))
        for part in view.blocks():
            values[part, : len(view.rows)] = self.apply(view, part)
        return values


def _row_medians(values: Floats) -> Floats:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nan_to_num(np.nanmedian(values, axis=1))


def class_moments(values: Floats, classes: Ints, n_classes: int) -> tuple[Floats, Floats, Floats]:
    """Counts and means (classes × markers), and the values less their class's mean.

    Missing values are left out, and have a residual of zero.
    """
    members = np.eye(n_classes, dtype=values.dtype)[:, classes]
    present = ~np.isnan(values)
    counts = members @ present.T
    means = ratio(members @ np.where(present, values, 0).T, counts)
    return counts, means, np.where(present, values - means.T.take(classes, axis=1), 0)
