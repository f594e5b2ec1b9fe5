"""The files that an output was made from, so that a report can tell when one has changed since."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import xxhash

from snpselect.io.files import reading
from snpselect.io.records import Record

# Stamping must not cost a quick command a pass over a huge file.
_BYTES_READ = 2**25
_IN_CACHE = 2**16

Stamps = Mapping[Path, str]


def stamp(path: Path) -> str:
    """A digest of the file's size and its first 32 MiB."""
    with reading(path), path.open("rb") as stream:
        digest = xxhash.xxh3_128(seed=path.stat().st_size)
        for _ in range(_BYTES_READ // _IN_CACHE):
            digest.update(stream.read(_IN_CACHE))
        return digest.hexdigest()


def stamps_of(paths: Iterable[Path]) -> dict[Path, str]:
    """Of the plain files among them: a pipe can be read only once."""
    return {path: stamp(path) for path in paths if path.is_file()}


def stamps_to_json(stamps: Stamps, output: Path) -> dict[str, str]:
    """By their paths from the output's folder, which survive moving a whole study."""
    folder = output.parent.resolve()
    relative = {os.path.relpath(path.parent.resolve() / path.name, folder): path for path in stamps}
    return {name: stamps[relative[name]] for name in sorted(relative)}


def changed_inputs(record: Record, output: Path) -> list[str]:
    """An input that is gone may only have been left behind, and does not count."""
    folder = output.parent.resolve()
    return [
        name
        for name, then in dict(record.get("inputs", {})).items()
        if os.access(folder / name, os.R_OK)
        and (folder / name).is_file()
        and stamp(folder / name) != then
    ]
