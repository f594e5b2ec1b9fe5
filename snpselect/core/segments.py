"""Runs of consecutive rows, one run for each marker."""

from functools import cached_property

import numpy as np

from snpselect.core.arrays import Array, Bools, Ints


class Segments:
    """A SNP or a gene has one row, and a locus with more alleles has a row for each."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.starts: Ints = sizes.cumsum() - sizes
        self.total = int(sizes.sum())
        self.several: Bools = sizes > 1

    @classmethod
    def single(cls, count: int) -> Segments:
        return cls(np.ones(count, int))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, chosen: Ints | Bools | slice) -> Segments:
        return Segments(self.sizes[chosen])

    @cached_property
    def owners(self) -> Ints:
        """By row: its segment."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def places(self) -> Ints:
        """By row: its place in its segment."""
        return np.arange(self.total) - self.starts[self.owners]

    def rows(self, chosen: Ints | Bools | slice) -> Ints:
        """Those of these segments, in their order."""
        part = self[chosen]
        return np.repeat(self.starts[chosen] - part.starts, part.sizes) + np.arange(part.total)

    def spread(self, values: Array) -> Array:
        """Along the last axis: from a value for each segment to one for each row."""
        return values if self._are_single else values.take(self.owners, axis=-1)

    def sum(self, values: Array) -> Array:
        """Along the last axis. No segment may be empty."""
        return self.reduce(np.add, values)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        if self._are_single:
            return values
        # `reduceat` is slow for each segment, and most may have one row.
        reduced = values.take(self.starts, axis=-1)
        rows, starts = self._longer
        reduced[..., self.several] = operation.reduceat(values.take(rows, axis=-1), starts, axis=-1)
        return reduced

    def argmax(self, values: Array) -> Ints:
        """By segment: the first row that has its highest value."""
        highest = np.flatnonzero(values == self.spread(self.reduce(np.maximum, values)))
        return highest[np.searchsorted(highest, self.starts)]

    @cached_property
    def _are_single(self) -> bool:
        return bool((self.sizes == 1).all())

    @cached_property
    def _longer(self) -> tuple[Ints, Ints]:
        return self.rows(self.several), self[self.several].starts
