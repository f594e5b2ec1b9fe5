"""Packed genotypes in a file, read on demand so that memory doesn't follow their size."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from snpselect.core.arrays import Array, spans
from snpselect.core.limits import check_shape
from snpselect.core.messages import SnpselectError
from snpselect.io.scratch import append
from snpselect.loci.biallelic.packing import Packed, pack, packed_width, unpack

_READ_THROUGH_BYTES = 2**14
_LONGEST_READ = 2**22
# A file this small is read once, and held.
_MOST_HELD = 2**24
_STRIP_BYTES = 2**25
_BLOCK_CALLS = 2**22


class UnseenFileError(Exception):
    """This machine lacks the file, or has another of that name."""


class Address(NamedTuple):
    """Enough for another machine to open a file, and to know that it is the same."""

    path: Path
    rows: int
    samples: int
    start: int
    state: tuple[int, int]

    def open(self) -> PackedFile:
        try:
            file = PackedFile.at(self.path, self.rows, self.samples, self.start)
        except OSError:
            raise UnseenFileError from None
        if file.address != self:
            raise UnseenFileError
        return file


class PackedFile:
    """It owns the descriptor. Its rows begin at byte `start`."""

    address: Address | None = None
    # If it is a scratch file: where others that are made from it belong.
    folder: Path | None = None

    def __init__(self, path: Path, descriptor: int, rows: int, samples: int, start: int) -> None:
        self.path = path
        self.descriptor = descriptor
        self.start = start
        self.shape = (rows, packed_width(samples))
        self.last_byte_mask = np.uint8(0xFF >> 2 * (-samples % 4))
        weakref.finalize(self, os.close, descriptor)

    @classmethod
    def at(cls, path: Path, rows: int, samples: int, start: int) -> PackedFile:
        file = cls(path, os.open(path, os.O_RDONLY), rows, samples, start)
        facts = os.fstat(file.descriptor)
        state = facts.st_size, facts.st_mtime_ns
        file.address = Address(path.absolute(), rows, samples, start, state)
        return file

    def __reduce__(self) -> Any:
        # The file may be gone, or out of sight, where a pickle is opened.
        return np.asarray, (self[:],)

    def __len__(self) -> int:
        return self.shape[0]

    def columns(self, part: slice) -> Array:
        """These bytes of every row."""
        out = np.empty((len(self), part.stop - part.start), np.uint8)
        for number, row in enumerate(out):
            self._fill(row, number, part.start)
        return out

    @cached_property
    def _whole(self) -> Array:
        return self._read(0, self.shape[0])

    def __getitem__(self, markers: Any) -> Array:
        rows = np.arange(*markers.indices(self.shape[0])) if isinstance(markers, slice) else markers
        if self.shape[0] * self.shape[1] <= _MOST_HELD:
            return self._whole.take(rows, axis=0)
        if not len(rows) or (np.diff(rows) == 1).all():
            return self._read(rows[0] if len(rows) else 0, len(rows))
        order = np.argsort(rows)
        width = self.shape[1]
        rising = rows[order]
        out = np.empty((len(rows), width), np.uint8)
        # Near neighbours share one read.
        breaks = (np.diff(rising) * width > _READ_THROUGH_BYTES) | (
            np.diff(rising * width // _LONGEST_READ) > 0
        )
        starts = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(rows)]
        for start, stop in pairwise(starts):
            first = rising[start]
            if stop == start + 1:
                self._fill(out[order[start]], first)
                continue
            stretch = self._read(first, rising[stop - 1] - first + 1)
            out[order[start:stop]] = stretch[rising[start:stop] - first]
        return self._without_spare_bits(out)

    def _read(self, first: int, count: int) -> Array:
        block = np.empty((count, self.shape[1]), np.uint8)
        self._fill(block.reshape(-1), first)
        return self._without_spare_bits(block)

    def _fill(self, flat: Array, first: int, byte: int = 0) -> None:
        offset = self.start + first * self.shape[1] + byte
        while len(flat):
            got = os.preadv(self.descriptor, [flat.data], offset)
            if not got:
                raise SnpselectError(f"{self.path} changed while it was being read. Run again.")
            flat = flat[got:]
            offset = offset + got

    def _without_spare_bits(self, block: Array) -> Array:
        if self.last_byte_mask != 0xFF:
            block[:, -1] &= self.last_byte_mask
        return block


class PackedRows:
    """Blocks of rows: in memory or, given a folder, in a file there that has no name."""

    def __init__(self, samples: int, folder: Path | None) -> None:
        self._samples = samples
        self._folder = folder
        # It grows in place, where a list of blocks would have to be copied.
        self._held = bytearray()
        self._count = 0
        self._file = folder and tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def add(self, packed: Packed) -> None:
        packed = np.ascontiguousarray(packed)
        self._count += len(packed)
        if self._file and self._folder:
            append(self._file, packed, self._folder)
        else:
            self._held += packed.data
            check_shape(self._count, self._samples, len(self._held))

    def matrix(self) -> Any:
        if not self._file or not self._folder:
            return np.frombuffer(self._held, np.uint8).reshape(
                self._count, packed_width(self._samples)
            )
        with self._file:
            descriptor = os.dup(self._file.fileno())
        file = PackedFile(self._folder, descriptor, self._count, self._samples, 0)
        file.folder = self._folder
        return file


def rebuilt(source: Any, samples: int, blocks: Iterable[Packed]) -> Any:
    """A matrix of these blocks, which is kept where `source` is."""
    return packed_matrix(samples, source.folder if isinstance(source, PackedFile) else None, blocks)


def packed_matrix(samples: int, folder: Path | None, blocks: Iterable[Packed]) -> Any:
    rows = PackedRows(samples, folder)
    for block in blocks:
        rows.add(block)
    return rows.matrix()


def transposed_calls(packed: Any, calls: int) -> Any:
    """A row for each of the `calls` in a row of `packed`."""

    def blocks() -> Iterator[Packed]:
        for wide in spans(packed.shape[1], _STRIP_BYTES // len(packed)):
            strip = packed.columns(wide) if isinstance(packed, PackedFile) else packed[:, wide]
            for part in spans(strip.shape[1], min(256, _BLOCK_CALLS // len(packed))):
                left = calls - 4 * (wide.start + part.start)
                yield pack(np.ascontiguousarray(unpack(strip[:, part], left).T))

    return rebuilt(packed, len(packed), blocks())
