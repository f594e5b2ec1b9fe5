"""PLINK's .bed, with its .bim and .fam."""

import os
import weakref
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from snpselect.core.arrays import Array, MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import Request, assemble
from snpselect.io.exports import safe_names, sites_of, write_lines
from snpselect.io.format import Format
from snpselect.io.pedigree import read_bim, read_fam
from snpselect.loci.biallelic.packing import packed_width

BED_MAGIC = b"\x6c\x1b\x01"
_READ_THROUGH_BYTES = 2**14
_LONGEST_READ = 2**22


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
    expected = len(BED_MAGIC) + len(markers) * packed_width(len(samples))
    actual = path.stat().st_size
    if actual != expected:
        raise SnpselectError(
            f"{path} has {actual:,} bytes, but {len(samples):,} samples × {len(markers):,} "
            "markers need "
            f"{expected:,}. It is truncated, or not from the same set as its .bim and .fam."
        )
    return assemble(
        path, "genotypes", samples, markers, BedFile(path, len(markers), len(samples)), columns
    )


def plink_files(path: Path) -> list[Path]:
    stem = path.with_suffix("") if path.suffix == ".bed" else path
    return [Path(f"{stem}{suffix}") for suffix in (".bed", ".bim", ".fam")]


def write_plink(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    """In the data's own marker order, which PLINK needs. The family ID is the label."""
    markers = np.sort(markers)
    sites = sites_of(dataset, markers)
    (bed, bim, fam) = plink_files(path)
    with outputs.draft(bed).open("wb") as stream:
        stream.write(BED_MAGIC)
        for part in dataset.blocks(len(markers)):
            stream.write(dataset.matrix[markers[part]].tobytes())
    write_lines(
        outputs,
        bim,
        (
            f"{chromosome}\t{name}\t0\t{place}\t{alt or 0}\t{ref or 0}"
            for name, chromosome, place, ref, alt in sites
        ),
    )
    pairs = zip(
        safe_names(dataset.labels, "labels"), safe_names(dataset.samples, "sample IDs"), strict=True
    )
    write_lines(outputs, fam, (f"{label or 0} {sample} 0 0 0 -9" for label, sample in pairs))


BED = Format(
    "a PLINK set",
    read_bed,
    suffixes=(".bed",),
    siblings=(".bim", ".fam"),
    write=write_plink,
    files=plink_files,
    export_suffix=".bed",
)
