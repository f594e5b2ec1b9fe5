"""Streaming a sheet, once, into names, a matrix and side columns.

The first rows show which columns to decode. Any that they leave in doubt is also kept as text, and
gets its role from all of its rows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Ints
from snpselect.core.messages import SnpselectError, counted, listing, notice, warn
from snpselect.io.request import Request
from snpselect.io.tables.codings import Coding, Letters
from snpselect.io.tables.column_names import (
    COUNTERS,
    MARKER_FACTS,
    SAMPLE_ROWS,
    STATISTICS,
    SUMMARY_NAMES,
)
from snpselect.io.tables.faults import cell_fault
from snpselect.io.tables.kinds import coding_of, paired_letters
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.matrices import ParsedMatrix
from snpselect.io.tables.numbers import MISSING_WORDS, spelled
from snpselect.io.tables.pairs import allele_columns, locus_name, require_no_alleles
from snpselect.io.tables.roles import (
    ANNOTATION,
    COVARIATE,
    EMPTY,
    ID,
    LABEL,
    VALUES,
    may_count,
    role_from_all_rows,
    roles_by_cells,
    roles_by_name,
)
from snpselect.io.tables.sheet import Cells, Sheet, whole_columns
from snpselect.io.tables.survey import Survey

# Where more columns start blank, they are markers that the first samples lack.
_MOST_IN_DOUBT = 200


@dataclass
class Grid:
    coding: Coding
    parsed: ParsedMatrix
    row_names: pa.StringArray
    column_names: list[str]
    # The columns that hold no values, by name.
    aside: dict[str, pa.StringArray]
    # The names of the columns in each role.
    roles: dict[str, list[str]]
    # Of a table with samples in columns: its rows that describe them, by name.
    sample_rows: dict[str, list[str]]
    # How many rows under the header were no sample and no marker.
    other_rows: int


class _Plan(NamedTuple):
    coding: Coding
    # By column; empty for those in doubt.
    roles: Array
    decoded: Ints


def survey_of(sheet: Sheet, request: Request) -> Survey:
    return Survey.of(sheet.head, (*MISSING_WORDS, *request.settings.missing))


def read_grid(
    sheet: Sheet,
    layout: Layout,
    request: Request,
    sample_rows: dict[str, list[str]] | None = None,
    survey: Survey | None = None,
) -> Grid:
    """`sample_rows` came before the header, and are as wide. `survey` is of the sheet's head."""
    others = _OtherRows(layout, request, sample_rows or {})
    head = others.taken_from(sheet.head)
    if not len(head):
        raise SnpselectError(f"{sheet.path} holds no values.")
    survey = survey if head is sheet.head else None
    sheet.head = head
    plan = _plan(sheet, layout, request, survey)
    coding, roles, decoded = plan
    coding.rows.spill = request.spill
    side = np.flatnonzero(roles != VALUES).tolist()
    in_doubt = roles[decoded] == ""
    # Columns in doubt that can't be values.
    spoiled = set(side) - set(decoded[in_doubt].tolist())

    def decode(cells: Cells) -> tuple[Ints, list[pa.StringArray], Array | None]:
        cells = others.taken_from(cells)
        block = None
        if len(cells):
            values = cells.columns(decoded)
            block, unfit = coding.decode_rows(cells, values)
            if unfit.any():
                unfit = unfit.reshape(len(cells), -1)
                if unfit[:, ~in_doubt].any():
                    raise cell_fault(sheet, coding, values, decoded, unfit & ~in_doubt)
                spoiled.update(decoded[unfit.any(axis=0)].tolist())
        return cells.line_numbers, [cells.column(at) for at in side], block

    line_numbers = []
    parts = []
    for lines, columns, block in sheet.decoded(decode):
        line_numbers.append(lines)
        parts.append(columns)
        if block is not None:
            coding.add(block)
    aside = dict(zip(side, whole_columns(parts), strict=True))
    _settle_roles(sheet, plan, aside, spoiled, np.concatenate(line_numbers))
    others.report(sheet)
    return _grid(sheet, layout, plan, aside, others)


def _plan(sheet: Sheet, layout: Layout, request: Request, survey: Survey | None) -> _Plan:
    settings = request.settings
    roles = roles_by_name(sheet, layout, request)
    coding = layout.coding
    candidates = _require_some(sheet, np.flatnonzero((roles == "") | (roles == VALUES)))
    if coding and "" not in roles:
        return _Plan(coding, roles, candidates)
    survey = survey or survey_of(sheet, request)
    forced = coding.paired if coding else settings.columns_per_locus == 2
    told_otherwise = coding or settings.columns_per_locus or settings.kind == "expression"
    if layout.samples_in_rows and (forced or not told_otherwise):
        paired = allele_columns(sheet, survey, candidates, forced)
        if paired is not None:
            roles[candidates] = ""
            roles[paired] = VALUES
            return _Plan(coding or paired_letters(settings), roles, _require_some(sheet, paired))

    plain = candidates[~(survey.holds_years() | survey.counts_rows())[candidates]]
    coding = coding or coding_of(survey, plain, settings, layout.samples_in_rows)
    by_cells = roles_by_cells(survey, coding)
    foreign = (roles == "") & ((by_cells == ANNOTATION) | (by_cells == COVARIATE))
    sure = (roles == "") & ~foreign
    strays = survey.count(~survey.numeric & ~survey.calls) > 0
    for doubtful in (by_cells == EMPTY, may_count(survey, candidates), strays):
        if (doubtful & sure).sum() <= _MOST_IN_DOUBT:
            sure &= ~doubtful
    roles[sure] = VALUES
    return _Plan(coding, roles, _require_some(sheet, candidates[~foreign[candidates]]))


