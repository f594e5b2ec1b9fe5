"""Results (metrics, comparisons, calls and the like) and their companion tables."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from snpselect.core.atomic import Outputs
from snpselect.core.messages import SnpselectError, caveats_from_json, caveats_to_json
from snpselect.core.result import Result
from snpselect.io.files import reading
from snpselect.io.records import (
    file_digest,
    from_record,
    is_parquet,
    new_record,
    read_record,
    record_kind,
    table_files,
    without_guard,
    write_table,
)


def companion(path: Path, key: str) -> Path:
    """`metrics.classes.csv`, for `metrics.csv`."""
    return path.with_suffix(f".{key}{path.suffix}")


def companion_kinds(path: Path, kind: str, keys: Iterable[str]) -> dict[Path, str]:
    return {companion(path, key): f"{kind}-{key}" for key in keys}


def result_files(path: Path, keys: Iterable[str]) -> list[Path]:
    return [
        *table_files(path),
        *(file for key in keys for file in table_files(companion(path, key))),
    ]


def write_result(outputs: Outputs, path: Path, result: Result, **facts: object) -> None:
    types = {field.name: str(field.type) for field in result.table.schema}
    record = new_record(
        result.kind,
        columns=types,
        companions=list(result.extras),
        about=result.about,
        caveats=caveats_to_json(result.caveats),
        **facts,
    )
    write_table(outputs, path, [result.table], record)
    for key, table in result.extras.items():
        write_result(outputs, companion(path, key), Result(f"{result.kind}-{key}", table))


def read_result(path: Path) -> Result:
    record = read_record(path)
    if not record or "companions" not in record:
        raise SnpselectError(f"{path} is not a result of snpselect, or its .json is missing.")

    def build() -> Result:
        extras = {key: read_result(companion(path, key)).table for key in record["companions"]}
        with reading(path), path.open("rb") as stream:
            if is_parquet(path):
                import pyarrow.parquet as pq

                return Result(
                    record_kind(record) or "",
                    pq.ParquetFile(stream).read(),
                    extras,
                    record["about"],
                )
            from pyarrow import csv

            if file_digest(path) != record["file_digest"]:
                raise SnpselectError(
                    f"{path} was changed after it was written, and no longer matches its .json. "
                    "Make it again."
                )
            parsing = csv.ParseOptions(
                delimiter="\t" if path.suffix.lower() == ".tsv" else ",", newlines_in_values=True
            )
            types = {name: pa.type_for_alias(kind) for name, kind in record["columns"].items()}
            converting = csv.ConvertOptions(
                column_types=types, null_values=[""], strings_can_be_null=True
            )
            table = csv.read_csv(
                stream, csv.ReadOptions(column_names=list(types), skip_rows=1), parsing, converting
            )
        columns = [
            without_guard(column) if column.type == pa.string() else column
            for column in table.columns
        ]
        return Result(
            record_kind(record) or "",
            pa.table(columns, table.column_names),
            extras,
            record["about"],
        )

    result: Result = from_record(path, lambda: replace(build(), caveats=caveats_from_json(record)))
    return result
