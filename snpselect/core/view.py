"""What a learner sees of a dataset: some markers in some samples, transformed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from snpselect.core.arrays import Bools, Floats, MarkerRows, SampleRows, ratio
from snpselect.core.dataset import Dataset
from snpselect.core.settings.values import TransformSettings

# Transformed values that a dataset keeps: 256 MiB. Folds may each have their own transform.
_MOST_KEPT = 2**25
_MOST_TRANSFORMS = 8


@dataclass(frozen=True)
class Transform:
    """What is done to each expression value. Genotypes stay as they are."""

    cpm: bool = False
    # The generalised logarithm is log2 well above this value, and linear through zero.
    log_knee: float | None = None

    def describe(self) -> str:
        steps = {"counts per million": self.cpm, "log2": self.log_knee is not None}
        return ", then ".join(step for step, taken in steps.items() if taken)

    def values(self, dataset: Dataset, markers: MarkerRows, rows: SampleRows) -> Floats:
        values = dataset.values(markers, rows)
        if self.cpm:
            values *= ratio(1e6, dataset.library_sizes[rows], np.nan)
        if knee := self.log_knee:
            values = np.arcsinh(values / knee) / np.log(2) + np.log2(knee / 2)
        return values


@dataclass(frozen=True, eq=False)
class View:
    """The transformed values of some markers in some samples, read on demand."""

    dataset: Dataset
    markers: MarkerRows
    rows: SampleRows
    transform: Transform = Transform()

    def blocks(self) -> Iterator[slice]:
        return self.dataset.blocks(len(self.markers))

    def of_rows(self, rows: SampleRows) -> Self:
        return replace(self, rows=rows)

    def of_markers(self, markers: MarkerRows) -> Self:
        return replace(self, markers=markers)

    def missing(self, part: slice = slice(None)) -> Bools:
        """Markers × samples."""
        dataset = self.dataset
        missing = dataset.decoded(dataset.loci.missing, self.markers[part], self.rows)
        if self.transform.cpm:  # A sample with no reads has no values.
            return missing | (dataset.library_sizes[self.rows] == 0)
        return missing

    def values(self, part: slice = slice(None)) -> Floats:
        """Markers × samples, with NaN for missing."""
        markers = self.markers[part]
        if self.transform.log_knee and (kept := _Logarithms.of(self.dataset, self.transform)):
            return kept.at(self.dataset, markers).take(self.rows, axis=1)
        return self.transform.values(self.dataset, markers, self.rows)


class _Logarithms:
    """Each marker's transformed values, from when they are first asked for.

    Every fold and classifier reads them many times, and a logarithm costs more than the rest.
    """

    def __init__(self, dataset: Dataset, transform: Transform) -> None:
        self._transform = transform
        self._values = np.empty(dataset.matrix.shape)
        self._done = np.zeros(dataset.n_markers, bool)

    @classmethod
    def of(cls, dataset: Dataset, transform: Transform) -> _Logarithms | None:
        """None if there is no room for them."""
        room = min(_MOST_TRANSFORMS, _MOST_KEPT // (dataset.n_markers * len(dataset.samples)))
        kept = dataset.memo.get(cls, {})
        if room and transform not in kept:
            # A new dictionary, since other threads may be reading the old.
            kept = dict([*kept.items(), (transform, cls(dataset, transform))][-room:])
            dataset.memo[cls] = kept
        return kept.get(transform)

    def at(self, dataset: Dataset, markers: MarkerRows) -> Floats:
        if len(new := markers[~self._done[markers]]):
            everyone = np.arange(len(dataset.samples))
            self._values[new] = self._transform.values(dataset, new, everyone)
            self._done[new] = True
        return self._values[markers]


def view_of(
    dataset: Dataset, markers: MarkerRows, rows: SampleRows, settings: TransformSettings
) -> View:
    return View(dataset, markers, rows, dataset.loci.learn_transform(dataset, rows, settings))
