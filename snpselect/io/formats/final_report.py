"""Illumina GenomeStudio's Final Report: a line per call, or a matrix."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Ints, spans
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.limits import check_shape
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, listing, notice, warn
from snpselect.io.assembly import Request, assemble_grid, assemble_parsed
from snpselect.io.format import Format
from snpselect.io.tables.grid import decode_blocks, read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import Lines, Text
from snpselect.io.tables.matrices import LetterMatrix
from snpselect.io.tables.sheet import Cells, Sheet, column_key, find_column
from snpselect.io.tables.values import BadCellError

_STRANDS = ("forward", "plus", "top", "ab", "")
_UNSEEN = 255
_MOST_SYMBOLS = 15


def read_final_report(request: Request) -> Dataset:
    sheet, promised = _open(request.path)
    if (
        find_column(sheet.header, ["snpname"]) is not None
        and find_column(sheet.header, ["sampleid", "samplename"]) is not None
    ):
        dataset = _read_long(sheet, request)
    else:
        sheet.text = sheet.text.rewritten(_without_scores)
        layout = Layout(False, 0, np.arange(1, len(sheet.header)), letters=True)
        dataset = assemble_grid(request.path, read_grid(lambda: (sheet, layout), request.settings))
    for key, noun, found in (
        ("numsnps", "SNPs", dataset.n_markers),
        ("numsamples", "samples", len(dataset.samples)),
    ):
        if promised.get(key, 0) > found:
            warn(
                f"{request.path}: its header promises {promised[key]:,} {noun}, and {found:,} were "
                "read. Is it truncated?"
            )
    return dataset


def _open(path: Path) -> tuple[Sheet, dict[str, int]]:
    text = Text(path)
    promised = {}
    if column_key("".join(text.peek(1))) == "header":
        while (line := text.pop()) is not None and column_key(line) != "data":
            key = column_key(line).rstrip("0123456789")
            promised[key] = int(column_key(line)[len(key) :][:12] or 0)
    return Sheet(text), promised


def _without_scores(blocks: Iterator[Lines]) -> Iterator[Lines]:
    """A matrix may give each call as AB|0.91."""
    for lines in blocks:
        yield Lines(pc.replace_substring_regex(lines.text, r"\|(NaN|[\d.]+)", ""), lines.numbers)


class _Numbering:
    """Numbers names in order of first appearance."""

    def __init__(self) -> None:
        self.names = pa.array([], pa.string())

    def __call__(self, column: pa.DictionaryArray) -> Ints:
        found = pc.index_in(column.dictionary, self.names)
        if found.null_count:
            self.names = pa.concat_arrays([self.names, column.dictionary.filter(pc.is_null(found))])
            found = pc.index_in(column.dictionary, self.names)
        return numbers(found.take(column.indices))


def _read_long(sheet: Sheet, request: Request) -> Dataset:
    path = request.path
    builder = LetterMatrix(True, request.settings, 2)
    marker_at = find_column(sheet.header, ["snpname"]) or 0
    sample_at = find_column(sheet.header, ["sampleid", "samplename"]) or 0
    allele_columns = _allele_columns(sheet, request.settings.strand)

    def decode(cells: Cells) -> tuple[pa.DictionaryArray, pa.DictionaryArray, Array]:
        try:
            pairs = builder.decode(cells.columns(allele_columns), len(cells))[:, 0]
        except BadCellError as error:
            raise SnpselectError(f"{path}: {error.cell[:40]!r} {error.problem}.") from None
        if pairs.max() >= _MOST_SYMBOLS:
            raise SnpselectError(f"{path} has more allele symbols than a Final Report can.")
        return (
            cells.column(sample_at).dictionary_encode(),
            cells.column(marker_at).dictionary_encode(),
            pairs[:, 0] << 4 | pairs[:, 1],
        )

    # Lines come in any order, so a byte per call is held until the end.
    samples = _Numbering()
    markers = _Numbering()
    calls = np.empty((0, 0), np.uint8)
    lines = 0
    for sample_names, marker_names, pairs in decode_blocks(sheet, decode):
        rows, columns = samples(sample_names), markers(marker_names)
        shape = len(samples.names), len(markers.names)
        check_shape(shape[1], shape[0], shape[0] * shape[1])
        growth = [
            (0, max(need - have, have // 2) if need > have else 0)
            for need, have in zip(shape, calls.shape, strict=True)
        ]
        if np.any(growth):
            calls = np.pad(calls, growth, constant_values=_UNSEEN)
        calls[rows, columns] = pairs
        lines += len(pairs)
    calls = calls[: len(samples.names), : len(markers.names)]
    per_sample = np.array([np.count_nonzero(row != _UNSEEN) for row in calls], int)
    if per_sample.sum() < lines:
        raise SnpselectError(
            f"{path} gives some sample's SNP more than once. Give each sample its own ID."
        )
    if len(calls) > 1 and per_sample[-1] < per_sample[:-1].min() == calls.shape[1]:
        raise SnpselectError(
            f"{path} is truncated: sample {samples.names[-1].as_py()!r} has {per_sample[-1]:,} of "
            f"{calls.shape[1]:,} SNPs."
        )
    for part in spans(len(calls), BLOCK_VALUES // max(calls.shape[1], 1)):
        block = np.where(calls[part] == _UNSEEN, 0, calls[part])
        builder.add(np.stack([block >> 4, block & 15], axis=-1))
    return assemble_parsed(path, builder.finish(path), samples.names.to_pylist(), markers.names, {})


def _allele_columns(sheet: Sheet, wanted: str | None) -> Ints:
    for strand in [wanted] if wanted else _STRANDS:
        columns = [find_column(sheet.header, [f"allele{half}{strand}"]) for half in (1, 2)]
        if None not in columns:
            notice(
                f"{sheet.path}: reading {listing(sheet.header[at or 0] for at in columns)} (choose "
                "with --strand)."
            )
            return np.array(columns)
    raise SnpselectError(
        f"{sheet.path} has no pair of {wanted or 'allele'} columns, such as 'Allele1 - Top' and "
        "'Allele2 - Top'."
    )


FINAL_REPORT = Format(
    "an Illumina Final Report",
    read_final_report,
    first_line=r"\W?\[Header\]|.*Allele1\W+(Top|Forward|Plus|AB)\b",
)
