"""Compiled loops over packed genotypes."""

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper, kernel
from snpselect.kernels.vectors import WORD_LANES, bits_in, count_bits, load, splat, store

EVEN_BITS = np.uint64(0x5555555555555555)
ONE = np.uint64(1)


@helper
def _split_row(row: Array, planes: Array) -> None:
    """Gather the low and the high bits of 64 calls into a word each."""
    for word in range(planes.shape[1]):
        first = row[2 * word]
        second = row[2 * word + 1]
        planes[0, word] = (first & EVEN_BITS) | ((second & EVEN_BITS) << ONE)
        planes[1, word] = ((first >> ONE) & EVEN_BITS) | (second & ~EVEN_BITS)


@kernel
def count_under_masks(
    packed: Array,
    masks: Array,
    reach: Array,
    sizes: Array,
    row: Array,
    row_words: Array,
    planes: Array,
    sums: Array,
    out: Array,
) -> None:
    """Fill `out` (3 × masks × markers) with how many masked samples have each dosage.

    `masks` is vectors × words × lanes, a lane per mask. `reach` has each vector's first word that
    is not empty, and the end of its last. The rest is scratch space, of which `row` and
    `row_words` are the same bytes.
    """
    words = planes.shape[1]
    for marker in range(len(packed)):
        source = packed[marker]
        for byte in range(len(source)):
            row[byte] = source[byte]
        _split_row(row_words, planes)
        for vector in range(len(masks)):
            low = high = both = splat(np.uint64(0))
            for word in range(reach[vector, 0], reach[vector, 1]):
                mask = load(masks, (vector * words + word) * WORD_LANES)
                masked_low = mask & splat(planes[0, np.uint64(word)])
                high_bits = splat(planes[1, np.uint64(word)])
                low = low + count_bits(masked_low)
                high = high + count_bits(mask & high_bits)
                both = both + count_bits(masked_low & high_bits)
            store(sums, 0, low)
            store(sums, WORD_LANES, high)
            store(sums, 2 * WORD_LANES, both)
            first = vector * WORD_LANES
            for lane in range(min(WORD_LANES, len(sizes) - first)):
                lows = np.int64(sums[0, lane])
                highs = np.int64(sums[1, lane])
                boths = np.int64(sums[2, lane])
                out[0, first + lane, marker] = boths
                out[1, first + lane, marker] = highs - boths
                out[2, first + lane, marker] = sizes[first + lane] - lows - highs + boths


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
