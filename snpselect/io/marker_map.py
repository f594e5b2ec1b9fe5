"""Chromosomes and positions from a table of their own, such as Illumina's SNP map."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from snpselect.core.dataset import Dataset
from snpselect.core.markers import ANNOTATIONS, positions_in
from snpselect.core.messages import SnpselectError
from snpselect.core.reads import FOR_MODEL
from snpselect.io.assembly import marker_facts
from snpselect.io.files import reading
from snpselect.io.request import small_text
from snpselect.io.tables.column_names import MARKER_FACTS, MARKER_NAMES, find_column
from snpselect.io.tables.sheet import PREVIEW_LINES, read_rows

_COLUMNS = (("name", *MARKER_NAMES, "id"), MARKER_FACTS["chromosome"], MARKER_FACTS["position"])


def with_marker_map(dataset: Dataset, path: Path, encoding: str | None) -> Dataset:
    with reading(path):
        rows = read_rows(small_text(path, encoding))
    for header in rows[:PREVIEW_LINES]:
        columns = [at for names in _COLUMNS if (at := find_column(header, names)) is not None]
        if len(columns) == len(_COLUMNS):
            break
    else:
        raise SnpselectError(f"{path} needs the columns Name, Chromosome and Position.")
    body = [row for row in rows[rows.index(header) + 1 :] if len(row) > max(columns)]
    names, chromosome, position = (
        pa.array([row[at] for row in body], pa.string()) for at in columns
    )
    found = positions_in(pa.table({"marker": names}), dataset.markers["marker"])
    if found.max() < 0:
        raise SnpselectError(f"{path} names no marker of {dataset.name}.")
    facts = {name: dataset.markers[name] for name in dataset.markers.column_names}
    for fact, column in marker_facts(
        path, {"chromosome": chromosome, "position": position}
    ).items():
        facts[fact] = column.take(pa.array(found, mask=found < 0))
    dataset.memo.pop(FOR_MODEL, None)  # Reading it again would undo this.
    return replace(
        dataset, markers=pa.table({name: facts[name] for name in ANNOTATIONS if name in facts})
    )
