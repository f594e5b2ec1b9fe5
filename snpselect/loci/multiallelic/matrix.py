"""Genotypes as packed copies of each allele. A SNP keeps its one row, and so its speed."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from snpselect.core.arrays import Array, Ints, spans
from snpselect.core.dataset import BLOCK_VALUES, Markers
from snpselect.core.genotypes import alleles_of, genotypes_of
from snpselect.core.segments import Segments
from snpselect.loci.biallelic.packing import MISSING, Packed, empty_packed, pack, unpack


@dataclass(frozen=True, eq=False)
class AlleleMatrix:
    """An allele that the marker doesn't list is numbered one past the last, and is in no row."""

    packed: Packed
    layout: Segments

    @classmethod
    def empty(cls, layout: Segments, samples: int) -> Self:
        return cls(empty_packed(layout.total, samples), layout)

    @classmethod
    def of(cls, genotypes: Ints, layout: Segments) -> Self:
        """`genotypes` are markers × samples."""
        matrix = cls.empty(layout, genotypes.shape[1])
        snps = ~layout.several
        matrix.packed[layout.starts[snps]] = pack(genotypes[snps].astype(np.int8))
        for loci in matrix._blocks_of_loci(genotypes.shape[1]):
            own = layout[loci]
            low, high = (each.astype(np.int16)[own.owners] for each in alleles_of(genotypes[loci]))
            alleles = own.places[:, None].astype(np.int16)
            copies = np.add(low == alleles, high == alleles, dtype=np.int8)
            copies[low < 0] = MISSING
            matrix.packed[layout.rows(loci)] = pack(copies)
        return matrix

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.layout), self.packed.shape[1]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self.packed

    def __getitem__(self, markers: Markers) -> AlleleMatrix:
        return AlleleMatrix(self.packed[self.layout.rows(markers)], self.layout[markers])

    def __setitem__(self, markers: Markers, block: AlleleMatrix) -> None:
        self.packed[self.layout.rows(markers)] = block.packed

    def first_rows(self, samples: int) -> Ints:
        """Markers × samples: a SNP's dosage, or the copies of `ref`; or MISSING."""
        return unpack(self.packed[self.layout.starts], samples)

    def genotypes(self, samples: int) -> Ints:
        genotypes = self.first_rows(samples).astype(np.int32)
        for loci in self._blocks_of_loci(samples):
            copies = unpack(self.packed[self.layout.rows(loci)], samples)
            copies = copies.reshape(len(loci), -1, samples)
            size = copies.shape[1]
            places = np.arange(size, dtype=np.int16)[:, None]
            carried = copies > 0
            low = size - (carried * (size - places)).max(axis=1)
            is_listed = copies.sum(axis=1, dtype=np.int16) == 2
            high = np.where(is_listed, (carried * places).max(axis=1), size)
            genotypes[loci] = np.where(genotypes[loci] < 0, MISSING, genotypes_of(low, high))
        return genotypes

    def _blocks_of_loci(self, samples: int) -> list[Ints]:
        """Those that are no SNPs. In a block, all have as many alleles."""
        sizes = self.layout.sizes
        blocks: list[Ints] = []
        for size in np.unique(sizes[self.layout.several]).tolist():
            loci = np.flatnonzero(sizes == size)
            blocks += [loci[part] for part in spans(len(loci), BLOCK_VALUES // (samples * size))]
        return blocks
