"""The contents of a gzip file. Those of BGZF's blocks are inflated on several threads."""

import io
import os
from collections.abc import Generator, Iterator
from functools import partial
from itertools import batched
from typing import IO, Any

import pyarrow as pa
from isal import igzip, isal_zlib

from snpselect.io.ahead import in_order

# A whole BGZF file ends with this block. Each of its blocks starts alike, up to its length.
_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_HEADER_BYTES = 18
_BLOCK_BYTES = 2**16
_BLOCKS_TOGETHER = 32
_NO_END = "its end-of-file block is missing"
IsalError: Any = isal_zlib.error


def is_whole_bgzf(stream: IO[bytes]) -> bool:
    """A BGZF file that is cut between two blocks is still valid gzip."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - len(_END)))
    is_whole = stream.read() == _END
    stream.seek(0)
    return is_whole


def gunzipped(stream: io.BufferedReader) -> io.RawIOBase:
    if _is_bgzf(stream.peek()) and stream.seekable() and not is_whole_bgzf(stream):
        raise EOFError(_NO_END)
    return _Joined(_contents(stream))


def _is_bgzf(header: bytes) -> bool:
    return header[:4] == _END[:4] and header[10:16] == _END[10:16]


def _contents(stream: IO[bytes]) -> Generator[Any]:
    header = b""

    def blocks() -> Iterator[bytes]:
        nonlocal header
        block = _END
        while _is_bgzf(header := stream.read(_HEADER_BYTES)):
            length = int.from_bytes(header[-2:], "little") + 1
            yield (block := header + stream.read(max(length - _HEADER_BYTES, 0)))
        if block != _END and not header:
            raise EOFError(_NO_END)

    yield from in_order(_inflated, batched(blocks(), _BLOCKS_TOGETHER, strict=False))
    # Plain gzip: all of the file, or what `cat` put after BGZF.
    with igzip.open(_Joined(_rest(header, stream))) as plain:
        yield from iter(partial(plain.read, _BLOCK_BYTES), b"")


def _rest(header: bytes, stream: IO[bytes]) -> Generator[bytes]:
    yield header
    yield from iter(partial(stream.read, _BLOCK_BYTES), b"")


def _inflated(blocks: tuple[bytes, ...]) -> pa.Buffer:
    # Arrow keeps its memory for the next block, where Python's would be mapped afresh each time.
    contents = pa.allocate_buffer(len(blocks) * _BLOCK_BYTES + 1)
    with igzip.open(io.BytesIO(b"".join(blocks))) as stream:
        size = stream.readinto(contents)
    if size == len(contents):
        raise OSError("a block is larger than BGZF allows")
    return contents[:size]


class _Joined(io.RawIOBase):
    """Pieces of bytes, as one stream."""

    def __init__(self, pieces: Generator[Any]) -> None:
        self._pieces = pieces
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Fills it, so that one `peek` shows a whole head."""
        room = memoryview(buffer).cast("B")
        filled = 0
        while filled < len(room):
            if not self._left:
                if (piece := next(self._pieces, None)) is None:
                    break
                self._left = memoryview(piece).cast("B")
            size = min(len(room) - filled, len(self._left))
            room[filled : filled + size] = self._left[:size]
            self._left = self._left[size:]
            filled += size
        return filled

    def close(self) -> None:
        self._pieces.close()
        super().close()
