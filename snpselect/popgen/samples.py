"""Samples in the form in which the kernels weigh them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, aligned_zeros
from snpselect.popgen.pedigrees import Pedigrees, purebreds


class Genotypes(NamedTuple):
    # Genotypes × SNPs × samples: each one's likelihood, which is one or zero for a sure call, and
    # one throughout for none.
    reads: Floats
    # At loci with many alleles, as in `popgen.alleles`.
    pairs: Ints

    def of_samples(self, kept: Bools) -> Genotypes:
        return Genotypes(self.reads[..., kept], self.pairs[kept])


class AlleleCalls(NamedTuple):
    pairs: Ints
    # By locus: one less its inbreeding.
    outbred: Floats
    # Columns × whatever pedigrees refer to.
    frequencies: Floats


@dataclass(frozen=True, eq=False)
class Samples:
    # Samples × 3 × SNPs: the coefficients of `cross_probabilities`, summed over genotypes.
    terms: Floats
    # Half of the frequencies that pedigrees refer to. SNPs are padded to whole vectors.
    halves: Floats
    alleles: AlleleCalls
    # What log-likelihoods are multiplied by.
    trust: float = 1.0

    @classmethod
    def of(
        cls,
        reads: Floats,
        marker_inbreeding: Floats,
        halves: Floats,
        alleles: AlleleCalls,
        trust: float,
    ) -> Self:
        none, one, two = reads.transpose(0, 2, 1)
        markers = none.shape[1]
        terms = aligned_zeros((len(none), 3, halves.shape[1]))
        terms[:, 0, markers:] = 1
        terms[:, 0, :markers] = none
        terms[:, 1, :markers] = (two - none) / 2
        terms[:, 2, :markers] = (none - 2 * one + two) * (1 - marker_inbreeding).astype(np.float32)
        return cls(terms, halves, alleles, trust)

    def as_mixes(self, fractions: Floats, halves: Floats, inbreeding: Floats) -> Floats:
        """Samples × levels of `inbreeding`: log-likelihoods, before trust, at their own fractions.

        `halves` are those that the fractions give at SNPs.
        """
        of_classes = self.alleles.frequencies[:, : fractions.shape[1]]
        frequencies = np.einsum("ck,sk->cs", of_classes, fractions.astype(np.float32), order="C")
        alleles = self.alleles._replace(frequencies=frequencies)
        own_rows = purebreds(np.arange(len(fractions))[:, None])
        mixes = replace(self, halves=halves, alleles=alleles, trust=1.0)
        return mixes.log_likelihoods(own_rows, inbreeding)

    def log_likelihoods(self, pedigrees: Pedigrees, inbreeding: Floats | float) -> Floats:
        """Samples × pedigrees, to which both arguments are broadcast."""
        from snpselect.kernels.pedigrees import add_allele_log_likelihoods, pedigree_log_likelihoods
        from snpselect.kernels.vectors import LANES

        shape = np.broadcast_shapes(
            (len(self.terms), 1), pedigrees.shape[:-1], np.shape(inbreeding)
        )
        pedigrees = np.array(np.broadcast_to(pedigrees, (*shape, 4)), np.int32, order="C")
        levels = np.array(np.broadcast_to(inbreeding, shape), np.float32, order="C")
        out = np.zeros(shape)
        if self.terms.size:
            lanes = np.empty(LANES, np.float32)
            pedigree_log_likelihoods(self.terms, self.halves, pedigrees, levels, lanes, out)
        if self.alleles.pairs.size:
            add_allele_log_likelihoods(*self.alleles, pedigrees, levels, np.empty(shape[1]), out)
        return out * self.trust
