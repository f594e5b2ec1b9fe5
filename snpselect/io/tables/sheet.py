"""Lines as rows of text cells, whatever the separator, quoting and title above the header."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Floats, Ints
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, suggestion
from snpselect.io.ahead import in_order
from snpselect.io.tables.column_names import MARKER_NAMES, SAMPLE_NAMES, find_column
from snpselect.io.tables.lines import CELL_BREAK, Lines, Text
from snpselect.io.tables.words import encoded_words

SPACES = " "
NO_QUOTE = "\0"
PREVIEW_LINES = 30
_FEWEST_PREVIEW_LINES = 8
_LONG_LINE = 10_000
# So many neighbouring cells are quicker to copy than to filter.
_LONG_RUN = 500
_HEAD_CELLS = 2**16
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_QUOTED = re.compile(r'"[^"]*"')
_DECIMAL = re.compile(r"-?\d+\.\d+")


def clean(cell: str) -> str:
    """Trimmed, and without the apostrophe that keeps a spreadsheet from seeing a formula."""
    cell = unicodedata.normalize("NFC", cell).strip()
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def find_separator(lines: Sequence[str]) -> str:
    """The one that gives the most lines the same number of cells."""
    if any(CELL_BREAK in line for line in lines):
        return CELL_BREAK
    bare = [_QUOTED.sub("x", line) for line in lines]

    def agreeing(separator: str) -> int:
        counts = [
            len(line.split()) - 1 if separator == SPACES else line.count(separator) for line in bare
        ]
        usual = Counter(count for count in reversed(counts) if count).most_common(1)
        # R writes a header that is one cell short.
        return sum(count > 0 and 0 <= usual[0][0] - count <= 1 for count in counts)

    for separator in _SEPARATORS:
        if agreeing(separator) == len(lines):
            return separator
    return max(
        _SEPARATORS, key=lambda separator: agreeing(separator) / (2 if separator == SPACES else 1)
    )


def split_line(line: str, separator: str, quote: str = '"') -> list[str]:
    joined = _unquoted(line, separator, quote)
    cells = joined.split(CELL_BREAK)
    needs_more = "'" in joined or not joined.isascii()
    return list(map(clean if needs_more else str.strip, cells))


def _unquoted(line: str, separator: str, quote: str) -> str:
    """The cells joined by CELL_BREAK. Only the part that holds quotes takes the slow road."""
    if separator == CELL_BREAK:
        return line
    line = line.strip() if separator == SPACES else line
    end = line.rfind(quote) + 1
    tail = (
        re.sub(r"\s+", CELL_BREAK, line[end:])
        if separator == SPACES
        else line[end:].replace(separator, CELL_BREAK)
    )
    if not end:
        return tail
    try:
        [cells] = csv.reader(
            [line[:end]], delimiter=separator, quotechar=quote, skipinitialspace=True
        )
    except csv.Error:  # Not quoting after all; the row's width is checked later.
        cells = line[:end].split(separator)
    return CELL_BREAK.join(cells) + tail


def read_rows(text: Text) -> list[list[str]]:
    """Every row of a small file, ragged as it is."""
    separator = find_separator(text.peek(PREVIEW_LINES))
    return [split_line(line, separator) for _, line in text.numbered()]


@dataclass(frozen=True)
class Cells:
    """Some rows of a sheet, one after another."""

    flat: pa.StringArray
    width: int
    line_numbers: Ints
    # Rows × columns: numbers that were stored as such, and otherwise NaN.
    typed: Floats | None = None

    def __len__(self) -> int:
        return len(self.line_numbers)

    @staticmethod
    def joined(blocks: list[Cells]) -> Cells:
        if len(blocks) == 1:
            return blocks[0]
        stored = [block.typed for block in blocks if block.typed is not None]
        return Cells(
            pa.concat_arrays([block.flat for block in blocks]),
            blocks[0].width,
            np.concatenate([block.line_numbers for block in blocks]),
            np.concatenate(stored) if stored else None,
        )

    def column(self, index: int) -> pa.StringArray:
        return pc.utf8_trim_whitespace(self.flat.take(np.arange(index, len(self.flat), self.width)))

    def encoded(self, index: int) -> pa.DictionaryArray:
        """A column with few distinct cells."""
        encoded = encoded_words(self.flat.take(np.arange(index, len(self.flat), self.width)))
        trimmed = pc.utf8_trim_whitespace(encoded.dictionary)
        return encoded if trimmed == encoded.dictionary else self.column(index).dictionary_encode()

    def columns(self, indices: Ints) -> Cells:
        """`indices` rise."""
        if len(indices) > _LONG_RUN and indices[-1] - indices[0] < len(indices):
            starts = range(indices[0], len(self.flat), self.width)
            flat = pa.concat_arrays([self.flat.slice(start, len(indices)) for start in starts])
        else:
            wanted = np.zeros(self.width, bool)
            wanted[indices] = True
            flat = self.flat.filter(np.tile(wanted, len(self)))
        typed = None if self.typed is None else self.typed[:, indices]
        return Cells(flat, len(indices), self.line_numbers, typed)

    def rows(self, indices: Ints) -> Cells:
        if len(indices) == len(self):
            return self
        flat = self.flat.take((indices[:, None] * self.width + np.arange(self.width)).ravel())
        typed = None if self.typed is None else self.typed[indices]
        return Cells(flat, self.width, self.line_numbers[indices], typed)


class Sheet:
    """A header and the rows under it. Give `header` for a file that has none.

    Only where the format is `ragged` may a row end early.
    """

    def __init__(
        self,
        text: Text,
        separator: str | None = None,
        header: Sequence[str] | None = None,
        quote: str = '"',
        ragged: bool = False,
    ) -> None:
        self.text = text
        self.path = text.path
        self.quote = quote
        self.ragged = ragged
        lines = self._first_lines()
        if not lines:
            raise SnpselectError(f"{self.path} has no rows.")
        self.separator = separator or find_separator(lines)
        self.header = self._take_header(lines) if header is None else list(header)

    def _first_lines(self) -> list[str]:
        """Fewer when they are long."""
        lines = self.text.peek(_FEWEST_PREVIEW_LINES)
        if lines and min(map(len, lines[len(lines) // 2 :])) > _LONG_LINE:
            return lines
        return self.text.peek(PREVIEW_LINES)

    def _row(self, line: str) -> list[str]:
        return _unquoted(line, self.separator, self.quote).split(CELL_BREAK)

    def _take_header(self, lines: list[str]) -> list[str]:
        """Pass over titles and notes: rows much narrower, or emptier, than those below."""
        lower = [self._row(line) for line in lines[len(lines) // 2 :]]
        used = max(map(_filled_width, lower))
        for line in lines:
            row = self._row(line)
            self.text.pop()
            filled = sum(map(bool, map(str.strip, row)))
            is_note = row[0].startswith(("# ", "##", "sep=")) and filled < used
            if (
                not is_note
                and len(row) >= used - 1
                and (2 * filled > used or (filled > 2 and 2 * filled >= used - 1))
            ):
                header = split_line(line, self.separator, self.quote)
                if header[0].lstrip("# ").startswith("[1]"):  # From `bcftools query -H`.
                    header = [re.sub(r"^#? ?\[\d+\]|:T?GT$", "", name) for name in header]
                if _is_a_row_of_values(header, lower):
                    break
                if lacks_first_name(header, lower):
                    self._require_r_header(header, lower)
                    return ["", *header]
                return header[: max(used, _filled_width(header))]
        raise SnpselectError(
            f"{self.path} has no header: no row near the top names the columns. "
            "Add one or, if its format has none, name that with --input-format."
        )

    def _require_r_header(self, header: list[str], lower: list[list[str]]) -> None:
        """R leaves out the first name. If another is missing, those before it would all shift."""
        names_the_ids = find_column(header[:1], (*SAMPLE_NAMES, *MARKER_NAMES)) is not None
        second = [row[1] for row in lower if len(row) > 2]
        beyond = {cell for row in lower for cell in row[3:]}
        if names_the_ids and all(cell in beyond or _DECIMAL.fullmatch(cell) for cell in second):
            raise SnpselectError(
                f"{self.path}: the header has one name fewer than the rows have cells. "
                "Is a name missing, or are two run together?"
            )

    def require_column(self, name: str) -> int:
        column = (
            self.header.index(name) if name in self.header else find_column(self.header, [name])
        )
        if column is None and name.isdecimal() and 0 < int(name) <= len(self.header):
            return int(name) - 1
        if column is None:
            raise SnpselectError(
                f"{self.path} has no column {name!r}. {suggestion(name, self.header[:200])}"
            )
        return column

    def place(self, line: int, column: int) -> str:
        name = self.header[column]
        return f"{self.path}, line {line}, column {name or int(column) + 1!r}"

    @cached_property
    def head(self) -> Cells:
        """The first rows: all, of a small file."""
        blocks = []
        for lines in self.text:
            blocks.append(self.cells(lines))
            if sum(map(len, blocks)) >= max(_FEWEST_PREVIEW_LINES, _HEAD_CELLS / len(self.header)):
                break
        if not blocks:
            raise SnpselectError(f"{self.path} has a header but no rows.")
        return Cells.joined(blocks)

    def cells(self, lines: Lines) -> Cells:
        text = lines.text
        width = len(self.header)
        if self.separator != CELL_BREAK and self.quote != NO_QUOTE and lines.have(self.quote):
            unquoted = [_unquoted(line, self.separator, self.quote) for line in text.to_pylist()]
            rows = pc.split_pattern(pa.array(unquoted, pa.string()), CELL_BREAK)
        elif self.separator == SPACES:
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(text))
        else:
            rows = pc.split_pattern(text, self.separator)
        flat = rows.flatten()
        lengths = numbers(pc.list_value_length(rows))
        if (lengths != width).any():
            flat = self._evened(flat, lengths, lines.numbers)
        return Cells(flat, width, lines.numbers, lines.typed)

    def _evened(self, flat: pa.StringArray, lengths: Ints, line_numbers: Ints) -> pa.StringArray:
        """Spare separators may end many rows. Where they end one, a cell may be split in two."""
        width = len(self.header)
        starts = np.cumsum(lengths) - lengths
        row_of = np.repeat(np.arange(len(lengths)), lengths)
        spare = np.flatnonzero(np.arange(len(flat)) - starts[row_of] >= width)
        filled = numbers(pc.binary_length(pc.utf8_trim_whitespace(flat.take(spare)))) > 0
        wrong = np.isin(np.arange(len(lengths)), row_of[spare[filled]])
        if not self.ragged:
            alone = (np.bincount(lengths)[lengths] == 1) & (len(lengths) > 2)
            wrong |= (lengths < width) | ((lengths > width) & alone)
        if wrong.any():
            raise SnpselectError(
                f"{self.path}, line {line_numbers[wrong][0]}: {lengths[wrong][0]:,} cells "
                f"where {width:,} are expected. Is the file truncated, or a cell split in two?"
            )
        absent = np.arange(width) >= lengths[:, None]
        places = pa.array((starts[:, None] + np.arange(width)).ravel(), mask=absent.ravel())
        return flat.take(places).fill_null("")

    def __iter__(self) -> Iterator[Cells]:
        return self.decoded(lambda cells: cells)

    def decoded[Outcome](self, decode: Callable[[Cells], Outcome]) -> Iterator[Outcome]:
        """In order, the head first and alone, on Arrow's share of the threads."""
        yield decode(self.head)
        del self.head
        yield from in_order(lambda lines: decode(self.cells(lines)), self.text)

    def read_columns(self, indices: Iterable[int]) -> list[pa.StringArray]:
        """The rest of the sheet, as whole columns."""
        wanted = list(indices)
        return whole_columns(list(self.decoded(lambda cells: list(map(cells.column, wanted)))))


def whole_columns(blocks: list[list[pa.StringArray]]) -> list[pa.StringArray]:
    return [pa.concat_arrays(parts) for parts in zip(*blocks, strict=True)]


def _is_a_row_of_values(row: list[str], below: list[list[str]]) -> bool:
    """Its cells are decimals, or a few words over and over that the rows below have too."""
    cells = [cell for cell in row if cell]
    if find_column(row[:5], (*SAMPLE_NAMES, *MARKER_NAMES, "id")) is not None or not row[0]:
        return False
    if 2 * sum(bool(_DECIMAL.fullmatch(cell)) for cell in cells[:100]) > len(cells[:100]):
        return True
    # In a narrower row, a few repeated names prove nothing.
    if len(cells) < 8 or 2 * len(set(cells)) > len(cells):
        return False
    usual = {cell.strip() for other in below for cell in other}
    return 2 * sum(cell in usual for cell in cells) > len(cells)


def lacks_first_name(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """R names no column of row names, so its header is one cell short of most rows."""
    longer = [len(row) == len(header) + 1 for row in rows]
    used = any(_filled_width(row) == len(header) + 1 for row in rows)
    return used and 2 * sum(longer) > len(rows)


def _filled_width(row: Sequence[str]) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at].strip()), 0)
