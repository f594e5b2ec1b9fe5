"""Selection files, and the marker lists that users type."""

import base64
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from snpselect.core.arrays import Array, hashes_from_text, hashes_to_text
from snpselect.core.atomic import Outputs
from snpselect.core.context import Context
from snpselect.core.markers import ANNOTATIONS, digest_keys, numbers
from snpselect.core.messages import SnpselectError, caveats_from_json, caveats_to_json, notice, warn
from snpselect.core.recipe import Recipe
from snpselect.core.sample_prints import SamplePrints
from snpselect.core.selection import Run, Selection
from snpselect.io.assembly import positions
from snpselect.io.export_records import EXPORT, with_exported_origin
from snpselect.io.files import reading
from snpselect.io.marker_lists import listed_markers, require_one_outcome
from snpselect.io.pipes import open_file
from snpselect.io.records import (
    Record,
    from_record,
    is_parquet,
    new_record,
    read_record,
    record_kind,
    without_guard,
    write_table,
)
from snpselect.io.request import open_text, small_text
from snpselect.io.tables.column_names import find_column
from snpselect.io.tables.lines import Text
from snpselect.io.tables.numbers import NumberParser
from snpselect.io.tables.sheet import PREVIEW_LINES, Sheet, find_separator, split_line

_PARQUET_OPTIONS = {"use_dictionary": ["run", "chromosome", "ref", "alt"], "compression": "snappy"}


def write_selection(
    outputs: Outputs, path: Path, selection: Selection, context: Context, **facts: object
) -> None:
    everyone = np.union1d(selection.seen, np.array(list(selection.groups), np.uint64))

    def flags(samples: Array) -> str:
        return base64.b64encode(np.packbits(np.isin(everyone, samples)).tobytes()).decode()

    def prepared(run: Run) -> tuple[pa.Table, dict[str, Any]]:
        table = selection.run_table(run)
        return table, {
            "run": run.number,
            "rows_digest": _rows_digest(table["marker"], run.scores),
            "samples": flags(run.samples),
            "seen": flags(run.seen),
            "merged": list(map(flags, run.merged)),
            "details": run.details,
        }

    tables, runs = zip(*context.map(prepared, selection.runs), strict=True)
    record = new_record(
        "selection",
        recipe=selection.recipe.to_json() if selection.recipe else None,
        edited=selection.edited,
        sample_hashes=hashes_to_text(everyone),
        groups=[selection.groups.get(sample, "") for sample in everyone.tolist()]
        if selection.groups
        else [],
        runs=runs,
        chromosomes=selection.chromosomes,
        sample_prints=[prints.to_json() for prints in selection.prints],
        caveats=caveats_to_json(selection.caveats),
        **facts,
    )
    write_table(outputs, path, tables, record, **_PARQUET_OPTIONS)


def _rows_digest(markers: Any, scores: Array) -> str:
    """Survives a spreadsheet's separators and line ends, but not an edit."""
    rounded = np.nan_to_num(scores.astype("<f4"), nan=-np.inf)
    return xxhash.xxh3_64_hexdigest(digest_keys(markers).encode() + rounded.tobytes())


def read_selection(path: Path) -> Selection:
    record = read_record(path)
    if record_kind(record) not in (None, "selection", EXPORT):
        raise SnpselectError(
            f"{path} holds {record_kind(record)}, where a selection or a marker list is expected."
            + " Give the panel that it was exported from." * (record_kind(record) == "assay")
        )
    with reading(path):
        if record and record_kind(record) != EXPORT:
            # Many runs of a ranking can be far longer than any list.
            table = _read_stored(path) if is_parquet(path) else _read_text(open_text(path))
            selection: Selection = from_record(
                path, lambda: _with_record(_from_table(table, path), record)
            )
            return selection
        text = small_text(path)
        require_one_outcome(text)
        plain = _from_table(_read_text(text), path)
    if record:
        plain = with_exported_origin(plain, path, record)
    if not plain.runs:
        raise SnpselectError(f"{path} lists no markers.")
    return plain


def _read_stored(path: Path) -> pa.Table:
    import pyarrow.parquet as pq

    with (
        open_file(path) as stream,
        pq.ParquetFile(stream, page_checksum_verification=True) as stored,
    ):
        return stored.read().replace_schema_metadata()


