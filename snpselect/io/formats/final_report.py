"""Illumina GenomeStudio's Final Report: a line per call, or a matrix."""

import re
from collections.abc import Iterator

import pyarrow.compute as pc

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, listing, notice, warn
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.long_calls import LongCalls, LongColumns
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.column_names import column_key, find_column
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import Lines, Text
from snpselect.io.tables.sheet import Sheet, find_separator, split_line

_STRANDS = ("forward", "plus", "top", "ab", "")
_ALLELE_COLUMN = r"Allele1\W+(Top|Forward|Plus|AB)\b"
_SAMPLE_COLUMNS = ("sampleid", "samplename")


def read_final_report(request: Request) -> Dataset:
    text = request.text
    promised = _promises(text)
    if any(re.search(_ALLELE_COLUMN, line, re.IGNORECASE) for line in text.opening()):
        text.pop_until(_ALLELE_COLUMN)
    lines = text.peek(1)
    header = split_line("".join(lines), find_separator(lines))
    marker = find_column(header, ["snpname"])
    if marker is not None and find_column(header, _SAMPLE_COLUMNS) is not None:
        dataset = _read_long(Sheet(text), request)
    else:
        codes = AlleleCodes(request.settings.missing, numbered=False)
        sheet = Sheet(text.rewritten(_without_scores))
        names = sheet.header.index("") if "" in sheet.header else marker or 0
        layout = Layout(False, names, Letters(request.settings, False, codes))
        dataset = assemble_grid(request.path, read_grid(sheet, layout, request))
    for key, noun, found in (
        ("numsnps", "SNPs", dataset.n_markers),
        ("numsamples", "samples", len(dataset.samples)),
    ):
        if promised.get(key, 0) > found:
            warn(
                f"{request.path}: its header promises {promised[key]:,} {noun}, and {found:,} were "
                "read. Is it truncated?"
            )
    return dataset


def _promises(text: Text) -> dict[str, int]:
    promised = {}
    if (
        any(column_key(line) == "data" for line in text.opening())
        or column_key("".join(text.peek(1))) == "header"
    ):
        while (line := text.pop()) is not None and column_key(line) != "data":
            key = column_key(line).rstrip("0123456789")
            promised[key] = int(column_key(line)[len(key) :][:12] or 0)
    return promised


def _without_scores(blocks: Iterator[Lines]) -> Iterator[Lines]:
    """A matrix may give each call as AB|0.91."""
    for lines in blocks:
        yield Lines(
            pc.replace_substring_regex(lines.text, r"\|(NaN|\d*[.,]\d+|\d+)", ""), lines.numbers
        )


def _read_long(sheet: Sheet, request: Request) -> Dataset:
    path = request.path
    columns = LongColumns(
        find_column(sheet.header, _SAMPLE_COLUMNS) or 0,
        sheet.require_column("SNP Name"),
        _allele_columns(sheet, request.settings.strand),
    )
    codes = AlleleCodes(request.settings.missing)
    coding = Letters(request.settings, True, codes, paired=True)
    calls = LongCalls(sheet, columns, coding, request.spill)
    calls.read()
    per_sample = calls.per_sample()
    markers = len(calls.markers.names)
    if per_sample.sum() < calls.lines:
        raise SnpselectError(
            f"{path} gives some sample's SNP more than once. Give each sample its own ID."
        )
    if len(per_sample) > 1 and per_sample[-1] < per_sample[:-1].min() == markers:
        raise SnpselectError(
            f"{path} is truncated: sample {calls.samples.names[-1].as_py()!r} has "
            f"{per_sample[-1]:,} of {markers:,} SNPs."
        )
    return calls.dataset()


def _allele_columns(sheet: Sheet, wanted: str | None) -> tuple[int, ...]:
    for strand in [wanted] if wanted else _STRANDS:
        columns = [find_column(sheet.header, [f"allele{half}{strand}"]) for half in (1, 2)]
        if None not in columns:
            notice(
                f"{sheet.path}: reading {listing(sheet.header[at or 0] for at in columns)} (choose "
                "with --strand)."
            )
            return tuple(at or 0 for at in columns)
    raise SnpselectError(
        f"{sheet.path} has no pair of {wanted or 'allele'} columns, such as 'Allele1 - Top' and "
        "'Allele2 - Top'."
    )


FINAL_REPORT = Format(
    "an Illumina Final Report",
    read_final_report,
    signature=rf"^\W?\[Header\]|{_ALLELE_COLUMN}",
)
