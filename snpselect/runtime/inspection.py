"""Opening a file without being told what it is."""

from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from snpselect.core.settings.inputs import InputSettings
from snpselect.io.datasets import main_file, read_dataset
from snpselect.io.export_records import EXPORT
from snpselect.io.files import plain_suffix, reading
from snpselect.io.pipes import is_pipe
from snpselect.io.records import read_record, record_kind
from snpselect.io.request import open_text
from snpselect.io.results import read_result
from snpselect.io.selections import read_selection
from snpselect.io.tables.sheet import find_separator, split_line
from snpselect.runtime.storage import load_model

_ENOUGH_OF_A_LINE = 10_000


def open_any(path: Path, settings: InputSettings) -> Any:
    """A Dataset, Selection, Model or Result."""
    path = main_file(path)
    if is_pipe(path) or settings.input_format:
        return read_dataset([path], settings)
    kind = record_kind(read_record(path))
    kind = None if kind == EXPORT else kind
    if kind == "model":
        return load_model(path)
    if kind == "selection" or (kind is None and _is_list(path, settings.encoding)):
        return read_selection(path)
    return read_dataset([path], settings) if kind in (None, "data") else read_result(path)


def _is_list(path: Path, encoding: str | None) -> bool:
    """One word to a line, or a selection's columns."""
    if (
        plain_suffix(path) not in (".txt", ".csv", ".tsv", ".list", ".snplist", "")
        or not path.is_file()
    ):
        return False
    with reading(path):
        text = open_text(path, encoding)
        lines = text.peek(5)
        separator = find_separator(lines)
        rows = [split_line(line[:_ENOUGH_OF_A_LINE], separator) for line in lines]
        return bool(rows) and (
            rows[0][:3] == ["run", "marker", "rank"]
            or (
                all(len(row) == 1 for row in rows)
                and not any(pc.any(pc.match_substring(more.text, ",")).as_py() for more in text)
            )
        )
