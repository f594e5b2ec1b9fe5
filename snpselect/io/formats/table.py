"""CSV, TSV, R's write.table, workbooks and a user's own Parquet: any plain table."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.messages import notice
from snpselect.io.assembly import assemble_grid
from snpselect.io.exports import paired_columns, separator_of, values_by_sample, write_samples_table
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.codings import Letters, Numbers
from snpselect.io.tables.grid import Grid, read_grid, survey_of
from snpselect.io.tables.layout import find_layout
from snpselect.io.tables.sheet import Sheet
from snpselect.loci.biallelic.packing import allele_rows


def read_table(request: Request) -> Dataset:
    grid = judged_grid(request)
    if request.settings.kind is None:
        if grid.coding.paired:
            reason = "its columns come in pairs (overrule with --columns-per-locus 1)"
        elif isinstance(grid.coding, Letters):
            reason = "its values are allele letters"
        elif grid.parsed.kind == "genotypes":
            reason = "every value is 0, 1, 2 or missing (overrule with --kind)"
        else:
            reason = "it has other values than 0, 1 and 2 (overrule with --kind)"
        notice(
            f"{request.path} is read as {grid.parsed.kind}, since {reason}; "
            f"samples in {'rows' if grid.coding.rows.samples_in_rows else 'columns'}."
        )
    return assemble_grid(request.path, grid)


def judged_grid(
    request: Request, coding: type[Numbers] | None = None, in_rows: bool | None = None
) -> Grid:
    """Of a table whose format may settle its values, and which way round it is, but no column."""
    sheet = Sheet(request.text)
    survey = survey_of(sheet, request)
    layout = find_layout(sheet, survey, request, in_rows)
    if coding:
        layout = replace(layout, coding=coding(request.settings, layout.samples_in_rows))
    return read_grid(sheet, layout, request, survey=survey)


def write_panel_csv(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    """A row per sample: dosages of `alt`, values as they were read, or else two columns a locus."""
    leading: dict[str, Iterable[str]] = {"sample": dataset.samples, "label": dataset.labels}
    if dataset.parents:
        leading["parent"] = [dataset.parents.get(label, "") for label in dataset.labels]
    if allele_rows(dataset.markers.take(markers)).several.any():
        header, rows = paired_columns(dataset, markers, "", separator_of(path))
    else:
        header = dataset.markers["marker"].take(markers).to_pylist()
        rows = map(_as_text, values_by_sample(dataset, markers, np.arange(len(dataset.samples))))
    write_samples_table(outputs, path, leading, header, rows)


def _as_text(values: np.ndarray) -> list[str]:
    return list(pa.array(values, mask=np.isnan(values)).cast(pa.string()).fill_null("").to_pylist())


TABLE = Format("a table", read_table)
CSV = Format("a table", write=write_panel_csv, export_suffix=".csv")
