"""Whether a batch gives a locus's allele sizes with an offset, as another lab's machine may."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Floats, Ints, ratio

# In bases. A tail on a primer adds about twenty.
SHIFTS = np.arange(-30, 31)
# A batch may be of no known class, so its copies are no more evidence than this many.
_MOST_COPIES = 20
# Nor is an allele ruled out by its absence from one class.
_POOLED_SHARE = 0.2
_LEAST_FREQUENCY = 0.005


class Sizes(NamedTuple):
    """At one locus, in tenths of a base."""

    # The model's, and classes × those.
    known: Ints
    frequencies: Floats
    # The batch's, and its copies of each.
    found: Ints
    copies: Ints


def shift_evidence(loci: Sequence[Sizes]) -> Floats:
    """Loci × shifts: the log-likelihood ratio that the batch's sizes are too large by so much.

    A batch that varies less than a class does is fewer draws than copies: full sibs are four.
    """
    seen = sum(_heterozygosity(locus.copies / locus.copies.sum()) for locus in loci)
    usual = sum(_heterozygosity(locus.frequencies).mean() for locus in loci)
    lost = 1 - float(ratio(seen, usual, 1))
    return np.array([_at_locus(locus, lost) for locus in loci])


def _heterozygosity(frequencies: Floats) -> Floats:
    return np.asarray(1 - (frequencies**2).sum(axis=-1))


def _at_locus(locus: Sizes, lost: float) -> Floats:
    """The batch is taken to be of whichever class suits it, or of them all."""
    known, frequencies, found, copies = locus
    pooled = frequencies.mean(axis=0)
    sources = np.vstack([frequencies + _POOLED_SHARE * (pooled - frequencies), pooled])
    logs = np.log(np.hstack([sources, np.zeros((len(sources), 1))]) + _LEAST_FREQUENCY)
    matches = (found - 10 * SHIFTS[:, None])[:, :, None] == known
    columns = np.where(matches.any(axis=2), matches.argmax(axis=2), -1)
    draws = 1 / (max(1 / copies.sum(), lost) + 1 / _MOST_COPIES)
    fits = draws * (logs[:, columns] @ copies).max(axis=0) / copies.sum()
    return np.asarray(fits - fits[SHIFTS == 0])


def likeness_by_shift(sizes: Ints, frequencies: Floats) -> Floats:
    """Shifts × classes × classes: the cosine of two classes' frequencies, the second's shifted."""
    unit = ratio(frequencies, np.linalg.norm(frequencies, axis=1, keepdims=True))
    matches = (sizes - 10 * SHIFTS[:, None])[:, None] == sizes[:, None]
    return np.asarray(unit @ matches.astype(unit.dtype) @ unit.T)
