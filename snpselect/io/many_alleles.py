"""The loci of a file that a dosage can't hold: with more than two alleles, or haploid."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Bools, Ints, spans
from snpselect.core.genotypes import genotypes_of
from snpselect.core.limits import MAX_ALLELES, check_limit
from snpselect.core.markers import haploid, with_annotations
from snpselect.core.messages import counted, notice
from snpselect.io.packed_files import rebuilt
from snpselect.loci.biallelic.packing import MISSING, Packed, allele_rows, unpack
from snpselect.loci.multiallelic.matrix import AlleleMatrix

_BLOCK_CALLS = 2**24


class Locus(NamedTuple):
    # Its row among the file's markers.
    row: int
    # `ref` first.
    alleles: list[str]
    genotypes: Ints
    haploid: bool

    @classmethod
    def of(cls, row: int, pairs: Ints, names: Sequence[str], kept: Sequence[int]) -> Locus:
        """`pairs` are samples × 2: places among `names`, or -1. A lone allele is the first.

        The alleles that are `kept` are numbered in that order, and any other is no call.
        """
        check_limit(len(kept), MAX_ALLELES, "alleles at one locus", "Does it hold alleles?")
        codes = np.full(max(kept, default=0) + 2, MISSING, np.int32)
        codes[list(kept)] = np.arange(len(kept))
        first, second = pairs.T
        lone = second < 0
        both = codes[np.minimum([first, np.where(lone, first, second)], len(codes) - 1)]
        is_haploid = bool(lone.all() and (first >= 0).any())
        return cls(row, [names[code] for code in kept], genotypes_of(*both), is_haploid)

    def without_calls(self, rows_before: int) -> Locus:
        """Of a block, once its genotypes are packed: at its row in the whole file."""
        return self._replace(row=rows_before + self.row, genotypes=np.empty(0, np.int32))


def vcf_locus(row: int, pairs: Ints, listed: Sequence[str]) -> Locus:
    """REF, and each ALT that is spelled out and that some sample has; or else the first."""
    used = np.bincount(pairs[pairs >= 0], minlength=len(listed)) > 0
    spelled = [code for code, name in enumerate(listed) if code and is_spelled(name)]
    kept = [0, *([code for code in spelled if used[code]] or spelled[:1])]
    words = [listed[code].upper() for code in kept]
    # Haplotypes keep their length, whichever of them a file happens to have.
    padded = len(kept) == 2 and len({len(listed[code]) for code in (0, *spelled)}) > 1
    names = dict(zip(kept, trimmed(words) if padded else words, strict=True))
    locus = Locus.of(row, pairs, [names.get(code, "") for code in range(len(listed))], kept)
    # A SNP's haploid calls are homozygous, as in any other record.
    return locus._replace(haploid=locus.haploid and len(kept) > 2)


def is_spelled(allele: str) -> bool:
    """Not symbolic, nor a placeholder."""
    return allele.isalnum()


def trimmed(alleles: list[str]) -> list[str]:
    """Beside a deletion, a SNP's alleles are padded to its length."""
    while min(map(len, alleles)) > 1 and len({allele[-1] for allele in alleles}) == 1:
        if alleles[0].isdigit():
            break
        alleles = [allele[:-1] for allele in alleles]
    return alleles


def ploidy_of(is_haploid: Bools) -> dict[str, pa.Array]:
    """The annotation, if it is needed."""
    return {"ploidy": pa.array(2 - is_haploid, pa.int64())} if is_haploid.any() else {}


def with_loci(
    path: Path, markers: pa.Table, packed: Any, loci: Sequence[Locus], samples: int
) -> tuple[pa.Table, Any]:
    """The markers and their matrix. `loci` are in order, and stand in for their packed rows."""
    markers = annotated(markers, loci)
    rows = [locus.row for locus in loci]

    def block(part: slice) -> Packed:
        own = loci[bisect_left(rows, part.start) : bisect_left(rows, part.stop)]
        own = [locus._replace(row=locus.row - part.start) for locus in own]
        return rows_with_loci(markers[part], packed[part], own, samples)

    if loci or allele_rows(markers).several.any():
        blocks = map(block, spans(len(markers), _BLOCK_CALLS // samples))
        packed = rebuilt(packed, samples, blocks)
    return markers, matrix_of(path, markers, packed, loci)


def rows_with_loci(
    markers: pa.Table, packed: Packed, loci: Sequence[Locus], samples: int
) -> Packed:
    """As `allele_rows` lays them out, from a row for each of the annotated `markers`."""
    layout = allele_rows(markers)
    if not loci and not layout.several.any():
        return packed
    rows = np.array([locus.row for locus in loci], int)
    matrix = AlleleMatrix.empty(layout, samples)
    matrix.packed[layout.starts] = packed
    unlisted = np.setdiff1d(np.flatnonzero(layout.several), rows)
    matrix[unlisted] = AlleleMatrix.of(unpack(packed[unlisted], samples), layout[unlisted])
    if loci:
        matrix[rows] = AlleleMatrix.of(np.array([locus.genotypes for locus in loci]), layout[rows])
    return matrix.packed


def matrix_of(path: Path, markers: pa.Table, rows: Any, loci: Sequence[Locus]) -> Any:
    if many := sum(len(locus.alleles) > 2 for locus in loci):
        notice(f"{path}: more than two alleles at {many:,} of {counted(len(markers), 'locus')}.")
    if lone := int(haploid(markers).sum()):
        notice(f"{path}: {counted(lone, 'locus')} with one allele to a sample, read as haploid.")
    return laid_out(markers, rows)


def laid_out(markers: pa.Table, rows: Any) -> Any:
    """The matrix that has these packed rows."""
    layout = allele_rows(markers)
    return AlleleMatrix(rows, layout) if layout.several.any() else rows


def annotated(markers: pa.Table, loci: Sequence[Locus]) -> pa.Table:
    if not loci:
        return markers
    rows = np.array([locus.row for locus in loci], int)
    listed = np.zeros(len(markers), bool)
    listed[rows] = True
    sides = {
        "ref": [locus.alleles[0] if locus.alleles else None for locus in loci],
        "alt": [",".join(locus.alleles[1:]) or None for locus in loci],
    }
    columns = {
        side: pc.replace_with_mask(
            markers[side].combine_chunks(), listed, pa.array(cells, pa.string())
        )
        for side, cells in sides.items()
    }
    is_haploid = haploid(markers).copy()
    is_haploid[rows] |= [locus.haploid for locus in loci]
    return with_annotations(markers, **columns, **ploidy_of(is_haploid))
