"""PLINK 1: .bed, .ped and .raw."""

import os
import re
import weakref
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.data.arrays import Array
from snpselect.data.dataset import Dataset
from snpselect.data.limits import check_shape
from snpselect.data.markers import marker_table
from snpselect.data.packing import packed_width
from snpselect.formats.assembly import (
    Request,
    alleles,
    assemble,
    assemble_built,
    plink_samples,
    positions,
)
from snpselect.formats.tables.grid import Grid, read_grid
from snpselect.formats.tables.layout import Layout
from snpselect.formats.tables.lines import Text
from snpselect.formats.tables.sheet import SPACES, Sheet
from snpselect.messages import SnpselectError, notice

BED_MAGIC = b"\x6c\x1b\x01"
_FAM = ("family", "individual", "father", "mother", "sex", "phenotype")
_READ_THROUGH_BYTES = 2**14
_LONGEST_READ = 2**22
_RAW_COLUMN = re.compile(r"(.+)_([^_(]+)(?:\(/([^)]+)\))?")


class BedFile:
    """The packed calls of a .bed file, read on demand so that memory doesn't follow its size."""

    def __init__(self, path: Path, markers: int, samples: int) -> None:
        self.path, self.shape = path, (markers, packed_width(samples))
        self.last_byte_mask = np.uint8(0xFF >> 2 * (-samples % 4))
        self.descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self.descriptor)

    def __reduce__(self) -> Any:
        # A cluster's workers may not see the file, so they are sent its contents.
        return np.asarray, (self[:],)

    def __getitem__(self, markers: Any) -> Array:
        rows = np.arange(*markers.indices(self.shape[0])) if isinstance(markers, slice) else markers
        if not len(rows) or (np.diff(rows) == 1).all():
            return self._read(rows[0] if len(rows) else 0, len(rows))
        order, width = np.argsort(rows), self.shape[1]
        rising, out = rows[order], np.empty((len(rows), width), np.uint8)
        # Near neighbours share one read.
        breaks = (np.diff(rising) * width > _READ_THROUGH_BYTES) | (
            np.diff(rising * width // _LONGEST_READ) > 0
        )
        starts = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(rows)]
        for start, stop in pairwise(starts):
            first = rising[start]
            out[order[start:stop]] = self._read(first, rising[stop - 1] - first + 1)[
                rising[start:stop] - first
            ]
        return out

    def _read(self, first: int, count: int) -> Array:
        block = np.empty((count, self.shape[1]), np.uint8)
        flat, offset = block.reshape(-1), len(BED_MAGIC) + first * self.shape[1]
        while len(flat):
            got = os.preadv(self.descriptor, [flat.data], offset)
            if not got:
                raise SnpselectError(f"{self.path} changed while it was being read. Run again.")
            flat, offset = flat[got:], offset + got
        if self.last_byte_mask != 0xFF:
            block[:, -1] &= self.last_byte_mask
        return block


def _columns(path: Path, names: tuple[str, ...], wanted: list[int]) -> list[Any]:
    return Sheet(Text(path), SPACES, names, quote="\0").read_columns(wanted)


def read_fam(path: Path) -> tuple[list[str], dict[str, list[str]]]:
    columns = _columns(path, _FAM, list(range(len(_FAM))))
    return _pedigree(path, *(column.to_pylist() for column in columns))


def _pedigree(
    path: Path,
    families: list[str],
    individuals: list[str],
    fathers: list[str],
    mothers: list[str],
    sexes: list[str],
    phenotypes: list[str],
) -> tuple[list[str], dict[str, list[str]]]:
    samples = plink_samples(families, individuals)
    if samples != individuals:
        notice(f"{path}: individual IDs repeat, so samples are named FAMILY_INDIVIDUAL.")
    known = ["" if value in ("-9", "0", "NA") else value for value in phenotypes]
    return samples, {
        "family": families,
        "individual": individuals,
        "sex": sexes,
        "phenotype": known,
        **parent_columns(families, fathers, mothers),
    }


def parent_columns(
    families: list[str], fathers: list[str], mothers: list[str]
) -> dict[str, list[str]]:
    """For the parents that are given. Their IDs hold only within a family, and 0 is unknown."""
    columns = {}
    for name, parents in (("father", fathers), ("mother", mothers)):
        pairs = zip(families, parents, strict=True)
        named = [
            "" if parent in ("0", "-9", "NA") else f"{family}_{parent}" for family, parent in pairs
        ]
        if any(named):
            columns[name] = named
    return columns


