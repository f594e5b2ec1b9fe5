"""The tables of rubias: four columns about each fish, then two for each locus."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from snpselect.core.arrays import MarkerRows, Texts
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.io.assembly import assemble_grid
from snpselect.io.exports import paired_columns, separator_of, write_samples_table
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.column_names import column_keys
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.kinds import paired_letters
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.numbers import matching, spelled
from snpselect.io.tables.sheet import Sheet

_ABOUT_FISH = ("sampletype", "repunit", "collection")


def read_rubias(request: Request) -> Dataset:
    settings = request.settings
    sheet = Sheet(request.text)
    ids = sheet.require_column(settings.sample_column or "indiv")
    about = [at for at, key in enumerate(column_keys(sheet.header)) if key in _ABOUT_FISH]
    # Its four names also head tables of calls or dosages, with a column to a locus.
    words = sheet.head.flat.unique()
    has_dosages = spelled(words, ["0", "2"]).sum() == 2 and not spelled(words, ["3", "4"]).any()
    has_calls = matching(words, "^[ACGT]/?[ACGT]$").any() and not matching(words, "^[ACGT]$").any()
    paired = settings.columns_per_locus != 1 and not has_dosages and not has_calls
    coding = paired_letters(settings) if paired else None
    dataset = assemble_grid(
        request.path, read_grid(sheet, Layout(True, ids, coding, about), request)
    )
    return replace(dataset, columns=_levels(dataset.columns) | dataset.columns)


def _levels(columns: dict[str, Texts]) -> dict[str, Texts]:
    """A reference fish has a collection in a reporting unit, and any other is in a mixture."""
    by_key = dict(zip(column_keys(columns), columns.values(), strict=True))
    if not by_key.keys() >= set(_ABOUT_FISH):
        return {}
    kinds, units, collections = (by_key[key] for key in _ABOUT_FISH)
    is_mixed = np.array([kind.casefold() == "mixture" for kind in kinds])
    levels = {}
    if not is_mixed.all():
        levels["label"] = np.where(is_mixed, "", collections)
        levels["parent"] = np.where(is_mixed, "", units)
    if is_mixed.any():
        levels["mixture"] = np.where(is_mixed, collections, "")
    return {name: column for name, column in levels.items() if name not in by_key}


def write_rubias(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    """Unlabelled samples are one mixture."""
    labels = dataset.labels.tolist()
    leading = {
        "sample_type": ["reference" if label else "mixture" for label in labels],
        "repunit": [dataset.parents.get(label, label) or "NA" for label in labels],
        "collection": [label or "mixture" for label in labels],
        "indiv": dataset.samples.tolist(),
    }
    header, rows = paired_columns(dataset, markers, "NA", separator_of(path))
    write_samples_table(outputs, path, leading, header, rows)


RUBIAS = Format(
    "a rubias table",
    read_rubias,
    header=(*_ABOUT_FISH, "indiv"),
    write=write_rubias,
    export_suffix=".csv",
)
