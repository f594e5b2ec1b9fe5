"""A sample's log-likelihood as a quadratic in its ancestry fractions, and draws under it.

The quadratic is q·linear − q·curvature·q / 2. The prior has a density on each face of the simplex,
which `log_densities` gives by the number of classes in the face.
"""

import math

from snpselect.core.arrays import Array
from snpselect.kernels.draws import uniform
from snpselect.kernels.jit import helper, kernel
from snpselect.kernels.vectors import LANES, load, multiply_add, splat, store, total, where

# Markers whose frequencies stay in the processor's cache.
CHUNK = 512
_LEAST_PROBABILITY = 1e-7
_LEAST_CURVATURE = 1e-6
# Past this many standard deviations, a normal tail is an exponential one.
_FAR_TAIL = 25.0


@helper
def _dot(left: Array, left_at: int, right: Array, right_at: int, length: int) -> float:
    sums = splat(0)
    for at in range(0, length, LANES):
        sums = multiply_add(load(left, left_at + at), load(right, right_at + at), sums)
    return float(total(sums))


@kernel
def expand(
    terms: Array,
    inbreeding: Array,
    means: Array,
    deviations: Array,
    fractions: Array,
    scratch: Array,
    halves: Array,
    gradients: Array,
    curvatures: Array,
) -> None:
    """Add each sample's gradient and lower triangle of curvature, at its `fractions`.

    `terms` are as for pedigrees; a class's frequencies are `means` plus its `deviations`.
    `halves` (samples × markers) gets half of the sample's frequencies. `scratch` is 3 × CHUNK.
    """
    classes, markers = deviations.shape
    for sample in range(len(fractions)):
        own = 3 * sample * markers
        outbred = splat(1 - inbreeding[sample])
        for start in range(0, markers, CHUNK):
            length = min(CHUNK, markers - start)
            for at in range(0, length, LANES):
                marker = start + at
                alt = load(means, marker)
                for code in range(classes):
                    deviation = load(deviations, code * markers + marker)
                    alt = multiply_add(splat(fractions[sample, code]), deviation, alt)
                store(halves, sample * markers + marker, alt * splat(0.5))
                slope = load(terms, own + markers + marker) * splat(2)
                curve = load(terms, own + 2 * markers + marker) * outbred
                chance = load(terms, own + marker) + alt * (slope + curve * (alt - splat(1)))
                least = splat(_LEAST_PROBABILITY)
                inverse = splat(1) / where(chance > least, chance, least)
                score = (slope + curve * (alt + alt - splat(1))) * inverse
                information = score * score - (curve + curve) * inverse
                store(scratch, at, score)
                store(scratch, CHUNK + at, where(information > splat(0), information, splat(0)))
            for code in range(classes):
                row = code * markers + start
                gradients[sample, code] += _dot(scratch, 0, deviations, row, length)
                for at in range(0, length, LANES):
                    weighted = load(scratch, CHUNK + at) * load(deviations, row + at)
                    store(scratch, 2 * CHUNK + at, weighted)
                for other in range(code + 1):
                    product = _dot(scratch, 2 * CHUNK, deviations, other * markers + start, length)
                    curvatures[sample, code, other] += product


@helper
def _line_mass(slope: float, bend: float, length: float) -> tuple[float, float]:
    """The integral of exp(slope·x − bend·x²/2) from 0 to `length`, as a factor and an exponent.

    The mode is nearer to 0 than to `length`, so the exponent is not below either end's.
    """
    scale = math.sqrt(bend / 2)
    low = -slope / (2 * scale)
    high = low + length * scale
    if low > _FAR_TAIL / math.sqrt(2):
        return math.expm1(slope * length) / slope, 0.0
    mass = (math.erfc(low) - math.erfc(high)) * math.sqrt(math.pi) / (2 * scale)
    if low > 0:
        return mass * math.exp(low * low), 0.0
    return mass, low * low


@helper
def _line_draw(slope: float, bend: float, length: float, state: Array) -> float:
    """From the density whose integral is `_line_mass`: a truncated normal, by rejection."""
    scale = math.sqrt(bend)
    low = -slope / scale
    high = low + length * scale
    peak = max(low, 0.0)
    while True:
        if high * high - peak * peak < 4:
            z = low + (high - low) * uniform(state)
            kept = uniform(state) < math.exp((peak * peak - z * z) / 2)
        elif low > 0.4:
            z = math.sqrt(low * low - 2 * math.log(uniform(state)))
            kept = uniform(state) * z < low
        else:
            radius = math.sqrt(-2 * math.log(uniform(state)))
            z = radius * math.cos(2 * math.pi * uniform(state))
            kept = True
        if kept and low <= z <= high:
            return min((z - low) / scale, length)


