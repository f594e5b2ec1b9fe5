"""How badly samples fit the gametes that they are thought to come from."""

import numpy as np

from snpselect.core.arrays import Floats, ratio
from snpselect.popgen.likelihoods import cross_probabilities, read_deficit

# A count of heterozygotes is beyond belief when it is off by this share, and by so many standard
# deviations. Mixed DNA has far too many, and another species far too few, and a likelihood alone
# may take either for a good fit.
_HETEROZYGOTES_OFF = 0.25
_STANDARD_DEVIATIONS = 4
# For the noise in one sample's inbreeding on a panel.
_INBREEDING_SLACK = 0.1


def misfit(
    reads: Floats, first: Floats, second: Floats, most_inbred: Floats, marker_inbreeding: Floats
) -> Floats:
    """By sample: its atypicality, given the inbreeding that its heterozygotes show, to a limit.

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

    lacking = ratio(-surplus, expected)
    inbreeding = np.clip(lacking, 0, most_inbred)
    probabilities = cross_probabilities(first, second, inbreeding, marker_inbreeding)
    atypicality = read_deficit(reads, probabilities, np.arange(len(first)))
    unexplained = np.abs(surplus + inbreeding * expected)
    off = unexplained > np.maximum(_HETEROZYGOTES_OFF * expected, _STANDARD_DEVIATIONS * spread)
    too_inbred = (most_inbred > 0) & (lacking > most_inbred + _INBREEDING_SLACK)
    return np.where(off | too_inbred, np.inf, atypicality)
