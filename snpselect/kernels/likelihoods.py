"""Log-likelihoods of samples on subsets of markers."""

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import kernel


@kernel
def add_log_likelihoods(genotypes: Array, logs: Array, markers: Array, out: Array) -> None:
    """Add to `out` (classes × samples) the terms of these markers.

    `genotypes` is markers × samples, with -1 for no call, and `logs` markers × classes × genotypes.
    """
    for marker in markers:
        calls = genotypes[marker]
        for code in range(len(out)):
            none, one, two = logs[marker, code, 0], logs[marker, code, 1], logs[marker, code, 2]
            totals = out[code]
            # Choices, and not a look-up, so that the loop is vectorised.
            for sample in range(len(calls)):
                call = calls[sample]
                term = none if call == 0 else np.float32(0)
                term = one if call == 1 else term
                totals[sample] += two if call == 2 else term
