"""Genotypes at two bits each, coded as in a PLINK .bed file."""

import numpy as np
from numpy.typing import NDArray

MISSING = -1
Packed = NDArray[np.uint8]
Dosages = NDArray[np.int8]

_DOSAGE_OF_CODE = np.array([2, MISSING, 1, 0], np.int8)
_DOSAGES_OF_BYTE = _DOSAGE_OF_CODE[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]
_WORD_OF_BYTE = _DOSAGES_OF_BYTE.view(np.uint32).ravel()


def packed_width(calls: int) -> int:
    return (calls + 3) // 4


def pack(dosages: Dosages) -> Packed:
    """Pack each row of 0, 1, 2 and MISSING; spare bits are zero."""
    rows, calls = dosages.shape
    codes = np.zeros((rows, 4 * packed_width(calls)), np.uint8)
    # Dosages 0, 1, 2, -1 end in bits 00, 01, 10, 11, and are coded 11, 10, 00, 01.
    bits = dosages.view(np.uint8) & 3
    codes[:, :calls] = bits ^ bits >> 1 ^ 3
    # The product gathers the low two bits of four bytes into the top byte.
    return (codes.view("<u4") * np.uint32(0x01041040) >> 24).astype(np.uint8)


def unpack(packed: Packed, calls: int) -> Dosages:
    return _WORD_OF_BYTE.take(packed).view(np.int8)[:, :calls]


def bit_planes(*conditions: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Rows × conditions × words, a bit for each column; spare bits are zero."""
    rows, columns = conditions[0].shape
    planes = np.zeros((rows, len(conditions), -(-columns // 64) * 8), np.uint8)
    for plane, condition in enumerate(conditions):
        planes[:, plane, : -(-columns // 8)] = np.packbits(condition, axis=1)
    return planes.view(np.uint64)
