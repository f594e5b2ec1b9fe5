"""Whose a file is. A command replaces what the user names, and its own companions of that."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from snpselect.core.messages import SnpselectError
from snpselect.io.records import (
    Record,
    file_digest,
    is_parquet,
    read_record,
    record_head,
    record_kind,
    sidecar,
)

_WAY_OUT = "Move it away, or give the output another name."


def own_record(path: Path) -> Record | None:
    """None for a file that snpselect did not write, whatever else it holds."""
    with suppress(SnpselectError):
        record = read_record(path) if path.is_file() else None
        if record and record["format"].startswith("snpselect-"):
            return record
    return None


def _is_intact(path: Path, record: Record) -> bool:
    return is_parquet(path) or record.get("file_digest") == file_digest(path)


def _owner(path: Path) -> Path | None:
    """The output that `path` is a companion or the record of."""
    if path.suffix == ".json":
        described = path.with_suffix("")
        return described if own_record(described) and not is_parquet(described) else None
    kind = record_kind(own_record(path)) or ""
    name, _, key = path.stem.rpartition(".")
    is_companion = kind.endswith(f"-{key}") or kind == key == "samples"
    owner = path.with_name(name + path.suffix) if name else path
    return owner if is_companion and owner != path and owner.exists() else None


def require_unclaimed(named: Iterable[Path]) -> None:
    """Outputs that the user named may replace anything but a part of another output."""
    for path in named:
        if owner := _owner(path):
            raise SnpselectError(f"{path} is a part of the output {owner}. Choose another name.")


def require_own_records(files: Collection[Path]) -> None:
    """Among `files` may be NAME.json beside NAME, where another tool can have put its own."""
    for path in files:
        record = sidecar(path)
        if record in files and record.is_file() and not _is_sidecar(record):
            raise SnpselectError(
                f"{record} would be overwritten, and is not the record of {path.name}. {_WAY_OUT}"
            )


def _is_sidecar(path: Path) -> bool:
    head = record_head(path)
    return b"snpselect-" in head and b"snpselect-model" not in head


def require_own_companions(kinds: Mapping[Path, str]) -> None:
    """Each companion that is there must be of its kind, and as it was written."""
    for path, kind in kinds.items():
        if not path.exists():
            continue
        record = own_record(path)
        if not record or record_kind(record) != kind:
            raise SnpselectError(
                f"{path} would be overwritten, and this command did not write it. {_WAY_OUT}"
            )
        if not _is_intact(path, record):
            raise SnpselectError(
                f"{path} would be overwritten, and was edited after it was written. {_WAY_OUT}"
            )


def remove_own_companions(kinds: Mapping[Path, str]) -> None:
    """A companion of an older output must not pass for this one's."""
    for path, kind in kinds.items():
        record = own_record(path)
        if record and record_kind(record) == kind and _is_intact(path, record):
            path.unlink(missing_ok=True)
            if not is_parquet(path):
                sidecar(path).unlink(missing_ok=True)
