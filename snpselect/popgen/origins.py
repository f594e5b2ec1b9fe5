"""How likely a sample's genotypes are if it is purebred, a cross or a stranger.

docs/methods.md has the equations.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Floats, Ints, aligned_zeros, log_sum_exp
from snpselect.popgen.alleles import AlleleFrequencies
from snpselect.popgen.misfit import misfit
from snpselect.popgen.noise import MOST_INBRED
from snpselect.popgen.pedigrees import (
    NO_HYBRIDS,
    Cross,
    Hybrids,
    Pedigrees,
    crosses_among,
    in_order,
    kind_log_priors,
    kinds_of,
    may_be_inbred,
    pedigrees_of,
    purebreds,
)
from snpselect.popgen.samples import AlleleCalls, Genotypes, Samples
from snpselect.popgen.strangers import Strangers

# Every cross among a sample's likeliest classes is weighed, so the cost is linear in classes.
_SHORTLIST = 6
# As a parent, a stranger has this share of a known class's prior.
_STRANGE_PARENT = 0.3
# A sample's own inbreeding: the values tried, and how far from its class's it usually is.
_INBREEDING_LEVELS = np.linspace(0, MOST_INBRED, 25)
_INBREEDING_SPREAD = 0.07
# Beyond its class's. Much more is no inbred animal: another species is homozygous at most markers.
_MOST_EXTRA_INBREEDING = 0.35
# A class with fewer heterozygotes than this is inbred lines, even if it is one line and has no F.
_HETEROZYGOTES_IN_LINES = 0.05


class Inbreeding(NamedTuple):
    """Samples × 1: each one's own, and that of its nearest class."""

    own: Floats
    usual: Floats

    @property
    def log_prior(self) -> Floats:
        return np.asarray(-np.maximum(self.own - self.usual, 0) / _INBREEDING_SPREAD)

    @property
    def inherited(self) -> Floats:
        """For a sample that is far from its nearest class, where `own` would be too high."""
        return np.minimum(self.own, self.usual)


class Origins(NamedTuple):
    """Samples × hypotheses: log-likelihoods with log priors, which sum to one within each sort."""

    pure: Floats
    strangers: Floats
    crosses: Floats
    # Of the crosses. A stranger's number is one past the classes'.
    pedigrees: Pedigrees
    inbreeding: Inbreeding

    def evidence(self) -> Floats:
        """Samples × 2: the log Bayes factors of a cross, and of a stranger, over a purebred."""
        others = np.column_stack([log_sum_exp(self.crosses), log_sum_exp(self.strangers)])
        return others - log_sum_exp(self.pure)[:, None]

    def likeliest_crosses(self) -> Pedigrees:
        return self.pedigrees[np.arange(len(self.pedigrees)), self.crosses.argmax(axis=1)]


