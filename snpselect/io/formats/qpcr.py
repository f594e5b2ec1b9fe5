"""qPCR Ct values: a table of samples and genes, or an instrument's line for each well."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Bools, Floats, Ints, ratio
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, counted, notice, remark
from snpselect.io.assembly import assemble_grid, assemble_parsed
from snpselect.io.format import Format
from snpselect.io.formats.table import judged_grid
from snpselect.io.long_calls import LongColumns, long_roles
from snpselect.io.request import Request
from snpselect.io.tables.codings import Numbers
from snpselect.io.tables.column_names import column_keys, find_column
from snpselect.io.tables.faults import cell_fault
from snpselect.io.tables.lines import Text
from snpselect.io.tables.matrices import ParsedMatrix
from snpselect.io.tables.numbers import matching, spelled
from snpselect.io.tables.sheet import Cells, Sheet
from snpselect.io.wells import SAMPLE_COLUMNS, controls, header_of, results_sheet
from snpselect.loci.expression.cts import USUAL_CYCLES

_NON_DETECTS = (
    "Undetermined", "Undet", "Undet.", "No Ct", "No Cq", "ND", "Not detected", "N/D", "n.d.", "UND",
    "Neg", "Negative",
)  # fmt: skip
# Such as >40.
_BEYOND = r"^[>≥]=? ?[2-5]\d([.,]\d+)?$"
# What Bio-Rad's software writes for one, in a line to a well.
_BIO_RAD_NON_DETECTS = ("NaN", "N/A")
# Fluidigm's code for one, and ours until the ceiling is known.
_NON_DETECT = 999
# Under this, values are differences of Cts, or no Cts at all.
_LOWEST_USUAL_CT = 10
_CONDITIONS = "group|biogroupname|biologicalset|condition|treat|time|day|dose|tissue|label|class"
_GENE_COLUMNS = ("targetname", "target", "detectorname", "detector", "gene", "assay")
_CT_COLUMNS = ("ct", "cт", "cq", "crt", "cp", "ct1", "cq1", "ctmean", "cqmean")
_WEAK_SIGNS = r"[,;\t](n[./]?d\.?|und|not detected|[>≥]=? ?[34]\d)(?=[,;\t]|$)"
_ALL_FAILED = r"(?i)[^,;\t]*([,;\t](undet\w*|no c[tq]))+|"
_HINT = r"\bc[tqp]_?1?\b|cт|\bcrt\b|rConc"


class _Cts(Numbers):
    """A gene that was not detected is scarce, and no missing value."""

    non_detects: tuple[str, ...] = _NON_DETECTS

    def _undetected(self, words: pa.StringArray) -> Bools:
        trimmed = pc.utf8_trim_whitespace(words)
        undetected = spelled(trimmed, self.non_detects) | matching(trimmed, _BEYOND)
        return undetected & ~spelled(trimmed, self.settings.missing)

    def fits(self, words: pa.StringArray) -> Bools:
        return super().fits(words) | self._undetected(words)

    def decode(self, cells: Cells) -> tuple[Array, Bools]:
        flat = pc.if_else(self._undetected(cells.flat), f"{_NON_DETECT}e0", cells.flat)
        return super().decode(replace(cells, flat=flat))


def _with_ceiling(cts: Floats, request: Request) -> ParsedMatrix:
    settings = request.settings
    path = request.path
    undetected = cts == _NON_DETECT
    # Some instruments write 0 or -1.
    if (cts >= _LOWEST_USUAL_CT).sum() > (cts > 0).sum() / 2:
        undetected |= (cts == 0) | (cts == -1)
    detected = cts[~undetected & ~np.isnan(cts)]
    if undetected.any():
        # A model needs only that a non-detect comes last.
        in_doubt = settings.max_ct is None and not request.known.kind
        if in_doubt and len(detected) and np.median(detected) < _LOWEST_USUAL_CT:
            raise SnpselectError(
                f"{path} has genes that were not detected, but its values are too low for plain "
                "Cts. Say what value such a gene should get, with --max-ct."
            )
        usual = settings.max_ct or USUAL_CYCLES
        # Each sample's own, so that no sample's values depend on another's.
        latest = np.fmax.reduce(np.where(undetected, usual, cts), axis=0)
        ceiling = settings.max_ct or np.fmax(np.ceil(latest), usual)
        cts = np.where(undetected, ceiling, np.minimum(cts, ceiling))
        remark(
            f"{path}: {counted(int(undetected.sum()), 'non-detect')} read as a Ct of {usual:g}"
            f"{', or after any later one of its sample' if np.max(ceiling) > usual else ''} "
            "(change with --max-ct)."
        )
    elif settings.max_ct:
        cts = np.minimum(cts, settings.max_ct)
    return ParsedMatrix("expression", cts)


def _well_columns(header: list[str]) -> LongColumns | None:
    keys = column_keys(header)
    if keys.count("name") == 2 and {"rconc", "value"} <= set(keys):  # Fluidigm's Biomark.
        sample = keys.index("name")
        return LongColumns(sample, keys.index("name", sample + 1), (keys.index("value"),))
    found = [find_column(header, names) for names in (SAMPLE_COLUMNS, _GENE_COLUMNS, _CT_COLUMNS)]
    sample, gene, ct = (at or 0 for at in found)
    # Replicates may stand side by side.
    same = (at for at, key in enumerate(keys) if key.rstrip("0123456789") == keys[ct].rstrip("1"))
    return None if None in found else LongColumns(sample, gene, tuple(same))


def _has_wells(opening: list[str]) -> bool:
    by_name = re.search(
        r"^\W?(\* )?Experiment Type\W+(Comparative|Relative|Standard)", "\n".join(opening), re.M
    )
    headers = (header_of(line) for line in opening if re.search(_HINT, line, re.IGNORECASE))
    return bool(by_name) or any(map(_well_columns, headers))


def read_qpcr(request: Request) -> Dataset:
    if not _has_wells(request.text.opening()):
        grid = judged_grid(request, _Cts)
        grid.parsed = _with_ceiling(grid.parsed.matrix, request)
        return replace(assemble_grid(request.path, grid), cts=True)
    found = results_sheet(request.text, _HINT, _well_columns)
    if found is None:
        raise SnpselectError(
            f"{request.path} has no table of sample, target and Ct. Export its results."
        )
    return _read_wells(request, *found)


def _read_wells(request: Request, sheet: Sheet, columns: LongColumns) -> Dataset:
    dye = find_column(sheet.header, ["fluor", "reporter"])
    if dye is not None and not any(sheet.head.column(columns.marker).to_pylist()):
        columns = columns._replace(marker=dye)
    is_control = controls(sheet, columns.sample)
    wells = Cells.joined([cells.rows(np.flatnonzero(~is_control(cells))) for cells in sheet])
    cts = _cts_of(request, sheet, wells, columns)
    wells = wells.rows(np.arange(len(wells)).repeat(len(columns.calls)))
    names = [wells.column(at) for at in columns[:2]]
    named = np.ones(len(wells), bool)
    for at, column in zip(columns[:2], names, strict=True):
        blank = spelled(column, [""])
        if (lost := blank & (cts < _NON_DETECT)).any():
            place = sheet.place(wells.line_numbers[lost.argmax()], at)
            raise SnpselectError(f"{place}: a Ct has no name here. Fill it in.")
        named &= ~blank
    samples, genes = (column.filter(named).dictionary_encode() for column in names)
    shape = len(genes.dictionary), len(samples.dictionary)
    check_shape(*shape, 8 * shape[0] * shape[1])
    places = numbers(genes.indices).astype(np.int64) * shape[1] + numbers(samples.indices)
    _require_true_replicates(sheet, wells.rows(np.flatnonzero(named)), places)
    means = _replicate_means(cts[named], places, shape[0] * shape[1]).reshape(shape)
    if repeats := len(places) - len(np.unique(places)):
        notice(f"{request.path}: {counted(repeats, 'replicate well')} averaged with the first.")
    parsed = _with_ceiling(means, request)
    dataset = assemble_parsed(
        request.path, parsed, samples.dictionary.to_pylist(), genes.dictionary, {}
    )
    return replace(dataset, roles=long_roles(sheet, columns), cts=True)


def _cts_of(request: Request, sheet: Sheet, wells: Cells, columns: LongColumns) -> Floats:
    if not len(wells):
        raise SnpselectError(f"{request.path} holds no wells but controls.")
    coding = _Cts(request.settings, False)
    coding.non_detects = (*_NON_DETECTS, *_BIO_RAD_NON_DETECTS)
    at = np.array(columns.calls)
    values, unfit = coding.decode(wells.columns(at))
    if unfit.any():
        raise cell_fault(sheet, coding, wells.columns(at), at, unfit)
    cts = np.where(values <= 0, _NON_DETECT, values)
    if (verdict := find_column(sheet.header, ["call"])) is not None:
        failed = spelled(wells.column(verdict), ["fail"])[:, None]
        cts = np.where(failed & (cts != _NON_DETECT), np.nan, cts)
    return cts.ravel()


def _require_true_replicates(sheet: Sheet, wells: Cells, places: Ints) -> None:
    """Wells of one sample and gene that differ in their treatment are no replicates."""
    for at, key in enumerate(column_keys(sheet.header)):
        if re.match(_CONDITIONS, key):
            conditions = numbers(wells.column(at).dictionary_encode().indices)
            if len(np.unique([places, conditions], axis=1)[0]) > len(np.unique(places)):
                raise SnpselectError(
                    f"{sheet.path}, column {sheet.header[at]!r}: it differs between wells of one "
                    "sample and gene. Give each such sample its own name."
                )


def _replicate_means(cts: Floats, places: Array, size: int) -> Floats:
    """Of the wells that detected the gene. With none, it is undetected, or else missing."""
    detected = cts < _NON_DETECT
    totals = np.bincount(places[detected], cts[detected], size)
    means = ratio(totals, np.bincount(places[detected], minlength=size), np.nan)
    undetected = np.bincount(places[cts == _NON_DETECT], minlength=size) > 0
    return np.where(np.isnan(means) & undetected, _NON_DETECT, means)


def _is_qpcr(opening: list[str], text: Text) -> bool:
    """A table shows itself by non-detects among numbers that could be Cts."""
    body = "\n".join(opening[1:])
    if re.search(r"\b(undet|no c[tq]\b)", body, re.IGNORECASE):
        if all(re.fullmatch(_ALL_FAILED, line.strip()) for line in opening[1:]):
            return True
        found = re.findall(r"(?<![\w.-])(?:\d+\.\d+|\d\d,\d+(?![.\d])|\d+)", body)
        cts = [each for each in found if re.fullmatch(r"[1-4]?\d[.,]\d+", each)]
        if 2 * len(cts) > len(found):
            return True
    # Other assays write these too, so the numbers have to be plain Cts.
    if re.search(_WEAK_SIGNS, body, re.IGNORECASE | re.MULTILINE):
        found = re.findall(r"(?<![\w.])-?\d+\.\d+", body)
        if found and all(re.fullmatch(r"[1-4]\d\.\d+", each) for each in found):
            return True
    return _has_wells(opening)


QPCR = Format("qPCR Ct values", read_qpcr, recognises=_is_qpcr)
