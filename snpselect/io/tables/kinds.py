"""Whether a plain table's values are allele letters, dosages or expression."""

from collections.abc import Callable

import numpy as np

from snpselect.core.arrays import Array, Bools, Ints
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import (
    HARD_CALL_DISTANCE,
    MISSING_DOSAGES,
    VCF_CALLS,
    Coding,
    Dosages,
    Letters,
    Numbers,
    may_be_dosages,
)
from snpselect.io.tables.numbers import matching, spelled
from snpselect.io.tables.survey import Survey

# With fewer values, little can be said of which are usual.
_FEWEST_VALUES = 30
# A table of dosages has a few covariates at most. One of sparse counts is nearly all zeros.
_MOST_COVARIATES = 30
_FEWEST_NOT_ZERO = 0.15
# Among counts, one in a thousand would be.
_FEWEST_HOMOZYGOUS = 0.05
# The others may be homozygotes, given once.
_FEWEST_APART = 0.3


def nearly_dosages(values: Array) -> bool:
    """Dosages with a stray code, and imputed dosages, are not quietly taken for expression."""
    values = values[~np.isnan(values)]
    whole = np.isin(values, (0, 1, 2))
    others = np.unique(values[~whole])
    if len(values) < _FEWEST_VALUES:
        return bool(np.isin(others, MISSING_DOSAGES).all())
    near_whole = np.abs(values - values.round()) <= HARD_CALL_DISTANCE
    imputed = ((others >= 0) & (others <= 2)).all() and near_whole.mean() > 0.7
    return bool(imputed or len(others) <= 3 or (whole.mean() > 0.9 and np.mean(values > 0) > 0.3))


def paired_letters(settings: InputSettings) -> Letters:
    codes = AlleleCodes(settings.missing, "-0")
    return Letters(settings, True, codes, paired=True, may_be_haploid=True)


def coding_of(survey: Survey, columns: Ints, settings: InputSettings, in_rows: bool) -> Coding:
    """`columns` are those that may hold values, a column to a marker."""
    if settings.kind == "expression":
        return Numbers(settings, in_rows)

    def count(words: Array) -> int:
        return int(survey.count(words)[columns].sum())

    calls = survey.calls.copy()
    calls[calls] = ~spelled(survey.words.filter(calls), VCF_CALLS)
    digits = np.zeros(len(calls), bool)
    if settings.kind == "genotypes":
        digits = matching(survey.words, r"^([1-4][1-4]|\d{4,6})$")
    elif count(sizes := matching(survey.words, r"^\d{5,6}$")):
        # Two allele sizes run together, of which some are the same size twice.
        doubled = sizes & (survey.numbers // 1000 == survey.numbers % 1000)
        digits = sizes & (count(doubled) > _FEWEST_HOMOZYGOUS * count(survey.numeric))
    apart = _sizes_apart(survey, count)
    if count(apart):
        digits |= apart | matching(survey.words, r"^\d{1,3}(\.\d)?$")
    if count(calls | digits) > count(survey.numeric & ~digits) + count(survey.calls & ~calls):
        lone = count(matching(survey.words, r"^[A-Za-z]$"))
        numbered = 2 * count(matching(survey.words, r"[1-9]")) > count(calls | digits)
        codes = AlleleCodes(
            settings.missing, "-", numbered, 4 * lone > count(calls), lone_sizes=count(apart) > 0
        )
        return Letters(settings, in_rows, codes, may_be_haploid=codes.lone_sizes)
    if settings.kind or _holds_dosages(survey.values[:, columns]):
        return Dosages(settings, in_rows, guessed=settings.kind is None)
    return Numbers(settings, in_rows)


def _sizes_apart(survey: Survey, count: Callable[[Bools], int]) -> Bools:
    """By word: whether it is two allele sizes, in a table of such.

    A space or a comma may be a number's own, so there some must be the same size twice.
    """
    apart = matching(survey.words, r"^\d{2,3}(\.\d)? ?[/|:_, -] ?\d{2,3}(\.\d)?$")
    sure = apart & ~survey.numeric
    if count(doubtful := apart & survey.numeric):
        words = survey.words.filter(doubtful).to_pylist()
        doubtful[doubtful] = [
            word[: len(word) // 2] == word[len(word) // 2 + 1 :] for word in words
        ]
        sure = apart if count(doubtful) > _FEWEST_HOMOZYGOUS * count(survey.numeric) else sure
    return sure & (count(sure) > _FEWEST_APART * count(survey.numeric | survey.calls | apart))


def _holds_dosages(values: Array) -> bool:
    """Rows × columns, of which a few may be covariates."""
    present = ~np.isnan(values)
    dosages = may_be_dosages(values)
    foreign = 2 * dosages.sum(axis=0) < present.sum(axis=0)
    rest = values[:, ~foreign]
    few = foreign.sum() <= min(_MOST_COVARIATES, present.any(axis=0).sum() / 3)
    return nearly_dosages(rest if few and np.mean(rest > 0) > _FEWEST_NOT_ZERO else values)
