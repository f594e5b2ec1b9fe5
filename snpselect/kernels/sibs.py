"""The likelihood that two samples are full sibs, over that of being unrelated."""

import math

from snpselect.core.arrays import Array
from snpselect.kernels.jit import kernel


@kernel
def sib_log_ratios(alleles: Array, rarities: Array, logs: Array) -> None:
    """For each pair, in the order of `numpy.triu_indices`.

    Both inputs are samples × loci × 2. A rarity is one over its allele's frequency.
    """
    pair = 0
    for one in range(len(alleles)):
        for other in range(one + 1, len(alleles)):
            ratio = 1.0
            for locus in range(alleles.shape[1]):
                a, b = alleles[one, locus, 0], alleles[one, locus, 1]
                c, d = alleles[other, locus, 0], alleles[other, locus, 1]
                if a < 0 or c < 0:
                    continue
                of_a, of_b = rarities[one, locus, 0], rarities[one, locus, 1]
                one_shared = (of_a * ((a == c) + (a == d)) + of_b * ((b == c) + (b == d))) / 4
                both_shared = (a == c and b == d) * of_a * of_b / (1 + (a != b))
                ratio *= 0.25 + 0.5 * one_shared + 0.25 * both_shared
            logs[pair] = math.log(ratio)
            pair += 1
