"""Which way round a table is, and which of its columns hold values."""

import re
from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Bools, Ints
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, listing, notice, suggestion
from snpselect.core.sample_columns import dependence_columns, tie_of
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.tables.alleles import CALL
from snpselect.io.tables.column_names import (
    CLASS_NAMES,
    LABEL_NAMES,
    MARKER_FACTS,
    MARKER_NAMES,
    OTHER_MARKER_FACTS,
    ROW_NUMBER_NAMES,
    SAMPLE_FACTS,
    SAMPLE_NAMES,
    SUMMARY_NAMES,
)
from snpselect.io.tables.sheet import Cells, Sheet, column_keys, find_column
from snpselect.io.tables.values import MISSING_WORDS, NUMBER

# IDs and saved row numbers stand near an edge of a table.
_MOST_ID_COLUMNS = 50
_EDGE_COLUMNS = 5
# With fewer rows, values may count up, or rise, by chance.
_FEWEST_ROWS_TO_COUNT = 6
_FEWEST_ROWS_TO_RISE = 8
# What read.csv and readr call a first column that had no name: `X` and `...1`.
_R_ROW_NAMES = ("x", "1")
_PAIR_SUFFIXES = re.compile(
    r"(.+?)(?:[._ -](?:allele|a)?1\n\1[._ -](?:allele|a)?2|[._ -]?a\n\1[._ -]?b)", re.IGNORECASE
)


@dataclass(frozen=True)
class KnownNames:
    """Names from elsewhere (labels, a model) that show which way round a table is."""

    samples: Set[str] = frozenset()
    markers: Set[str] = frozenset()


@dataclass(frozen=True)
class Layout:
    samples_in_rows: bool
    # None where rows have no names, and are numbered.
    id_column: int | None
    values: Ints
    letters: bool = False
    columns_per_locus: int = 1
    # Where set, the format itself says what the values are.
    kind: str | None = None


class _Columns(NamedTuple):
    """What a table's first rows show of each column."""

    keys: np.ndarray
    holds_text: Bools
    blank: Bools
    # The positions of those that may hold the rows' names.
    could_name: list[int]


def find_layout(sheet: Sheet, settings: InputSettings, known: KnownNames) -> Layout:
    if len(sheet.header) < 2:
        raise SnpselectError(
            f"{sheet.path} has one column. "
            "Is it a data table, with a separator such as a comma or tab?"
        )
    letters, holds_text, blank = survey_cells(sheet.preview, settings)
    columns = _describe_columns(sheet, holds_text, blank)
    samples_down = _names_down(sheet, columns, known.samples)
    markers_down = _names_down(sheet, columns, known.markers)
    in_rows = _samples_in_rows(
        sheet, settings, known, max(samples_down.values()), max(markers_down.values())
    )
    if in_rows and settings.sample_column:
        id_column = require_column(sheet, settings.sample_column)
    else:
        id_column = _id_column(sheet, columns, samples_down if in_rows else markers_down, in_rows)
    aside = _set_aside(sheet, settings, known, columns, id_column, in_rows)
    _account_for(sheet, columns, aside, id_column, in_rows)
    values = np.flatnonzero(~aside)
    per_locus = _columns_per_locus(sheet, settings, values, in_rows)
    return Layout(in_rows, id_column, values, letters or per_locus == 2, per_locus)


def _describe_columns(sheet: Sheet, holds_text: Bools, blank: Bools) -> _Columns:
    keys = np.array(column_keys(sheet.header))
    could_name = holds_text | np.isin(keys, (*SAMPLE_NAMES, *MARKER_NAMES, "id", "name"))
    # IDs can be numbers, but then they stand at an edge of the table.
    could_name[0] = True
    positions = np.flatnonzero(could_name & ~blank)[:_MOST_ID_COLUMNS].tolist()
    return _Columns(keys, holds_text, blank, positions or [0])


def _names_down(sheet: Sheet, columns: _Columns, names: Set[str]) -> dict[int, int]:
    """By column that could name the rows: how many of `names` it holds."""
    return {at: len(names & set(sheet.preview.column(at).to_pylist())) for at in columns.could_name}


