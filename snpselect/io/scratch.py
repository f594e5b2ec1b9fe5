"""Scratch space on the disk, for what a reader can't hold. Its files have no name."""

import math
import mmap
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from snpselect.core.arrays import Array, spans
from snpselect.core.messages import SnpselectError

_MOST_HELD = 2**26
_BLOCK_BYTES = 2**21


def append(file: IO[bytes], content: Any, folder: Path) -> None:
    try:
        file.write(content)
        file.flush()
    except OSError as error:
        raise SnpselectError(
            f"{folder} could not be written: {error.strerror}. Older outputs are untouched."
        ) from None


class ScratchMatrix:
    """Zeros at first. Given a folder, a large one is mapped from a file there."""

    def __init__(self, shape: tuple[int, int], dtype: Any, folder: Path | None) -> None:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        self._map = _mapped_zeros(size, folder) if folder and size > _MOST_HELD else None
        self.values: Array = (
            np.ndarray(shape, dtype, self._map) if self._map else np.zeros(shape, dtype)
        )

    def release(self) -> None:
        """Give back the memory of what has been touched. The file keeps its values."""
        if self._map:
            self._map.madvise(mmap.MADV_DONTNEED)

    def blocks(self, rows: int, columns: int) -> Iterator[tuple[slice, Array]]:
        """Of its first rows and columns."""
        for part in spans(rows, _BLOCK_BYTES // max(columns, 1)):
            yield part, self.values[part, :columns]
            self.release()


def _mapped_zeros(size: int, folder: Path) -> mmap.mmap:
    # Written out, since a full disk under a sparse file would kill the process later.
    with tempfile.TemporaryFile(dir=folder) as file:
        for part in spans(size, _BLOCK_BYTES):
            append(file, bytes(part.stop - part.start), folder)
        return mmap.mmap(file.fileno(), size)
