"""A call to a line: KASP, TaqMan and Fluidigm reports, and any table of that shape."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.format import Format
from snpselect.io.long_calls import LongCalls, LongColumns
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.column_names import column_keys, find_column
from snpselect.io.tables.lines import CELL_BREAK, Lines, Text
from snpselect.io.tables.numbers import matching
from snpselect.io.tables.sheet import Sheet, find_separator, split_line
from snpselect.io.wells import SAMPLE_COLUMNS, controls, header_of, results_sheet

_MARKER_COLUMNS = (
    "snpid", "snpname", "snpassayname", "assaynameorid", "assayname", "assayid", "assay", "marker",
    "markerid", "markername", "snp", "locus", "rsid",
)  # fmt: skip
# Beside a call, `Allele 1` and `Allele 2` describe the assay.
_CALL_COLUMNS = (
    ("converted",), ("call",), ("genotype",), ("allele1call", "allele2call"), ("result",),
    ("final",), ("allele1", "allele2"),
)  # fmt: skip
_HINT = "call|genotype|allele|result|converted|final"
# Alleles that are known only by their axis or their dye.
_RESPELLED = {
    f"{first}{gap}{second}": f"{letters[first]}/{letters[second]}"
    for letters in ({"X": "A", "Y": "B"}, {"VIC": "1", "FAM": "2"})
    for first in letters
    for second in letters
    for gap in ("", ":", "/")
}
_TITLE = r'"?[A-Za-z][^,;\t\x1f]*[,;\t\x1f]*'
_GRID = r'^"?(?i:DNA ?\\ ?Assay)'


def long_columns(header: list[str]) -> LongColumns | None:
    is_fluidigm = {"assay", "name", "final"} <= set(column_keys(header))
    sample = find_column(header, ["name"] if is_fluidigm else SAMPLE_COLUMNS)
    marker = find_column(header, _MARKER_COLUMNS)
    for names in _CALL_COLUMNS if sample is not None and marker is not None else ():
        calls = [at for name in names if (at := find_column(header, [name])) is not None]
        if len(calls) == len(names):
            return LongColumns(sample or 0, marker or 0, tuple(calls))
    return None


def read_long(request: Request, dash_is_allele: bool = False) -> Dataset:
    found = results_sheet(request.text, _HINT, long_columns)
    if found is None:
        raise SnpselectError(
            f"{request.path} has no header with a sample, a marker and a call. "
            "Name its columns 'sample', 'marker' and 'call'."
        )
    return _read_calls(request, *found, dash_is_allele)


def _read_calls(
    request: Request, sheet: Sheet, columns: LongColumns, dash_is_allele: bool
) -> Dataset:
    if request.settings.sample_column:
        columns = columns._replace(sample=sheet.require_column(request.settings.sample_column))
    # An assay may have only an ID.
    other = find_column(sheet.header, ["assayid"])
    if other is not None and not any(sheet.head.column(columns.marker).to_pylist()):
        columns = columns._replace(marker=other)
    if len(columns.calls) == 1 and matching(sheet.head.column(columns.calls[0]), r"^\d$").any():
        raise SnpselectError(
            f"{request.path}, column {sheet.header[columns.calls[0]]!r}: a call of one digit may "
            "be a dosage, an allele or a code. Export the calls as two alleles, such as A:G."
        )
    codes = AlleleCodes(request.settings.missing, "-0", respelled=_RESPELLED)
    coding = Letters(request.settings, True, codes, len(columns.calls) == 2, dash_is_allele)
    calls = LongCalls(sheet, columns, coding, request.spill)
    calls.read(controls(sheet, columns.sample))
    calls.state_repeats()
    return calls.dataset()


def read_kasp(request: Request) -> Dataset:
    if not any(re.match(_GRID, line) for line in request.text.opening()):
        return read_long(request, dash_is_allele=True)
    request.text.pop_until(_GRID)
    return _read_grid(request, list(request.text.numbered()))


def read_fluidigm(request: Request) -> Dataset:
    if not any(re.search("Call Map|SNP Calls", line) for line in request.text.opening()):
        return read_long(request, dash_is_allele=True)
    lines = list(request.text.numbered())
    titles = [at for at, (_, line) in enumerate(lines) if re.fullmatch(_TITLE, line)]
    names = column_keys(lines[at][1] for at in titles)
    wanted = find_column(names, ["snpconvertedcalls", "snpcalls"])
    if wanted is None:
        raise SnpselectError(f"{request.path} has no section 'SNP Calls'. Is it truncated?")
    # Under its title, a row numbers the assays and the next names them.
    start, end = [*titles, len(lines)][wanted : wanted + 2]
    return _read_grid(request, lines[start + 2 : end])


def _read_grid(request: Request, lines: list[tuple[int, str]]) -> Dataset:
    """As a call to a line, since a plate's controls and repeats are the same in either shape."""
    separator = find_separator([line for _, line in lines])
    header, *rows = [split_line(line, separator) for _, line in lines] or [[]]
    filled = [at for at in range(len(header)) if any(any(row[at : at + 1]) for row in rows)]
    # A call map leaves its two first columns unnamed: the sample's number, and then its name.
    corners = [at for at in filled if not header[at] or re.match(_GRID, header[at])]
    sample = max(corners[:2], default=0)
    markers = [at for at in filled if at > sample]
    melted = []
    for (number, _), row in zip(lines[1:], rows, strict=True):
        if not markers or len(row) <= markers[-1] or any(row[len(header) :]):
            raise SnpselectError(f"{request.path}, line {number}: its cells don't fit the header.")
        melted += [CELL_BREAK.join([row[sample], header[at], row[at]]) for at in markers]
    numbers = np.repeat([number for number, _ in lines[1:]], len(markers))
    text = Text(request.path, iter([Lines(pa.array(melted, pa.string()), numbers)]))
    sheet = Sheet(text, CELL_BREAK, ["sample", "assay", "call"])
    return replace(_read_calls(request, sheet, LongColumns(0, 1, (2,)), True), roles={})


def _is_long(opening: list[str], text: Text) -> bool:
    return any(long_columns(header_of(line)) for line in opening if re.search(_HINT, line, re.I))


KASP = Format(
    "a KASP report",
    read_kasp,
    signature=rf"\A.*KBiosciences|{_GRID}",
    header=("snpid", "subjectid", "call"),
)
FLUIDIGM = Format(
    "a Fluidigm export",
    read_fluidigm,
    signature=r"^\W?Export Type\W+(Call Map|Detailed Table)",
    header=("assay", "allelex", "name", "final"),
)
TAQMAN = Format(
    "a TaqMan export",
    partial(read_long, dash_is_allele=True),
    signature=r"Experiment Type\W+(Genotyping|Endpoint)",
    header=("sampleid", "assaynameorid|assayid", "call|allele1call"),
)
LONG = Format("a table with a call to a line", read_long, recognises=_is_long)
