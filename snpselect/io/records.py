"""Tables with a record of what they are: in Parquet's metadata, or in NAME.csv.json."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from snpselect.core.atomic import Outputs
from snpselect.core.markers import allele_numbers
from snpselect.core.messages import SnpselectError
from snpselect.core.version import VERSION
from snpselect.io.files import reading
from snpselect.io.pipes import open_file
from snpselect.io.typed_files import PARQUET_SUFFIXES

# The newest that is read. A file is written in the oldest that can hold it.
FORMAT_VERSION = 2
METADATA_KEY = b"snpselect"
TABLE_SUFFIXES = (".csv", ".tsv", *PARQUET_SUFFIXES)
# Text that a spreadsheet would run as a formula gets an apostrophe. Plain numbers don't.
_FORMULA = r"^('*(?:[=@\t\r]|[+-].*[^\d.]|[+-][^\d.]))"
Record = dict[str, Any]


def new_record(kind: str, /, **contents: Any) -> Record:
    return {
        "format": f"snpselect-{kind}",
        "format_version": 1,
        "written_by": VERSION,
        **contents,
    }


def version_for(markers: pa.Table) -> int:
    """Of data or a model. Version 2 has haploid loci, and those with more than two alleles."""
    return 2 if "ploidy" in markers.column_names or (allele_numbers(markers) > 2).any() else 1


def record_kind(record: Record | None) -> str | None:
    return record["format"].removeprefix("snpselect-") if record else None


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in PARQUET_SUFFIXES


def sidecar(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def table_files(path: Path) -> list[Path]:
    """What writing a table to `path` makes."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise SnpselectError(f"{path}: end the name in .csv, .tsv or .parquet.")
    return [path] if is_parquet(path) else [path, sidecar(path)]


def parse_record(text: bytes, path: Path) -> Record:
    try:
        record = json.loads(text)
        version, kind = int(record["format_version"]), str(record["format"])
    except ValueError, KeyError, TypeError, OverflowError, RecursionError:
        raise SnpselectError(f"{path} is damaged, or was not written by snpselect.") from None
    if version > FORMAT_VERSION:
        raise SnpselectError(
            f"{path} is in {kind} format {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade snpselect."
        )
    return dict(record, format=kind)


def record_head(path: Path) -> bytes:
    """Enough of a JSON file to hold our `format` key, without reading another tool's whole."""
    with path.open("rb") as stream:
        return stream.read(200)


def read_record(path: Path) -> Record | None:
    """None for a file that has no record."""
    with reading(path):
        if is_parquet(path):
            import pyarrow.parquet as pq

            with open_file(path) as stream:
                text = (pq.read_metadata(stream).metadata or {}).get(METADATA_KEY)
            return parse_record(text, path) if text else None
        source = path if path.suffix.lower() == ".json" else sidecar(path)
        return (
            parse_record(source.read_bytes(), source) if source == path or source.exists() else None
        )


def write_json(outputs: Outputs, path: Path, record: Record) -> None:
    lines = (
        f" {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in record.items()
    )
    outputs.draft(path).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_table(
    outputs: Outputs, path: Path, parts: Iterable[pa.Table], record: Record, **parquet_options: Any
) -> None:
    """Write tables of one schema, one after another."""
    table_files(path)
    if is_parquet(path):
        _write_parquet(outputs.draft(path), parts, record, parquet_options)
    else:
        with outputs.draft(path).open("wb") as stream:
            digest = write_csv(stream, parts, "\t" if path.suffix.lower() == ".tsv" else ",")
        write_json(outputs, sidecar(path), {**record, "file_digest": digest})


def _write_parquet(
    path: Path, parts: Iterable[pa.Table], record: Record, options: dict[str, Any]
) -> None:
    import pyarrow.parquet as pq

    tables = iter(parts)
    first = next(tables)
    options = {
        "compression": "zstd",
        "write_statistics": False,
        "store_schema": False,
        "write_page_checksum": True,  # Without it, a damaged page can read as other values.
        **options,
    }
    with path.open("wb") as stream, pq.ParquetWriter(stream, first.schema, **options) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
        writer.add_key_value_metadata({METADATA_KEY: json.dumps(record)})


def write_csv(stream: IO[bytes], parts: Iterable[pa.Table], separator: str = ",") -> str:
    """Quote only the cells that need it, so that cut and awk work. Returns the bytes' digest."""
    digest = xxhash.xxh3_128()
    for number, table in enumerate(parts):
        if number == 0:
            header = (
                separator.join(csv_cells(pa.array(table.column_names), separator).to_pylist())
                + "\n"
            )
            digest.update(header.encode())
            stream.write(header.encode())
        for batch in table.to_batches(2**16):
            columns = [csv_cells(column, separator) for column in batch.columns]
            lines = pc.binary_join_element_wise(*columns, separator, null_handling="replace")
            if len(lines):
                block = joined_lines(lines)
                digest.update(block)
                stream.write(block)
    return digest.hexdigest()


def joined_lines(lines: pa.StringArray) -> bytes:
    return (
        bytes(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
        + b"\n"
    )


def csv_cells(column: Any, separator: str) -> pa.StringArray:
    if not pa.types.is_string(column.type):
        return column.cast(pa.string())
    raw = column.buffers()[2].to_pybytes() if column.buffers()[2] else b""
    if _starts_with_any(column, "=+-@'\t\r"):
        column = pc.replace_substring_regex(column, _FORMULA, r"'\1")
    if any(mark.encode() in raw for mark in (separator, '"', "\n", "\r", ";")):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(column, '"', '""'), '"', "")
        column = pc.if_else(
            pc.match_substring_regex(column, f'[{separator}";\n\r]'), quoted, column
        )
    return column


def _starts_with_any(column: pa.StringArray, marks: str) -> bool:
    firsts = pc.unique(pc.binary_slice(column.view(pa.binary()), 0, 1)).to_pylist()
    return any(first and first in marks.encode() for first in firsts)


def without_guard(column: Any) -> Any:
    """Undo what `csv_cells` does for formulas."""
    return (
        pc.replace_substring_regex(column, "^'" + _FORMULA[1:], r"\1")
        if pc.any(pc.starts_with(column, "'")).as_py()
        else column
    )


def file_digest(path: Path) -> str:
    import hashlib

    with reading(path), open_file(path) as stream:
        return str(hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest())  # type: ignore[call-overload]


def from_record(path: Path, build: Callable[[], Any]) -> Any:
    """Build something from a record, which someone may have edited by hand."""
    try:
        return build()
    except SnpselectError as error:
        raise SnpselectError(
            str(error) if str(path) in str(error) else f"{path}: {error}"
        ) from None
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise SnpselectError(
            f"{path}: its record is damaged ({type(error).__name__}: {error}). Make the file again."
        ) from None
