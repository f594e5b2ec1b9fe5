"""A file as a stream of non-blank lines. Workbooks and Parquet tables are lines too."""

import datetime
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Ints
from snpselect.core.limits import MAX_LINE_CHARACTERS, check_small_file
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, notice
from snpselect.io.files import open_text, require_small
from snpselect.io.pipes import open_file

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
# Stands between cells once quotes are undone: no real cell holds it.
CELL_BREAK = "\x1f"
BLOCK_CHARACTERS = 2**21
_BLANK = ' \t,;|"\r' + CELL_BREAK


@dataclass(frozen=True)
class Lines:
    text: pa.StringArray
    numbers: Ints

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.text[part], self.numbers[part])


class Text:
    """Look ahead with `peek`, consume a preamble with `pop`, and stream the rest."""

    def __init__(self, path: Path, coming: Iterator[Lines] | None = None) -> None:
        self.path = path
        self._coming = coming or _split_lines(_blocks_of(path))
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

    def pop(self) -> str | None:
        if not (found := self.peek(1)):
            return None
        self._ahead[0] = self._ahead[0][1:]
        if not len(self._ahead[0].text):
            del self._ahead[0]
        return found[0]

    def pop_through(self, start: str) -> list[str] | None:
        """Consume the lines up to one that starts so, in any case. None if there is none."""
        found: list[str] = []
        for lines in self:
            at = pc.index(
                pc.starts_with(pc.ascii_ltrim_whitespace(lines.text), start, ignore_case=True), True
            ).as_py()
            found += lines.text[: at if at >= 0 else None].to_pylist()
            if at >= 0:
                if at + 1 < len(lines.text):
                    self._ahead.insert(0, lines[at + 1 :])
                return found
        return None

    def __iter__(self) -> Iterator[Lines]:
        while self._ahead:
            yield self._ahead.pop(0)
        while lines := next(self._coming, None):
            yield lines

    def rewritten(self, rewrite: Callable[[Iterator[Lines]], Iterator[Lines]]) -> "Text":
        """The remaining lines, passed through `rewrite`."""
        return Text(self.path, rewrite(iter(self)))

    def numbered(self) -> Iterator[tuple[int, str]]:
        for lines in self:
            yield from zip(lines.numbers.tolist(), lines.text.to_pylist(), strict=True)


def small_text(path: Path) -> Text:
    """Of a file that is to be held whole, and so has a limit."""
    require_small(path)
    return Text(path, _split_lines(_within_limit(_blocks_of(path), path)))


def _within_limit(blocks: Iterator[str], path: Path) -> Iterator[str]:
    """A workbook or a Parquet table shows its size only as it is read."""
    size = 0
    for block in blocks:
        size += len(block)
        check_small_file(size, path)
        yield block


def _split_lines(blocks: Iterator[str]) -> Iterator[Lines]:
    first = 1
    for block in blocks:
        text = pc.split_pattern(
            pa.array([block.removeprefix("\ufeff").removesuffix("\n")]), "\n"
        ).flatten()
        count = len(text)
        text = _with_cells_rejoined(text) if '"' in block and CELL_BREAK not in block else text
        filled = numbers(pc.binary_length(pc.ascii_ltrim(text, _BLANK))) > 0
        if filled.any():
            yield Lines(
                text if filled.all() else text.filter(filled), first + np.flatnonzero(filled)
            )
        first += count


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


def _blocks_of(path: Path) -> Iterator[str]:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _workbook_blocks(path)
    return _parquet_blocks(path) if path.suffix.lower() in PARQUET_SUFFIXES else _text_blocks(path)


def _text_blocks(path: Path) -> Iterator[str]:
    with open_text(path) as stream:
        while block := stream.read(BLOCK_CHARACTERS):
            if "\0" in block:
                raise SnpselectError(
                    f"{path} is not a text file. If it is compressed, end its name in .gz."
                )
            rest = stream.readline(MAX_LINE_CHARACTERS)
            if len(rest) == MAX_LINE_CHARACTERS:
                raise SnpselectError(
                    f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters, which is "
                    "the limit."
                )
            yield block + rest


def _workbook_blocks(path: Path) -> Iterator[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open_file(path) as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        sheets = [workbook.get_sheet_by_name(name) for name in workbook.sheet_names]
    except CalamineError as error:
        raise SnpselectError(
            f"{path} is not a readable workbook ({error}). Save it again."
        ) from None
    sheet = max(sheets, key=lambda each: each.height * each.width)
    if sum(each.height > 0 for each in sheets) > 1:
        notice(f"{path}: reading the largest sheet, {sheet.name!r}.")
    rows: list[str] = []
    for row in sheet.iter_rows() if sheet.height else []:
        rows.append(CELL_BREAK.join(map(_cell_text, row)).replace("\n", " "))
        if len(rows) * len(rows[0]) > BLOCK_CHARACTERS:
            yield "\n".join(rows) + "\n"
            rows = []
    yield "\n".join(rows)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    # As the spreadsheet shows a gene name that it took for a date.
    return f"{cell.day}-{cell:%b}" if isinstance(cell, datetime.date) else str(cell)


def _parquet_blocks(path: Path) -> Iterator[str]:
    import pyarrow.parquet as pq

    with (
        open_file(path) as stream,
        pq.ParquetFile(stream, page_checksum_verification=True) as table,
    ):
        names = table.schema_arrow.names
        # pandas saves an unnamed index last, under a name of its own.
        order = sorted(range(len(names)), key=lambda at: not names[at].startswith("__index_level_"))
        yield CELL_BREAK.join(
            "" if names[at].startswith("__index_level_") else names[at] for at in order
        )
        for batch in table.iter_batches(max(256, BLOCK_CHARACTERS // len(names))):
            cells = (batch.column(at).cast(pa.string()) for at in order)
            lines = pc.binary_join_element_wise(*cells, CELL_BREAK, null_handling="replace")
            yield "\n".join(pc.replace_substring(lines, "\n", " ").to_pylist()) + "\n"
