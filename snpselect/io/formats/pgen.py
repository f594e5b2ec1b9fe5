"""PLINK 2: .pgen with .pvar and .psam."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Ints, spans
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.markers import marker_table, numbers
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import alleles, assemble, positions, state_other_alleles
from snpselect.io.format import Format
from snpselect.io.pedigree import (
    parent_columns,
    plink_samples,
    read_bim,
    read_fam,
    without_excluded,
)
from snpselect.io.request import Request
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import NO_QUOTE, SPACES, Sheet
from snpselect.loci.biallelic.packing import MISSING, pack, packed_width

_BLOCK_CALLS = 2**18


def read_pgen(request: Request) -> Dataset:
    import pgenlib

    path = request.path
    samples, columns = _read_psam(_sibling(request, ".psam", ".fam"))
    markers, allele_counts = _read_pvar(_sibling(request, ".pvar", ".pvar.zst", ".bim"))
    check_shape(len(markers), len(samples), len(markers) * packed_width(len(samples)))
    offsets = np.concatenate([[0], np.cumsum(allele_counts)]).astype(np.uintp)
    matrix = np.empty((len(markers), packed_width(len(samples))), np.uint8)
    lost = 0
    try:
        with pgenlib.PgenReader(
            bytes(path), len(samples), len(markers), allele_idx_offsets=offsets
        ) as reader:
            for part in spans(len(markers), _BLOCK_CALLS // len(samples)):
                dosages = np.empty((part.stop - part.start, len(samples)), np.int8)
                reader.read_range(part.start, part.stop, dosages)
                matrix[part] = pack(np.maximum(dosages, MISSING))
            pairs = np.empty((len(samples), 2), np.int32)
            for marker in np.flatnonzero(allele_counts > 2):
                reader.read_alleles(marker, pairs.reshape(-1))
                other = (pairs > 1).any(axis=1)
                lost += int(other.sum())
                dosages = np.where(other | (pairs < 0).any(axis=1), MISSING, pairs.sum(axis=1))
                matrix[marker] = pack(dosages[None].astype(np.int8))
    except RuntimeError as error:
        raise SnpselectError(
            f"{path} is damaged, or not from the same set as its .pvar and .psam "
            f"({str(error).strip()})."
        ) from None
    state_other_alleles(path, int((allele_counts > 2).sum()), lost, len(markers) * len(samples))
    return without_excluded(assemble(path, "genotypes", samples, markers, matrix, columns))


def _sibling(request: Request, *suffixes: str) -> Text:
    """The first that is there."""
    there = (suffix for suffix in suffixes if request.path.with_suffix(suffix).exists())
    return request.sibling(next(there, suffixes[0]))


def _headed_sheet(text: Text) -> Sheet | None:
    """None for a file in PLINK 1's layout, which has no header."""
    header = None
    while "".join(text.peek(1)).startswith("#"):
        header = text.pop()
    separator = "\t" if header and "\t" in header else SPACES
    return Sheet(text, separator, header[1:].split(), NO_QUOTE) if header else None


def _read_psam(text: Text) -> tuple[list[str], dict[str, list[str]]]:
    sheet = _headed_sheet(text)
    if sheet is None:
        return read_fam(text)
    sheet.require_column("IID")
    read = sheet.read_columns(range(len(sheet.header)))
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


def _read_pvar(text: Text) -> tuple[pa.Table, Ints]:
    sheet = _headed_sheet(text)
    if sheet is None:
        markers = read_bim(text)
        return markers, np.full(len(markers), 2)
    chromosome, position, name, ref, alt = sheet.read_columns(
        map(sheet.require_column, ["CHROM", "POS", "ID", "REF", "ALT"])
    )
    each_alt = pc.split_pattern(alt, ",")
    markers = marker_table(
        name,
        chromosome=chromosome,
        position=positions(text.path, position),
        ref=alleles(ref),
        alt=alleles(pc.list_element(each_alt, 0)),
    )
    return markers, numbers(pc.list_value_length(each_alt)) + 1


PGEN = Format(
    "a PLINK 2 set",
    read_pgen,
    suffixes=(".pgen",),
    siblings=(".pvar", ".pvar.zst", ".psam", ".bim", ".fam"),
    streamed=False,
)
