"""GenAlEx: a line of sizes, a title, a header, then each sample with its population."""

import re
from dataclasses import replace

import numpy as np

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.many_alleles import ploidy_of
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import Text
from snpselect.io.tables.numbers import spelled
from snpselect.io.tables.pairs import locus_name
from snpselect.io.tables.sheet import Sheet, find_separator, split_line

_LEAD = 2
_MOST_TITLES = 4
_HAPLOID_CALLS = {str(allele): f"{allele}/{allele}" for allele in range(1000)}


def _sizes(line: str) -> tuple[int, int] | None:
    """Loci and samples, from a line whose populations' sizes add up."""
    cells = [cell for cell in split_line(line, find_separator([line])) if cell]
    if len(cells) < 4 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells[:4]):
        return None
    loci, samples, populations = map(int, cells[:3])
    sizes = cells[3 : 3 + populations]
    adds_up = all(map(str.isdecimal, sizes)) and sum(map(int, sizes)) == samples
    return (loci, samples) if adds_up and len(sizes) == populations else None


def read_genalex(request: Request) -> Dataset:
    path = request.path
    text = request.text
    sizes = None
    for _ in range(_MOST_TITLES):
        if sizes := _sizes(text.pop() or ""):
            break
    if sizes is None:
        raise SnpselectError(
            f"{path}, line 1: GenAlEx gives the numbers of loci, samples and populations, and then "
            "the populations' sizes, which add up to the samples."
        )
    loci, samples = sizes
    sheet = _sheet(text)
    header = sheet.header
    pairs = zip(header[_LEAD::2], header[_LEAD + 1 :: 2], strict=False)
    paired = "" in header[_LEAD : _LEAD + loci] or any(locus_name(*pair) for pair in pairs)
    paired &= len(header) >= _LEAD + 2 * loci
    # After the loci and a blank column come others, such as coordinates.
    end = _LEAD + loci * (1 + paired)
    ends_there = (
        not any(header[end : end + 1]) and spelled(sheet.head.column(end % len(header)), [""]).all()
    )
    others = [1, *(range(end, len(header)) if ends_there else ())]
    codes = AlleleCodes(request.settings.missing, respelled=_HAPLOID_CALLS)
    coding = Letters(request.settings, True, codes, paired, may_be_haploid=True)
    header[1] = header[1] or "population"
    # With a column to a locus, a lone number is a haploid call.
    words = sheet.head.columns(np.arange(_LEAD, min(_LEAD + loci, len(header)))).flat
    lone = not paired and spelled(words, [*_HAPLOID_CALLS, ""]).all()
    grid = read_grid(sheet, Layout(True, 0, coding, others), request)
    if (len(grid.column_names), len(grid.row_names)) != sizes:
        raise SnpselectError(
            f"{path}, line 1: it promises {loci:,} loci and {samples:,} samples, and holds "
            f"{len(grid.column_names):,} and {len(grid.row_names):,}. Correct the line."
        )
    if not paired and set(codes.symbols) <= {"", "1"}:
        raise SnpselectError(f"{path} holds bands, as 0 and 1. snpselect reads alleles.")
    grid.aside.setdefault("label", grid.aside[header[1]])
    roles = {
        role: [name for name in names if name != header[1]] for role, names in grid.roles.items()
    }
    roles = {role: names for role, names in roles.items() if names} | {"label": [header[1]]}
    return replace(assemble_grid(path, grid, **ploidy_of(np.full(loci, lone))), roles=roles)


def _sheet(text: Text) -> Sheet:
    """The title's line, which may be blank, has nothing above the first locus."""
    separator = find_separator(text.peek(5)[1:])
    rows = [split_line(line, separator) for line in text.peek(3)]
    has_title = bool(rows) and not any(rows[0][1:3])
    if len(rows) < 2 + has_title or len(rows[has_title]) <= _LEAD:
        raise SnpselectError(f"{text.path} has no loci and samples under its first lines.")
    header, first = rows[has_title : has_title + 2]
    for _ in range(1 + has_title):
        text.pop()
    return Sheet(text, separator, header + [""] * (len(first) - len(header)))


def _is_genalex(opening: list[str], _: Text) -> bool:
    """Only a title of one cell may stand above its sizes: a row of numbers may add up by chance."""
    rows = (line for line in opening[:_MOST_TITLES] if re.search(r"\w\W*[,;\t\x1f]\W*\w", line))
    return _sizes(next(rows, "")) is not None


GENALEX = Format("GenAlEx", read_genalex, recognises=_is_genalex)
