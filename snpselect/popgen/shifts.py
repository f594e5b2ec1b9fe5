"""Whether a batch gives a locus's allele sizes with an offset, as another lab's machine may."""

import numpy as np

from snpselect.core.arrays import Floats, Ints

# In bases. A tail on a primer adds about twenty.
SHIFTS = np.arange(-30, 31)
# A batch may be of no known class, so its copies are no more evidence than this many.
_MOST_COPIES = 20
# Nor is an allele ruled out by its absence from one class.
_POOLED_SHARE = 0.2
_LEAST_FREQUENCY = 0.005


def shift_evidence(known: Ints, frequencies: Floats, sizes: Ints, copies: Floats) -> Floats:
    """By shift: the log-likelihood ratio that `sizes` are too large by so much.

    Sizes are in tenths of a base. `frequencies` are classes × `known` sizes. The batch is taken to
    be of whichever class suits it, or of them all.
    """
    pooled = frequencies.mean(axis=0)
    sources = np.vstack([frequencies + _POOLED_SHARE * (pooled - frequencies), pooled])
    logs = np.log(np.hstack([sources, np.zeros((len(sources), 1))]) + _LEAST_FREQUENCY)
    matches = (sizes - 10 * SHIFTS[:, None])[:, :, None] == known
    columns = np.where(matches.any(axis=2), matches.argmax(axis=2), -1)
    fits = (logs[:, columns] @ copies).max(axis=0) / (1 + copies.sum() / _MOST_COPIES)
    return np.asarray(fits - fits[SHIFTS == 0])