class GenePool:
    """Known classes at some markers, and the strangers that they imply."""

    def __init__(
        self,
        frequencies: Floats,
        inbreeding: Floats,
        marker_inbreeding: Floats,
        log_priors: Floats,
        hybrids: Hybrids = NO_HYBRIDS,
        alleles: AlleleFrequencies | None = None,
    ) -> None:
        """`frequencies` are classes × SNPs, and `alleles` those of any other loci."""
        from snpselect.kernels.vectors import padded

        self.classes, self.snps = frequencies.shape
        self.alleles = alleles or AlleleFrequencies.none(self.classes)
        self.inbreeding = inbreeding
        self.marker_inbreeding = marker_inbreeding.astype(np.float32)
        self.most_inbred = _most_inbred(frequencies, self.alleles, inbreeding)
        self.hybrids = hybrids
        self.class_pedigrees = purebreds(np.arange(self.classes))
        self.class_pedigrees[hybrids[:, 0]] = hybrids[:, 1:]
        self.log_priors = log_priors - log_sum_exp(log_priors)
        priors = np.exp(self.log_priors)
        known = np.hstack([frequencies, self.alleles.frequencies], dtype=float)
        self.strangers = Strangers(known, inbreeding, priors)
        # Classes and strangers × the SNPs, and then the other loci's alleles.
        self.frequencies = np.vstack([known, self.strangers.frequencies], dtype=np.float32)
        self.kind_log_priors = kind_log_priors(priors)
        self.parent_log_priors = np.append(self.log_priors, np.log(_STRANGE_PARENT / self.classes))
        self.halves = aligned_zeros((len(self.frequencies), padded(self.snps)))
        self.halves[:, : self.snps] = self.frequencies[:, : self.snps] / 2
        self._by_allele = self.frequencies[:, self.snps :].T.copy()

    def samples(self, genotypes: Genotypes, trust: float = 1.0) -> Samples:
        pairs = np.ascontiguousarray(genotypes.pairs, np.int32)
        outbred = (1 - self.alleles.inbreeding).astype(np.float32)
        alleles = AlleleCalls(pairs, outbred, self._by_allele)
        return Samples.of(genotypes.reads, self.marker_inbreeding, self.halves, alleles, trust)

    def origins(self, samples: Samples) -> Origins:
        classes = np.arange(self.classes)
        as_usual = samples.log_likelihoods(purebreds(classes), self.inbreeding)
        nearest = (as_usual + self.log_priors).argmax(axis=1, keepdims=True)
        usual = self.inbreeding[nearest]
        inbreeding = Inbreeding(self._own_inbreeding(samples, nearest), usual)

        pure = samples.log_likelihoods(purebreds(classes), inbreeding.own) + self.log_priors
        listed, simple, simple_pedigrees = self._with_nearest(samples, pure, inbreeding)
        within, pedigrees = self._within(samples, listed, inbreeding)
        strangers = self.strangers.near(listed)
        origins = Origins(
            pure + inbreeding.log_prior,
            samples.log_likelihoods(strangers.pedigrees, strangers.inbreeding)
            + strangers.log_priors,
            np.hstack([within, simple]),
            np.hstack([pedigrees, simple_pedigrees]),
            inbreeding,
        )
        self._credit_hybrids(origins)
        return origins

    def log_prior(self, cross: Pedigrees) -> float:
        """Of one cross, among all crosses."""
        classes = self.parent_log_priors[np.unique(cross)].sum()
        return float(self.kind_log_priors[kinds_of(cross)] + classes)

    def misfit(self, genotypes: Genotypes, pedigrees: Pedigrees) -> Floats:
        """By sample: how badly it fits the pedigree given for it."""
        a, b, c, d = self.frequencies[pedigrees.T]
        inbred = may_be_inbred(pedigrees) * self.most_inbred[pedigrees].min(axis=1)
        gametes = (a + b) / 2, (c + d) / 2
        return misfit(genotypes, gametes, inbred, self.marker_inbreeding, self.alleles)

    def _credit_hybrids(self, origins: Origins) -> None:
        """A cross that is a class counts for that class, whose own crosses go by its parents."""
        for code, *pedigree in self.hybrids.tolist():
            same = (in_order(origins.pedigrees) == pedigree).all(axis=2)
            likelihood = np.where(same, origins.crosses, -np.inf).max(axis=1)
            as_class = likelihood - self.log_prior(np.array(pedigree)) + self.log_priors[code]
            origins.pure[:, code] = np.maximum(origins.pure[:, code], as_class)
            origins.crosses[same | (origins.pedigrees == code).any(axis=2)] = -np.inf

    def _own_inbreeding(self, samples: Samples, nearest: Ints) -> Floats:
        """Samples × 1. Otherwise an inbred purebred would pass for a stranger."""
        usual = self.inbreeding[nearest]
        levels = np.hstack([usual, np.tile(_INBREEDING_LEVELS, (len(usual), 1))])
        levels = np.minimum(levels, self.most_inbred[nearest])
        logs = samples.log_likelihoods(purebreds(nearest), levels)
        logs -= np.abs(levels - usual) / _INBREEDING_SPREAD
        return np.take_along_axis(levels, logs.argmax(axis=1, keepdims=True), axis=1)

    def _with_nearest(
        self, samples: Samples, pure: Floats, inbreeding: Inbreeding
    ) -> tuple[Ints, Floats, Pedigrees]:
        """A shortlist, and the likeliest class's F1s and backcrosses with all other classes."""
        first = pure.argmax(axis=1, keepdims=True)
        partners = np.arange(self.classes + 1)
        f1s = pedigrees_of(first, first, partners, partners)
        backcrosses = pedigrees_of(first, first, first, partners)
        as_f1 = samples.log_likelihoods(f1s, 0) + self.parent_log_priors
        as_backcross = samples.log_likelihoods(backcrosses, inbreeding.own) + self.parent_log_priors
        listed = self._shortlist(samples, pure, as_f1[:, :-1], as_backcross[:, :-1])

        as_f1 += self.kind_log_priors[Cross.F1]
        as_backcross += self.kind_log_priors[Cross.BACKCROSS] + inbreeding.log_prior
        for logs in (as_f1, as_backcross):
            logs += self.log_priors[first]
            np.put_along_axis(logs, listed, -np.inf, axis=1)
        return listed, np.hstack([as_f1, as_backcross]), np.hstack([f1s, backcrosses])

    def _within(
        self, samples: Samples, listed: Ints, inbreeding: Inbreeding
    ) -> tuple[Floats, Pedigrees]:
        """Every cross among the shortlisted classes."""
        pattern = crosses_among(listed.shape[1])
        pedigrees = listed[:, pattern].astype(np.int32)
        kinds = kinds_of(pattern)
        inherited = inbreeding.inherited * may_be_inbred(pattern)
        is_backcross = kinds == Cross.BACKCROSS
        logs = samples.log_likelihoods(pedigrees, np.where(is_backcross, inbreeding.own, inherited))
        logs += is_backcross * inbreeding.log_prior
        # An F2 may also have been inbred: among lines, into a line.
        is_f2 = kinds == Cross.F2
        f2s = pedigrees[:, is_f2]
        as_line = samples.log_likelihoods(f2s, self.most_inbred[f2s].min(axis=2))
        logs[:, is_f2] = np.logaddexp(logs[:, is_f2], as_line) - np.log(2)
        takes_part = (pattern[:, :, None] == np.arange(listed.shape[1])).any(axis=1)
        logs += self.kind_log_priors[kinds] + self.log_priors[listed] @ takes_part.T
        return logs, pedigrees

    def _shortlist(
        self, samples: Samples, pure: Floats, as_f1: Floats, as_backcross: Floats
    ) -> Ints:
        """Samples × classes: those that come first in any of several roles."""
        classes = np.arange(self.classes)
        if self.classes <= _SHORTLIST:
            return np.tile(classes, (len(pure), 1))
        first = pure.argmax(axis=1, keepdims=True)
        second = np.where(classes == first, -np.inf, as_f1).argmax(axis=1, keepdims=True)
        as_mate = samples.log_likelihoods(pedigrees_of(second, second, classes, classes), 0)
        as_third = samples.log_likelihoods(pedigrees_of(first, first, second, classes), 0)
        # Both may only lie between the true parents, as composite breeds do.
        parent = self._likeliest_parents(samples)
        with_parent = samples.log_likelihoods(pedigrees_of(parent, parent, classes, classes), 0)
        better = with_parent.max(axis=1, keepdims=True) > as_mate.max(axis=1, keepdims=True)
        as_mate = np.where(better, with_parent, as_mate)
        as_parent = np.where(better & (classes == parent), np.inf, as_backcross)
        roles = np.array([pure, as_f1, as_parent, as_mate, as_third])
        places = np.argsort(np.argsort(-roles, axis=2, kind="stable"), axis=2)
        return np.sort(np.argsort(places.min(axis=0), axis=1, kind="stable")[:, :_SHORTLIST])

    def _likeliest_parents(self, samples: Samples) -> Ints:
        """Samples × 1: the class that best gives one allele of each call, whichever it needs."""
        _, slope, curve = samples.terms[:, :, : self.snps].transpose(1, 0, 2)
        sides = (slope < 0, curve < 0, slope > 0)
        scores = np.sum(list(map(np.matmul, sides, self._allele_logs, strict=True)), axis=0)
        for sample, pairs in enumerate(samples.alleles.pairs if self.alleles.loci else ()):
            either = self._by_allele[pairs[pairs[:, 0] >= 0], : self.classes].max(axis=1)
            scores[sample] += np.log(either).sum(axis=0)
        return np.asarray(scores).argmax(axis=1, keepdims=True)

    @cached_property
    def _allele_logs(self) -> Floats:
        """Genotypes × markers × classes."""
        alt = self.frequencies[: self.classes, : self.snps].T.astype(float)
        return np.log([1 - alt, np.maximum(alt, 1 - alt), alt])


def _most_inbred(frequencies: Floats, alleles: AlleleFrequencies, inbreeding: Floats) -> Floats:
    """By class, and last for a stranger: the most that one of its samples may be."""
    of_others = alleles.heterozygosity(alleles.frequencies, alleles.frequencies)
    by_marker = np.hstack([2 * frequencies * (1 - frequencies), of_others])
    heterozygotes = by_marker.mean(axis=1) * (1 - inbreeding)
    # A panel can make one distant class look like a line, but not most of them.
    of_lines = np.median(heterozygotes) < _HETEROZYGOTES_IN_LINES
    most = np.minimum(inbreeding + (1 if of_lines else _MOST_EXTRA_INBREEDING), MOST_INBRED)
    return np.append(np.maximum(most, inbreeding), MOST_INBRED)
