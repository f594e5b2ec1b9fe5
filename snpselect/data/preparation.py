"""From stored values to what a learner sees: normalised, logged, filled and scaled."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from snpselect.data.arrays import Array, Floats, Ints, aligned_zeros, ratio, spread
from snpselect.data.association import differs_by_class, missing_by_class
from snpselect.data.dataset import Dataset
from snpselect.data.limits import MAX_DENSE_VALUES, check_limit
from snpselect.messages import SnpselectError
from snpselect.settings.learning import ScaleSettings, TransformSettings

HIGHEST_LOGGED = 50
GENES_INSPECTED = 2000
_FEWEST_GENES_OF_A_LIBRARY = 100
# Values rounded to one decimal are whole a tenth of the time.
_WHOLE_SHARE = 0.2
_ZERO_SHARE = 0.001
# Between deep and shallow samples; tables that are already normalised stay under this.
_UNEVEN_DEPTH = 1.25
# Between classes: more than a few changed genes can move a median.
_CLASS_DEPTH = 1.1
# The logarithm of fewer reads is biased low, and so would carry the depth.
_READS_TO_LOG = 10
# Between classes: the median gene's shift in standard deviations, and the share of zeros.
_CLASS_LEVEL = 0.5
_CLASS_ZEROS = 0.01
# Fewer genes may be a signature, all of which do rise together.
_FEWEST_FOR_A_LEVEL = 30
# Between classes. What a gap does to a kernel goes with its square, so less is lost in noise.
_CLASS_CALL_RATE = 0.02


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


def looks_like_counts(values: Floats, classes: Ints) -> bool:
    """Whether samples' values rise and fall with their depth. `values` is genes × samples."""
    present = values[~np.isnan(values)]
    if len(values) < _FEWEST_GENES_OF_A_LIBRARY or not len(present):
        return False
    if present.min() < 0 or present.max() < HIGHEST_LOGGED:
        return False
    whole = np.mean(present == present.round())
    if whole == 1:
        return True
    # Estimated counts have fractions, but unlike intensities they have zeros or whole numbers too.
    estimated = whole >= _WHOLE_SHARE or np.mean(present == 0) >= _ZERO_SHARE
    depths = log_depths(values)
    uneven = np.ptp(np.quantile(depths, [0.1, 0.9])) > np.log(_UNEVEN_DEPTH)
    return bool((estimated and uneven) or depth_follows_class(depths, classes))


def log_depths(values: Floats) -> Floats:
    """Each sample's median log ratio to the usual sample, over the better expressed genes."""
    usual = row_means(values)
    expressed = (usual >= np.median(usual)) & (usual > 0)
    ratios = _row_medians(values[expressed].T / usual[expressed]) if expressed.any() else values[0]
    return np.log(np.fmax(ratios, 1e-3))


def depth_follows_class(depths: Floats, classes: Ints) -> bool:
    return differs_by_class(depths, classes, np.log(_CLASS_DEPTH))


def level_follows_class(values: Floats, classes: Ints) -> bool:
    """On any scale: whether most genes are higher, or more are zero, in some classes."""
    if len(values) < _FEWEST_FOR_A_LEVEL:
        return False
    levels = _row_medians(unit_rows(values).T) * np.sqrt(values.shape[1])
    zeros = (values == 0).mean(axis=0)
    return differs_by_class(levels, classes, _CLASS_LEVEL) or differs_by_class(
        zeros, classes, _CLASS_ZEROS
    )


def learn_transform(dataset: Dataset, rows: Ints, settings: TransformSettings) -> Transform:
    """Settle `auto` from these samples alone."""
    if dataset.is_genotypes or settings.normalize == settings.log == "none":
        return Transform()
    asked = "transform", settings.normalize, settings.log
    classes = dataset.classes_of(rows)
    return dataset.learned(
        asked, [rows, classes], lambda: _judge_transform(dataset, rows, classes, settings)
    )


