"""NanoString's nCounter: one lane's RCC file, or a table of several."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, counted, notice
from snpselect.io.assembly import assemble_grid, sample_of
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.codings import Numbers
from snpselect.io.tables.column_names import column_keys, find_column
from snpselect.io.tables.grid import Grid, read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import up_to
from snpselect.io.tables.numbers import matching
from snpselect.io.tables.sheet import Sheet, find_separator, lacks_first_name, split_line

_CLASS_COLUMNS = ("codeclass", "classname")
_NAME_COLUMNS = ("name", "probename", "genename")
_ABOUT_PROBES = re.compile(
    r"codeclass|classname|accession.*|annotation|analytetype|nsprobeid|speciesname|targetsequence"
    r"|(avg|min|max)count|stddev.*|cv|samplesabovethreshold|positiveflag|geneinfo"
)
# Probes of what was spiked in, or of nothing. Housekeeping genes are the sample's own.
_CONTROLS = r"^(?i)(positive|negative|ligation|spikein|binding|purification|.*_(neg|ctl))"
_END = "</Code_Summary>"


def read_nanostring(request: Request) -> Dataset:
    text = request.text
    preamble = text.pop_until(r"\b(code.?class|class.?name)\b")
    separator = find_separator(text.peek(2))
    header = split_line(text.pop() or "", separator)
    above = [split_line(line, separator) for line in preamble]
    is_lane = any("<Code_Summary>" in line for line in preamble)
    if is_lane:
        text = text.rewritten(partial(up_to, _END, required=True))
    elif lacks_first_name(header, [split_line(line, separator) for line in text.peek(8)]):
        header = ["", *header]
    header = _with_lanes_named(request, header, above)
    classes, names = (find_column(header, each) for each in (_CLASS_COLUMNS, _NAME_COLUMNS))
    if classes is None or names is None:
        raise SnpselectError(f"{request.path} has no header with a code class and a probe's name.")
    about = [at for at, key in enumerate(column_keys(header)) if _ABOUT_PROBES.fullmatch(key)]
    if is_lane:
        counts = find_column(header, ["count"])
        about = [at for at in range(len(header)) if at != counts]
    layout = Layout(False, names, Numbers(request.settings, False), about)
    grid = read_grid(Sheet(text, separator, header), layout, request)
    if is_lane:
        # Its own ID is often blank, or shared by replicates.
        own = next((row[1] for row in above if row[0] == "ID" and row[1:]), "")
        grid.column_names = [own if own in request.known.samples else sample_of(request.path)]
    return assemble_grid(request.path, _without_controls(request, grid, header[classes]))


def _with_lanes_named(request: Request, header: list[str], above: list[list[str]]) -> list[str]:
    """The RCC Collector names the lanes in rows above the header."""
    rows = [row for row in above if find_column(row[:1], ["filename", "sampleid", "id"]) == 0]
    rows = [row for row in rows if len(row) > 3]
    if not rows or any(header[3:]):
        return header
    row = max(rows, key=lambda each: len(request.known.samples & set(each)))
    known = request.known.samples
    return header[:3] + [
        cell if cell in known else re.sub(r"(?i)\.rcc$", "", cell) for cell in row[3:]
    ]


def _without_controls(request: Request, grid: Grid, class_column: str) -> Grid:
    classes = grid.aside[class_column]
    if matching(classes, r"^Endogenous\ds$").any():
        raise SnpselectError(
            f"{request.path} is a PlexSet lane, of eight samples. Export a table from nSolver."
        )
    if (blank := matching(classes, "^$")).any():
        raise SnpselectError(
            f"{request.path}, column {class_column!r}: probe "
            f"{grid.row_names[int(blank.argmax())].as_py()!r} has no class, so it may be a control."
        )
    kept = np.flatnonzero(~matching(classes, _CONTROLS))
    if count := len(classes) - len(kept):
        notice(f"{request.path}: {counted(count, 'control probe')} left out.")
    return replace(
        grid,
        parsed=grid.parsed.of_markers(kept, len(grid.column_names)),
        row_names=grid.row_names.take(kept),
    )


NANOSTRING = Format(
    "NanoString counts",
    read_nanostring,
    suffixes=(".rcc",),
    header=("codeclass|classname", "name|probename|genename", "accession"),
)
