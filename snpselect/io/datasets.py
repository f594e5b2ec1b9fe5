"""Reading any supported data file: which reader, and which files it needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from snpselect.catalogue import FORMATS, formats_that
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, collecting
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.batches import together, trimmed_for
from snpselect.io.export_records import EXPORT, with_export_record
from snpselect.io.files import plain_suffix, reading, unpacked
from snpselect.io.format import Format
from snpselect.io.labels import with_labels
from snpselect.io.marker_map import with_marker_map
from snpselect.io.pipes import is_pipe
from snpselect.io.records import file_digest, is_parquet, read_record, record_kind, sidecar
from snpselect.io.request import KnownNames, Request
from snpselect.io.sample_files import SampleFile
from snpselect.io.typed_files import typed_lines

# Those that no suffix or signature gives away.
_TABLE = "table"
_STORED = "parquet"
_NO_MODEL = KnownNames()


def _readable() -> Iterator[tuple[str, Format]]:
    return ((name, FORMATS[name]) for name in formats_that("read"))


def main_file(path: Path) -> Path:
    """A set of files can be named by any of them, or by their stem."""
    for _, form in _readable():
        if path.suffix in form.suffixes and path.is_file():
            break
        if path.suffix in form.siblings and path.with_suffix(form.suffixes[0]).exists():
            return path.with_suffix(form.suffixes[0])
        if form.siblings and not path.is_file() and Path(f"{path}{form.suffixes[0]}").is_file():
            return Path(f"{path}{form.suffixes[0]}")
    # One whose main file is absent is still named by it, in the error.
    mains = (form.suffixes[0] for _, form in _readable() if path.suffix in form.siblings)
    return path.with_suffix(suffix) if (suffix := next(mains, None)) else path


def _by_suffix(path: Path) -> str | None:
    return next((name for name, form in _readable() if plain_suffix(path) in form.suffixes), None)


def data_files(path: Path, settings: InputSettings) -> list[Path]:
    """Every file that reading `path` depends on."""
    path = main_file(path)
    name = settings.input_format or _by_suffix(path)
    siblings = map(path.with_suffix, FORMATS[name].siblings if name else ())
    extras = [settings.labels, settings.groups, settings.marker_map]
    return [path, *filter(Path.exists, [*siblings, sidecar(path)]), *filter(None, extras)]


def read_dataset(
    paths: Sequence[Path],
    settings: InputSettings,
    known: KnownNames = _NO_MODEL,
    spill: Path | None = None,
) -> Dataset:
    """Several files hold different samples. `known` is of the model that they are read for."""
    with collecting() as caveats:
        labels = SampleFile.read(settings.labels, settings.encoding) if settings.labels else None
        known = replace(known, samples=labels.cells if labels else frozenset())
        files = (_read_file(main_file(path), settings, known, spill) for path in paths)
        if len(paths) == 1:
            dataset = next(files)
        else:
            dataset = together((trimmed_for(file, known) for file in files), known)
        dataset = with_labels(dataset, labels, settings, known.markers)
        caveats.update(dataset.caveats)
    named = {"labels", "groups", "marker_map"}
    read_with = settings.model_dump(mode="json", exclude_defaults=True, exclude=named)
    return replace(dataset, caveats=caveats.ordered(), read_with=read_with)


def _read_file(
    path: Path, settings: InputSettings, known: KnownNames, spill: Path | None
) -> Dataset:
    with reading(path):
        name = settings.input_format or _by_suffix(path)
        if is_pipe(path) and (typed_lines(path) or (name and not FORMATS[name].streamed)):
            raise SnpselectError(f"{path} is a pipe, and only text can come from one. Give a file.")
        with unpacked(path.open("rb")) as stream:
            # What a table holds is not left to whichever samples happen to be in it.
            told = {"kind": known.kind} if known.kind and not settings.kind else {}
            request = Request(path, stream, settings.model_copy(update=told), known, spill)
            name = name or _by_contents(request)
            dataset = replace(FORMATS[name].read(request), format=name)
    if settings.kind not in (None, dataset.kind):
        raise SnpselectError(f"{path} holds {dataset.kind}, by its format. Leave out --kind.")
    if settings.marker_map:
        dataset = with_marker_map(dataset, settings.marker_map, settings.encoding)
    return with_export_record(dataset, path)


def _by_contents(request: Request) -> str:
    path = request.path
    record = None if is_pipe(path) else read_record(path)
    kind = record_kind(record)
    if is_parquet(path) and kind:
        return _STORED
    if record and kind != EXPORT and record.get("file_digest") in (None, file_digest(path)):
        raise SnpselectError(f"{path} holds a {kind}, where samples' data is expected.")
    if request.is_bcf:
        return "vcf"
    opening = request.text.opening()
    for name, form in _readable():
        if form.is_shown_by(opening):
            return name
    known = (
        name
        for name, form in _readable()
        if form.recognises and form.recognises(opening, request.text)
    )
    return next(known, _TABLE)
