"""Log-likelihoods of samples under pedigrees."""

import math

from snpselect.core.arrays import Array
from snpselect.kernels.jit import kernel
from snpselect.kernels.vectors import LANES, load, multiply_add, splat, store, total, where

# Below this a probability is rounding error.
_LEAST_PROBABILITY = 1e-7
# A lane's product is scaled up by this whenever it falls below the inverse.
_RESCALE = 2.0**60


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
