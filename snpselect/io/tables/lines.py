"""A file as a stream of non-blank lines."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Floats, Ints, spans
from snpselect.core.limits import MAX_LINE_CHARACTERS
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError
from snpselect.io.files import decoded, encoding_of
from snpselect.io.tables.numbers import matching

# Stands between cells once quotes are undone: no real cell holds it.
CELL_BREAK = "\x1f"
BLOCK_CHARACTERS = 2**21
# A VCF's calls are never split into cells, so more fit in memory, and share each block's costs.
_VCF_BLOCKS = 4
_IN_CACHE = 2**18
_LINE_END = ord("\n")
_FEWEST_OPENING_LINES = 8
_OPENING_COMMENTS, _MOST_COMMENTS = 30, 200_000
# In characters: of each line, and of them all.
_OPENING_WIDTH, _OPENING_SIZE = 400, 3000
_BLANK = ' \t,;|"\r' + CELL_BREAK


@dataclass(frozen=True)
class Lines:
    text: pa.StringArray
    numbers: Ints
    # Of a workbook or a Parquet table: lines × cells, with NaN where no number is stored.
    typed: Floats | None = None
    # Whether the last has no line end, and so may be cut short.
    open_ended: bool = False

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, part: slice | Ints) -> Lines:
        text = self.text[part] if isinstance(part, slice) else self.text.take(part)
        typed = None if self.typed is None else self.typed[part]
        return Lines(text, self.numbers[part], typed, self.open_ended)

    def without(self, pattern: str, starts: str = "") -> Lines:
        """`starts` are the characters that a match can open with, which spares most lines."""
        rows = np.arange(len(self))
        if starts and len(self):
            offsets = np.frombuffer(self.text.buffers()[1], np.int32)[self.text.offset :]
            content = np.frombuffer(self.text.buffers()[2] or b" ", np.uint8)
            firsts = content.take(offsets[: len(self)], mode="clip")
            is_empty = offsets[1 : len(self) + 1] == offsets[: len(self)]
            rows = rows[np.isin(firsts, list(starts.encode())) | is_empty]
        suspects = self.text if len(rows) == len(self) else self.text.take(rows)
        dropped = rows[numbers(pc.match_substring_regex(suspects, pattern))]
        return self[np.delete(np.arange(len(self)), dropped)] if len(dropped) else self

    def filled(self) -> Lines:
        return self.without(f"^[{_BLANK}]*$", _BLANK)


def up_to(end: str, blocks: Iterator[Lines], required: bool = False) -> Iterator[Lines]:
    """The lines before the first that matches `end`."""
    for lines in blocks:
        ends = np.flatnonzero(matching(lines.text, end))
        if len(ends):
            yield lines[: ends[0]]
            return
        yield lines
    if required:
        raise EOFError(f"it lacks the closing {end}")


class Text:
    """Look ahead with `peek`, consume a preamble with `pop`, and stream the rest."""

    def __init__(self, path: Path, coming: Iterator[Lines]) -> None:
        self.path = path
        self._coming = filter(None, coming)
        self._ahead: list[Lines] = []

    def peek(self, count: int) -> list[str]:
        while sum(len(lines.text) for lines in self._ahead) < count and (
            more := next(self._coming, None)
        ):
            self._ahead.append(more)
        found: list[str] = []
        for lines in self._ahead:
            found += lines.text[: count - len(found)].to_pylist()
        return found

    def opening(self) -> list[str]:
        """The start of each of its first lines: enough to know a format by.

        Of the comments that open it, which may be thousands, only the first few are given.
        """
        starts: list[str] = []
        comments = size = 0
        for at in count():
            if at == len(self._ahead):
                if not (more := next(self._coming, None)):
                    break
                self._ahead.append(more)
            lines = self._ahead[at]
            for part in spans(len(lines), _FEWEST_OPENING_LINES):
                for line in _starts(lines.text[part]):
                    is_comment = line.startswith("#") and len(starts) <= comments
                    comments += is_comment
                    if not is_comment or comments <= _OPENING_COMMENTS:
                        starts.append(line)
                        size += len(line) * (not is_comment)
                if size > _OPENING_SIZE or comments > _MOST_COMMENTS:
                    return starts
        return starts

    def last_ahead(self) -> list[str]:
        """The starts of the last few lines that have been read but not consumed."""
        return _starts(self._ahead[-1].text[-_FEWEST_OPENING_LINES:]) if self._ahead else []

    def pop(self) -> str | None:
        if not (found := self.peek(1)):
            return None
        self._ahead[0] = self._ahead[0][1:]
        if not len(self._ahead[0].text):
            del self._ahead[0]
        return found[0]

    def pop_until(self, pattern: str) -> list[str]:
        """Consume the lines before the first that matches, in any case; all, if none does."""
        found: list[str] = []
        for lines in self:
            matches = pc.match_substring_regex(lines.text, pattern, ignore_case=True)
            at = pc.index(matches, True).as_py()
            found += lines.text[: at if at >= 0 else None].to_pylist()
            if at >= 0:
                self._ahead.insert(0, lines[at:])
                break
        return found

    def __iter__(self) -> Iterator[Lines]:
        while self._ahead:
            yield self._ahead.pop(0)
        while lines := next(self._coming, None):
            yield lines

    def rewritten(self, rewrite: Callable[[Iterator[Lines]], Iterator[Lines]]) -> Text:
        """The remaining lines, passed through `rewrite`."""
        return Text(self.path, rewrite(iter(self)))

    def without(self, pattern: str, starts: str = "") -> Text:
        return Text(self.path, (lines.without(pattern, starts) for lines in self))

    def uncommented(self) -> Text:
        return self.without(r"^\s*#", "# \t")

    def numbered(self) -> Iterator[tuple[int, str]]:
        for lines in self:
            yield from zip(lines.numbers.tolist(), lines.text.to_pylist(), strict=True)


def _starts(lines: pa.StringArray) -> list[str]:
    return list(pc.utf8_slice_codeunits(lines, 0, _OPENING_WIDTH).to_pylist())


def text_lines(
    path: Path, stream: io.BufferedReader, encoding: str | None, legacy: str | None = None
) -> Iterator[Lines]:
    encoding = encoding or encoding_of(stream, legacy)
    size = BLOCK_CHARACTERS * (_VCF_BLOCKS if stream.peek().startswith(b"##fileformat=VCF") else 1)
    first = 1
    for block in _utf8_blocks(path, stream, encoding, size):
        if b"\0" in block:
            raise SnpselectError(f"{path} is not a text file, or is damaged: it has zero bytes.")
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not block.isascii():
            block = block.removeprefix(codecs.BOM_UTF8)
            _require_utf8(path, block, first, encoding)
        lines = _split(block)
        lines = _with_cells_rejoined(lines) if b'"' in block else lines
        ended = block.endswith(b"\n")
        whole = len(lines) - ended
        yield Lines(lines[:whole], first + np.arange(whole), open_ended=not ended).filled()
        first += whole


def _utf8_blocks(
    path: Path, stream: io.BufferedReader, encoding: str, size: int
) -> Iterator[bytearray]:
    """Each ends with a line. All are one buffer, since fresh memory costs more than reading."""
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    source: Any = stream if is_utf8 else decoded(stream, encoding)
    block = bytearray()
    while True:
        if is_utf8:
            block.resize(size)
            block.resize(source.readinto(block))
        else:
            block[:] = source.read(size).encode(errors="surrogatepass")
        if not block:
            return
        rest = source.readline(MAX_LINE_CHARACTERS)
        if len(rest) == MAX_LINE_CHARACTERS:
            raise SnpselectError(
                f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters, which is the limit."
            )
        block += rest if is_utf8 else rest.encode(errors="surrogatepass")
        yield block


def _require_utf8(path: Path, block: bytearray, first: int, encoding: str) -> None:
    try:
        block.decode()
    except UnicodeDecodeError as error:
        line = first + block.count(b"\n", 0, error.start)
        raise SnpselectError(
            f"{path}, line {line}: a byte is not {encoding} text. Correct it or, if "
            "the whole file is in another encoding, name that: --encoding cp1252 is usual."
        ) from None


def _split(block: bytearray) -> pa.StringArray:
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
