"""A text file's bytes, as blocks of lines."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Ints, spans
from snpselect.core.limits import MAX_LINE_CHARACTERS
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError
from snpselect.io.files import decoded, encoding_of
from snpselect.io.tables.lines import BLANK, Lines, Spans

BLOCK_CHARACTERS = 2**21
# Lines that are never split into cells take less memory, so more can share each block's costs.
_BLOCKS_IN_SPANS = 16
# For the end of a block's last line, so that the block is seldom moved.
_SPARE_BYTES = 2**18
_IN_CACHE = 2**18
_LINE_END = ord("\n")


class TextFile:
    """`legacy` is its encoding, unless it is Unicode or `encoding` is given."""

    def __init__(
        self, path: Path, stream: io.BufferedReader, encoding: str | None, legacy: str | None = None
    ) -> None:
        self._path = path
        self._stream = stream
        self._encoding = encoding or encoding_of(stream, legacy)
        self._next_number = 1

    def lines(self) -> Iterator[Lines]:
        return map(self._lines_of, self._blocks(BLOCK_CHARACTERS))

    def spans(self) -> Iterator[Spans]:
        """What `lines` has not yet given. Plain ASCII is searched once, and never copied."""
        for block in self._blocks(BLOCK_CHARACTERS * _BLOCKS_IN_SPANS):
            found = self._plain_spans(block) or self._lines_of(block).spans()
            if len(found.numbers):
                yield found

    def _plain_spans(self, block: pa.Buffer) -> Spans | None:
        from snpselect.kernels.plain_text import find_line_ends

        content = np.frombuffer(block, np.uint8)
        room = np.empty(len(content) // 16, np.int64)
        ends = room[: find_line_ends(content, room)].copy()
        if not len(ends) or ends[-1] != len(content) - 1:
            return None
        starts = np.append(0, ends[:-1] + 1)
        if np.isin(content[starts], [*BLANK.encode(), _LINE_END]).any():
            return None
        return Spans(content, starts, ends, self._numbers(len(ends)))

    def _numbers(self, count: int) -> Ints:
        self._next_number += count
        return np.arange(self._next_number - count, self._next_number)

    def _lines_of(self, buffer: pa.Buffer) -> Lines:
        block = buffer.to_pybytes()
        if b"\0" in block:
            raise SnpselectError(
                f"{self._path} is not a text file, or is damaged: it has zero bytes."
            )
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not block.isascii():
            block = block.removeprefix(codecs.BOM_UTF8)
            _require_utf8(self._path, block, self._next_number, self._encoding)
        lines = _split(block)
        lines = _with_cells_rejoined(lines) if b'"' in block else lines
        ended = block.endswith(b"\n")
        whole = len(lines) - ended
        return Lines(lines[:whole], self._numbers(whole), open_ended=not ended).filled()

    def _blocks(self, size: int) -> Iterator[pa.Buffer]:
        """In UTF-8. Each ends with a line."""
        read = self._read if codecs.lookup(self._encoding).name == "utf-8" else self._recoded
        while block := read(size):
            yield block

    def _read(self, size: int) -> pa.Buffer:
        # Arrow keeps its memory for the next block: fresh memory costs more than reading does.
        block = pa.allocate_buffer(size + _SPARE_BYTES, resizable=True)
        filled = self._stream.readinto(memoryview(block).cast("B")[:size])
        rest = self._rest_of_line(self._stream)
        block.resize(filled + len(rest))
        np.frombuffer(block, np.uint8)[filled:] = np.frombuffer(rest, np.uint8)
        return block

    def _recoded(self, size: int) -> pa.Buffer:
        text = self._decoded.read(size) + self._rest_of_line(self._decoded)
        return pa.py_buffer(text.encode(errors="surrogatepass"))

    @cached_property
    def _decoded(self) -> io.TextIOWrapper:
        return decoded(self._stream, self._encoding)

    def _rest_of_line[Line: (str, bytes)](self, stream: IO[Line]) -> Line:
        rest = stream.readline(MAX_LINE_CHARACTERS)
        if len(rest) == MAX_LINE_CHARACTERS:
            raise SnpselectError(
                f"{self._path} has a line of over {MAX_LINE_CHARACTERS:,} characters, "
                "which is the limit."
            )
        return rest


def _require_utf8(path: Path, block: bytes, first: int, encoding: str) -> None:
    try:
        block.decode()
    except UnicodeDecodeError as error:
        line = first + block.count(b"\n", 0, error.start)
        raise SnpselectError(
            f"{path}, line {line}: a byte is not {encoding} text. Correct it or, if "
            "the whole file is in another encoding, name that: --encoding cp1252 is usual."
        ) from None


def _split(block: bytes) -> pa.StringArray:
    """A copy, as its lines. NumPy finds their ends several times faster than Arrow does."""
    content = np.frombuffer(block, np.uint8)
    parts = spans(len(content), _IN_CACHE)
    ends = np.concatenate(
        [[], *(part.start + np.flatnonzero(content[part] == _LINE_END) for part in parts)]
    )
    # Lines and their ends take turns.
    offsets = np.concatenate([[0], np.add.outer(ends, [0, 1]).ravel(), [len(block)]]).astype(
        np.int32
    )
    pieces = pa.StringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(block)
    )
    return pieces.take(np.arange(0, len(pieces), 2))


def _with_cells_rejoined(text: pa.StringArray) -> pa.StringArray:
    """A quoted cell may run over several lines. Those after its first are left blank."""
    odd = np.flatnonzero(numbers(pc.count_substring(text, '"')) % 2).tolist()
    lines = text.to_pylist() if odd else []
    while len(odd) > 1:
        start = odd.pop(0)
        if re.search(r'(^|[,;\t])"([^"]|"")*$', lines[start]):
            end = odd.pop(0) + 1
            lines[start:end] = [" ".join(lines[start:end])] + [""] * (end - start - 1)
    return pa.array(lines) if lines else text
