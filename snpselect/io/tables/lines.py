"""A stream of non-blank lines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Floats, Ints, spans
from snpselect.core.markers import numbers
from snpselect.io.tables.numbers import matching
from snpselect.io.tables.words import bytes_and_edges

# Stands between cells once quotes are undone: no real cell holds it.
CELL_BREAK = "\x1f"
_FEWEST_OPENING_LINES = 8
_OPENING_COMMENTS, _MOST_COMMENTS = 30, 200_000
# In characters: of each line, and of them all.
_OPENING_WIDTH, _OPENING_SIZE = 400, 3000
BLANK = ' \t,;|"\r' + CELL_BREAK


class Spans(NamedTuple):
    """Lines, as places in some bytes of UTF-8."""

    content: Array
    starts: Ints
    ends: Ints
    numbers: Ints
    open_ended: bool = False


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

    def spans(self) -> Spans:
        content, edges = bytes_and_edges(self.text)
        edges = edges.astype(int)
        return Spans(content, edges[:-1], edges[1:], self.numbers, self.open_ended)

    def have(self, character: str) -> bool:
        content, edges = bytes_and_edges(self.text)
        return bool((content[edges[0] : edges[-1]] == ord(character)).any())

    def without(self, pattern: str, starts: str = "") -> Lines:
        """`starts` are the characters that a match can open with, which spares most lines."""
        rows = np.arange(len(self))
        if starts and len(self):
            content, edges = bytes_and_edges(self.text)
            may_open = np.isin(np.arange(256), list(starts.encode()))
            firsts = content.take(edges[:-1], mode="clip")
            rows = np.flatnonzero(may_open.take(firsts) | (edges[:-1] == edges[1:]))
        suspects = self.text if len(rows) == len(self) else self.text.take(rows)
        dropped = rows[numbers(pc.match_substring_regex(suspects, pattern))]
        return self[np.delete(np.arange(len(self)), dropped)] if len(dropped) else self

    def filled(self) -> Lines:
        return self.without(f"^[{BLANK}]*$", BLANK)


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

    def read_ahead(self) -> Iterator[Lines]:
        """Consume those that have been looked at, and no more."""
        while self._ahead:
            yield self._ahead.pop(0)

    def __iter__(self) -> Iterator[Lines]:
        yield from self.read_ahead()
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