def read_bim(path: Path) -> pa.Table:
    header = ("chromosome", "name", "cM", "position", "counted", "other")
    chromosome, name, position, alt, ref = _columns(path, header, [0, 1, 3, 4, 5])
    return marker_table(
        name,
        chromosome=chromosome,
        position=positions(path, position),
        ref=alleles(ref),
        alt=alleles(alt),
    )


def read_bed(request: Request) -> Dataset:
    path = request.path
    with path.open("rb") as stream:
        magic = stream.read(len(BED_MAGIC))
    if magic == BED_MAGIC[:2] + b"\0":
        raise SnpselectError(
            f"{path} is in the old sample-major order. Rewrite it with plink --make-bed."
        )
    if magic != BED_MAGIC:
        raise SnpselectError(
            f"{path} is not a PLINK .bed file: "
            f"it starts with bytes {magic.hex(' ') or 'none'}, not {BED_MAGIC.hex(' ')}."
        )
    samples, columns = read_fam(path.with_suffix(".fam"))
    check_shape((path.stat().st_size - len(BED_MAGIC)) // packed_width(len(samples)), len(samples))
    markers = read_bim(path.with_suffix(".bim"))
    expected, actual = (
        len(BED_MAGIC) + len(markers) * packed_width(len(samples)),
        path.stat().st_size,
    )
    if actual != expected:
        raise SnpselectError(
            f"{path} has {actual:,} bytes, but {len(samples):,} samples × {len(markers):,} "
            "markers need "
            f"{expected:,}. It is truncated, or not from the same set as its .bim and .fam."
        )
    return assemble(
        path, "genotypes", samples, markers, BedFile(path, len(markers), len(samples)), columns
    )


def read_ped(request: Request) -> Dataset:
    map_path = request.path.with_suffix(".map")
    has_distance = len("".join(Text(map_path).peek(1)).split()) != 3
    header = ("chromosome", "name", *["cM"] * has_distance, "position")
    chromosome, name, position = _columns(map_path, header, [0, 1, len(header) - 1])

    def open_sheet() -> tuple[Sheet, Layout]:
        text = Text(request.path)
        per_locus = 1 if len("".join(text.peek(1)).split()) == len(_FAM) + len(name) else 2
        names = [*_FAM, *np.repeat(name.to_pylist(), per_locus).tolist()]
        return Sheet(text, SPACES, names, quote="\0"), Layout(
            True, 1, np.arange(len(_FAM), len(names)), True, per_locus
        )

    grid = read_grid(open_sheet, request.settings)
    return _with_pedigree(
        request.path,
        grid,
        name,
        {"chromosome": chromosome, "position": positions(map_path, position)},
    )


def read_raw(request: Request) -> Dataset:
    def open_sheet() -> tuple[Sheet, Layout]:
        text = Text(request.path)
        header = (text.pop() or "").split()
        if header[:2] not in (["FID", "IID"], ["#FID", "IID"]) or len(header) <= len(_FAM):
            raise SnpselectError(
                f"{request.path} is not a PLINK .raw file: "
                "its header should start FID IID PAT MAT SEX PHENOTYPE."
            )
        additive = [at for at in range(len(_FAM), len(header)) if not header[at].endswith("_HET")]
        return Sheet(text, SPACES, [*_FAM, *header[len(_FAM) :]], quote="\0"), Layout(
            True, 1, np.array(additive), kind="genotypes"
        )

    grid = read_grid(open_sheet, request.settings)
    parts = [
        match.groups() if (match := _RAW_COLUMN.fullmatch(name)) else (name, None, None)
        for name in grid.column_names
    ]
    names, alt, ref = (pa.array(column, pa.string()) for column in zip(*parts, strict=True))
    return _with_pedigree(request.path, grid, names, {"ref": alleles(ref), "alt": alleles(alt)})


def _with_pedigree(path: Path, grid: Grid, names: pa.StringArray, facts: dict[str, Any]) -> Dataset:
    lead = (grid.aside["family"], grid.row_names, *(grid.aside[name] for name in _FAM[2:]))
    samples, columns = _pedigree(path, *(column.to_pylist() for column in lead))
    return assemble_built(path, grid.built, samples, names, facts, columns)
