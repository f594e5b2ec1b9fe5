"""How badly samples fit the gametes that they are thought to come from."""

import numpy as np

from snpselect.core.arrays import Bools, Floats, ratio
from snpselect.popgen.likelihoods import cross_probabilities, read_deficit
from snpselect.popgen.noise import MOST_INBRED

# A count of heterozygotes is beyond belief when it is off by this share, and by so many standard
# deviations. Mixed DNA has far too many, which a likelihood alone takes for a good fit.
_HETEROZYGOTES_OFF = 0.25
_STANDARD_DEVIATIONS = 4


def misfit(
    reads: Floats, first: Floats, second: Floats, may_be_inbred: Bools, marker_inbreeding: Floats
) -> Floats:
    """By sample: its atypicality, given as much inbreeding as its heterozygotes show.

    `first` and `second` are samples × markers: the frequency of `alt` in each gamete.
    """
    outbred = cross_probabilities(
        first, second, np.zeros(len(first), first.dtype), marker_inbreeding
    )
    joint = reads.transpose(0, 2, 1) * outbred
    seen = joint[1] / joint.sum(axis=0)
    called = (reads.min(axis=0) < reads.max(axis=0)).T
    expected = (outbred[1] * called).sum(axis=1)
    surplus = ((seen - outbred[1]) * called).sum(axis=1)
    spread = np.sqrt((outbred[1] * (1 - outbred[1]) * called).sum(axis=1))

    inbreeding = np.clip(ratio(-surplus, expected), 0, MOST_INBRED) * may_be_inbred
    probabilities = cross_probabilities(first, second, inbreeding, marker_inbreeding)
    atypicality = read_deficit(reads, probabilities, np.arange(len(first)))
    off = np.abs(surplus) > np.maximum(_HETEROZYGOTES_OFF * expected, _STANDARD_DEVIATIONS * spread)
    return np.where(off & ((surplus > 0) | ~may_be_inbred), np.inf, atypicality)
