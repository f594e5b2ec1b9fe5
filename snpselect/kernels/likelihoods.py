"""Log-likelihoods of samples on subsets of markers."""

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper, kernel
from snpselect.kernels.vectors import LANES, load, splat, store

# No call, and the three genotypes.
CALLS = 4
# Their sums don't wait for each other.
SAMPLES_AT_ONCE = 4


@helper
def _add_lanes(sums, first: int, sample: int, lanes: Array, out: Array) -> None:  # type: ignore[no-untyped-def]
    if sample < out.shape[1]:
        store(lanes, 0, sums)
        for lane in range(min(LANES, len(out) - first)):
            out[first + lane, sample] += lanes[lane]


@kernel
def add_log_likelihoods(
    calls: Array, logs: Array, markers: Array, lanes: Array, out: Array
) -> None:
    """Add to `out` (classes × samples) the terms of these markers. `lanes` is scratch space.

    `logs` is flat: markers × calls × classes, and a spare vector. `calls` is markers × samples,
    padded to a multiple of those at once: 0 for no call, and else one more than the dosage.
    """
    classes = len(out)
    for first in range(0, classes, LANES):
        for sample in range(0, out.shape[1], SAMPLES_AT_ONCE):
            a = b = c = d = splat(0)
            for marker in markers:
                at = CALLS * marker * classes + first
                row = np.uint64(marker)
                own = np.uint64(sample)
                a = a + load(logs, at + classes * calls[row, own])
                b = b + load(logs, at + classes * calls[row, own + np.uint64(1)])
                c = c + load(logs, at + classes * calls[row, own + np.uint64(2)])
                d = d + load(logs, at + classes * calls[row, own + np.uint64(3)])
            _add_lanes(a, first, sample, lanes, out)
            _add_lanes(b, first, sample + 1, lanes, out)
            _add_lanes(c, first, sample + 2, lanes, out)
            _add_lanes(d, first, sample + 3, lanes, out)
