"""The likelihood of genotypes at loci with many alleles.

Each allele has a column, and each locus one more for any allele that is new. `pairs` are
samples × loci × 2: the columns of a call's alleles, or -1 for no call.
"""

from dataclasses import dataclass

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats, Ints, spans
from snpselect.core.segments import Segments
from snpselect.popgen.likelihoods import Deficit

_BLOCK_VALUES = 2**21


@dataclass(frozen=True, eq=False)
class AlleleFrequencies:
    # Classes × columns.
    frequencies: Floats
    loci: Segments
    # By locus: the share of heterozygotes that it lacks, beyond what classes do.
    inbreeding: Floats

    @classmethod
    def none(cls, classes: int) -> AlleleFrequencies:
        return cls(np.empty((classes, 0)), Segments.single(0), np.empty(0))

    def outbred(self, inbreeding: Floats) -> Floats:
        """Classes or samples × loci: the chance that the two alleles are two draws."""
        return np.outer(1 - inbreeding, 1 - self.inbreeding)

    def log_likelihoods(self, pairs: Ints, inbreeding: Floats) -> Floats:
        """Samples × classes. A missing call adds nothing."""
        logs = np.hstack(_log_terms(self.frequencies, self.loci, self.outbred(inbreeding)))
        totals = np.empty((len(pairs), len(logs)))
        for part in spans(len(pairs), _BLOCK_VALUES // max(logs.shape[1], 1)):
            terms = np.zeros((part.stop - part.start, logs.shape[1] + 1), logs.dtype)
            for columns in self._term_columns(pairs[part]):
                np.put_along_axis(terms, columns, 1, axis=1)
            totals[part] = terms[:, :-1] @ logs.T
        return totals

    def logs_by_locus(self, pairs: Ints, inbreeding: Floats) -> Floats:
        """Loci × samples × classes."""
        terms = _log_terms(self.frequencies, self.loci, self.outbred(inbreeding))
        logs = np.hstack([*terms, np.zeros((len(inbreeding), 1))], dtype=np.float32).T.copy()
        return np.asarray(sum(logs[columns.T] for columns in self._term_columns(pairs)))

    def _term_columns(self, pairs: Ints) -> tuple[Ints, Ints]:
        """Samples × loci, twice: the places of a call's two `_log_terms`, or -1 for none."""
        first, second = np.moveaxis(pairs, 2, 0)
        alike = first == second
        homozygous = np.where(first < 0, -1, first + self.loci.total)
        return np.where(alike, homozygous, first), np.where(alike, -1, second)

    def heterozygosity(self, first: Floats, second: Floats) -> Floats:
        """Samples × loci, with no inbreeding but the locus's, from the gametes' frequencies."""
        return (1 - self.loci.sum(first * second)) * (1 - self.inbreeding)

    def pure_deficit(self, pairs: Ints, inbreeding: Floats, classes: ClassCodes) -> Deficit:
        return self.deficit(pairs, self.frequencies, self.frequencies, inbreeding, classes)

    def deficit(
        self, pairs: Ints, first: Floats, second: Floats, inbreeding: Floats, origins: ClassCodes
    ) -> Deficit:
        """`origins` give each sample's row in the gametes' frequencies, and in `inbreeding`.

        A call's surprise is taken at the gametes' mean frequencies. It is then a sum over its two
        alleles, whose mean and variance need no list of all genotypes.
        """
        outbred = self.outbred(inbreeding)
        mean = (first + second) / 2
        of_allele, of_homozygote = _log_terms(mean, self.loci, outbred)
        total = self.loci.sum
        both = first * second
        homozygotes = mean + self.loci.spread(outbred) * (both - mean)
        copies = 2 * (mean - both)
        expected = total(homozygotes * of_homozygote) + outbred * total(copies * of_allele)
        products = total(first * of_allele) * total(second * of_allele) - total(both * of_allele**2)
        squares = total(homozygotes * of_homozygote**2)
        squares += outbred * (total(copies * of_allele**2) + 2 * products)

        logs = np.hstack([of_allele, of_homozygote, np.zeros((len(mean), 1))])
        seen = sum(logs[origins[:, None], columns] for columns in self._term_columns(pairs))
        called = pairs[:, :, 0] >= 0
        surprise = (expected[origins] - seen) * called
        return Deficit(
            surprise.sum(axis=1), ((squares - expected**2)[origins] * called).sum(axis=1)
        )


def _log_terms(frequencies: Floats, loci: Segments, outbred: Floats) -> tuple[Floats, Floats]:
    """By allele: its term in a heterozygote's log probability, and that of its homozygote."""
    outbred = loci.spread(outbred).astype(frequencies.dtype)
    of_allele = np.log(frequencies * np.sqrt(2 * outbred))
    return of_allele, np.log(frequencies * (1 - outbred + outbred * frequencies))
