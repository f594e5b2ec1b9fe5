"""Reading any supported data file: which reader, and which files it needs."""

import re
from collections.abc import Iterator, Set
from dataclasses import replace
from pathlib import Path

from snpselect.catalogue import FORMATS, formats_that
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, collecting
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.assembly import Request
from snpselect.io.export_records import EXPORT, with_export_record
from snpselect.io.files import plain_suffix, reading
from snpselect.io.format import Format
from snpselect.io.labels import with_labels
from snpselect.io.marker_map import with_marker_map
from snpselect.io.records import file_digest, is_parquet, read_record, record_kind, sidecar
from snpselect.io.sample_files import SampleFile
from snpselect.io.tables.layout import KnownNames
from snpselect.io.tables.lines import WORKBOOK_SUFFIXES, Text

# Those that no suffix or first line gives away.
_TABLE = "csv"
_STORED = "parquet"
_SIGNATURE_CHARACTERS = 1000


def _readable() -> Iterator[tuple[str, Format]]:
    return ((name, FORMATS[name]) for name in formats_that("read"))


def main_file(path: Path) -> Path:
    """A set of files can be named by any of them, or by their stem."""
    for _, form in _readable():
        if path.suffix in form.suffixes and path.is_file():
            break
        if path.suffix in form.siblings:
            return path.with_suffix(form.suffixes[0])
        if form.siblings and not path.is_file() and Path(f"{path}{form.suffixes[0]}").is_file():
            return Path(f"{path}{form.suffixes[0]}")
    return path


def _by_suffix(path: Path) -> str | None:
    return next((name for name, form in _readable() if plain_suffix(path) in form.suffixes), None)


def data_files(path: Path, settings: InputSettings) -> list[Path]:
    """Every file that reading `path` depends on."""
    path = main_file(path)
    name = _by_suffix(path)
    siblings = map(path.with_suffix, FORMATS[name].siblings if name else ())
    extras = [settings.labels, settings.groups, settings.marker_map]
    return [path, *filter(Path.exists, [*siblings, sidecar(path)]), *filter(None, extras)]


def read_dataset(
    path: Path, settings: InputSettings, known_markers: Set[str] = frozenset()
) -> Dataset:
    with collecting() as caveats:
        dataset = _read_dataset(main_file(path), settings, known_markers)
        caveats.update(dataset.caveats)
    files = {"labels", "groups", "marker_map"}
    read_with = settings.model_dump(mode="json", exclude_defaults=True, exclude=files)
    return replace(dataset, caveats=caveats.ordered(), read_with=read_with)


def _read_dataset(path: Path, settings: InputSettings, known_markers: Set[str]) -> Dataset:
    labels = SampleFile.read(settings.labels) if settings.labels else None
    known = KnownNames(labels.cells if labels else frozenset(), known_markers)
    with reading(path):
        if path.exists() and not path.is_file():
            raise SnpselectError(
                f"{path} is not a plain file. Data can't come from a folder or a pipe."
            )
        name = _by_suffix(path) or _by_contents(path)
        dataset = replace(FORMATS[name].read(Request(path, settings, known)), format=name)
    if settings.kind not in (None, dataset.kind):
        raise SnpselectError(f"{path} holds {dataset.kind}, by its format. Leave out --kind.")
    if settings.marker_map:
        dataset = with_marker_map(dataset, settings.marker_map)
    return with_labels(with_export_record(dataset, path), labels, settings, known_markers)


def _by_contents(path: Path) -> str:
    record = read_record(path)
    kind = record_kind(record)
    if is_parquet(path) or path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _STORED if kind else _TABLE
    if record and kind != EXPORT and record.get("file_digest") in (None, file_digest(path)):
        raise SnpselectError(f"{path} holds a {kind}, where samples' data is expected.")
    text = Text(path)
    first = "".join(text.peek(1))[:_SIGNATURE_CHARACTERS]
    for name, form in _readable():
        if form.first_line and re.match(form.first_line, first, re.IGNORECASE):
            return name
    known = (name for name, form in _readable() if form.recognises and form.recognises(text))
    return next(known, _TABLE)
