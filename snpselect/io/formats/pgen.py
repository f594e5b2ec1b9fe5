"""PLINK 2: .pgen with .pvar and .psam."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import spans
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.markers import marker_table, numbers
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import alleles, assemble, positions
from snpselect.io.format import Format
from snpselect.io.many_alleles import Locus, annotated, matrix_of, rows_with_loci, vcf_locus
from snpselect.io.packed_files import PackedRows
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
from snpselect.loci.biallelic.packing import MISSING, Packed, pack, packed_width

_BLOCK_CALLS = 2**21


def read_pgen(request: Request) -> Dataset:
    import pgenlib

    path = request.path
    samples, columns = _read_psam(_sibling(request, ".psam", ".fam"))
    markers, alts = _read_pvar(_sibling(request, ".pvar", ".pvar.zst", ".bim"))
    allele_counts = numbers(pc.list_value_length(alts)) + 1
    held = 0 if request.spill else len(markers) * packed_width(len(samples))
    check_shape(len(markers), len(samples), held)
    offsets = np.concatenate([[0], np.cumsum(allele_counts)]).astype(np.uintp)
    rows = PackedRows(len(samples), request.spill)
    loci = []
    try:
        with pgenlib.PgenReader(
            bytes(path), len(samples), len(markers), allele_idx_offsets=offsets
        ) as reader:
            for part in spans(len(markers), _BLOCK_CALLS // len(samples)):
                several = np.flatnonzero(allele_counts[part] > 2).tolist()
                packed, own = _block(reader, part, markers[part], alts[part], several)
                rows.add(packed)
                loci += [locus.without_calls(part.start) for locus in own]
    except RuntimeError as error:
        raise SnpselectError(
            f"{path} is damaged, or not from the same set as its .pvar and .psam "
            f"({str(error).strip()})."
        ) from None
    markers = annotated(markers, loci)
    matrix = matrix_of(path, markers, rows.matrix(), loci)
    return without_excluded(assemble(path, "genotypes", samples, markers, matrix, columns))


def _block(
    reader: Any, part: slice, markers: pa.Table, alts: pa.ListArray, several: list[int]
) -> tuple[Packed, list[Locus]]:
    """`markers` and `alts` are those of this part, and `several` the rows with more alleles."""
    samples = reader.get_raw_sample_ct()
    dosages = np.empty((len(markers), samples), np.int8)
    reader.read_range(part.start, part.stop, dosages)
    packed = pack(np.maximum(dosages, MISSING))
    pairs = np.empty((samples, 2), np.int32)
    loci = []
    for row in several:
        reader.read_alleles(part.start + row, pairs.reshape(-1))
        listed = [markers["ref"][row].as_py() or ".", *alts[row].as_py()]
        loci.append(vcf_locus(row, np.maximum(pairs, MISSING), listed))
    return rows_with_loci(annotated(markers, loci), packed, loci, samples) if loci else packed, loci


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


def _read_pvar(text: Text) -> tuple[pa.Table, pa.ListArray]:
    """The markers with their first ALT, and all of their ALTs."""
    sheet = _headed_sheet(text)
    if sheet is None:
        markers = read_bim(text)
        return markers, pc.split_pattern(markers["alt"].fill_null("."), ",")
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
    return markers, each_alt


PGEN = Format(
    "a PLINK 2 set",
    read_pgen,
    suffixes=(".pgen",),
    siblings=(".pvar", ".pvar.zst", ".psam", ".bim", ".fam"),
    streamed=False,
)