def _judge_transform(
    dataset: Dataset, rows: Ints, classes: Ints, settings: TransformSettings
) -> Transform:
    values = dataset.values(spread(dataset.n_markers, GENES_INSPECTED), rows)
    cpm = settings.normalize == "cpm" or (
        settings.normalize == "auto" and looks_like_counts(values, classes)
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
    if cpm and depth_follows_class(log_depths(values), classes):
        shallow = max(float(np.quantile(dataset.library_sizes[rows], 0.25)), 1.0)
        return Transform(cpm, max(2.0, _READS_TO_LOG * 1e6 / shallow))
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
    # Where classes differ in call rate: how far to either side of `fill` a training sample's
    # missing value is put. Values that all sat at the mean would mark their class.
    scatter: Floats | None = None
    # Where classes differ in depth: by marker and by sample of the dataset, two factors of the
    # counting noise that deep training samples lack. Less noise would mark their class.
    read_noise: tuple[Floats, Floats] | None = None

    @classmethod
    def learn(cls, view: View, settings: ScaleSettings, supervised: bool = True) -> Self:
        """If `supervised`, a marker that many classes lack gets a factor of zero."""
        classes = (
            view.dataset.classes_of(view.rows) if supervised else np.zeros(len(view.rows), int)
        )
        fill, centre, variance, call_rate = np.empty((4, len(view.markers)))
        uneven, lacking = np.zeros((2, len(view.markers)), bool)
        failures = np.zeros(len(view.rows))
        for part in view.blocks():
            values = view.values(part)
            missing = np.isnan(values)
            if missing.any():
                uneven[part], lacking[part] = missing_by_class(missing, classes)
                failures += np.count_nonzero(missing[~uneven[part]], axis=0)
            call_rate[part] = 1 - np.count_nonzero(missing, axis=1) / len(view.rows)
            fill[part] = row_means(values) if settings.fill == "mean" else _row_medians(values)
            varies = _varies(values)
            np.copyto(values, fill[part, None], where=missing, casting="same_kind")
            centre[part] = values.mean(axis=1, dtype=float)
            variance[part] = values.var(axis=1) * varies

        uneven |= differs_by_class(failures / max((~uneven).sum(), 1), classes, _CLASS_CALL_RATE)
        variance[uneven] = ratio(variance, call_rate)[uneven]
        scatter = np.sqrt(variance) * uneven if (uneven & ~lacking).any() else None
        standard = settings.scale == "standard" or (
            settings.scale == "auto" and not view.dataset.is_genotypes
        )
        factor = (ratio(1, np.sqrt(variance)) if standard else 1.0) * ~lacking
        return cls(
            fill, centre, factor, variance * factor**2, scatter, _read_noise(view, classes, centre)
        )

    def stored(self) -> dict[str, Floats]:
        """All that new samples need."""
        return {name: getattr(self, name) for name in ("fill", "centre", "factor", "variance")}

    def filled(self, view: View, part: slice = slice(None)) -> Floats:
        values = view.values(part)
        missing = np.isnan(values)
        np.copyto(values, self.fill[part, None], where=missing, casting="same_kind")
        if self.scatter is not None:
            markers, samples = np.nonzero(missing & (view.dataset.labels[view.rows] != ""))
            hashes = view.dataset.sample_hashes[view.rows[samples]]
            signs = _signs(hashes, view.markers[part][markers])
            values[markers, samples] += signs * self.scatter[part][markers]
        if self.read_noise is not None:
            by_marker, by_sample = self.read_noise
            signs = _signs(~view.dataset.sample_hashes[view.rows], view.markers[part, None])
            values += signs * by_marker[part, None] * by_sample[view.rows]
        return values

    def apply(self, view: View, part: slice) -> Floats:
        """A block of markers × samples, as float32."""
        values = self.filled(view, part)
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


def _read_noise(view: View, classes: Ints, centre: Floats) -> tuple[Floats, Floats] | None:
    """What makes every class as noisy as the shallowest, if reads are Poisson counts."""
    if not view.transform.cpm:
        return None
    sizes = np.maximum(view.dataset.library_sizes[view.rows], 1)
    if not depth_follows_class(np.log(sizes), classes):
        return None
    per_read = np.exp(np.bincount(classes, np.log(1e6 / sizes)) / np.bincount(classes))
    by_sample = np.zeros(len(view.dataset.samples))
    by_sample[view.rows] = np.sqrt(per_read.max() - per_read)[classes]
    if not (knee := view.transform.log_knee):
        return np.sqrt(centre), by_sample
    per_million = np.maximum(knee * np.sinh((centre - np.log2(knee / 2)) * np.log(2)), 0)
    return np.sqrt(per_million / (per_million**2 + knee**2)) / np.log(2), by_sample


def _signs(samples: Array, markers: Ints) -> Floats:
    """A coin toss for each pair that is the same in any block, by splitmix64's mixing."""
    mixed = samples + markers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> 27) * np.uint64(0x94D049BB133111EB)
    return np.where(mixed >> 63, 1.0, -1.0)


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
