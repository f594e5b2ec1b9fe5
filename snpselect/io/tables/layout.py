"""Which way round a table is, and which column names its rows."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from snpselect.core.markers import unversioned
from snpselect.core.messages import SnpselectError, listing
from snpselect.core.sample_columns import dependence_columns
from snpselect.io.request import Request
from snpselect.io.tables.codings import Coding
from snpselect.io.tables.column_names import (
    CLASS_NAMES,
    LABEL_NAMES,
    MARKER_FACTS,
    MARKER_NAMES,
    SAMPLE_NAMES,
    column_keys,
    find_column,
)
from snpselect.io.tables.sheet import Sheet
from snpselect.io.tables.survey import Survey

# IDs stand near an edge of a table.
_MOST_ID_COLUMNS = 50
_MOST_LONG_COLUMNS = 10
_NAMES_COMPARED = 1000
_ANY_ID = ("id", "name")


@dataclass(frozen=True)
class Layout:
    """What a format says of its columns. Any others are judged by their names and cells."""

    samples_in_rows: bool
    # None where rows have no names.
    id_column: int | None
    # None to judge that too.
    coding: Coding | None = None
    annotations: Sequence[int] = ()
    values: Sequence[int] = ()
    # False where a column's name says nothing of its role.
    telling_names: bool = True


def find_layout(sheet: Sheet, survey: Survey, request: Request, in_rows: bool | None) -> Layout:
    settings = request.settings
    if len(sheet.header) < 2:
        raise SnpselectError(
            f"{sheet.path} has one column. "
            "Is it a data table, with a separator such as a comma or tab?"
        )
    id_names = {*SAMPLE_NAMES, *MARKER_NAMES, *_ANY_ID}
    could_name = survey.holds_text | [key in id_names for key in column_keys(sheet.header)]
    # IDs can be numbers, but then they stand first.
    could_name[np.argmax(survey.present > 0)] = True
    could_name[[sheet.require_column(name) for name in settings.ignore_columns]] = False
    columns = {
        at: sheet.head.column(at)[:_NAMES_COMPARED].to_pylist()
        for at in np.flatnonzero(could_name)[:_MOST_ID_COLUMNS].tolist()
    }
    markers = set(map(unversioned, request.known.markers))
    samples_down = {at: len(request.known.samples & set(cells)) for at, cells in columns.items()}
    markers_down = {at: _shared(markers, cells) for at, cells in columns.items()}
    if settings.samples_in or settings.sample_column:
        in_rows = settings.samples_in != "columns"
    elif in_rows is None:
        down = min(len(sheet.head), _NAMES_COMPARED)
        across = len(set(sheet.header))
        rows_share = max(
            max(samples_down.values(), default=0) / down,
            _shared(markers, sheet.header) / min(across, len(markers) or 1),
        )
        columns_share = max(
            max(markers_down.values(), default=0) / down,
            len(request.known.samples & set(sheet.header)) / across,
        )
        in_rows = _samples_in_rows(sheet, request, rows_share, columns_share)
    if in_rows and settings.sample_column:
        return Layout(True, sheet.require_column(settings.sample_column))
    hits = samples_down if in_rows else markers_down
    return Layout(in_rows, _id_column(sheet, survey, columns, hits, in_rows))


def _shared(markers: Set[str], names: list[str]) -> int:
    return len(markers & set(map(unversioned, names))) if markers else 0


def _has_places(sheet: Sheet) -> bool:
    facts = (MARKER_FACTS["chromosome"], MARKER_FACTS["position"])
    return all(find_column(sheet.header, names) is not None for names in facts)


def _samples_in_rows(
    sheet: Sheet, request: Request, rows_share: float, columns_share: float
) -> bool:
    """The shares are of known names that speak for each. A few may match by chance."""
    for_rows, for_columns = rows_share > 2 * columns_share, columns_share > 2 * rows_share
    if for_rows == for_columns:
        labels = (*LABEL_NAMES, *filter(None, [request.settings.label_column]))
        for_rows = find_column(sheet.header, (*SAMPLE_NAMES, *labels)) is not None
        for_columns = find_column(sheet.header, MARKER_NAMES) is not None or _has_places(sheet)
    if for_rows and for_columns and len(sheet.header) <= _MOST_LONG_COLUMNS:
        samples = sheet.head.column(find_column(sheet.header, (*SAMPLE_NAMES, *labels)) or 0)
        if 2 * len(samples.unique()) <= len(samples):
            raise SnpselectError(
                f"{sheet.path} seems to have a value to a line, by its header "
                f"({listing(sheet.header)}). Make it a table of samples by markers."
            )
    if for_rows == for_columns:
        hint = "No sample ID of the labels settles it. " if request.known.samples else ""
        raise SnpselectError(
            f"{sheet.path}: can't tell whether samples are in rows or in columns (the header "
            f"starts {listing(sheet.header, 3)}). {hint}"
            "Add --samples-in rows or --samples-in columns."
        )
    return for_rows


def _id_column(
    sheet: Sheet, survey: Survey, columns: dict[int, list[str]], hits: dict[int, int], in_rows: bool
) -> int | None:
    """The one with most known names; or else the one named like IDs; or else the first of text."""
    positions = list(columns)
    names = [sheet.header[at] for at in positions]
    keys = dict(zip(positions, column_keys(names), strict=True))
    distinct = [at for at, cells in columns.items() if len(set(cells)) == len(cells)]
    found = find_column(names, (*(SAMPLE_NAMES if in_rows else MARKER_NAMES), *_ANY_ID))
    named = None if found is None else positions[found]
    if in_rows and named is not None and dependence_columns([sheet.header[named]]):
        # It names patients, so another may name their samples.
        for at in (at for at in distinct if at != named and keys[at] in ("", *_ANY_ID)):
            if named not in distinct or survey.holds_text[at]:
                named = at
                break
    if max(hits.values(), default=0) > hits.get(-1 if named is None else named, 0):
        return max(hits, key=hits.__getitem__)
    has_row_names = not in_rows and keys.get(0) in ("", "id") and survey.holds_text[0]
    if named is not None and not has_row_names:
        return named
    facts = (*CLASS_NAMES, *MARKER_FACTS["chromosome"], *MARKER_FACTS["position"])
    others = [at for at in positions if keys[at] not in facts]
    # Text before numbers, and of either, that without repeats first.
    others.sort(key=lambda at: (not survey.holds_text[at], at not in distinct))
    if not in_rows and _has_places(sheet) and not set(others) & set(distinct):
        return None
    if not others or (in_rows and others[0] not in distinct and not survey.holds_text[others[0]]):
        if in_rows:
            raise SnpselectError(
                f"{sheet.path} has no column of sample IDs. "
                "Add one named 'sample', or name it with --sample-column."
            )
        raise SnpselectError(f"{sheet.path} has no column of marker names. Add one named 'marker'.")
    return others[0]
