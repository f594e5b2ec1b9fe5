"""Lines as rows of text cells, whatever the separator, quoting and title above the header."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Ints
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError
from snpselect.io.pipes import keeping_pipes
from snpselect.io.tables.column_names import MARKER_NAMES, SAMPLE_NAMES
from snpselect.io.tables.header_checks import is_a_row_of_calls, second_column_holds_values
from snpselect.io.tables.lines import CELL_BREAK, Lines, Text, small_text

SPACES = " "
PREVIEW_LINES = 30
_FEWEST_PREVIEW_LINES = 8
_LONG_LINE = 10_000
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_QUOTED = re.compile(r'"[^"]*"')


def column_keys(names: Iterable[str]) -> list[str]:
    """`Sample ID`, `sample_id` and `#SampleID` are one column name."""
    return re.sub(r"[^\w\n]|_", "", "".join(f"{name}\n" for name in names).casefold()).split("\n")[
        :-1
    ]


def column_key(name: str) -> str:
    return "".join(column_keys([name]))


def find_column(header: Sequence[str], names: Iterable[str]) -> int | None:
    """The column with the first of `names` that is there."""
    keys = column_keys(header)
    present = set(keys)
    return next((keys.index(key) for key in column_keys(names) if key in present), None)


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
    return [clean(cell) for cell in _unquoted(line, separator, quote).split(CELL_BREAK)]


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


@keeping_pipes()
def read_rows(path: Path) -> list[list[str]]:
    """Every row of a small file, ragged as it is."""
    text = small_text(path)
    separator = find_separator(text.peek(PREVIEW_LINES))
    return [split_line(line, separator) for _, line in text.numbered()]


@dataclass(frozen=True)
class Cells:
    """Some rows of a sheet, one after another."""

    flat: pa.StringArray
    width: int
    line_numbers: Ints

    def __len__(self) -> int:
        return len(self.line_numbers)

    def column(self, index: int) -> pa.StringArray:
        return pc.utf8_trim_whitespace(self.flat.take(np.arange(index, len(self.flat), self.width)))

    def columns(self, indices: Ints) -> pa.StringArray:
        """Row by row."""
        wanted = np.zeros(self.width, bool)
        wanted[indices] = True
        return self.flat.filter(np.tile(wanted, len(self)))

    def without(self, dropped: Ints) -> "Cells":
        keep = np.ones(len(self), bool)
        keep[dropped] = False
        return Cells(
            self.flat.filter(np.repeat(keep, self.width)), self.width, self.line_numbers[keep]
        )


class Sheet:
    """A header and the rows under it. Give `header` for a file that has none."""

    def __init__(
        self,
        text: Text,
        separator: str | None = None,
        header: Sequence[str] | None = None,
        quote: str = '"',
    ) -> None:
        self.text = text
        self.path = text.path
        self.quote = quote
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
        for skipped, row in enumerate(map(self._row, lines)):
            self.text.pop()
            filled = sum(bool(cell.strip()) for cell in row)
            is_note = row[0].startswith(("# ", "##", "sep=")) and filled < used
            if (
                not is_note
                and len(row) >= used - 1
                and (2 * filled > used or (filled > 2 and 2 * filled >= used - 1))
            ):
                header = [clean(cell) for cell in row]
                if skipped and is_a_row_of_calls(header, lower):
                    break  # What was passed over was the header, in pieces.
                if lacks_first_name(header, lower):
                    self._require_r_header(header, lower)
                    return ["", *header]
                return header[: max(used, _filled_width(header))]
        raise SnpselectError(f"{self.path} has no header: no row near the top names the columns.")

    def _require_r_header(self, header: list[str], lower: list[list[str]]) -> None:
        """R leaves out the first name. If another is missing, those before it would all shift."""
        names_the_ids = find_column(header[:1], (*SAMPLE_NAMES, *MARKER_NAMES)) is not None
        if names_the_ids and second_column_holds_values(lower):
            raise SnpselectError(
                f"{self.path}: the header has one name fewer than the rows have cells. "
                "Is a name missing, or are two run together?"
            )

    @cached_property
    def preview(self) -> Cells:
        """The first rows, without consuming them. Ragged ones are left for `cells` to report."""
        rows = [self._row(line) for line in self._first_lines()]
        width = len(self.header)
        flat = []
        if not rows:
            raise SnpselectError(f"{self.path} has a header but no rows.")
        for row in rows:
            flat += row[:width] + [""] * (width - len(row))
        return Cells(
            pc.utf8_trim_whitespace(pa.array(flat, pa.string())), width, np.zeros(len(rows), int)
        )

    def cells(self, lines: Lines) -> Cells:
        text = lines.text
        width = len(self.header)
        if self.separator != CELL_BREAK and self.quote.encode() in text.buffers()[2].to_pybytes():
            unquoted = [_unquoted(line, self.separator, self.quote) for line in text.to_pylist()]
            rows = pc.split_pattern(pa.array(unquoted, pa.string()), CELL_BREAK)
        elif self.separator == SPACES:
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(text))
        else:
            rows = pc.split_pattern(text, self.separator)
        flat = rows.flatten()
        lengths = numbers(pc.list_value_length(rows))
        if (lengths != width).any():
            row_of = np.repeat(np.arange(len(lengths)), lengths)
            spare = np.arange(len(flat)) - (np.cumsum(lengths) - lengths)[row_of] >= width
            filled = numbers(pc.binary_length(pc.utf8_trim_whitespace(flat))) > 0
            wrong = np.union1d(np.flatnonzero(lengths < width), row_of[spare & filled])
            if len(wrong):
                raise SnpselectError(
                    f"{self.path}, line {lines.numbers[wrong[0]]}: {lengths[wrong[0]]:,} cells "
                    f"where {width:,} are expected. Is the file truncated, or a cell split in two?"
                )
            flat = flat.filter(~spare)
        return Cells(flat, width, lines.numbers)

    def __iter__(self) -> Iterator[Cells]:
        return map(self.cells, self.text)

    def read_columns(self, indices: Iterable[int | None]) -> list[pa.StringArray | None]:
        """The rest of the sheet, as whole columns; None for an index of None."""
        wanted = list(indices)
        parts = [[None if at is None else cells.column(at) for at in wanted] for cells in self]
        return [
            None
            if at is None
            else pa.chunked_array([part[place] for part in parts], pa.string()).combine_chunks()
            for place, at in enumerate(wanted)
        ]


def lacks_first_name(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """R names no column of row names, so its header is one cell short of most rows."""
    longer = [len(row) == len(header) + 1 for row in rows]
    used = any(_filled_width(row) == len(header) + 1 for row in rows)
    return used and 2 * sum(longer) > len(rows)


def _filled_width(row: Sequence[str]) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at].strip()), 0)
