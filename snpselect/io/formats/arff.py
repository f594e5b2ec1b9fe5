"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import spans
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import Request, assemble_grid
from snpselect.io.format import Format
from snpselect.io.tables.column_names import LABEL_NAMES, SAMPLE_NAMES
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import BLOCK_CHARACTERS, CELL_BREAK, Lines, Text
from snpselect.io.tables.sheet import Sheet, find_column

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*)\s*(?:,|$)")
_NUMERIC = ("numeric", "real", "integer")


def read_arff(request: Request) -> Dataset:
    def open_sheet() -> tuple[Sheet, Layout]:
        text = Text(request.path)
        names, kinds = _read_attributes(text)
        nominal = {
            at: _cells(kind.strip()[1:].rsplit("}", 1)[0])
            for at, kind in enumerate(kinds)
            if kind.startswith("{")
        }
        label = find_column(names, filter(None, [request.settings.label_column, *LABEL_NAMES]))
        label = max(nominal, default=None) if label is None else label
        if label is not None and not request.settings.label_column:
            names[label] = "label"
        id_column = find_column(names, (*SAMPLE_NAMES, "id"))
        values = [
            at
            for at, kind in enumerate(kinds)
            if at not in (label, id_column)
            and (kind.lower().startswith(_NUMERIC) or set(nominal.get(at, "x")) <= set("012"))
        ]
        if not values:
            raise SnpselectError(
                f"{request.path} has no numeric attributes, and none that hold 0, 1 and 2."
            )
        # A sparse row leaves out zeros, and a nominal attribute's first value.
        defaults = [nominal.get(at, ["0"])[0] for at in range(len(names))]
        rows = text.rewritten(partial(_dense_rows, defaults, request.path))
        return Sheet(rows, CELL_BREAK, names), Layout(True, id_column, np.array(values))

    grid = read_grid(open_sheet, request.settings)
    grid.aside = {
        name: pa.array(["" if cell == "?" else cell for cell in column.to_pylist()])
        for name, column in grid.aside.items()
    }
    return assemble_grid(request.path, grid)


def _read_attributes(text: Text) -> tuple[list[str], list[str]]:
    lines = text.pop_through("@data")
    if lines is None:
        raise SnpselectError(f"{text.path} is not an ARFF file: it has no @data line.")
    matches = [match for line in lines if (match := _ATTRIBUTE.match(line.strip()))]
    return [_unquote(match[1]) for match in matches], [match[2] for match in matches]


def _unquote(cell: str) -> str:
    cell = cell.strip()
    return (
        re.sub(r"\\(.)", r"\1", cell[1:-1])
        if len(cell) > 1 and cell[0] == cell[-1] in "'\""
        else cell
    )


def _cells(line: str) -> list[str]:
    return [_unquote(cell) for cell in _CELL.findall(line)[:-1]] or [""]


def _dense_rows(defaults: list[str], path: Path, blocks: Iterator[Lines]) -> Iterator[Lines]:
    def dense(number: int, line: str) -> str:
        if line.startswith("{"):
            return CELL_BREAK.join(_expanded(line, defaults, f"{path}, line {number}"))
        return (
            CELL_BREAK.join(_cells(line))
            if "'" in line or '"' in line
            else line.replace(",", CELL_BREAK)
        )

    for block in blocks:
        lines = zip(block.numbers.tolist(), map(str.strip, block.text.to_pylist()), strict=True)
        rows = [(number, line) for number, line in lines if not line.startswith("%")]
        # A sparse block may be far larger once its zeros are written out.
        for part in spans(len(rows), BLOCK_CHARACTERS // len(defaults)):
            yield Lines(
                pa.array([dense(*row) for row in rows[part]]),
                np.array([number for number, _ in rows[part]]),
            )


def _expanded(line: str, defaults: list[str], place: str) -> list[str]:
    row = defaults.copy()
    if not line.endswith("}"):
        raise SnpselectError(
            f"{place}: a sparse row should end with a brace. Is the file truncated?"
        )
    previous = -1
    for entry in filter(None, _cells(line[1:-1])):
        index, _, value = entry.partition(" ")
        if not index.isdecimal() or int(index) >= len(row):
            raise SnpselectError(
                f"{place}: {entry[:40]!r} does not start with an attribute's number."
            )
        if int(index) <= previous:
            raise SnpselectError(
                f"{place}: attribute {index} is out of order. Are two rows joined?"
            )
        previous = int(index)
        row[int(index)] = _unquote(value)
    return row


ARFF = Format("ARFF", read_arff, suffixes=(".arff",))
