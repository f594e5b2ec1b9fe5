"""Which way round a table is, and which of its columns hold values."""

import re
from collections.abc import Set
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.data.arrays import Bools, Ints
from snpselect.data.markers import numbers
from snpselect.data.sample_columns import dependence_columns, tie_of
from snpselect.formats.tables.alleles import CALL
from snpselect.formats.tables.column_names import (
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
from snpselect.formats.tables.sheet import Cells, Sheet, column_keys, find_column
from snpselect.formats.tables.values import MISSING_WORDS, NUMBER
from snpselect.messages import SnpselectError, listing, notice, suggestion
from snpselect.settings.inputs import InputSettings

_EDGE_COLUMNS = 5
_FEWEST_ROWS_TO_COUNT = 6
_FEWEST_ROWS_TO_RISE = 8
# What read.csv and readr call a first column that had no name: `X` and `...1`.
_R_ROW_NAMES = ("x", "1")
_PAIR_SUFFIXES = re.compile(
    r"(.+?)(?:[._ -](?:allele|a)?1\n\1[._ -](?:allele|a)?2|[._ -]?a\n\1[._ -]?b)", re.IGNORECASE
)


@dataclass(frozen=True)
class Known:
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


def find_layout(sheet: Sheet, settings: InputSettings, known: Known) -> Layout:
    preview, header = sheet.preview, sheet.header
    if len(header) < 2:
        raise SnpselectError(
            f"{sheet.path} has one column. "
            "Is it a data table, with a separator such as a comma or tab?"
        )
    letters, holds_text, blank = survey_cells(preview, settings)
    keys = np.array(column_keys(header))
    # IDs can be numbers, but then they stand at an edge of the table.
    named = np.isin(keys, (*SAMPLE_NAMES, *MARKER_NAMES, "id", "name"))
    could_name = np.flatnonzero((holds_text | named | (np.arange(len(header)) == 0)) & ~blank)[
        :50
    ].tolist() or [0]

    def matches(names: Set[str]) -> dict[int, int]:
        return {at: len(names & set(preview.column(at).to_pylist())) for at in could_name}

    in_rows = _samples_in_rows(
        sheet,
        settings,
        known,
        max(matches(known.samples).values()),
        max(matches(known.markers).values()),
    )
    hits = matches(known.samples if in_rows else known.markers)
    id_column = (
        _sample_ids(sheet, could_name)
        if in_rows
        else find_column(header, (*MARKER_NAMES, "id", "name"))
    )
    if in_rows and settings.sample_column:
        id_column = require_column(sheet, settings.sample_column)
    elif max(hits.values()) > hits.get(-1 if id_column is None else id_column, 0):
        id_column = max(hits, key=hits.__getitem__)
    elif id_column is None or (not in_rows and keys[0] in ("", "id") and holds_text[0]):
        id_column = next(
            (at for at in could_name if holds_text[at] and keys[at] not in CLASS_NAMES),
            could_name[0],
        )
        if in_rows and (
            keys[id_column] in CLASS_NAMES
            or (
                not holds_text[id_column]
                and len(set(preview.column(id_column).to_pylist())) < len(preview)
            )
        ):
            raise SnpselectError(
                f"{sheet.path} has no column of sample IDs. "
                "Add one named 'sample', or name it with --sample-column."
            )

    facts = (
        SAMPLE_FACTS
        if in_rows
        else (*MARKER_NAMES, *OTHER_MARKER_FACTS, *sum(MARKER_FACTS.values(), ()))
    )
    aside = (
        holds_text | np.isin(keys, (*facts, *column_keys(SUMMARY_NAMES))) | ((keys == "") & blank)
    )
    aside |= _row_numbers(sheet, keys, aside | (np.arange(len(keys)) == id_column), in_rows)
    if not in_rows:
        aside &= ~np.array([name in known.samples for name in header])
    if in_rows:
        aside |= np.array([tie_of(key) is not None for key in keys.tolist()])
        aside |= np.isin(
            keys, column_keys(filter(None, [settings.label_column, settings.group_column]))
        )
    aside &= ~np.isin(header, settings.keep_columns)
    aside[[id_column, *(require_column(sheet, name) for name in settings.ignore_columns)]] = True
    values = np.flatnonzero(~aside)
    if not len(values):
        raise SnpselectError(
            f"{sheet.path} has no column of numbers or genotypes under its header "
            f"({listing(header)})."
        )
    others = [
        header[at] or "(no name)"
        for at in np.flatnonzero(aside)
        if at != id_column and keys[at] not in LABEL_NAMES and (keys[at] or not blank[at])
    ]
    if others:
        notice(
            f"{sheet.path}: columns not read as {'markers' if in_rows else 'samples'}: "
            f"{listing(others, 8)}."
        )
    paired = (
        in_rows and settings.kind != "expression" and _come_in_pairs([header[at] for at in values])
    )
    per_locus = settings.columns_per_locus or 1 + paired
    if len(values) % per_locus:
        raise SnpselectError(
            f"{sheet.path} has an odd number of allele columns ({len(values)}). "
            "Use --ignore-columns."
        )
    return Layout(in_rows, id_column, values, letters or per_locus == 2, per_locus)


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
    words, cells = encoded.dictionary, numbers(encoded.indices).reshape(rows, -1)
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
    sheet: Sheet, settings: InputSettings, known: Known, samples_down: int, markers_down: int
) -> bool:
    if settings.samples_in or settings.sample_column:
        return settings.samples_in != "columns"
    header = set(sheet.header)
    # A few names may match by chance, where IDs are numbers.
    down, across = len(sheet.preview), len(header)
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
