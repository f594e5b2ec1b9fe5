"""Samples in the form in which the kernels weigh them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.core.arrays import Floats, aligned_zeros
from snpselect.popgen.pedigrees import Pedigrees


@dataclass(frozen=True, eq=False)
class Samples:
    # Samples × 3 × markers: the coefficients of `cross_probabilities`, summed over genotypes.
    terms: Floats
    # Half of the frequencies that pedigrees refer to. Markers are padded to whole vectors.
    halves: Floats
    # What log-likelihoods are multiplied by.
    trust: float = 1.0

    @classmethod
    def of(cls, reads: Floats, marker_inbreeding: Floats, halves: Floats, trust: float) -> Self:
        none, one, two = reads.transpose(0, 2, 1)
        markers = none.shape[1]
        terms = aligned_zeros((len(none), 3, halves.shape[1]))
        terms[:, 0, markers:] = 1
        terms[:, 0, :markers] = none
        terms[:, 1, :markers] = (two - none) / 2
        terms[:, 2, :markers] = (none - 2 * one + two) * (1 - marker_inbreeding).astype(np.float32)
        return cls(terms, halves, trust)

    def log_likelihoods(self, pedigrees: Pedigrees, inbreeding: Floats | float) -> Floats:
        """Samples × pedigrees, to which both arguments are broadcast."""
        from snpselect.kernels.pedigrees import pedigree_log_likelihoods
        from snpselect.kernels.vectors import LANES

        shape = np.broadcast_shapes(
            (len(self.terms), 1), pedigrees.shape[:-1], np.shape(inbreeding)
        )
        out = np.empty(shape)
        pedigree_log_likelihoods(
            self.terms,
            self.halves,
            np.array(np.broadcast_to(pedigrees, (*shape, 4)), np.int32, order="C"),
            np.array(np.broadcast_to(inbreeding, shape), np.float32, order="C"),
            np.empty(LANES, np.float32),
            out,
        )
        return out * self.trust
