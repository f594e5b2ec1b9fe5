"""Compiled loops over packed genotypes."""

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper, kernel
from snpselect.kernels.vectors import (
    BYTE_LANES,
    TILE,
    WORD_LANES,
    bits_in,
    count_bits,
    count_equal,
    load,
    splat,
    store,
    transpose_tile,
)

_MOST_IN_A_BYTE = 255


@helper
def _transpose(packed: Array, first: int, starts: Array, columns: Array) -> None:
    """Lay the markers from `first` side by side. The last stands in for any beyond it."""
    markers, width = packed.shape
    for lane in range(0, BYTE_LANES, TILE):
        for row in range(TILE):
            starts[row] = min(first + lane + row, markers - 1) * width
        for byte in range(0, width, TILE):
            column = min(byte, width - TILE)
            transpose_tile(packed, starts, column, columns, column * BYTE_LANES + lane)


@kernel
def count_by_class(
    packed: Array,
    members: Array,
    ends: Array,
    codes: Array,
    starts: Array,
    columns: Array,
    sums: Array,
    out: Array,
) -> None:
    """Add to `out` (3 × classes × markers) how many of each class's samples have each dosage.

    `members` are the samples of one class after another, up to their `ends`. `codes` is a call's
    place in its byte × (0 copies, 1 copy) × lanes. The rest is scratch space. Markers are the
    lanes, so the cost is the same for any number of classes, in any order.
    """
    nothing = splat(np.uint8(0))
    for first in range(0, len(packed), BYTE_LANES):
        _transpose(packed, first, starts, columns)
        begin = 0
        for code in range(len(ends)):
            for batch in range(begin, ends[code], _MOST_IN_A_BYTE):
                none = one = two = nothing
                for at in range(batch, min(batch + _MOST_IN_A_BYTE, ends[code])):
                    sample = members[np.uint64(at)]
                    place = 2 * (sample & 3) * BYTE_LANES
                    both_bits = load(codes, place)
                    calls = load(columns, (sample >> 2) * BYTE_LANES) & both_bits
                    none = count_equal(none, calls, both_bits)
                    one = count_equal(one, calls, load(codes, place + BYTE_LANES))
                    two = count_equal(two, calls, nothing)
                store(sums, 0, none)
                store(sums, BYTE_LANES, one)
                store(sums, 2 * BYTE_LANES, two)
                for dosage in range(3):
                    counts = out[dosage, code, first : first + BYTE_LANES]
                    for lane in range(len(counts)):
                        counts[lane] += sums[dosage, lane]
            begin = ends[code]


@kernel
def compare_samples(planes: Array, lanes: Array, start: int, sums: Array, out: Array) -> None:
    """Compare the samples from `start` on, one per row of `out`, with every earlier sample.

    `planes` is samples × words × (called, heterozygous, homozygous, homozygous alt); `lanes` is
    the same with eight samples side by side. `out` is 4 × rows × samples, and gets the markers
    called in both, heterozygous in one alone, heterozygous in both, and oppositely homozygous.
    """
    words = planes.shape[1]
    for vector in range((start + out.shape[1] + WORD_LANES - 1) // WORD_LANES):
        for row in range(out.shape[1]):
            own = planes[start + row]
            shared = one = both = opposite = splat(np.uint64(0))
            for word in range(words):
                at = (vector * words + word) * 4 * WORD_LANES
                called = load(lanes, at) & splat(own[word, 0])
                mixed = load(lanes, at + WORD_LANES)
                own_mixed = splat(own[word, 1])
                pure = load(lanes, at + 2 * WORD_LANES) & splat(own[word, 2])
                differ = load(lanes, at + 3 * WORD_LANES) ^ splat(own[word, 3])
                shared = shared + count_bits(called)
                one = one + count_bits(called & (mixed ^ own_mixed))
                both = both + count_bits(mixed & own_mixed)
                opposite = opposite + count_bits(pure & differ)
            store(sums, 0, shared)
            store(sums, WORD_LANES, one)
            store(sums, 2 * WORD_LANES, both)
            store(sums, 3 * WORD_LANES, opposite)
            for figure in range(4):
                for lane in range(WORD_LANES):
                    out[figure, row, vector * WORD_LANES + lane] = sums[figure, lane]


@helper
def _r_squared(first: Array, second: Array) -> float:
    """Over the samples called at both markers; planes are called, dosage ≥ 1 and dosage 2."""
    called = x_some = x_two = y_some = y_two = product = 0
    for word in range(first.shape[1]):
        x0, x1, x2 = first[0, word], first[1, word], first[2, word]
        y0, y1, y2 = second[0, word], second[1, word], second[2, word]
        called += bits_in(x0 & y0)
        x_some += bits_in(x1 & y0)
        x_two += bits_in(x2 & y0)
        y_some += bits_in(y1 & x0)
        y_two += bits_in(y2 & x0)
        product += bits_in(x1 & y1) + bits_in(x1 & y2) + bits_in(x2 & y1) + bits_in(x2 & y2)
    x, y = x_some + x_two, y_some + y_two
    variances = float(called * (x + 2 * x_two) - x * x) * float(called * (y + 2 * y_two) - y * y)
    covariance = float(called * product - x * y)
    return covariance * covariance / variances if variances > 0 else 0.0


@kernel
def prune_linked(planes: Array, max_r2: float, recent: Array, kept_so_far: int, keep: Array) -> int:
    """Keep each marker that repeats none in `recent`, a ring of the last ones kept."""
    for marker in range(len(planes)):
        keep[marker] = True
        for back in range(min(kept_so_far, len(recent))):
            if _r_squared(planes[marker], recent[(kept_so_far - 1 - back) % len(recent)]) > max_r2:
                keep[marker] = False
                break
        if keep[marker]:
            for plane in range(3):
                for word in range(planes.shape[2]):
                    recent[kept_so_far % len(recent), plane, word] = planes[marker, plane, word]
            kept_so_far += 1
    return kept_so_far
