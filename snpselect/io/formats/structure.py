"""STRUCTURE's input, with one row to a sample or two. Nothing in it says where the loci start."""

import re
from dataclasses import replace

import numpy as np

from snpselect.core.arrays import Array, Bools
from snpselect.core.dataset import Dataset
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, counted, notice
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.grid import Grid, read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import CELL_BREAK, Text
from snpselect.io.tables.sheet import SPACES, Cells, Sheet, find_separator, split_line
from snpselect.io.tables.survey import Survey

# Names, recessive alleles and distances.
_MOST_TOP_ROWS = 3
# ID, population, its flag, location, phenotype, and a few of the user's own.
_MOST_LEADING = 12
_INTEGER = re.compile(r"-?\d+|NA")


class _Copies(Letters):
    """Where a sample has two rows, which a block of lines may end between."""

    waiting: Array | None = None

    def decode(self, cells: Cells) -> tuple[Array, Bools]:
        codes, unfit = self.coded(cells, by_allele=True)
        return codes.reshape(len(cells), -1), unfit

    def add(self, block: Array) -> None:
        rows = block if self.waiting is None else np.vstack([self.waiting, block])
        whole = len(rows) // 2 * 2
        self.waiting = rows[whole:]
        if whole:
            super().add(np.stack([rows[:whole:2], rows[1:whole:2]], axis=2))


