"""Streaming a sheet, once its layout is known, into names, a matrix and side columns."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, spread
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, listing, notice
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.tables.column_names import LABEL_NAMES, SUMMARY_NAMES
from snpselect.io.tables.layout import Layout, locus_name
from snpselect.io.tables.lines import Lines
from snpselect.io.tables.matrices import (
    DosageMatrix,
    LetterMatrix,
    MatrixBuilder,
    NotDosagesError,
    NumberMatrix,
    ParsedMatrix,
)
from snpselect.io.tables.sheet import Cells, Sheet
from snpselect.io.tables.values import BadCellError

Outcome = TypeVar("Outcome")
_LABEL_ROWS = pa.array(
    [form for name in LABEL_NAMES for form in (name, name.title(), name.upper())]
)


@dataclass
class Grid:
    layout: Layout
    parsed: ParsedMatrix
    row_names: pa.StringArray
    column_names: list[str]
    # The columns that hold no values, by name.
    aside: dict[str, pa.StringArray]
    # Of a table with samples in columns: its row named `label`, if it has one.
    label_row: list[str] | None


def read_grid(open_sheet: Callable[[], tuple[Sheet, Layout]], settings: InputSettings) -> Grid:
    """Numbers are taken for dosages until one proves otherwise; then the file is read again."""
    sheet, layout = open_sheet()
    kind = settings.kind or layout.kind
    in_rows = layout.samples_in_rows
    if layout.letters:
        return _stream(sheet, layout, LetterMatrix(in_rows, settings, layout.columns_per_locus))
    if kind != "expression" and (kind or _few_distinct(sheet, layout)):
        try:
            return _stream(
                sheet, layout, DosageMatrix(in_rows, settings.model_copy(update={"kind": kind}))
            )
        except NotDosagesError:
            sheet, layout = open_sheet()
    grid = _stream(sheet, layout, NumberMatrix(in_rows, settings))
    if kind is None:
        require_clearly_expression(grid.parsed.matrix, str(sheet.path))
    return grid


def _few_distinct(sheet: Sheet, layout: Layout) -> bool:
    """Spares ordinary expression tables the attempt."""
    row = sheet.preview.columns(layout.values)[-len(layout.values) :]
    return len(pc.unique(row)) <= 30


def require_clearly_expression(matrix: Array, name: str) -> None:
    """Dosages with a stray code, and imputed dosages, are not quietly taken for expression."""
    values = matrix[spread(len(matrix), max(1, 2**18 // max(matrix.shape[1], 1)))]
    values = values[~np.isnan(values)]
    whole = np.isin(values, (0, 1, 2))
    others = np.unique(values[~whole])
    if not len(others):
        others = np.unique(matrix[~np.isin(matrix, (0, 1, 2)) & ~np.isnan(matrix)])[:3]
    imputed = ((others >= 0) & (others <= 2)).all() and np.mean(
        np.abs(values - values.round()) <= 0.1
    ) > 0.7
    if len(values) >= 30 and (
        imputed or len(others) <= 3 or (whole.mean() > 0.9 and np.mean(values > 0) > 0.3)
    ):
        raise SnpselectError(
            f"{name} looks like genotypes, but also holds "
            f"{listing((f'{value:g}' for value in others), 3)}. "
            "Add --kind genotypes (with --missing for a missing-value code), or --kind expression."
        )


def decode_blocks(sheet: Sheet, decode: Callable[[Cells], Outcome]) -> Iterator[Outcome]:
    """In order, a few blocks ahead, on Arrow's share of the threads."""

    def work(lines: Lines) -> Outcome:
        return decode(sheet.cells(lines))

    blocks = iter(sheet.text)
    threads = min(pa.cpu_count(), 8)
    if first := next(blocks, None):
        yield work(first)  # Alone, since it settles such things as the decimal mark.
    if threads == 1:
        yield from map(work, blocks)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Outcome]] = deque()
        for lines in blocks:
            pending.append(pool.submit(work, lines))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _without_summaries(sheet: Sheet, cells: Cells, id_column: int) -> Cells:
    names = pc.ascii_lower(cells.column(id_column))
    sums = np.flatnonzero(numbers(pc.is_in(names, pa.array(SUMMARY_NAMES))))
    if not len(sums):
        return cells
    notice(f"{sheet.path}: line {cells.line_numbers[sums[0]]} sums up the others, and is left out.")
    return cells.without(sums)


def _decode_values(sheet: Sheet, layout: Layout, builder: MatrixBuilder, cells: Cells) -> Array:
    values = cells.columns(layout.values)
    try:
        return builder.decode(values, len(cells))
    except BadCellError as error:
        row, column = divmod(max(pc.index(values, error.cell).as_py(), 0), len(layout.values))
        place = f"line {cells.line_numbers[row]}, column {sheet.header[layout.values[column]]!r}"
        raise SnpselectError(
            f"{sheet.path}, {place}: {error.cell[:40]!r} {error.problem}."
        ) from None


def _stream(sheet: Sheet, layout: Layout, builder: MatrixBuilder) -> Grid:
    side = np.setdiff1d(np.arange(len(sheet.header)), layout.values).tolist()
    label_rows: list[list[str]] = []

    def decode(cells: Cells) -> tuple[list[pa.StringArray], Array | None]:
        if layout.id_column is not None:
            if not layout.samples_in_rows:
                is_label = numbers(pc.is_in(cells.column(layout.id_column), _LABEL_ROWS))
                for row in np.flatnonzero(is_label)[:1]:
                    labels = cells.flat.take(row * cells.width + layout.values)
                    label_rows.append(labels.to_pylist())
                    cells = cells.without(np.array([row]))
            cells = _without_summaries(sheet, cells, layout.id_column)
        decoded = _decode_values(sheet, layout, builder, cells) if len(cells) else None
        return [cells.column(at) for at in side], decoded

    parts = []
    for columns, decoded in decode_blocks(sheet, decode):
        parts.append(columns)
        if decoded is not None:
            builder.add(decoded)
    try:
        parsed = builder.finish(sheet.path)
    except BadCellError as error:
        raise SnpselectError(f"{sheet.path}: {error.cell!r} {error.problem}.") from None
    aside = {
        at: pa.chunked_array([part[place] for part in parts], pa.string()).combine_chunks()
        for place, at in enumerate(side)
    }
    if layout.id_column is None:
        notice(f"{sheet.path} names no samples, so they are numbered from 1.")
        row_names = pa.array(np.arange(1, builder.rows.count + 1)).cast(pa.string())
    else:
        row_names = aside.pop(layout.id_column)
    names = [sheet.header[at] for at in layout.values]
    if layout.columns_per_locus == 2:
        names = [locus_name(*pair) or pair[0] for pair in zip(names[::2], names[1::2], strict=True)]
    return Grid(
        layout,
        parsed,
        row_names,
        names,
        {sheet.header[at]: column for at, column in aside.items()},
        next(iter(label_rows), None),
    )
