"""How badly samples fit the gametes that they are thought to come from."""

import numpy as np

from snpselect.core.arrays import Floats, ratio
from snpselect.popgen.alleles import AlleleFrequencies
from snpselect.popgen.likelihoods import cross_probabilities, read_deficit
from snpselect.popgen.samples import Genotypes

# A count of heterozygotes is beyond belief when it is off by this share, and by so many standard
# deviations. Mixed DNA has far too many, and another species far too few, and a likelihood alone
# may take either for a good fit.
_HETEROZYGOTES_OFF = 0.25
_STANDARD_DEVIATIONS = 4
# For the noise in one sample's inbreeding on a panel.
_INBREEDING_SLACK = 0.1


def misfit(
    genotypes: Genotypes,
    gametes: tuple[Floats, Floats],
    most_inbred: Floats,
    marker_inbreeding: Floats,
    alleles: AlleleFrequencies,
) -> Floats:
    """By sample: its atypicality, given the inbreeding that its heterozygotes show, to a limit.

    Each gamete is samples × frequencies: of `alt` at the SNPs, then of the columns of `alleles`.
    """
    reads, pairs = genotypes
    # Laid out as the gametes are, with a sample's markers together.
    reads = np.ascontiguousarray(reads.transpose(0, 2, 1)).transpose(0, 2, 1)
    snps = len(marker_inbreeding)
    first, second = (gamete[:, :snps] for gamete in gametes)
    first_alleles, second_alleles = (gamete[:, snps:].astype(float) for gamete in gametes)
    outbred = cross_probabilities(
        first, second, np.zeros(len(first), first.dtype), marker_inbreeding
    )
    joint = reads.transpose(0, 2, 1) * outbred
    seen = np.hstack([joint[1] / joint.sum(axis=0), pairs[:, :, 0] != pairs[:, :, 1]])
    called = np.hstack([(reads.min(axis=0) < reads.max(axis=0)).T, pairs[:, :, 0] >= 0])
    chances = np.hstack([outbred[1], alleles.heterozygosity(first_alleles, second_alleles)])
    expected = (chances * called).sum(axis=1)
    surplus = ((seen - chances) * called).sum(axis=1)
    spread = np.sqrt(np.abs(chances * (1 - chances) * called).sum(axis=1))
    lacking = ratio(-surplus, expected)
    inbreeding = np.clip(lacking, 0, most_inbred)

    own = np.arange(len(first))
    probabilities = cross_probabilities(
        first, second, inbreeding.astype(first.dtype), marker_inbreeding
    )
    deficit = read_deficit(reads, probabilities, own)
    deficit = deficit.plus(alleles.deficit(pairs, first_alleles, second_alleles, inbreeding, own))
    unexplained = np.abs(surplus + inbreeding * expected)
    off = unexplained > np.maximum(_HETEROZYGOTES_OFF * expected, _STANDARD_DEVIATIONS * spread)
    too_inbred = (most_inbred > 0) & (lacking > most_inbred + _INBREEDING_SLACK)
    return np.where(off | too_inbred, np.inf, deficit.standardised)
