"""PLINK's .bed, with its .bim and .fam."""

import os
import re
import weakref
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from snpselect.core.arrays import Array, MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.locus_type import features_of
from snpselect.core.messages import SnpselectError, counted, warn
from snpselect.core.view import View
from snpselect.io.assembly import assemble
from snpselect.io.exports import in_genome_order, safe_names, sites_of, write_lines
from snpselect.io.format import Format
from snpselect.io.pedigree import read_bim, read_fam, without_excluded
from snpselect.io.request import Request
from snpselect.io.tables.column_names import find_column
from snpselect.loci.biallelic.packing import packed_width

BED_MAGIC = b"\x6c\x1b\x01"
_READ_THROUGH_BYTES = 2**14
_LONGEST_READ = 2**22
_SEXES = {"1": "1", "m": "1", "male": "1", "2": "2", "f": "2", "female": "2"}
_NUMBER = re.compile(r"-?\d+\.?\d*([eE][+-]?\d+)?")


class BedFile:
    """The packed calls of a .bed file, read on demand so that memory doesn't follow its size."""

    def __init__(self, path: Path, markers: int, samples: int) -> None:
        self.path = path
        self.shape = (markers, packed_width(samples))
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
        order = np.argsort(rows)
        width = self.shape[1]
        rising = rows[order]
        out = np.empty((len(rows), width), np.uint8)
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
        flat = block.reshape(-1)
        offset = len(BED_MAGIC) + first * self.shape[1]
        while len(flat):
            got = os.preadv(self.descriptor, [flat.data], offset)
            if not got:
                raise SnpselectError(f"{self.path} changed while it was being read. Run again.")
            flat = flat[got:]
            offset = offset + got
        if self.last_byte_mask != 0xFF:
            block[:, -1] &= self.last_byte_mask
        return block


def read_bed(request: Request) -> Dataset:
    path = request.path
    magic = request.stream.read(len(BED_MAGIC))
    if magic == BED_MAGIC[:2] + b"\0":
        raise SnpselectError(
            f"{path} is in the old sample-major order. Rewrite it with plink --make-bed."
        )
    if magic != BED_MAGIC:
        raise SnpselectError(
            f"{path} is not a PLINK .bed file: "
            f"it starts with bytes {magic.hex(' ') or 'none'}, not {BED_MAGIC.hex(' ')}."
        )
    samples, columns = read_fam(request.sibling(".fam"))
    check_shape((path.stat().st_size - len(BED_MAGIC)) // packed_width(len(samples)), len(samples))
    markers = read_bim(request.sibling(".bim"))
    expected = len(BED_MAGIC) + len(markers) * packed_width(len(samples))
    actual = path.stat().st_size
    if actual != expected:
        raise SnpselectError(
            f"{path} has {actual:,} bytes, but {len(samples):,} samples × {len(markers):,} "
            "markers need "
            f"{expected:,}. It is truncated, or not from the same set as its .bim and .fam."
        )
    matrix = BedFile(path, len(markers), len(samples))
    return without_excluded(assemble(path, "genotypes", samples, markers, matrix, columns))


def plink_files(path: Path) -> list[Path]:
    stem = path.with_suffix("") if path.suffix == ".bed" else path
    return [Path(f"{stem}{suffix}") for suffix in (".bed", ".bim", ".fam")]


def write_plink(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    markers = in_genome_order(dataset, markers)
    sites = sites_of(dataset, markers)
    (bed, bim, fam) = plink_files(path)
    # A locus with more alleles is split: each `alt` against all others.
    features, loci = features_of(View(dataset, markers, dataset.labelled))
    rows = features.markers[(loci.places > 0) | ~loci.spread(loci.several)]
    with outputs.draft(bed).open("wb") as stream:
        stream.write(BED_MAGIC)
        for part in dataset.blocks(len(rows)):
            stream.write(features.dataset.matrix[rows[part]].tobytes())
    if split := sum(len(site.alleles) > 2 for site in sites):
        warn(
            f"A .bed file holds two alleles to a marker, so {counted(split, 'locus')} became one "
            "marker for each ALT, named LOCUS:ALT. PLINK will take those for separate SNPs."
        )
    write_lines(
        outputs,
        bim,
        (
            f"{chromosome}\t{name}{f':{alt}' * (len(alts) > 1)}\t0\t{place}\t{alt or 0}\t{ref or 0}"
            for name, chromosome, place, (ref, *alts) in sites
            for alt in alts
        ),
    )
    write_lines(outputs, fam, map(" ".join, zip(*_fam_columns(dataset), strict=True)))


def _fam_columns(dataset: Dataset) -> list[list[str]]:
    """The family ID is the label or, without any labels, the family."""
    names = list(dataset.columns)

    def column(*spellings: str) -> list[str]:
        at = find_column(names, spellings)
        return [""] * len(dataset.samples) if at is None else dataset.columns[names[at]].tolist()

    families = [family or "0" for family in column("family")]
    renamed = any(column("individual")) and column("individual") != dataset.samples.tolist()
    parents = [
        [parent if renamed else parent.removeprefix(f"{family}_") for family, parent in pairs]
        for pairs in (zip(families, column(name), strict=True) for name in ("father", "mother"))
    ]
    phenotypes = column("phenotype", "pheno1", "pheno")
    columns = {
        "labels": dataset.labels.tolist() if len(dataset.labelled) else families,
        "sample IDs": dataset.samples.tolist(),
        "fathers": parents[0],
        "mothers": parents[1],
        "sexes": [_SEXES.get(sex.casefold(), "0") for sex in column("sex", "gender")],
        "phenotypes": [each if _NUMBER.fullmatch(each) else "-9" for each in phenotypes],
    }
    return [[cell or "0" for cell in safe_names(cells, what)] for what, cells in columns.items()]


BED = Format(
    "a PLINK set",
    read_bed,
    suffixes=(".bed",),
    siblings=(".bim", ".fam"),
    streamed=False,
    write=write_plink,
    files=plink_files,
    export_suffix=".bed",
)
