"""The project's own data file: Parquet, a row per marker and a column per sample."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import spans, texts
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.locus_type import LocusType, type_for
from snpselect.core.markers import ANNOTATIONS
from snpselect.core.messages import (
    SnpselectError,
    caveats_from_json,
    caveats_to_json,
    counted,
    listing,
)
from snpselect.core.sample_prints import Choosers
from snpselect.io.assembly import assemble
from snpselect.io.format import Format
from snpselect.io.many_alleles import laid_out
from snpselect.io.packed_files import packed_matrix
from snpselect.io.records import (
    Record,
    from_record,
    new_record,
    read_record,
    record_kind,
    version_for,
    write_table,
)
from snpselect.io.request import Request
from snpselect.loci.biallelic.packing import allele_rows, packed_width

_GROUP_BYTES = 2**26
# Each column that is being read has buffers of its own.
_COLUMNS_AT_ONCE = 1024


def write_stored(outputs: Outputs, path: Path, dataset: Dataset) -> None:
    columns = {name: column.tolist() for name, column in dataset.columns.items()}
    record = new_record(
        "data",
        format_version=version_for(dataset.markers),
        kind=dataset.kind,
        samples=dataset.samples.tolist(),
        labels=dataset.labels.tolist(),
        groups=dataset.groups.tolist(),
        parents=dataset.parents,
        columns=columns,
        batch_column=None if dataset.other_batches else dataset.batch_column,
        cts=dataset.cts,
        chosen_by=dataset.chosen_by.to_json() if dataset.chosen_by else None,
        caveats=caveats_to_json(dataset.caveats),
    )
    write_table(outputs, path, _row_groups(dataset), record, use_dictionary=dataset.loci.inherited)


def _column_names(samples: Iterable[str], version: int) -> list[str]:
    taken = _annotations(version)
    return [f"sample:{name}" if name in taken else name for name in samples]


def _annotations(version: int) -> list[str]:
    return [name for name in ANNOTATIONS if name != "ploidy" or version > 1]


def _row_groups(dataset: Dataset) -> Iterator[pa.Table]:
    names = _column_names(dataset.samples, version_for(dataset.markers))
    samples = len(names)
    for part in dataset.blocks(values=_GROUP_BYTES // np.asarray(dataset.matrix[:1]).itemsize):
        cells, missing = dataset.loci.to_cells(dataset.matrix[part], samples)
        values = pa.array(cells.ravel(), mask=missing.ravel())
        markers = dataset.markers[part]
        by_sample = [values.slice(at * len(markers), len(markers)) for at in range(samples)]
        yield pa.table([*markers.columns, *by_sample], [*markers.column_names, *names])


def read_stored(request: Request) -> Dataset:
    record = read_record(request.path)
    if not record or record_kind(record) != "data":
        raise SnpselectError(
            f"{request.path} holds a {record_kind(record)}, where samples' data is expected."
        )
    dataset: Dataset = from_record(request.path, lambda: _read(request.path, record, request.spill))
    return dataset


def _read(path: Path, record: Record, spill: Path | None) -> Dataset:
    import pyarrow.parquet as pq

    samples = len(record["samples"])
    with (
        path.open("rb") as stream,
        pq.ParquetFile(stream, page_checksum_verification=True) as stored,
    ):
        # By name, since another program may have reordered the columns and kept our record.
        present = set(stored.schema_arrow.names)
        wanted = _column_names(record["samples"], record["format_version"])
        if absent := [name for name in ("marker", *wanted) if name not in present]:
            raise SnpselectError(
                f"{path} has lost {counted(len(absent), 'column')} that its record names "
                f"({listing(absent)}). Convert the original again."
            )
        leading = [name for name in _annotations(record["format_version"]) if name in present]
        markers = stored.read(leading).select(leading).combine_chunks().replace_schema_metadata()
        loci = type_for(record["kind"], markers)
        blocks = _blocks(stored, wanted, loci, markers)
        if loci.inherited:
            held = 0 if spill else allele_rows(markers).total * packed_width(samples)
            check_shape(len(markers), samples, held)
            matrix = laid_out(markers, packed_matrix(samples, spill, (each for _, each in blocks)))
        else:
            check_shape(len(markers), samples, 8 * len(markers) * samples)
            matrix = np.empty((len(markers), samples))
            for part, block in blocks:
                matrix[part] = block
    dataset = assemble(path, record["kind"], record["samples"], markers, matrix, record["columns"])
    return replace(
        dataset,
        labels=texts(record["labels"]),
        groups=texts(record["groups"]),
        parents={str(name): str(parent) for name, parent in record.get("parents", {}).items()},
        chosen_by=Choosers.from_json(record["chosen_by"]) if record.get("chosen_by") else None,
        caveats=caveats_from_json(record),
        batch_column=record.get("batch_column") or None,
        cts=bool(record.get("cts")),
    )


def _blocks(
    stored: Any, names: list[str], loci: LocusType, markers: pa.Table
) -> Iterator[tuple[slice, Any]]:
    """Each row group's markers and values. `names` are the samples' columns."""
    start = 0
    for group in range(stored.num_row_groups):
        batches = (names[some] for some in spans(len(names), _COLUMNS_AT_ONCE))
        tables = (stored.read_row_group(group, batch).select(batch) for batch in batches)
        cells = pa.concat_arrays([_end_to_end(table) for table in tables])
        part = slice(start, start + len(cells) // len(names))
        yield part, loci.from_cells(cells, len(names), markers[part])
        start = part.stop


def _end_to_end(table: pa.Table) -> pa.Array:
    return pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])


STORED = Format("a converted data file", read_stored, streamed=False)
