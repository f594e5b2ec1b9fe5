"""The record beside an export, which says which samples chose its markers."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.markers import digest_keys
from snpselect.core.sample_prints import Choosers
from snpselect.core.selection import Selection
from snpselect.io.records import (
    Record,
    file_digest,
    from_record,
    is_parquet,
    new_record,
    read_record,
    record_head,
    record_kind,
    sidecar,
    write_json,
)

EXPORT = "export"


def write_export_record(
    outputs: Outputs, path: Path, markers: pa.Table, choosers: Choosers
) -> None:
    """`path` is the export's main file, which has been drafted."""
    record = new_record(
        EXPORT,
        chosen_by=choosers.to_json(),
        markers_digest=_markers_digest(markers),
        file_digest=file_digest(outputs.drafts[path.resolve()]),
    )
    write_json(outputs, sidecar(path), record)


def _markers_digest(markers: pa.Table) -> str:
    return digest_keys(markers["marker"].sort())


def _choosers(record: Record, path: Path, markers: pa.Table) -> Choosers | None:
    """None if the file has since been replaced. Renamed samples or labels change nothing."""

    def build() -> Choosers | None:
        same_markers = record["markers_digest"] == _markers_digest(markers)
        if same_markers or record["file_digest"] == file_digest(path):
            return Choosers.from_json(record["chosen_by"])
        return None

    choosers: Choosers | None = from_record(sidecar(path), build)
    return choosers


def with_export_record(dataset: Dataset, path: Path) -> Dataset:
    if is_parquet(path) or not sidecar(path).is_file():
        return dataset
    # Other tools keep a JSON file beside their data too.
    if b"snpselect-export" not in record_head(sidecar(path)):
        return dataset
    record = read_record(path)
    if not record or record_kind(record) != EXPORT:
        return dataset
    return replace(dataset, chosen_by=_choosers(record, path, dataset.markers))


def with_exported_origin(listed: Selection, path: Path, record: Record) -> Selection:
    """An exported list has no recipe, but the samples that chose it are known."""
    choosers = _choosers(record, path, listed.markers)
    if choosers is None:
        return listed
    runs = tuple(replace(run, seen=choosers.ids) for run in listed.runs)
    return replace(listed, runs=runs, prints=choosers.prints, traced=choosers.complete)
