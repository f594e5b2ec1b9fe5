"""Random numbers for kernels, from a state that the caller holds."""

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper

_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)


@helper
def uniform(state: Array) -> float:
    """Within (0, 1), from Knuth's 64-bit linear congruential generator."""
    state[0] = state[0] * _MULTIPLIER + _INCREMENT
    return float((np.int64(state[0] >> np.uint64(12)) + 0.5) / 2.0**52)
