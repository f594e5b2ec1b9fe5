"""Log-likelihoods of samples under pedigrees."""

import math

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import kernel
from snpselect.kernels.vectors import LANES, load, multiply_add, splat, store, total, where

# Below this a probability is rounding error.
_LEAST_PROBABILITY = 1e-7
# A lane's product is scaled up by this whenever it falls below the inverse.
_RESCALE = 2.0**60
# So many probabilities this small have a product within the range of a double.
_LEAST_AT_A_LOCUS = 1e-14
_LOCI_IN_A_PRODUCT = 20


@kernel
def pedigree_log_likelihoods(
    terms: Array, halves: Array, pedigrees: Array, inbreeding: Array, lanes: Array, out: Array
) -> None:
    """Fill `out` (samples × pedigrees), which is also the shape of `inbreeding`.

    `pedigrees` is samples × pedigrees × 4 rows of `halves`, which holds half of each frequency.
    With gamete frequencies a and b, a marker's probability is c₀ + c₁(a + b) + c₂(1 − F)(ab −
    (a + b) / 2), and `terms` (samples × 3 × markers) holds the c. Markers are whole vectors.
    """
    markers = halves.shape[1]
    for sample in range(out.shape[0]):
        own = 3 * sample * markers
        for at in range(out.shape[1]):
            first = pedigrees[sample, at, 0] * markers
            second = pedigrees[sample, at, 1] * markers
            third = pedigrees[sample, at, 2] * markers
            fourth = pedigrees[sample, at, 3] * markers
            outbred = splat(1 - inbreeding[sample, at])
            product = splat(1)
            rescalings = splat(0)
            for marker in range(0, markers, LANES):
                a = load(halves, first + marker) + load(halves, second + marker)
                b = load(halves, third + marker) + load(halves, fourth + marker)
                both = a + b
                slope = load(terms, own + markers + marker)
                curve = load(terms, own + 2 * markers + marker) * outbred
                if_inbred = multiply_add(slope, both, load(terms, own + marker))
                chance = multiply_add(curve, multiply_add(both, splat(-0.5), a * b), if_inbred)
                least = splat(_LEAST_PROBABILITY)
                product = product * where(chance > least, chance, least)
                small = product < splat(1 / _RESCALE)
                product = where(small, product * splat(_RESCALE), product)
                rescalings = rescalings + where(small, splat(1), splat(0))
            store(lanes, 0, product)
            whole = 1.0
            for lane in range(LANES):
                whole *= lanes[lane]
            out[sample, at] = math.log(whole) - total(rescalings) * math.log(_RESCALE)


@kernel
def add_allele_log_likelihoods(
    pairs: Array,
    outbred: Array,
    frequencies: Array,
    pedigrees: Array,
    inbreeding: Array,
    products: Array,
    out: Array,
) -> None:
    """The same for loci with many alleles, added to `out`. `products` is scratch, by pedigree.

    `pairs` (samples × loci × 2) are rows of `frequencies`, and pedigrees give its columns.
    """
    loci = pairs.shape[1]
    for sample in range(out.shape[0]):
        own = pedigrees[sample]
        for start in range(0, loci, _LOCI_IN_A_PRODUCT):
            for at in range(len(products)):
                products[at] = 1.0
            for locus in range(start, min(start + _LOCI_IN_A_PRODUCT, loci)):
                if pairs[sample, locus, 0] < 0:
                    continue
                x = frequencies[pairs[sample, locus, 0]]
                y = frequencies[pairs[sample, locus, 1]]
                homozygous = pairs[sample, locus, 0] == pairs[sample, locus, 1]
                for at in range(len(products)):
                    # Unsigned, so that no index is tested for being negative.
                    a, b = np.uint32(own[at, 0]), np.uint32(own[at, 1])
                    c, d = np.uint32(own[at, 2]), np.uint32(own[at, 3])
                    two_draws = (np.float32(1) - inbreeding[sample, at]) * outbred[locus]
                    sire, dam = x[a] + x[b], x[c] + x[d]
                    if homozygous:
                        chance = two_draws * (sire * dam - sire - dam) + sire + dam
                    else:
                        chance = two_draws * (sire * (y[c] + y[d]) + dam * (y[a] + y[b]))
                    products[at] *= 0.25 * max(chance, _LEAST_AT_A_LOCUS)
            for at in range(len(products)):
                out[sample, at] += math.log(products[at])
