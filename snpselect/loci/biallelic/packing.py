"""Genotypes at two bits each, coded as in a PLINK .bed file."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from snpselect.core.arrays import Ints, SampleRows, spans, transposed
from snpselect.core.dataset import Dataset, Markers
from snpselect.core.limits import check_shape
from snpselect.core.markers import allele_numbers, haploid, numbers
from snpselect.core.segments import Segments

MISSING = -1
Packed = NDArray[np.uint8]
Dosages = NDArray[np.int8]

_DOSAGE_OF_CODE = np.array([2, MISSING, 1, 0], np.int8)
_DOSAGES_OF_BYTE = _DOSAGE_OF_CODE[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]
_FLOATS_OF_BYTE = np.where(_DOSAGES_OF_BYTE < 0, np.nan, _DOSAGES_OF_BYTE).astype(np.float32)


def packed_width(calls: int) -> int:
    return (calls + 3) // 4


def empty_packed(rows: int, calls: int) -> Packed:
    check_shape(rows, calls, rows * packed_width(calls))
    return np.empty((rows, packed_width(calls)), np.uint8)


def allele_rows(markers: pa.Table) -> Segments:
    """A SNP takes one packed row. A haploid locus, or one with more alleles, takes one for each."""
    alleles = allele_numbers(markers)
    by_allele = alleles > 2
    if (lone := haploid(markers)).any():
        by_allele |= lone & numbers(markers["alt"].is_valid())
    return Segments(np.where(by_allele, alleles, 1))


def genotypes_in(cells: pa.Array, samples: int) -> Ints:
    """Markers × samples, from a data file's cells, one sample after another."""
    return transposed(numbers(cells.fill_null(MISSING)).reshape(samples, -1))


def pack(dosages: Dosages) -> Packed:
    """Pack each row of 0, 1, 2 and MISSING; spare bits are zero."""
    rows, calls = dosages.shape
    packed = np.empty((rows, packed_width(calls)), np.uint8)
    for part in _in_cache(rows, calls):
        bits = np.empty((part.stop - part.start, 4 * packed.shape[1]), np.uint8)
        np.bitwise_and(dosages[part].view(np.uint8), 3, out=bits[:, :calls])
        bits[:, calls:] = 2
        # The product gathers the low two bits of four bytes into the top byte.
        words = bits.view("<u4")
        words *= np.uint32(0x01041040)
        words >>= 24
        gathered = words.astype(np.uint8)
        # Dosages 0, 1, 2, -1 end in bits 00, 01, 10, 11, and are coded 11, 10, 00, 01.
        packed[part] = ~(gathered ^ (gathered >> 1 & 0x55))
    return packed


def unpack(packed: Packed, calls: int, floats: bool = False) -> NDArray[Any]:
    """As int8 with MISSING, or as float32 with NaN."""
    table = _FLOATS_OF_BYTE if floats else _DOSAGES_OF_BYTE
    out = np.empty((*packed.shape, 4), table.dtype)
    for part in _in_cache(len(packed), calls):
        table.take(packed[part], axis=0, out=out[part], mode="wrap")
    return out.reshape(len(packed), 4 * packed.shape[1])[:, :calls]


def narrowed(packed: Packed, samples: int, rows: SampleRows) -> tuple[Packed, int, SampleRows]:
    """Only the bytes that hold these samples, so that a few of many are quick to unpack."""
    if not 0 < 4 * len(rows) < samples:
        return packed, samples, rows
    columns, places = np.unique(rows // 4, return_inverse=True)
    return packed.take(columns, axis=1), 4 * len(columns), 4 * places + rows % 4


def mirrored(dosages: Dosages, where: NDArray[np.bool_] | bool = True) -> Dosages:
    """Counting the other allele. Missing calls stay missing."""
    return np.where(where & (dosages >= 0), 2 - dosages, dosages)


def _in_cache(rows: int, calls: int) -> Iterator[slice]:
    return spans(rows, 2**17 // max(calls, 1))


def bit_planes(*conditions: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Rows × conditions × words, a bit for each column; spare bits are zero."""
    rows, columns = conditions[0].shape
    planes = np.zeros((rows, len(conditions), -(-columns // 64) * 8), np.uint8)
    for plane, condition in enumerate(conditions):
        planes[:, plane, : -(-columns // 8)] = np.packbits(condition, axis=1)
    return planes.view(np.uint64)


def dosages_of(dataset: Dataset, markers: Markers, rows: SampleRows | None = None) -> Dosages:
    """Markers × samples: copies of the `alt` allele, or MISSING."""
    return dataset.genotypes(markers, rows).astype(np.int8, copy=False)
