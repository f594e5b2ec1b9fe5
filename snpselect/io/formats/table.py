"""CSV, TSV, R's write.table, workbooks and a user's own Parquet: any plain table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.messages import notice
from snpselect.io.assembly import Request, assemble_grid
from snpselect.io.exports import values_by_sample, write_lines
from snpselect.io.format import Format
from snpselect.io.records import csv_cells
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout, find_layout
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import Sheet


def read_table(request: Request) -> Dataset:
    def open_sheet() -> tuple[Sheet, Layout]:
        sheet = Sheet(Text(request.path))
        return sheet, find_layout(sheet, request.settings, request.known)

    grid = read_grid(open_sheet, request.settings)
    if request.settings.kind is None:
        if grid.layout.columns_per_locus == 2:
            reason = (
                "genotypes, since its columns come in pairs (overrule with --columns-per-locus 1)"
            )
        elif grid.layout.letters:
            reason = "genotypes, since its values are allele letters"
        elif grid.parsed.kind == "genotypes":
            reason = "genotypes, since every value is 0, 1, 2 or missing (overrule with --kind)"
        else:
            reason = "expression, since it has other values than 0, 1 and 2 (overrule with --kind)"
        notice(
            f"{request.path} is read as {reason}; "
            f"samples in {'rows' if grid.layout.samples_in_rows else 'columns'}."
        )
    return assemble_grid(request.path, grid)


def write_panel_csv(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    """A row per sample: dosages of the `alt` allele, or values as they were read."""

    def cells(names: Iterable[str]) -> list[str]:
        return list(csv_cells(pa.array(list(names), pa.string()), separator).to_pylist())

    def lines() -> Iterable[str]:
        yield separator.join(
            cells(["sample", "label", *dataset.markers["marker"].take(markers).to_pylist()])
        )
        rows = values_by_sample(dataset, markers, np.arange(len(dataset.samples)))
        for sample, label, values in zip(
            cells(dataset.samples), cells(dataset.labels), rows, strict=True
        ):
            written = pa.array(values, mask=np.isnan(values)).cast(pa.string()).fill_null("")
            yield separator.join([sample, label, *written.to_pylist()])

    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    write_lines(outputs, path, lines())


TABLE = Format("a table", read_table, write=write_panel_csv, export_suffix=".csv")
