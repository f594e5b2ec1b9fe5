"""DArT's SNP reports: a row to a SNP, or a row to each of its alleles."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Bools, spans
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.messages import SnpselectError, notice
from snpselect.io.assembly import assemble_grid, positions
from snpselect.io.format import Format
from snpselect.io.packed_files import rebuilt
from snpselect.io.request import Request
from snpselect.io.tables.codings import Dosages
from snpselect.io.tables.column_names import column_keys, find_column
from snpselect.io.tables.grid import Grid, read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.numbers import matching, spelled
from snpselect.io.tables.sheet import Sheet, split_line
from snpselect.loci.biallelic.packing import MISSING, pack, unpack

_ABOUT_SNPS = re.compile(
    r"alleleid|cloneid|snp|snpposition|callrate|repavg|reproducibility|rdepth|avgpic|qpmr"
    r"|(allele|trimmed|clusterconsensus)sequence.*|oneratio.*|freq(hom|het).*|pic(ref|snp)?"
    r"|(ratio)?avgcount.*|(chrom|aln|strand).*|totalpicrep.*|cluster(idx|tempindex|size)"
)
_REFERENCE_ROW = r"\|\d+--\d+:|\|Ref(_\d+)?$"
_ALLELES = r"\d+:(?P<ref>[ACGT]+)>(?P<alt>[ACGT]+)$"
# By code, the last being that of no call. In one row, 1 is the SNP's homozygote.
_ONE_ROW = np.array([0, 2, 1, MISSING], np.int8)
# By whether the reference allele is present, and whether the SNP's is.
_TWO_ROWS = np.array([[MISSING, 2, MISSING], [0, 1, MISSING], [MISSING] * 3], np.int8)


def read_dart(request: Request) -> Dataset:
    path = request.path
    if any(line.lstrip('"').startswith("*") for line in request.text.opening()):
        request.text.pop_until(r'^"?\*')
    star_rows = request.text.pop_until(r'^"?[^*"]')
    sheet = Sheet(request.text)
    keys = column_keys(sheet.header)
    stars = split_line(star_rows[-1], sheet.separator)[: len(keys)] if star_rows else []
    about = [at for at, key in enumerate(keys) if _ABOUT_SNPS.fullmatch(key)]
    about += [at for at, cell in enumerate(stars) if cell == "*"]
    ids = find_column(sheet.header, ["alleleid", "markername", "cloneid"]) or 0
    coding = Dosages(request.settings, False, respelled={})
    coding.noun = "one of DArT's codes 0, 1, 2 and -"
    grid = read_grid(sheet, Layout(False, ids, coding, about), request)

    snp_column = find_column(list(grid.aside), ["snp"])
    snps = None if snp_column is None else list(grid.aside.values())[snp_column]
    if snps is None and not matching(grid.row_names, f"{_ALLELES}|{_REFERENCE_ROW}").any():
        raise SnpselectError(
            f"{path} names no SNP's alleles. If it is a SilicoDArT report, its markers are "
            "fragments and no genotypes: use the SNP report."
        )
    references = _reference_rows(grid, snps)
    rows = np.arange(len(references))
    notice(f"{path}: {'two rows' if references.any() else 'one row'} to a SNP, in DArT's codes.")
    if references.any():
        _require_pairs(sheet, grid, references)
        rows = rows[1::2]
    blocks = _dosages(sheet, grid, bool(references.any()))
    matrix = rebuilt(grid.parsed.matrix, len(grid.column_names), blocks)
    grid = replace(
        grid,
        parsed=replace(grid.parsed, matrix=matrix),
        row_names=grid.row_names.take(rows),
        aside={name: column.take(rows) for name, column in grid.aside.items()},
    )
    return assemble_grid(path, grid, **_facts(sheet, grid, snps and snps.take(rows)))


def _reference_rows(grid: Grid, snps: pa.StringArray | None) -> Bools:
    """By their IDs or, where those are plain, by naming no SNP."""
    if snps is None or matching(grid.row_names, f"{_ALLELES}|{_REFERENCE_ROW}").any():
        return matching(grid.row_names, _REFERENCE_ROW)
    return spelled(snps, [""])


def _require_pairs(sheet: Sheet, grid: Grid, references: Bools) -> None:
    clones = pc.replace_substring_regex(grid.row_names, r"\|.*", "").to_pylist()
    paired = references == (np.arange(len(references)) % 2 == 0)
    paired[1::2] &= np.array(clones[:-1:2], object) == np.array(clones[1::2], object)
    paired[-1] &= not references[-1]
    if not paired.all():
        raise SnpselectError(
            f"{sheet.path}, marker {grid.row_names[int(paired.argmin())].as_py()!r}: each "
            "reference row should be followed by its SNP's row. Were the rows sorted or filtered?"
        )


def _dosages(sheet: Sheet, grid: Grid, two_rows: bool) -> Iterator[Array]:
    samples = len(grid.column_names)
    for part in spans(len(grid.row_names), 2 * max(1, BLOCK_VALUES // samples)):
        codes = unpack(grid.parsed.matrix[part], samples)
        if two_rows and (codes == 2).any():
            row, column = np.argwhere(codes == 2)[0]
            raise SnpselectError(
                f"{sheet.path}, marker {grid.row_names[part.start + row].as_py()!r}, column "
                f"{grid.column_names[column]!r}: with two rows to a SNP, a cell is 0, 1 or -."
            )
        yield pack(_TWO_ROWS[codes[::2], codes[1::2]] if two_rows else _ONE_ROW[codes])


def _facts(sheet: Sheet, grid: Grid, snps: pa.StringArray | None) -> dict[str, Any]:
    named = [pc.extract_regex(column, _ALLELES) for column in (grid.row_names, snps) if column]
    facts = {
        allele: pc.coalesce(*(pc.struct_field(each, allele) for each in named))
        for allele in ("ref", "alt")
    }
    # These are named after the genome that the tags were aligned to.
    chromosome = next((name for name in grid.aside if name.lower().startswith("chrom_")), None)
    position = next((name for name in grid.aside if name.lower().startswith("chrompossnp")), None)
    if chromosome and position:
        facts["chromosome"] = grid.aside[chromosome]
        facts["position"] = positions(sheet.path, grid.aside[position])
    return facts


DART = Format(
    "a DArT report",
    read_dart,
    header=("alleleid|cloneid", "allelesequence|repavg|snpposition"),
    signature=r"^.{0,40}\d\|F\|\d+-[-\d]*:[ACGT]>[ACGT].*\n.{0,40}\d\|F\|",
)
