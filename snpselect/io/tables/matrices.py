"""A matrix with a row per marker, built from blocks of a table. Genotypes stay packed."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Bools, Ints, spans
from snpselect.core.limits import check_shape
from snpselect.core.markers import numbers
from snpselect.core.settings.inputs import Kind
from snpselect.io.tables.odd_loci import OddLoci
from snpselect.loci.biallelic.packing import mirrored, pack, packed_width, unpack

_BLOCK_CALLS = 2**22


@dataclass
class ParsedMatrix:
    kind: Kind
    matrix: Array
    alleles: dict[str, pa.StringArray] = field(default_factory=dict)
    odd_loci: OddLoci | None = None
    # By marker.
    half_calls: Ints | None = None

    def of_markers(self, kept: Ints) -> ParsedMatrix:
        return ParsedMatrix(
            self.kind,
            self.matrix[kept],
            {name: column.take(kept) for name, column in self.alleles.items()},
            self.odd_loci and self.odd_loci.of_markers(kept),
            None if self.half_calls is None else self.half_calls[kept],
        )

    def counting(self, ref: pa.StringArray, alt: pa.StringArray, samples: int) -> ParsedMatrix:
        """With the alleles that a table names, at each marker whose letters fit them."""
        own = [self.alleles[side] for side in ("ref", "alt")]

        def fit(*named: pa.StringArray) -> Bools:
            same = (pc.equal(*pair).fill_null(True) for pair in zip(own, named, strict=True))
            return numbers(pc.and_(*same)) & numbers(pc.and_(ref.is_valid(), alt.is_valid()))

        kept = fit(ref, alt)
        swapped = fit(alt, ref) & ~kept
        rows = np.flatnonzero(swapped)
        for part in spans(len(rows), _BLOCK_CALLS // samples):
            dosages = unpack(self.matrix[rows[part]], samples)
            self.matrix[rows[part]] = pack(mirrored(dosages))
        named = {"ref": ref, "alt": alt}
        alleles = {
            side: pc.if_else(kept | swapped, named[side], self.alleles[side]) for side in named
        }
        return replace(self, alleles=alleles)

    def of_samples(self, kept: Ints, samples: int) -> ParsedMatrix:
        if self.kind == "expression":
            return replace(self, matrix=self.matrix.take(kept, axis=1))
        parts = spans(len(self.matrix), _BLOCK_CALLS // samples)
        blocks = [pack(unpack(self.matrix[part], samples)[:, kept]) for part in parts]
        odd_loci = self.odd_loci and self.odd_loci.of_samples(kept)
        return replace(self, matrix=np.concatenate(blocks), odd_loci=odd_loci)


class Rows:
    """Blocks of a table's rows, stacked into a matrix with a row per marker."""

    def __init__(self, samples_in_rows: bool) -> None:
        self.samples_in_rows = samples_in_rows
        self.blocks: list[Array] = []
        self.count = self.width = self.bytes = 0

    def add(self, block: Array) -> None:
        self.count = self.count + len(block)
        self.width = block.shape[1]
        self.blocks.append(pack(block) if block.dtype == np.int8 else block)
        self.bytes += self.blocks[-1].nbytes
        markers, samples = (
            (self.width, self.count) if self.samples_in_rows else (self.count, self.width)
        )
        check_shape(markers, samples, self.bytes)

    def stacked(self) -> Array:
        if not self.blocks:
            return np.empty((0, 0), np.uint8)
        packed = self.blocks[0].dtype == np.uint8
        flip = self.samples_in_rows and not packed
        shape = self.count, self.blocks[0].shape[1]
        matrix = np.empty(shape[::-1] if flip else shape, self.blocks[0].dtype)
        target = matrix.T if flip else matrix
        end = self.count
        while self.blocks:  # Each block is freed once copied.
            block = np.concatenate(
                [self.blocks.pop() for _ in range(min(len(self.blocks), 8))][::-1]
            )
            target[end - len(block) : end] = block
            end -= len(block)
        return _transposed(matrix, self.width) if self.samples_in_rows and packed else matrix


def _transposed(packed: Array, markers: int) -> Array:
    out = np.empty((markers, packed_width(len(packed))), np.uint8)
    for part in spans(packed.shape[1], min(256, _BLOCK_CALLS // len(packed))):
        rows = out[4 * part.start : 4 * part.stop]
        rows[:] = pack(np.ascontiguousarray(unpack(packed[:, part], len(rows)).T))
    return out
