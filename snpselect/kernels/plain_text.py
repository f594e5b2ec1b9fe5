"""The lines of plain ASCII text."""

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import kernel
from snpselect.kernels.vectors import BYTE_LANES, bits_below, bits_equal, load, splat

_TAB, _LINE_END, _SPACE = map(np.uint8, b"\t\n ")


@kernel
def find_line_ends(text: Array, ends: Array) -> int:
    """How many there are; or 0, if `ends` is too short or a byte is not printable ASCII."""
    count = 0
    for start in range(0, len(text), BYTE_LANES):
        if start + BYTE_LANES <= len(text):
            chunk = load(text, start)
            if bits_below(chunk, splat(_SPACE)) == bits_equal(chunk, splat(_TAB)):
                continue
        for at in range(start, min(start + BYTE_LANES, len(text))):
            byte = text[np.uint64(at)]
            if np.int8(byte) < _SPACE and byte != _TAB:
                if byte != _LINE_END or count == len(ends):
                    return 0
                ends[count] = at
                count += 1
    return count
