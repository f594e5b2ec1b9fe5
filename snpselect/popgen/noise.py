"""How far a class's observed allele frequencies stray from its true ones, by sampling alone."""

import numpy as np

from snpselect.core.arrays import Floats, GenotypeCounts, Ints, ratio

# So that one heterozygous call, which may be an error, can't rule an inbred line out.
MOST_INBRED = 0.98
# Heterozygotes credited to every marker, so that a few missing by chance count for little.
_BENEFIT_OF_DOUBT = 10
# Groups of identical samples would otherwise count for nothing at all.
_MOST_RELATED = 0.9


def class_inbreeding(counts: GenotypeCounts) -> Floats:
    """By class: the share of Hardy-Weinberg's heterozygotes that it lacks."""
    expected = _expected_heterozygotes(counts).sum(axis=1)
    return np.clip(1 - ratio(counts[1].sum(axis=1), expected, 1), 0, MOST_INBRED)


def marker_inbreeding(counts: GenotypeCounts, by_class: Floats) -> Floats:
    """By marker: the share of heterozygotes that it lacks, beyond what its classes explain.

    On a sex chromosome or an organelle, or with a null allele, two alleles are not two draws.
    """
    return heterozygotes_lacking(*heterozygotes(counts, by_class))


def heterozygotes(counts: GenotypeCounts, by_class: Floats) -> tuple[Floats, Floats]:
    """By marker: those seen, and those expected with the classes' inbreeding."""
    return counts[1].sum(axis=0), (1 - by_class) @ _expected_heterozygotes(counts)


def heterozygotes_lacking(seen: Floats, expected: Floats) -> Floats:
    lacking = 1 - (seen + _BENEFIT_OF_DOUBT) / (expected + _BENEFIT_OF_DOUBT)
    return np.clip(lacking - 0.5 / np.sqrt(expected + 1), 0, MOST_INBRED).astype(np.float32)


def _expected_heterozygotes(counts: GenotypeCounts) -> Floats:
    """Classes × markers, under Hardy-Weinberg."""
    none, one, two = counts.astype(np.float32)
    return np.asarray(
        (one + 2 * two) * (one + 2 * none) / np.maximum(2 * (none + one + two) - 1, 1)
    )


def sampling_variance(counts: GenotypeCounts, centre: Floats, inbreeding: Floats) -> Floats:
    """Classes × markers: that of the observed frequency, if the samples are unrelated.

    It comes from how the class's own samples differ, so it is unbiased at any frequency, class
    size or lack of heterozygotes. One sample shows no differences, and gets the binomial's.
    """
    none, one, two = counts.astype(np.float32)
    called = none + one + two
    squared_differences = one * (none + two) / 4 + none * two
    observed = squared_differences / np.maximum(called**2 * (called - 1), 1)
    binomial = centre * (1 - centre) * (1 + inbreeding[:, None]) / 2
    return np.where(called == 1, binomial, observed)


def relatedness(dosages: Floats, groups: Ints) -> float:
    """The mean correlation between two samples of one class that their groups account for.

    `dosages` are markers × samples, with NaN for missing. A sample is further from a held-out
    group than from any sample at random, by this share. With one group, nothing can be held out.
    """
    members = (groups[:, None] == np.unique(groups)).astype(np.float32)
    present = ~np.isnan(dosages)
    values = np.where(present, dosages, 0).astype(np.float32)
    called = present.astype(np.float32) @ members
    sums = values @ members
    squares = values**2 @ members

    def differences(called: Floats, sums: Floats, squares: Floats) -> Floats:
        """The number of pairs, and the sum of their squared differences."""
        pairs = (called * (called - 1) / 2).sum(dtype=float)
        return np.array([pairs, (called * squares - sums**2).sum(dtype=float)])

    everyone = differences(called.sum(axis=1), sums.sum(axis=1), squares.sum(axis=1))
    apart = everyone - differences(called, sums, squares)
    if not apart.all():
        return 0.0
    share = 1 - (everyone[1] / everyone[0]) / (apart[1] / apart[0])
    return float(np.clip(share, 0, _MOST_RELATED))


def design_effect(samples: Floats, related: Floats) -> Floats:
    """By class: how many times `sampling_variance` understates the noise of related samples."""
    return (1 + np.maximum(samples - 1, 0) * related) / (1 - related)
