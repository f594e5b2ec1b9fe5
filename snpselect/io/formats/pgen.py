"""PLINK 2: .pgen with .pvar and .psam."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Ints, spans
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.markers import marker_table, numbers
from snpselect.core.messages import SnpselectError
from snpselect.io.allele_indices import dosages_from, report_tally
from snpselect.io.assembly import Request, alleles, assemble, positions
from snpselect.io.format import Format
from snpselect.io.pedigree import parent_columns, plink_samples, read_bim, read_fam
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import SPACES, Sheet, find_column
from snpselect.loci.biallelic.packing import MISSING, pack, packed_width

_BLOCK_CALLS = 2**18


def read_pgen(request: Request) -> Dataset:
    import pgenlib

    path = request.path
    path.stat()
    samples, columns = _read_psam(path.with_suffix(".psam"))
    compressed = path.with_suffix(".pvar.zst")
    markers, allele_counts = _read_pvar(
        compressed if compressed.exists() else path.with_suffix(".pvar")
    )
    check_shape(len(markers), len(samples), len(markers) * packed_width(len(samples)))
    offsets = np.concatenate([[0], np.cumsum(allele_counts)]).astype(np.uintp)
    matrix = np.empty((len(markers), packed_width(len(samples))), np.uint8)
    tally = Counter({"multi-allelic marker": int((allele_counts > 2).sum())})
    try:
        with pgenlib.PgenReader(
            bytes(path), len(samples), len(markers), allele_idx_offsets=offsets
        ) as reader:
            for part in spans(len(markers), _BLOCK_CALLS // len(samples)):
                dosages = np.empty((part.stop - part.start, len(samples)), np.int8)
                reader.read_range(part.start, part.stop, dosages)
                matrix[part] = pack(np.maximum(dosages, MISSING))
            pairs = np.empty(2 * len(samples), np.int32)
            for marker in np.flatnonzero(allele_counts > 2):
                reader.read_alleles(marker, pairs)
                matrix[marker] = pack(dosages_from(pairs[None, ::2], pairs[None, 1::2], tally))
    except RuntimeError as error:
        raise SnpselectError(
            f"{path} is damaged, or not from the same set as its .pvar and .psam "
            f"({str(error).strip()})."
        ) from None
    report_tally(path, tally)
    return assemble(path, "genotypes", samples, markers, matrix, columns)


def _headed_sheet(path: Path) -> Sheet | None:
    """None for a file in PLINK 1's layout, which has no header."""
    text = Text(path)
    header = None
    while "".join(text.peek(1)).startswith("#"):
        header = text.pop()
    separator = "\t" if header and "\t" in header else SPACES
    return Sheet(text, separator, header[1:].split(), quote="\0") if header else None


def _require(sheet: Sheet, names: list[str]) -> list[int | None]:
    found = [find_column(sheet.header, [name]) for name in names]
    if None in found:
        raise SnpselectError(f"{sheet.path} has no column {names[found.index(None)]}.")
    return found


def _read_psam(path: Path) -> tuple[list[str], dict[str, list[str]]]:
    sheet = _headed_sheet(path)
    if sheet is None:
        return read_fam(path)
    _require(sheet, ["IID"])
    read: list[Any] = sheet.read_columns(range(len(sheet.header)))
    renamed = [
        {"FID": "family", "IID": "individual"}.get(name.upper(), name) for name in sheet.header
    ]
    columns = {name: column.to_pylist() for name, column in zip(renamed, read, strict=True)}
    if {"PAT", "MAT"} <= columns.keys():
        families = columns.get("family", ["0"] * len(columns["individual"]))
        columns |= parent_columns(families, columns["PAT"], columns["MAT"])
    return plink_samples(
        columns.get("family", columns["individual"]), columns["individual"]
    ), columns


def _read_pvar(path: Path) -> tuple[pa.Table, Ints]:
    sheet = _headed_sheet(path)
    if sheet is None:
        markers = read_bim(path)
        return markers, np.full(len(markers), 2)
    chromosome, position, name, ref, alt = sheet.read_columns(
        _require(sheet, ["CHROM", "POS", "ID", "REF", "ALT"])
    )
    each_alt = pc.split_pattern(alt, ",")
    markers = marker_table(
        name,
        chromosome=chromosome,
        position=positions(path, position),
        ref=alleles(ref),
        alt=alleles(pc.list_element(each_alt, 0)),
    )
    return markers, numbers(pc.list_value_length(each_alt)) + 1


PGEN = Format(
    "a PLINK 2 set", read_pgen, suffixes=(".pgen",), siblings=(".pvar", ".pvar.zst", ".psam")
)
