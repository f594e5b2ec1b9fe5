"""Each column's one role: ID, label, annotation, covariate, or values."""

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Bools, Ints
from snpselect.core.sample_columns import is_batch_name, tie_of
from snpselect.io.request import Request
from snpselect.io.tables.codings import Coding
from snpselect.io.tables.column_names import (
    COUNTERS,
    COVARIATE_NAMES,
    LABEL_NAMES,
    MARKER_FACTS,
    MARKER_NAMES,
    OTHER_MARKER_FACTS,
    ROW_NUMBER_NAMES,
    SAMPLE_FACTS,
    SUMMARY_NAMES,
    column_key,
    column_keys,
)
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.sheet import Sheet
from snpselect.io.tables.survey import Survey

ID, LABEL, ANNOTATION, COVARIATE, EMPTY, VALUES = (
    "ID", "label", "annotation", "covariate", "empty", "values",
)  # fmt: skip
# A column of notes may hold a number now and then.
_MOST_FITTING = 0.1
# Among many genes in few samples, one may count up or look like years. Not so at an edge.
_EDGE_COLUMNS = 5
_MANY_COLUMNS = 100
_MANY_ROWS = 10
# With fewer rows, values may rise by chance.
_FEWEST_ROWS_TO_RISE = 8
# What read.csv and readr call a first column that had no name: `X` and `...1`.
_R_ROW_NAMES = ("x", "1")


def roles_by_name(sheet: Sheet, layout: Layout, request: Request) -> Array:
    """Empty where the name and the format say nothing."""
    settings = request.settings
    roles = np.full(len(sheet.header), "", object)
    roles[list(layout.values)] = VALUES
    if layout.telling_names:
        named = _names_with_roles(layout, request)
        for at, key in enumerate(column_keys(sheet.header)):
            # Illumina's arrays give a p-value beside each sample.
            other = _is_of_samples(key) if layout.samples_in_rows else "detection" in key
            if key in named or other:
                roles[at] = roles[at] or named.get(key, ANNOTATION)
    known = request.known.markers if layout.samples_in_rows else request.known.samples
    vouched = {*settings.keep_columns, *known}
    if vouched:
        roles[[name in vouched for name in sheet.header]] = VALUES
    roles[list(layout.annotations)] = ANNOTATION
    roles[[sheet.require_column(name) for name in settings.ignore_columns]] = ANNOTATION
    if layout.id_column is not None:
        roles[layout.id_column] = ID
    return roles


def _is_of_samples(key: str) -> bool:
    return tie_of(key) is not None or is_batch_name(key)


def _names_with_roles(layout: Layout, request: Request) -> dict[str, str]:
    settings = request.settings
    named = dict.fromkeys([*ROW_NUMBER_NAMES, *column_keys(SUMMARY_NAMES)], ANNOTATION)
    if not layout.samples_in_rows:
        facts = [*MARKER_NAMES, *OTHER_MARKER_FACTS, *sum(MARKER_FACTS.values(), ())]
        return named | dict.fromkeys(facts, ANNOTATION)
    asked = settings.group_column, settings.label_column, settings.parent_column
    given = column_keys(filter(None, [*asked, settings.batch_column]))
    named |= dict.fromkeys([*SAMPLE_FACTS, *column_keys(COUNTERS), *given], ANNOTATION)
    named |= dict.fromkeys(COVARIATE_NAMES, COVARIATE)
    labels = column_keys([settings.label_column]) if settings.label_column else LABEL_NAMES
    return named | dict.fromkeys(() if settings.labels else labels, LABEL)


def roles_by_cells(survey: Survey, coding: Coding) -> Array:
    fitting = np.zeros(len(survey.words), bool)
    # Every number fits expression, and need not be looked at again.
    looked_at = ~survey.numeric if coding.takes_any_number else ~fitting
    fitting[looked_at] = coding.fits(survey.words.filter(looked_at))
    foreign = survey.count(fitting | ~looked_at) <= _MOST_FITTING * survey.present
    return np.select(
        [
            survey.present == 0,
            foreign & (2 * survey.count(survey.numeric) > survey.present),
            foreign,
        ],
        [EMPTY, COVARIATE, ANNOTATION],
        VALUES,
    ).astype(object)


def may_count(survey: Survey, candidates: Ints) -> Bools:
    """By column: whether these rows leave it open that it holds years or row numbers."""
    edge = np.isin(np.arange(len(survey.present)), _edges(candidates))
    distinct = np.zeros(len(edge), bool)
    distinct[edge] = [len(set(codes)) == len(codes) for codes in survey.codes[:, edge].T.tolist()]
    return survey.holds_years() | survey.counts_rows() | (survey.whole & distinct)


def _edges(candidates: Ints) -> Ints:
    return np.union1d(candidates[:_EDGE_COLUMNS], candidates[-_EDGE_COLUMNS:])


def role_from_all_rows(
    name: str, at: int, column: pa.StringArray, coding: Coding, candidates: Ints
) -> str:
    survey = Survey.of_column(column, coding.missing)
    in_rows = coding.rows.samples_in_rows
    at_edge = at in _edges(candidates)
    rows = survey.present[0]
    if at_edge or len(candidates) < _MANY_COLUMNS or rows >= _MANY_ROWS:
        if survey.counts_rows()[0]:
            return ANNOTATION
        if survey.holds_years()[0]:
            return COVARIATE
    # Rows may have been dropped since they were numbered, or sorted. Genes are sorted by counts.
    if at_edge and survey.whole[0] and len(survey.words) == rows:
        key = column_key(name)
        rises = rows >= _FEWEST_ROWS_TO_RISE and survey.rises()[0]
        if not key or (in_rows and (rises or key in _R_ROW_NAMES)):
            return ANNOTATION
    role = roles_by_cells(survey, coding)[0]
    # A sample whose every call failed is still a sample.
    failed_sample = role == EMPTY and not in_rows and name and column[0].as_py()
    return VALUES if failed_sample else str(role)
