"""Workbooks and Parquet tables, as lines whose numbers stay as they were stored."""

import datetime
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, notice
from snpselect.io.pipes import open_file
from snpselect.io.tables.lines import CELL_BREAK, Lines

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
_BLOCK_CELLS = 2**18
# Whole numbers below this are exact as floats, and may be IDs.
_EXACT = 2**53
_UNNAMED_INDEX = "__index_level_"


def typed_lines(path: Path) -> Iterator[Lines] | None:
    """None for a file of neither kind."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _workbook_lines(path)
    return _parquet_lines(path) if path.suffix.lower() in PARQUET_SUFFIXES else None


def _lines(words: pa.StringArray, stored: Any, first: int) -> Lines:
    """`stored` is rows × cells. `words` are the same cells, and null where they are numbers."""
    values = stored.ravel()
    whole = (values == values.round()) & (np.abs(values) < _EXACT)
    spelled = pa.array(values, mask=whole | np.isnan(values)).cast(pa.string())
    if whole.any():
        integers = pa.array(values[whole].astype(np.int64)).cast(pa.string())
        spelled = pc.replace_with_mask(spelled, whole, integers)
    cells = pc.coalesce(words, spelled, "")
    rows = pa.ListArray.from_arrays(np.arange(len(stored) + 1) * stored.shape[1], cells)
    return Lines(pc.binary_join(rows, CELL_BREAK), first + np.arange(len(stored)), stored).filled()


def _workbook_lines(path: Path) -> Iterator[Lines]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open_file(path) as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        sheets = [workbook.get_sheet_by_name(name) for name in workbook.sheet_names]
    except CalamineError as error:
        raise SnpselectError(
            f"{path} is not a readable workbook ({error}). Save it again."
        ) from None
    # Instruments put their raw curves in a larger sheet than their results.
    sheet = max(sheets, key=lambda each: (each.name == "Results" and _is_run(sheets), _size(each)))
    if sum(each.height > 0 for each in sheets) > 1:
        notice(f"{path}: of its sheets, {sheet.name!r} is read.")
    rows = iter(sheet.iter_rows() if sheet.height else [])
    first = 1
    while block := list(islice(rows, max(1, _BLOCK_CELLS // max(sheet.width, 1)))):
        cells = [cell for row in block for cell in row]
        stored = np.array([cell if type(cell) is float else np.nan for cell in cells])
        words = [None if type(cell) is float else _cell_text(cell) for cell in cells]
        yield _lines(pa.array(words, pa.string()), stored.reshape(len(block), -1), first)
        first += len(block)


def _size(sheet: Any) -> int:
    return int(sheet.height * sheet.width)


def _is_run(sheets: list[Any]) -> bool:
    return any(each.name in ("Sample Setup", "Amplification Data") for each in sheets)


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell).replace("\n", " ")


def _parquet_lines(path: Path) -> Iterator[Lines]:
    import pyarrow.parquet as pq

    with (
        open_file(path) as stream,
        pq.ParquetFile(stream, page_checksum_verification=True) as table,
    ):
        schema = table.schema_arrow
        # pandas saves an unnamed index last, under a name of its own, and a range as a note.
        names = ["" if name.startswith(_UNNAMED_INDEX) else name for name in schema.names]
        order = sorted(range(len(names)), key=lambda at: names[at] != "")
        ranges = _named_ranges(schema)
        header = CELL_BREAK.join([*ranges, *(names[at] for at in order)])
        yield Lines(pa.array([header]), np.array([1]))
        done = 0
        for batch in table.iter_batches(max(256, _BLOCK_CELLS // len(names))):
            index = [pa.array(each[done : done + len(batch)]) for each in ranges.values()]
            yield _lines(*_cells_of([*index, *map(batch.column, order)]), done + 2)
            done += len(batch)


def _named_ranges(schema: pa.Schema) -> dict[str, range]:
    try:
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        return {
            str(index["name"]): range(index["start"], index["stop"], index["step"])
            for index in indexes
            if isinstance(index, dict) and index["name"] is not None
        }
    except (ValueError, KeyError, TypeError) as error:
        raise OSError("its note of the index can't be read") from error


def _cells_of(columns: list[pa.Array]) -> tuple[pa.StringArray, Any]:
    """Row by row: the text, and the floats."""
    rows = len(columns[0])
    stored = np.full((len(columns), rows), np.nan)
    texts = []
    no_text = pa.nulls(rows, pa.string())
    for at, column in enumerate(columns):
        is_float = pa.types.is_floating(column.type)
        if is_float:
            stored[at] = numbers(column)
        texts.append(no_text if is_float else column.cast(pa.string()))
    by_row = np.arange(stored.size).reshape(stored.shape).T.ravel()
    return pa.concat_arrays(texts).take(by_row), np.ascontiguousarray(stored.T)
