"""A genotype as one number, in VCF's order: 0/0, 0/1, 1/1, 0/2, 1/2, 2/2 and so on.

For a SNP that is its dosage. No call is -1, and so are its alleles. A haploid call is homozygous.
"""

import numpy as np

from snpselect.core.arrays import Ints


def genotypes_of(first: Ints, second: Ints) -> Ints:
    """From two alleles, in either order. SNPs' bytes stay bytes."""
    low = np.minimum(first, second)
    high = np.maximum(first, second)
    if high.dtype != np.int8:
        high = high.astype(np.int32)
    return np.where(low < 0, low, (high * (high + 1) >> 1) + low)


def alleles_of(genotypes: Ints) -> tuple[Ints, Ints]:
    """The lower and the higher."""
    if genotypes.dtype == np.int8:
        return genotypes >> 1, genotypes - np.maximum(genotypes >> 1, 0)
    high = ((np.sqrt(8.0 * np.maximum(genotypes, 0) + 1) - 1) / 2).astype(np.int32)
    low = genotypes - (high * (high + 1) >> 1)
    return low, np.where(genotypes < 0, low, high)
