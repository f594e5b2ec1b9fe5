"""The project's own data file: Parquet, a row per marker and a column per sample."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.data.arrays import texts
from snpselect.data.dataset import Dataset
from snpselect.data.limits import check_shape
from snpselect.data.markers import ANNOTATIONS, numbers
from snpselect.data.packing import MISSING, pack, packed_width
from snpselect.data.sample_prints import Choosers
from snpselect.formats.assembly import Request, assemble
from snpselect.formats.files import Outputs
from snpselect.formats.records import (
    Record,
    new_record,
    read_record,
    record_kind,
    understood,
    write_table,
)
from snpselect.messages import SnpselectError, caveats_from_json, caveats_to_json

_GROUP_BYTES = 2**26
_TILE = 512


def write_stored(outputs: Outputs, path: Path, dataset: Dataset) -> None:
    columns = {name: column.tolist() for name, column in dataset.columns.items()}
    record = new_record(
        "data",
        kind=dataset.kind,
        samples=dataset.samples.tolist(),
        labels=dataset.labels.tolist(),
        groups=dataset.groups.tolist(),
        columns=columns,
        chosen_by=dataset.chosen_by.to_json() if dataset.chosen_by else None,
        caveats=caveats_to_json(dataset.caveats),
    )
    write_table(outputs, path, _row_groups(dataset), record, use_dictionary=dataset.is_genotypes)


def _group_values(genotypes: bool) -> int:
    return _GROUP_BYTES if genotypes else _GROUP_BYTES // 8


def _row_groups(dataset: Dataset) -> Iterator[pa.Table]:
    names = [f"sample:{name}" if name in ANNOTATIONS else name for name in dataset.samples]
    for part in dataset.blocks(values=_group_values(dataset.is_genotypes)):
        block = dataset.dosages(part) if dataset.is_genotypes else dataset.matrix[part]
        flat = _transposed(block).ravel()
        values = pa.array(flat, mask=flat == MISSING if dataset.is_genotypes else np.isnan(flat))
        by_sample = [values.slice(start, len(block)) for start in range(0, len(flat), len(block))]
        markers = dataset.markers[part]
        yield pa.table([*markers.columns, *by_sample], [*markers.column_names, *names])


def _transposed(block: np.ndarray) -> np.ndarray:
    """In strips, which stay in the processor's cache."""
    out = np.empty(block.shape[::-1], block.dtype)
    for start in range(0, len(block), _TILE):
        out[:, start : start + _TILE] = block[start : start + _TILE].T
    return out


def read_stored(request: Request) -> Dataset:
    record = read_record(request.path)
    if not record or record_kind(record) != "data":
        raise SnpselectError(
            f"{request.path} holds a {record_kind(record)}, where samples' data is expected."
        )
    dataset: Dataset = understood(request.path, lambda: _read(request.path, record))
    return dataset


def _read(path: Path, record: Record) -> Dataset:
    import pyarrow.parquet as pq

    samples, genotypes = len(record["samples"]), record["kind"] == "genotypes"
    with (
        path.open("rb") as stream,
        pq.ParquetFile(stream, page_checksum_verification=True) as stored,
    ):
        count, leading = stored.metadata.num_rows, stored.metadata.num_columns - samples
        width = packed_width(samples) if genotypes else samples
        check_shape(count, samples, count * width * (1 if genotypes else 8))
        matrix, annotations, start = (
            np.empty((count, width), np.uint8 if genotypes else float),
            [],
            0,
        )
        for group in range(stored.num_row_groups):
            table = stored.read_row_group(group)
            annotations.append(table.select(range(leading)))
            flat = pa.concat_arrays(
                [chunk for column in table.columns[leading:] for chunk in column.chunks]
            )
            block = _transposed(
                numbers(pc.fill_null(flat, MISSING) if genotypes else flat).reshape(samples, -1)
            )
            matrix[start : start + len(block)] = pack(block) if genotypes else block
            start += len(block)
    markers = pa.concat_tables(annotations).combine_chunks().replace_schema_metadata()
    dataset = assemble(path, record["kind"], record["samples"], markers, matrix, record["columns"])
    return replace(
        dataset,
        labels=texts(record["labels"]),
        groups=texts(record["groups"]),
        chosen_by=Choosers.from_json(record["chosen_by"]) if record.get("chosen_by") else None,
        caveats=caveats_from_json(record),
    )
