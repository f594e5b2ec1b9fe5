"""Tables that give each of a locus's two alleles its own column."""

import re
import shlex
from itertools import pairwise

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Ints
from snpselect.core.messages import SnpselectError
from snpselect.io.tables.alleles import ALLELE, PARTLY_CALLED
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.numbers import matching
from snpselect.io.tables.sheet import Sheet
from snpselect.io.tables.survey import Survey

_SUFFIXES = re.compile(
    r"(.+?)(?:([._ -]+(?:allele[._ ]?|a)?)1\n\1\2(?:2)|[._ -]?a\n\1[._ -]?b)", re.IGNORECASE
)
_FIRST_COLUMNS = 200
_FEWEST_LOCI = 4
_PAIRED_SHARE = 0.75
# Alleles fail together. Dosages that are taken for alleles, with 0 as missing, don't.
_MOST_HALF_CALLS = 0.1


def locus_name(first: str, second: str) -> str | None:
    """`L, L.1`; `L_1, L_2`; `La, Lb`; `L, L`; or `L` and a blank."""
    if second in ("", first, f"{first}.1", f"{first}_1", f"{first}_2", f"{first}.2"):
        return first
    match = _SUFFIXES.fullmatch(f"{first}\n{second}")
    return match[1] if match else None


def _paired_by_name(header: list[str], columns: Ints) -> Ints:
    paired = []
    left = columns.tolist()[::-1]
    while len(left) > 1:
        first = left.pop()
        if locus_name(header[first], header[left[-1]]):
            paired += [first, left.pop()]
    return np.array(paired, int)


def allele_columns(sheet: Sheet, survey: Survey, columns: Ints, forced: bool) -> Ints | None:
    """Those of `columns` that pair up, or None if the table has a column to a marker."""
    if not forced and not len(_paired_by_name(sheet.header, columns[:_FIRST_COLUMNS])):
        _require_single(sheet, survey, columns[:_FIRST_COLUMNS])
        return None
    named = _paired_by_name(sheet.header, columns)
    foreign = survey.holds_years() | survey.counts_rows()
    foreign |= (
        2
        * survey.count(survey.numeric | matching(survey.words, f"^(?i)({ALLELE}|{PARTLY_CALLED})$"))
        < survey.present
    )
    lone_blank = (survey.present == 0) & ~np.isin(np.arange(len(foreign)), named)
    columns = columns[~(foreign | lone_blank)[columns]]
    paired = _paired_by_name(sheet.header, columns)
    mostly = len(paired) >= max(2, _PAIRED_SHARE * len(columns))
    if not forced:
        return paired if mostly and _look_like_alleles(sheet, survey, paired) else None
    if len(columns) % 2 == 0 and np.isin(paired[::2], columns[::2]).all():
        return columns
    if not mostly:
        raise SnpselectError(
            f"{sheet.path} has an odd number of allele columns ({len(columns)}), and their names "
            "don't show which has no partner. Name that one in --ignore-columns."
        )
    return paired


def _require_single(sheet: Sheet, survey: Survey, columns: Ints) -> None:
    """Lone letters may be an inbred's calls, or alleles whose columns' names don't pair them."""
    lone = survey.count(matching(survey.words, "^[ACGT]$"))
    columns = columns[((lone == survey.present) & (lone > 0))[columns]]
    if len(columns) < 2 * _FEWEST_LOCI:
        return
    letters = [set(sheet.head.column(at).unique().to_pylist()) & set("ACGT") for at in columns]
    one_locus = np.array([len(first | second) <= 2 for first, second in pairwise(letters)])
    if one_locus[::2].mean() > 0.9 and one_locus[1::2].mean() < 0.7:
        raise SnpselectError(
            f"{sheet.path}: its columns hold the same alleles two by two, but their names don't "
            "pair them. Add --columns-per-locus 2 or --columns-per-locus 1."
        )


def _look_like_alleles(sheet: Sheet, survey: Survey, paired: Ints) -> bool:
    fractional = survey.numeric & (survey.numbers != survey.numbers.round())
    short_repeats = matching(survey.words, r"^\d\d?\.[1-4]$")
    measured = survey.count(fractional & ~short_repeats)[paired].any()
    measured |= 2 * survey.count(fractional)[paired].sum() > survey.present[paired].sum()
    calls = survey.count(matching(survey.words, "^[A-Za-z]{2}$"))[paired].sum()
    present = survey.present[paired]
    # Empty second columns are haploid loci's if they have names, and else only spacers.
    spacers = not present[1::2].any() and not all(sheet.header[at] for at in paired[1::2])
    if measured or spacers or calls > 0.9 * present.sum():
        return False
    values = survey.values[:, paired]
    halves = (values[:, ::2] == 0) != (values[:, 1::2] == 0)
    if (
        np.nan_to_num(values).max() == 2
        and not (values < 0).any()
        and halves.mean() > _MOST_HALF_CALLS
    ):
        raise SnpselectError(
            f"{sheet.path}: its columns are named in pairs, like a locus's alleles, but hold 0, 1 "
            "and 2 like dosages. Add --columns-per-locus 1 or --columns-per-locus 2."
        )
    return True


def require_no_alleles(
    sheet: Sheet, coding: Letters, at: int, cells: pa.StringArray, has_neighbour: bool
) -> None:
    """Of a column with no partner. `has_neighbour` says that the next has none either."""
    words = [word.upper().lstrip("0") for word in cells.to_pylist() if word]
    if 2 * sum(word in coding.codes.symbols for word in words) > len(words):
        name = sheet.header[at] or str(at + 1)
        cure = (
            "If the next is its partner, add --columns-per-locus 2"
            if has_neighbour
            else f"If it is no locus, add --ignore-columns {shlex.quote(name)}"
        )
        raise SnpselectError(
            f"{sheet.path}, column {name!r}: it holds alleles, but no column is named as its "
            f"partner. {cure}."
        )
