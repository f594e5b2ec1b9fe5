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
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.alleles import FAILED_CALLS
from snpselect.io.tables.column_names import LABEL_NAMES, SAMPLE_NAMES, find_column
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import CELL_BREAK, Lines, Text
from snpselect.io.tables.numbers import MISSING_WORDS
from snpselect.io.tables.sheet import Sheet
from snpselect.io.tables.text_file import BLOCK_CHARACTERS

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_WEIGHT = 3
_NUMERIC = ("numeric", "real", "integer")
_DOSAGES = {"0", "1", "2"}
_NO_DOSAGE = {*MISSING_WORDS, *FAILED_CALLS}


def read_arff(request: Request) -> Dataset:
    text = request.text
    names, kinds = _read_attributes(text)
    nominal = {at: _cells(kind)[1:-1] for at, kind in enumerate(kinds) if kind.startswith("{")}
    label = find_column(names, filter(None, [request.settings.label_column, *LABEL_NAMES]))
    label = max(nominal, default=None) if label is None else label
    if label is not None and not request.settings.label_column:
        names[label] = "label"
    id_column = find_column(names, (*SAMPLE_NAMES, "id"))
    values = {at for at, kind in enumerate(kinds) if kind.lower().startswith(_NUMERIC)}
    values |= {at for at in nominal if set(map(str.upper, nominal[at])) <= _DOSAGES | _NO_DOSAGE}
    values -= {label, id_column}
    if not values:
        raise SnpselectError(
            f"{request.path} has no numeric attributes, and none that hold 0, 1 and 2."
        )
    # A sparse row leaves out zeros, and a nominal attribute's first value.
    defaults = [next(iter(nominal.get(at, "0")), "?") for at in range(len(names))]
    rows = text.rewritten(partial(_dense_rows, defaults, request.path))
    others = [at for at in range(len(names)) if at not in values]
    layout = Layout(True, id_column, annotations=others, telling_names=False)
    grid = read_grid(Sheet(rows, CELL_BREAK, names), layout, request)
    grid.aside = {
        name: pa.array(["" if cell == "?" else cell for cell in column.to_pylist()])
        for name, column in grid.aside.items()
    }
    return assemble_grid(request.path, grid)


def _read_attributes(text: Text) -> tuple[list[str], list[str]]:
    lines = text.pop_until(r"^\s*@data")
    if text.pop() is None:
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
    """As Weka splits it: at commas and spaces, with braces apart, up to a comment."""
    return [_unquote(cell) for cell in _CELL.findall(line) if not cell.startswith("%")]


def _dense_rows(defaults: list[str], path: Path, blocks: Iterator[Lines]) -> Iterator[Lines]:
    def dense(number: int, line: str) -> str:
        if not any(mark in line for mark in "'\"{%\t "):
            return line.replace(",", CELL_BREAK)
        cells = _cells(line)
        # An instance's weight, which nothing here uses.
        if cells[-_WEIGHT::2] == ["{", "}"]:
            del cells[-_WEIGHT:]
        if cells[:1] == ["{"]:
            cells = _expanded(cells, defaults, f"{path}, line {number}")
        return CELL_BREAK.join(cells)

    for block in blocks:
        lines = zip(block.numbers.tolist(), map(str.strip, block.text.to_pylist()), strict=True)
        rows = [(number, line) for number, line in lines if not line.startswith("%")]
        # A sparse block may be far larger once its zeros are written out.
        for part in spans(len(rows), BLOCK_CHARACTERS // len(defaults)):
            yield Lines(
                pa.array([dense(*row) for row in rows[part]]),
                np.array([number for number, _ in rows[part]]),
            )


def _expanded(cells: list[str], defaults: list[str], place: str) -> list[str]:
    row = defaults.copy()
    if cells[-1] != "}" or len(cells) % 2:
        raise SnpselectError(
            f"{place}: a sparse row should be pairs in braces. Is the file truncated?"
        )
    previous = -1
    for index, value in zip(cells[1:-1:2], cells[2:-1:2], strict=True):
        if not index.isdecimal() or int(index) >= len(row):
            raise SnpselectError(f"{place}: {index[:40]!r} is not an attribute's number.")
        if int(index) <= previous:
            raise SnpselectError(
                f"{place}: attribute {index} is out of order. Are two rows joined?"
            )
        previous = int(index)
        row[previous] = value
    return row


ARFF = Format("ARFF", read_arff, suffixes=(".arff",), signature=r"^\s*@relation\s")