def _require_some(sheet: Sheet, columns: Ints) -> Ints:
    if not len(columns):
        raise SnpselectError(
            f"{sheet.path} has no column of numbers or genotypes under its header "
            f"({listing(sheet.header)})."
        )
    return columns


def _settle_roles(
    sheet: Sheet, plan: _Plan, aside: dict[int, pa.StringArray], spoiled: set[int], lines: Ints
) -> None:
    coding, roles, decoded = plan
    for at in np.flatnonzero(roles == "").tolist():
        role = role_from_all_rows(sheet.header[at], at, aside[at], coding, decoded)
        if role == VALUES and isinstance(coding, Letters) and coding.paired:
            require_no_alleles(sheet, coding, at, aside[at], "" in roles[at + 1 : at + 2])
            role = COVARIATE
        if role == VALUES and at in spoiled:
            cells = Cells(aside[at], 1, lines)
            unfit = np.resize(coding.decode(cells)[1], len(cells))
            raise cell_fault(sheet, coding, cells, np.array([at]), unfit | ~unfit.any())
        roles[at] = role


class _OtherRows:
    """Rows that are no sample and no marker: sums, counters, and facts about the samples."""

    def __init__(self, layout: Layout, request: Request, facts: dict[str, list[str]]) -> None:
        self.id_column = layout.id_column
        self.facts = facts
        self.given = len(facts)
        self.left_out: list[str] = []
        settings = request.settings
        named = filter(None, [settings.label_column, settings.group_column, settings.parent_column])
        self.fact_names = () if layout.samples_in_rows else (*SAMPLE_ROWS, *named)
        of_markers = (*STATISTICS, *MARKER_FACTS["chromosome"], *MARKER_FACTS["position"])
        others = of_markers if layout.samples_in_rows and layout.telling_names else self.fact_names
        self.names = {*SUMMARY_NAMES, *COUNTERS, *others}
        self.names -= set(map(str.lower, request.settings.keep_columns))

    def taken_from(self, cells: Cells) -> Cells:
        if self.id_column is None:
            return cells
        names = cells.column(self.id_column)
        if self.id_column:  # A total is named in the first column, wherever the IDs are.
            names = pc.if_else(pc.equal(names, ""), cells.column(0), names)
        found = spelled(names, self.names)
        describes = spelled(names, self.fact_names) if found.any() else found
        for row in np.flatnonzero(found).tolist():
            if describes[row]:
                self.facts.setdefault(
                    names[row].as_py(), cells.rows(np.array([row])).flat.to_pylist()
                )
            else:
                self.left_out.append(names[row].as_py())
        return cells.rows(np.flatnonzero(~found))

    def report(self, sheet: Sheet) -> None:
        if self.left_out:
            notice(
                f"{sheet.path}: {counted(len(self.left_out), 'row')} left out as totals or "
                f"the like: {listing(self.left_out)}."
            )


def _grid(
    sheet: Sheet,
    layout: Layout,
    plan: _Plan,
    aside: dict[int, pa.StringArray],
    others: _OtherRows,
) -> Grid:
    coding, roles, decoded = plan
    header = sheet.header
    values = _require_some(sheet, np.flatnonzero(roles == VALUES)).tolist()
    parsed = coding.finish(sheet.path)
    if len(values) < len(decoded):
        kept = np.flatnonzero(roles[decoded] == VALUES)
        in_rows = layout.samples_in_rows
        parsed = (
            parsed.of_markers(kept, coding.rows.count)
            if in_rows
            else parsed.of_samples(kept, len(decoded))
        )
    names = [header[at] for at in values]
    if coding.paired:
        names = [locus_name(*pair) or pair[0] for pair in zip(names[::2], names[1::2], strict=True)]

    what = "marker" if layout.samples_in_rows else "sample"
    by_role: dict[str, list[str]] = {role: [] for role in (ID, LABEL, ANNOTATION, COVARIATE, EMPTY)}
    unread = []
    for at in (at for at in aside if roles[at] != VALUES and (header[at] or roles[at] != EMPTY)):
        by_role[roles[at]].append(header[at] or f"(column {at + 1})")
        if roles[at] not in (ID, LABEL) and at not in layout.annotations:
            unread.append(by_role[roles[at]][-1])
    if unread:
        count = counted(len(unread), "column")
        say = warn if len(unread) > len(values) else notice
        say(f"{sheet.path}: {count} not read as {what}s: {listing(unread, 8)}.")
    by_role[what] = [header[at] or f"(column {at + 1})" for at in values]
    rows = coding.rows.count
    return Grid(
        coding,
        parsed,
        pa.array([""] * rows) if layout.id_column is None else aside[layout.id_column],
        names,
        {header[at]: aside[at] for at in aside if roles[at] not in (VALUES, ID)},
        {role: names for role, names in by_role.items() if names},
        {name: [row[at] for at in values] for name, row in others.facts.items()},
        len(others.left_out) + len(others.facts) - others.given,
    )
