"""What a learner sees of a dataset: some markers in some samples, transformed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from snpselect.core.arrays import Bools, Floats, MarkerRows, SampleRows, ratio
from snpselect.core.dataset import Dataset
from snpselect.core.settings.values import TransformSettings


@dataclass(frozen=True)
class Transform:
    """What is done to each expression value. Genotypes stay as they are."""

    cpm: bool = False
    # The generalised logarithm is log2 well above this value, and linear through zero.
    log_knee: float | None = None

    def describe(self) -> str:
        steps = {"counts per million": self.cpm, "log2": self.log_knee is not None}
        return ", then ".join(step for step, taken in steps.items() if taken)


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
        missing = dataset.loci.missing(dataset.matrix[self.markers[part]], len(dataset.samples))
        if self.transform.cpm:  # A sample with no reads has no values.
            missing = missing | (dataset.library_sizes == 0)
        return dataset.of_rows(missing, self.rows)

    def values(self, part: slice = slice(None)) -> Floats:
        """Markers × samples, with NaN for missing."""
        values = self.dataset.values(self.markers[part], self.rows)
        if self.transform.cpm:
            values *= ratio(1e6, self.dataset.library_sizes[self.rows], np.nan)
        if knee := self.transform.log_knee:
            values = np.arcsinh(values / knee) / np.log(2) + np.log2(knee / 2)
        return values


def view_of(
    dataset: Dataset, markers: MarkerRows, rows: SampleRows, settings: TransformSettings
) -> View:
    return View(dataset, markers, rows, dataset.loci.learn_transform(dataset, rows, settings))