def _read_text(text: Text) -> pa.Table:
    """A table with a `marker` column, or a plain list."""
    lines = text.peek(PREVIEW_LINES)
    separator = find_separator(lines)
    for skipped, line in enumerate(lines, 1):
        header = split_line(line, separator)
        if sum(map(bool, header)) > 1 and find_column(header, ["marker"]) is not None:
            for _ in range(skipped):
                text.pop()
            return (
                _read_columns(Sheet(text, separator, header))
                if text.peek(1)
                else pa.table({"marker": pa.array([], pa.string())})
            )
    return pa.table({"marker": listed_markers(text, separator)})


def _read_columns(sheet: Sheet) -> pa.Table:
    found = {
        name: at
        for name in ("run", "score", *ANNOTATIONS)
        if (at := find_column(sheet.header, [name])) is not None
    }
    columns: dict[str, Any] = dict(zip(found, sheet.read_columns(found.values()), strict=True))
    for name, column in columns.items():
        if name in ("run", "score"):
            columns[name], unfit = NumberParser(column)(column)
            if unfit.any():
                cell = column[int(unfit.argmax())].as_py()
                raise SnpselectError(f"{sheet.path}: {name} {cell[:40]!r} is not a plain number.")
        elif name in ("position", "ploidy"):
            columns[name] = positions(sheet.path, column)
        else:
            columns[name] = without_guard(
                pc.if_else(pc.equal(column, ""), pa.scalar(None, pa.string()), column)
            )
    return pa.table(columns).filter(pc.is_valid(columns["marker"]))


def _from_table(table: pa.Table, path: Path) -> Selection:
    encoded = table["marker"].combine_chunks().dictionary_encode()
    rows = numbers(encoded.indices).astype(np.int64)
    first = np.empty(len(encoded.dictionary), np.int64)
    first[rows[::-1]] = np.arange(len(rows))[::-1]
    markers = (
        table.select([name for name in ANNOTATIONS if name in table.column_names])
        .take(first)
        .combine_chunks()
    )
    numbered = (
        np.nan_to_num(numbers(table["run"]), nan=1)
        if "run" in table.column_names
        else np.ones(len(rows))
    )
    scores = (
        numbers(table["score"]) if "score" in table.column_names else np.full(len(rows), np.nan)
    )
    runs = []
    for number in np.unique(numbered):
        own = np.flatnonzero(numbered == number)
        if np.bincount(rows[own]).max() > 1:
            notice(f"{path} lists some markers more than once; the first mention counts.")
            own = own[np.sort(np.unique(rows[own], return_index=True)[1])]
        runs.append(Run(int(number), rows[own], scores[own]))
    return Selection(markers, tuple(runs), name=str(path))


def _with_record(plain: Selection, record: Record) -> Selection:
    everyone = hashes_from_text(record["sample_hashes"])

    def samples(flags: str) -> Array:
        return everyone[
            np.unpackbits(np.frombuffer(base64.b64decode(flags), np.uint8), count=len(everyone)) > 0
        ]

    listed = {run.number: run for run in plain.runs}
    runs = []
    intact = True
    for entry in record["runs"]:
        run = listed.pop(entry["run"], Run(entry["run"], np.empty(0, np.int64), np.empty(0)))
        intact &= (
            _rows_digest(plain.markers["marker"].take(run.markers), run.scores)
            == entry["rows_digest"]
        )
        merged = tuple(map(samples, entry["merged"]))
        runs.append(
            replace(
                run,
                samples=samples(entry["samples"]),
                seen=samples(entry["seen"]),
                merged=merged,
                details=dict(entry["details"]),
            )
        )
    groups = {
        sample: group
        for sample, group in zip(everyone.tolist(), record["groups"], strict=False)
        if group
    }
    prints = SamplePrints.all_from_json(record)
    ends = {str(name): int(end) for name, end in record.get("chromosomes", {}).items()}
    recorded = replace(plain, runs=tuple(runs), groups=groups, prints=prints, chromosomes=ends)
    if intact and not listed:
        return replace(
            recorded,
            recipe=record["recipe"] and Recipe.from_json(record["recipe"]),
            edited=record["edited"],
            caveats=caveats_from_json(record),
        )
    if not plain.runs:
        raise SnpselectError(f"{plain.name} lists no markers.")
    warn(f"{plain.name} no longer matches its recipe, so it counts as an edited list.")
    return replace(
        recorded, runs=tuple(replace(run, seen=recorded.seen) for run in plain.runs), edited=True
    )