def read_structure(request: Request) -> Dataset:
    path = request.path
    sheet, names = _sheet(request.text.uncommented())
    width = len(sheet.header)
    head = sheet.head
    if width < 2:
        raise SnpselectError(f"{path} has one column, where STRUCTURE has one or two to a locus.")
    columns = [np.array(head.column(at).to_pylist()) for at in range(min(width, _MOST_LEADING + 2))]
    ids = columns[0][: len(head) // 2 * 2]
    two_rows = len(ids) > 0 and bool((ids[::2] == ids[1::2]).mean() > 0.5)
    lead = request.settings.leading_columns
    if lead is None:
        lead = _leading(sheet, columns, names, two_rows)
    per_locus = 1 if two_rows else 2
    if lead >= width or (width - lead) % per_locus:
        raise SnpselectError(f"{path}: its {width:,} columns are not {lead} and then whole loci.")
    loci = (width - lead) // per_locus
    sheet.header = [*_lead_names(lead), *_allele_names(sheet, names, lead, loci, per_locus)]
    _require_alleles(sheet, lead)

    codes = AlleleCodes(request.settings.missing, "0")
    kind = _Copies if two_rows else Letters
    coding = kind(request.settings, True, codes, not two_rows, may_be_haploid=True)
    layout = Layout(True, 0 if lead else None, coding, range(lead), range(lead, width), False)
    grid = read_grid(sheet, layout, request)
    notice(
        f"{path}: {counted(lead, 'leading column')} (change with --leading-columns), then loci, "
        f"with {'two rows' if two_rows else 'one row'} to a sample."
    )
    if lead > 1:
        grid.aside["label"] = grid.aside["population"]
    return assemble_grid(path, _merged(sheet, grid) if two_rows else grid)


def _sheet(text: Text) -> tuple[Sheet, list[str]]:
    """With its columns unnamed; and the row of names, if it has one."""
    lines = text.peek(_MOST_TOP_ROWS + 2)
    separator = find_separator(lines[-1:])
    separator = separator if separator in (",", ";", CELL_BREAK) else SPACES
    rows = [[cell for cell in split_line(line, separator) if cell] for line in lines]
    width = len(rows[-1]) if rows else 0
    first = rows[0] if rows else []
    words = set(first) - set(rows[-1]) if rows else set()
    is_header = 2 * sum(not _INTEGER.fullmatch(word) for word in words) > len(first)
    has_names = len(first) < width or is_header
    top = int(has_names)
    # Recessive alleles and distances are as many as the names.
    while top < min(_MOST_TOP_ROWS, len(rows)) and len(rows[top]) == len(first) < width:
        top += 1
    for _ in range(top):
        text.pop()
    return Sheet(text, separator, [""] * width), first if has_names else []


def _leading(sheet: Sheet, columns: list[Array], names: list[str], two_rows: bool) -> int:
    """By the names, where it has them; or else the ID's column, and a population's."""
    width = len(sheet.header)
    if names and len(names) < width:
        lead = width - len(names) * (1 if two_rows or 2 * len(names) > width else 2)
        sure = lead <= 2 or all(
            _could_lead(column, columns, two_rows) for column in columns[2:lead]
        )
        if two_rows:
            sure &= all(_alike_in_pairs(column) for column in columns[:lead])
    else:
        lead, sure = _leading_by_cells(columns, width, two_rows)
    if not sure:
        raise SnpselectError(
            f"{sheet.path}: can't tell at which column the loci start. Count those before them, "
            "the ID's among them, and add --leading-columns N."
        )
    return lead


def _leading_by_cells(columns: list[Array], width: int, two_rows: bool) -> tuple[int, bool]:
    """And whether that is sure."""
    could_lead = [_could_lead(column, columns, two_rows) for column in columns]
    is_text = [not all(map(_INTEGER.fullmatch, column)) for column in columns]
    texts = [at for at in range(min(len(columns), width - 1)) if is_text[at] and could_lead[at]]
    lead = max(texts, default=0) + 1
    if two_rows:
        lead += lead == 1 and could_lead[1] and _is_population(columns[1])
        return lead, not any(could_lead[lead : lead + 1])
    lead += (width - lead) % 2
    first_locus = could_lead[lead : lead + 2]
    if lead == 1:  # Its first locus may be a population, in any order, and its flag.
        return lead, not any(first_locus)
    last = columns[min(lead, len(columns)) - 1]
    return lead, (lead - 1 in texts or _is_population(last)) and not all(first_locus)


def _alike_in_pairs(column: Array) -> bool:
    return bool((column[:-1:2] == column[1::2]).all())


def _in_runs(column: Array) -> bool:
    return np.count_nonzero(column[1:] != column[:-1]) == len(set(column)) - 1


def _is_population(column: Array) -> bool:
    """Its samples are in runs, or it has more values than a SNP has alleles."""
    return _in_runs(column) or len(set(column) - {"-9", "0", "-1", "NA"}) > 2


def _could_lead(column: Array, columns: list[Array], two_rows: bool) -> bool:
    """As a flag, a place or a name would: text, in runs, or the same throughout a population."""
    if two_rows:
        return _alike_in_pairs(column)
    by_population = set(zip(columns[1], column, strict=True))
    follows = column is not columns[1] and len(by_population) == len(set(columns[1]))
    is_text = np.mean([not _INTEGER.fullmatch(cell) for cell in column]) > 0.5
    return bool(is_text or follows or _in_runs(column) or set(column) == {"0", "1"})


def _lead_names(lead: int) -> list[str]:
    return ["sample", "population", *(f"column{at + 1}" for at in range(2, lead))][:lead]


def _allele_names(
    sheet: Sheet, names: list[str], lead: int, loci: int, per_locus: int
) -> list[str]:
    if len(names) == len(sheet.header):
        names = names[lead:]
    if len(names) == loci * per_locus:
        return names
    if names and len(names) != loci:
        raise SnpselectError(f"{sheet.path} names {len(names):,} loci, and has {loci:,}.")
    if not names:
        notice(f"{sheet.path} names no loci, so they are numbered: other files match by order.")
    names = names or [f"locus{number + 1}" for number in range(loci)]
    return [name for name in names for _ in range(per_locus)]


def _require_alleles(sheet: Sheet, lead: int) -> None:
    """A column that was added among the loci would pair each allele with the wrong one."""
    survey = Survey.of(sheet.head, ())
    foreign = (survey.holds_years() | survey.counts_rows() | survey.holds_text)[lead:]
    if foreign.any() and len(sheet.head) > 5:
        raise SnpselectError(
            f"{sheet.path}, column {lead + foreign.argmax() + 1}: it holds no alleles. Remove it "
            "or, if it comes before the loci, count it in --leading-columns."
        )


def _merged(sheet: Sheet, grid: Grid) -> Grid:
    """Each sample's two rows as one."""
    ids = numbers(grid.row_names)
    rows = len(ids)
    if rows % 2 or not _alike_in_pairs(ids):
        odd = next((at for at in range(0, rows - 1, 2) if ids[at] != ids[at + 1]), rows - 1)
        raise SnpselectError(
            f"{sheet.path}: sample {ids[odd]!r} has one row, where others have two."
        )
    aside = {name: column[::2] for name, column in grid.aside.items()}
    return replace(grid, row_names=grid.row_names[::2], aside=aside)


def _has_two_rows(opening: list[str], text: Text) -> bool:
    rows = [line.split() for line in opening if not line.startswith("#")]
    body = rows[-8:]
    has_alleles = all(len(row) > 3 and all(map(_INTEGER.fullmatch, row[2:-1])) for row in body)
    if len(body) < 4 or not has_alleles:
        return False
    if len(rows[0]) == len(body[0]) and not _INTEGER.fullmatch(rows[0][-1]):
        return False  # A table's header.
    ids = [row[0] for row in body]
    return len(set(ids)) > 1 and any(
        ids[start:-1:2] == ids[start + 1 :: 2] and len(set(ids)) >= len(ids) // 2
        for start in (0, 1)
    )


STRUCTURE = Format(
    "STRUCTURE input",
    read_structure,
    suffixes=(".str", ".stru", ".structure", ".strct_in"),
    signature=r"\A# Stacks.*Structure",
    recognises=_has_two_rows,
)
