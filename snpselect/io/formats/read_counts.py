"""Read counts: one sample's file from STAR, HTSeq or a quantifier, or a table of several."""

import re

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, notice
from snpselect.io.assembly import assemble_grid, sample_of
from snpselect.io.format import Format
from snpselect.io.formats.table import judged_grid
from snpselect.io.request import Request
from snpselect.io.tables.codings import Numbers
from snpselect.io.tables.column_names import MARKER_NAMES, find_column
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import PREVIEW_LINES, Sheet, find_separator, split_line

_STAR_COLUMNS = ["gene", "unstranded", "stranded_first", "stranded_second"]
# A gene's ID and its attributes. With more text than that, a line is a header.
_MOST_NAMES = 4
_ESTIMATES = ("numreads", "estcounts", "expectedcount")
_COUNTER = "__no_feature"
_COUNT = re.compile(r"\d[\d.,]*([eE]\+?\d+)?")


def read_star(request: Request) -> Dataset:
    has_columns = any("unstranded" in line.lower() for line in request.text.opening())
    request.text.pop_until("unstranded" if has_columns else r'^"?[^#"]')
    separator, first = _first_row(request.text)
    if "N_unmapped" in first:
        if len(first) != len(_STAR_COLUMNS):
            raise SnpselectError(
                f"{request.path}, line 1: STAR writes four columns. With more, add a header."
            )
        sheet = Sheet(request.text, separator, _STAR_COLUMNS)
    elif has_columns:
        sheet = Sheet(request.text)
    else:
        return _read_joined(request)
    # Those are right for any library, where a stranded column is right only for its own.
    notice(f"{request.path}: reading the unstranded counts.")
    genes = find_column(sheet.header, MARKER_NAMES) or 0
    return _read_one(request, sheet, genes, sheet.require_column("unstranded"))


def read_htseq(request: Request) -> Dataset:
    request.text.pop_until(r'^"?[^#"]')
    separator, first = _first_row(request.text)
    counts = [at for at, cell in enumerate(first) if _COUNT.fullmatch(cell)]
    names = [at for at, cell in enumerate(first) if cell and at not in counts]
    if not counts or find_column(first, MARKER_NAMES) is not None or len(names) > _MOST_NAMES:
        return _read_joined(request)
    if len(counts) > 1 or not names:
        raise SnpselectError(
            f"{request.path}, line 1: nothing names its columns of counts. Add a header that "
            "starts with 'gene'."
        )
    header = [f"attribute{at}" for at in range(len(first))]
    last = (split_line(line, separator) for line in request.text.last_ahead())
    genes = next((row.index(_COUNTER) for row in last if _COUNTER in row[: len(first)]), names[0])
    header[genes], header[counts[0]] = "gene", "count"
    return _read_one(request, Sheet(request.text, separator, header), genes, counts[0])


def read_estimates(request: Request) -> Dataset:
    sheet = Sheet(request.text)
    counts = find_column(sheet.header, _ESTIMATES)
    if counts is None:
        raise SnpselectError(
            f"{request.path} has no column of counts in its header, such as NumReads."
        )
    genes = find_column(sheet.header, ["name", "targetid", "transcriptid", "geneid"]) or 0
    return _read_one(request, sheet, genes, counts)


def _first_row(text: Text) -> tuple[str, list[str]]:
    """Below any title."""
    lines = text.peek(PREVIEW_LINES)
    separator = find_separator(lines)
    row = [""]
    for line in lines:
        row = split_line(line, separator)
        if any(row[1:]):
            break
        text.pop()
    while len(row) > 1 and not row[-1]:
        row.pop()
    return separator, row


def _read_joined(request: Request) -> Dataset:
    return assemble_grid(request.path, judged_grid(request, Numbers, in_rows=False))


def _read_one(request: Request, sheet: Sheet, genes: int, counts: int) -> Dataset:
    others = [at for at in range(len(sheet.header)) if at != counts]
    layout = Layout(False, genes, Numbers(request.settings, False), others, [counts], False)
    grid = read_grid(sheet, layout, request)
    grid.column_names = [sample_of(request.path)]
    return assemble_grid(request.path, grid)


def _is_htseq(opening: list[str], text: Text) -> bool:
    """Its counters come last, so only a file of a few samples shows them in time."""
    one_sample = len(opening) > 2 and all(re.fullmatch(r"\S+\t\d+", line) for line in opening)
    return one_sample or any(_COUNTER in line for line in text.last_ahead())


STAR = Format(
    "STAR's counts",
    read_star,
    signature=r"N_unmapped\W.*\n.*N_multimapping",
)
HTSEQ = Format("HTSeq's counts", read_htseq, recognises=_is_htseq)
SALMON = Format(
    "estimated counts", read_estimates, header=("effectivelength|efflength", "|".join(_ESTIMATES))
)