@helper
def _bend(curvature: Array, first: int, second: int) -> float:
    bend = curvature[first, first] + curvature[second, second] - 2 * curvature[first, second]
    return float(max(bend, _LEAST_CURVATURE))


@helper
def _split(slope: float, bend: float, length: float, between: float, state: Array) -> float:
    """How much of `length` the second class gets: none, all, or with weight `between` a part."""
    rise = (slope - bend * length / 2) * length
    backward = rise > 0
    if backward:
        slope = bend * length - slope
    chance = uniform(state)
    far = math.exp(-abs(rise)) if abs(rise) < 30 else 0.0
    # Most moves leave a class out, which a bound on the integral shows at less cost.
    if slope < 0 and chance * (1 + far - between / slope) < 1:
        return length if backward else 0.0
    factor, exponent = _line_mass(slope, bend, length)
    near = math.exp(-exponent) if exponent > 0 else 1.0
    far *= near
    pick = chance * (near + far + between * factor)
    if pick < near:
        share = 0.0
    elif pick < near + far:
        share = length
    else:
        share = _line_draw(slope, bend, length, state)
    return length - share if backward else share


@helper
def _list_present(fractions: Array, present: Array) -> int:
    count = 0
    for code in range(len(fractions)):
        present[count] = code
        count += fractions[code] > 0
    return count


@helper
def _by_fraction(fractions: Array, present: Array, count: int, point: float) -> int:
    for at in range(count - 1):
        point -= fractions[present[at]]
        if point < 0:
            return int(present[at])
    return int(present[count - 1])


@kernel
def walk(
    linears: Array,
    curvatures: Array,
    growth: Array,
    moves: int,
    fractions: Array,
    slopes: Array,
    present: Array,
    state: Array,
    draws: Array,
) -> None:
    """Gibbs sampling from `fractions`, into `draws` (samples × classes × draws), `moves` apart.

    A move shares out two classes' fractions afresh. One is picked by its fraction and one at
    random, so the chance of the pair does not depend on the outcome. `growth[n]` is the prior
    density of a face with n + 1 classes over that of one with n. Every sample has the same seed.
    """
    classes = fractions.shape[1]
    for sample in range(len(fractions)):
        own = fractions[sample]
        curvature = curvatures[sample]
        state[0] = state[1]
        count = _list_present(own, present)
        for code in range(classes):
            slopes[code] = linears[sample, code]
            for other in range(classes):
                slopes[code] -= curvature[code, other] * own[other]
        for draw in range(draws.shape[2]):
            for _ in range(moves):
                first = _by_fraction(own, present, count, uniform(state))
                second = int(uniform(state) * (classes - 1))
                second += second >= first
                before = own[second]
                length = own[first] + before
                bend = _bend(curvature, first, second)
                slope = slopes[second] - slopes[first] + bend * before
                share = _split(slope, bend, length, growth[count - (before > 0)], state)
                if share == before:
                    continue
                own[first] = length - share
                own[second] = share
                if before == 0 or share == 0 or share == length:
                    count = _list_present(own, present)
                for code in range(classes):
                    slopes[code] -= (share - before) * (
                        curvature[second, code] - curvature[first, code]
                    )
            for code in range(classes):
                draws[sample, code, draw] = own[code]


@kernel
def edge_log_masses(linears: Array, curvatures: Array, out: Array) -> None:
    """Fill `out` (samples × pairs of classes) with the log integrals along the simplex's edges."""
    for sample in range(len(linears)):
        linear = linears[sample]
        curvature = curvatures[sample]
        pair = 0
        for later in range(len(linear)):
            for earlier in range(later):
                at_later = linear[later] - curvature[later, later] / 2
                at_earlier = linear[earlier] - curvature[earlier, earlier] / 2
                bend = _bend(curvature, later, earlier)
                factor, exponent = _line_mass(bend / 2 - abs(at_later - at_earlier), bend, 1.0)
                out[sample, pair] = max(at_later, at_earlier) + exponent + math.log(factor)
                pair += 1
