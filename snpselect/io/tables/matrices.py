"""A matrix with a row per marker, built from blocks of a table. Genotypes stay packed."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Bools, Ints, spans
from snpselect.core.limits import check_shape
from snpselect.core.markers import numbers
from snpselect.core.settings.inputs import Kind
from snpselect.io.packed_files import PackedRows, rebuilt, transposed_calls
from snpselect.io.tables.odd_loci import OddLoci
from snpselect.loci.biallelic.packing import mirrored, pack, unpack

_BLOCK_CALLS = 2**22


@dataclass
class ParsedMatrix:
    kind: Kind
    # An array or, of genotypes, perhaps a `PackedFile`.
    matrix: Any
    alleles: dict[str, pa.StringArray] = field(default_factory=dict)
    odd_loci: OddLoci | None = None
    # By marker.
    half_calls: Ints | None = None

    def of_markers(self, kept: Ints, samples: int) -> ParsedMatrix:
        if self.kind == "expression":
            return replace(self, matrix=self.matrix[kept])
        parts = spans(len(kept), _BLOCK_CALLS // samples)
        return ParsedMatrix(
            self.kind,
            rebuilt(self.matrix, samples, (self.matrix[kept[part]] for part in parts)),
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

        def recounted(part: slice) -> Array:
            block = np.array(self.matrix[part])
            block[swapped[part]] = pack(mirrored(unpack(block[swapped[part]], samples)))
            return block

        parts = spans(len(self.matrix), _BLOCK_CALLS // samples)
        matrix = (
            rebuilt(self.matrix, samples, map(recounted, parts)) if swapped.any() else self.matrix
        )
        named = {"ref": ref, "alt": alt}
        alleles = {
            side: pc.if_else(kept | swapped, named[side], self.alleles[side]) for side in named
        }
        return replace(self, matrix=matrix, alleles=alleles)

    def of_samples(self, kept: Ints, samples: int) -> ParsedMatrix:
        if self.kind == "expression":
            return replace(self, matrix=self.matrix.take(kept, axis=1))
        parts = spans(len(self.matrix), _BLOCK_CALLS // samples)
        blocks = (pack(unpack(self.matrix[part], samples)[:, kept]) for part in parts)
        odd_loci = self.odd_loci and self.odd_loci.of_samples(kept)
        return replace(self, matrix=rebuilt(self.matrix, len(kept), blocks), odd_loci=odd_loci)


class Rows:
    """Blocks of a table's rows, stacked into a matrix with a row per marker."""

    def __init__(self, samples_in_rows: bool) -> None:
        self.samples_in_rows = samples_in_rows
        # Where genotypes are kept, in place of memory.
        self.spill: Path | None = None
        self.count = 0
        self._width = 0
        self._blocks: list[Array] = []
        self._packed: PackedRows | None = None

    def add(self, block: Array) -> None:
        self.count += len(block)
        self._width = block.shape[1]
        markers, samples = (
            (self._width, self.count) if self.samples_in_rows else (self.count, self._width)
        )
        if block.dtype == np.int8:
            check_shape(markers, samples)
            self._packed = self._packed or PackedRows(self._width, self.spill)
            self._packed.add(pack(block))
        else:
            check_shape(markers, samples, markers * samples * block.itemsize)
            self._blocks.append(block)

    def stacked(self) -> Any:
        if not self._packed:
            return self._stacked_values()
        packed = self._packed.matrix()
        self._packed = None
        return transposed_calls(packed, self._width) if self.samples_in_rows else packed

    def _stacked_values(self) -> Array:
        if not self._blocks:
            return np.empty((0, 0), np.uint8)
        shape = self.count, self._width
        matrix = np.empty(shape[::-1] if self.samples_in_rows else shape, self._blocks[0].dtype)
        target = matrix.T if self.samples_in_rows else matrix
        end = self.count
        while self._blocks:  # Each block is freed once copied.
            block = np.concatenate(
                [self._blocks.pop() for _ in range(min(len(self._blocks), 8))][::-1]
            )
            target[end - len(block) : end] = block
            end -= len(block)
        return matrix