def _id_column(sheet: Sheet, columns: _Columns, hits: dict[int, int], in_rows: bool) -> int:
    """The one with most known names; or else the one named like IDs; or else the first of text."""
    keys, holds_text, _, could_name = columns
    if in_rows:
        named = _sample_ids(sheet, could_name)
    else:
        named = find_column(sheet.header, (*MARKER_NAMES, "id", "name"))
    if max(hits.values()) > hits.get(-1 if named is None else named, 0):
        return max(hits, key=hits.__getitem__)
    has_row_names = not in_rows and keys[0] in ("", "id") and holds_text[0]
    if named is not None and not has_row_names:
        return named
    texts = (at for at in could_name if holds_text[at] and keys[at] not in CLASS_NAMES)
    first = next(texts, could_name[0])
    repeats = len(set(sheet.preview.column(first).to_pylist())) < len(sheet.preview)
    if in_rows and (keys[first] in CLASS_NAMES or (repeats and not holds_text[first])):
        raise SnpselectError(
            f"{sheet.path} has no column of sample IDs. "
            "Add one named 'sample', or name it with --sample-column."
        )
    return first


def _set_aside(
    sheet: Sheet,
    settings: InputSettings,
    known: KnownNames,
    columns: _Columns,
    id_column: int,
    in_rows: bool,
) -> Bools:
    """By column: whether it holds anything but values."""
    keys, holds_text, blank, _ = columns
    marker_facts = (*MARKER_NAMES, *OTHER_MARKER_FACTS, *sum(MARKER_FACTS.values(), ()))
    facts = (*(SAMPLE_FACTS if in_rows else marker_facts), *column_keys(SUMMARY_NAMES))
    aside = holds_text | np.isin(keys, facts) | ((keys == "") & blank)
    aside |= _row_numbers(sheet, keys, aside | (np.arange(len(keys)) == id_column), in_rows)
    if in_rows:
        given = filter(None, [settings.label_column, settings.group_column])
        aside |= np.isin(keys, column_keys(given))
        aside |= np.array([tie_of(key) is not None for key in keys.tolist()])
    else:
        aside &= ~np.array([name in known.samples for name in sheet.header])
    aside &= ~np.isin(sheet.header, settings.keep_columns)
    aside[[id_column, *(require_column(sheet, name) for name in settings.ignore_columns)]] = True
    return np.asarray(aside)


def _account_for(
    sheet: Sheet, columns: _Columns, aside: Bools, id_column: int, in_rows: bool
) -> None:
    if aside.all():
        raise SnpselectError(
            f"{sheet.path} has no column of numbers or genotypes under its header "
            f"({listing(sheet.header)})."
        )
    keys, _, blank, _ = columns
    others = [
        sheet.header[at] or "(no name)"
        for at in np.flatnonzero(aside)
        if at != id_column and keys[at] not in LABEL_NAMES and (keys[at] or not blank[at])
    ]
    if others:
        what = "markers" if in_rows else "samples"
        notice(f"{sheet.path}: columns not read as {what}: {listing(others, 8)}.")


def _columns_per_locus(sheet: Sheet, settings: InputSettings, values: Ints, in_rows: bool) -> int:
    may_be_alleles = in_rows and settings.kind != "expression"
    paired = may_be_alleles and _come_in_pairs([sheet.header[at] for at in values])
    per_locus = settings.columns_per_locus or (2 if paired else 1)
    if len(values) % per_locus:
        raise SnpselectError(
            f"{sheet.path} has an odd number of allele columns ({len(values)}). "
            "Use --ignore-columns."
        )
    return per_locus


def _sample_ids(sheet: Sheet, could_name: list[int]) -> int | None:
    """The column named like sample IDs, unless that names patients and another names samples."""
    named = find_column(sheet.header, (*SAMPLE_NAMES, "id", "name"))
    if named is None or not dependence_columns([sheet.header[named]]):
        return named
    for at in could_name:
        cells = sheet.preview.column(at).to_pylist()
        is_id = find_column([sheet.header[at]], ("id", "name", "")) is not None
        if at != named and is_id and len(set(cells)) == len(cells):
            repeats = len(set(sheet.preview.column(named).to_pylist())) < len(cells)
            return at if repeats or not all(cell.isdecimal() for cell in cells) else named
    return named


def _row_numbers(sheet: Sheet, keys: np.ndarray, aside: Bools, in_rows: bool) -> Bools:
    """Columns that a saved index leaves: by their name, or since they count the rows."""
    found = np.isin(keys, ROW_NUMBER_NAMES)
    # Further on, a column with no name is a locus's second allele.
    found |= (keys == "") & np.logical_and.accumulate(aside | found | (keys == ""))
    values = np.flatnonzero(~aside & ~found)
    if len(sheet.preview) >= _FEWEST_ROWS_TO_COUNT:
        for at in {*values[:_EDGE_COLUMNS].tolist(), *values[-_EDGE_COLUMNS:].tolist()}:
            cells = sheet.preview.column(at).to_pylist()
            if all(cell.isdecimal() and len(cell) < 10 for cell in cells):
                # Rows may have been dropped since, or sorted. Genes are often sorted by a count.
                rising = (
                    len(cells) >= _FEWEST_ROWS_TO_RISE and np.diff(np.array(cells, int)).min() > 0
                )
                named = keys[at] in _R_ROW_NAMES and len(set(cells)) == len(cells)
                found[at] = counts_rows(cells) or (in_rows and (rising or named))
    return found


