"""Features for learners that take numbers: any locus type's values, filled and scaled."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.core.arrays import Array, Floats, MarkerRows, aligned_zeros, flagged, ratio
from snpselect.core.association import differs_by_class, missing_by_class
from snpselect.core.limits import MAX_DENSE_VALUES, check_limit
from snpselect.core.messages import SnpselectError
from snpselect.core.moments import row_medians, row_varies
from snpselect.core.settings.values import ScaleSettings
from snpselect.core.stored import Plain, Section, arrays_to_json
from snpselect.core.view import View

# Between classes. What a gap does to a kernel goes with its square, so less is lost in noise.
_CLASS_CALL_RATE = 0.02
# Scaled values are squared in float32. A marker that varies only by rounding reaches 1e17.
_LARGEST_SCALED = 1e18
# Summed over the markers. Squared distances, which are many times this, must fit in float32.
_LARGEST_VARIANCE = 1e30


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
            markers, samples = flagged(missing)
            if len(markers):
                uneven[part], lacking[part] = missing_by_class(missing, classes)
                failures += np.bincount(samples[~uneven[part][markers]], minlength=len(view.rows))
            calls = len(view.rows) - np.bincount(markers, minlength=len(values))
            call_rate[part] = calls / len(view.rows)
            varies = row_varies(values)
            medians = row_medians(values) if settings.fill == "median" else None
            values[markers, samples] = 0
            totals = values.sum(axis=1, dtype=float)
            fill[part] = ratio(totals, calls) if medians is None else medians
            centre[part] = totals / len(view.rows) + (1 - call_rate[part]) * fill[part]
            values[markers, samples] = fill[part][markers]
            values -= centre[part, None].astype(values.dtype)
            variance[part] = np.square(values, out=values).mean(axis=1) * varies

        uneven |= differs_by_class(failures / max((~uneven).sum(), 1), classes, _CLASS_CALL_RATE)
        variance[uneven] = ratio(variance, call_rate)[uneven]
        scatter = np.sqrt(variance) * uneven if (uneven & ~lacking).any() else None
        loci = view.dataset.loci
        standard = settings.scale == "standard" or (settings.scale == "auto" and loci.scaled)
        factor = (ratio(1, np.sqrt(variance)) if standard else 1.0) * ~lacking
        if (variance * factor**2).sum() > _LARGEST_VARIANCE:
            raise SnpselectError(
                f"{view.dataset.name} has values too large to use unscaled. Leave out --scale none."
            )
        return cls(
            fill,
            centre,
            factor,
            variance * factor**2,
            scatter,
            loci.read_noise(view, classes, centre),
        )

    def to_json(self) -> Plain:
        """All that new samples need."""
        return arrays_to_json(
            fill=self.fill, centre=self.centre, factor=self.factor, variance=self.variance
        )

    @classmethod
    def from_json(cls, stored: Section, sizes: Floats) -> Self:
        """`sizes` are those of each marker's values, which its factor must be in scale with."""
        fill = stored.numbers("fill", sizes.shape)
        centre = stored.numbers("centre", sizes.shape)
        factor = stored.numbers("factor", sizes.shape, low=0)
        scaled = np.max([sizes, np.abs(fill), np.abs(centre)], axis=0) * factor
        stored.require("factor", (scaled <= _LARGEST_SCALED).all(), "in scale with the values")
        return cls(fill, centre, factor, stored.numbers("variance", sizes.shape, low=0))

    def filled(self, view: View, part: slice = slice(None)) -> Floats:
        values = view.values(part)
        markers, samples = flagged(np.isnan(values))
        values[markers, samples] = self.fill[part][markers]
        if self.scatter is not None:
            labelled = (view.dataset.labels[view.rows] != "")[samples]
            markers, samples = markers[labelled], samples[labelled]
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


def _signs(samples: Array, markers: MarkerRows) -> Floats:
    """A coin toss for each pair that is the same in any block, by splitmix64's mixing."""
    mixed = samples + markers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> 27) * np.uint64(0x94D049BB133111EB)
    return np.where(mixed >> 63, 1.0, -1.0)