def counts_rows(cells: list[str]) -> bool:
    """Whether the whole numbers among these cells go up by one."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    return len(numbers) > 1 and set(np.diff(numbers)) == {1}


def require_column(sheet: Sheet, name: str) -> int:
    column = find_column(sheet.header, [name])
    if column is None:
        raise SnpselectError(
            f"{sheet.path} has no column {name!r}. {suggestion(name, sheet.header[:200])}"
        )
    return column


def survey_cells(preview: Cells, settings: InputSettings) -> tuple[bool, Bools, Bools]:
    """Whether values are letters; which columns hold mostly something else; which are blank."""
    rows = min(len(preview), max(5, 20_000 // preview.width))
    encoded = preview.flat[: rows * preview.width].dictionary_encode()
    words = encoded.dictionary
    cells = numbers(encoded.indices).reshape(rows, -1)
    absent = numbers(
        pc.is_in(
            pc.utf8_upper(words), pa.array([*MISSING_WORDS, *map(str.upper, settings.missing)])
        )
    )
    number = (
        numbers(pc.match_substring_regex(words, rf"{NUMBER}|^[01][/|][01]$|^(?i)[+-]?inf$"))
        & ~absent
    )
    call = numbers(pc.match_substring_regex(words, CALL)) & ~absent
    if settings.kind == "genotypes":
        call |= numbers(pc.match_substring_regex(words, r"^[1-4]/?[1-4]$"))
    letters = (
        settings.kind != "expression"
        and (call & ~number)[cells].sum() + (call & number)[cells].sum() / 2
        > (number & ~call)[cells].sum()
    )
    zeros = numbers(pc.is_in(words, pa.array(["0", "00", "-9", "-1"])))
    fits = (call if letters else number) & ~zeros
    strange = (~fits & ~absent & ~zeros)[cells].sum(axis=0)
    return (
        bool(letters),
        strange > (fits | zeros)[cells].sum(axis=0),
        (numbers(pc.binary_length(words)) == 0)[cells].all(axis=0),
    )


def _samples_in_rows(
    sheet: Sheet, settings: InputSettings, known: KnownNames, samples_down: int, markers_down: int
) -> bool:
    if settings.samples_in or settings.sample_column:
        return settings.samples_in != "columns"
    header = set(sheet.header)
    # A few names may match by chance, where IDs are numbers.
    down = len(sheet.preview)
    across = len(header)
    rows_share = max(
        samples_down / down, len(header & known.markers) / min(across, len(known.markers) or 1)
    )
    columns_share = max(markers_down / down, len(header & known.samples) / across)
    for_rows, for_columns = rows_share > 2 * columns_share, columns_share > 2 * rows_share
    if for_rows == for_columns:
        label_names = (*LABEL_NAMES, *filter(None, [settings.label_column]))
        for_rows = find_column(sheet.header, (*SAMPLE_NAMES, *label_names)) is not None
        for_columns = find_column(sheet.header, MARKER_NAMES) is not None
    if for_rows == for_columns:
        hint = "No sample ID of the labels settles it. " if known.samples else ""
        raise SnpselectError(
            f"{sheet.path}: "
            "can't tell whether samples are in rows or in columns (the header starts "
            f"{listing(sheet.header, 3)}). {hint}Add --samples-in rows or --samples-in columns."
        )
    return for_rows


def _come_in_pairs(names: list[str]) -> bool:
    """`L, L.1`; `L_1, L_2`; `La, Lb`; `L, L`; or `L` and a blank."""
    return len(names) % 2 == 0 and all(
        locus_name(*pair) for pair in zip(names[::2], names[1::2], strict=True)
    )


def locus_name(first: str, second: str) -> str | None:
    if second in ("", first, f"{first}.1", f"{first}_1", f"{first}_2", f"{first}.2"):
        return first
    match = _PAIR_SUFFIXES.fullmatch(f"{first}\n{second}")
    return match[1] if match else None
