"""The usual calls of a VCF, whose dosages show without parsing. `read_calls` gets the others."""

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper, kernel
from snpselect.kernels.vcf_calls import ALT, END, FAILED, FORMAT, FT, GQ, GT, PAIRS, START, UNREAD
from snpselect.kernels.vectors import (
    BYTE_LANES,
    bits_below,
    bits_equal,
    four_bytes,
    load,
    lowest_bit,
    splat,
)

_TAB, _COMMA, _ZERO, _ONE, _COLON = map(np.uint8, b"\t,01:")
_BIT = np.uint64(1)
# Calls as their four bytes.
_REF, _PHASED_REF, _NONE, _PHASED_NONE = np.frombuffer(b"0/0\t0|0\t./.\t.|.\t", "<u4")
_BOTH_ALLELES = 0x010001


@helper
def _genotype(call: int, alt: int) -> tuple[int, bool]:
    """Its dosage, and whether it is two known alleles or none. No branch, so it is vectorised."""
    as_ref = np.uint32(call & ~(alt * _BOTH_ALLELES))
    is_called = (as_ref == _REF) | (as_ref == _PHASED_REF)
    is_uncalled = (np.uint32(call) == _NONE) | (np.uint32(call) == _PHASED_NONE)
    return (call & 1) + (call >> 16 & 1) - is_uncalled, bool(is_called | is_uncalled)


@helper
def _read_bare_calls(text: Array, at: int, alt: int, row: Array) -> bool:
    """Whether all but the last, which has no tab, are diploid with no other field."""
    unusual = np.uint32(0)
    for sample in range(len(row) - 1):
        row[sample], is_plain = _genotype(four_bytes(text, at + 4 * sample), alt)
        unusual = np.uint32(unusual | (not is_plain))
    return not unusual


@helper
def _has_reads(text: Array, at: int, length: int, of_reads: int) -> bool:
    """Whether each field that is flagged in `of_reads` has whole numbers, and one above zero."""
    call = load(text, at)
    end = _BIT << np.uint64(length)
    colons = bits_equal(call, splat(_COLON))
    below_colon = bits_below(call, splat(_COLON))
    positive = below_colon & ~bits_below(call, splat(_ONE))
    odd = ~(positive | colons | bits_equal(call, splat(_ZERO)) | bits_equal(call, splat(_COMMA)))
    within = end - _BIT
    ends = colons & within | end
    # A sum carries any bit of a field as far as that field's end.
    sound = (~ends + (positive & within)) & ~(~ends + (odd & within)) & ends
    # Usually all are sound but the first, which is GT.
    if sound == ends & (ends - _BIT):
        return True
    has_reads = True
    while of_reads:
        later = ends & (ends - _BIT)
        has_reads &= (of_reads & 1 == 0) | (sound & (ends ^ later) != 0)
        ends = later
        of_reads >>= 1
    return has_reads


@helper
def _fields_of_reads(fields: Array) -> int:
    """A bit for each that could show a call to have no reads; or -1, if all must be parsed."""
    flags = 0
    for field in range(1, len(fields)):
        if fields[field] in (GT, FT) or field >= BYTE_LANES - 1:
            return -1
        flags |= int(fields[field] not in (0, GQ)) << field
    return flags


@helper
def _leave(stretches: Array, count: int, record: int, first: int, stop: int, at: int) -> int:
    stretches[count, 0] = record
    stretches[count, 1] = first
    stretches[count, 2] = stop
    stretches[count, 3] = at
    return count + 1


@kernel
def read_usual_calls(
    text: Array, records: Array, roles: Array, has_limits: bool, dosages: Array, stretches: Array
) -> int:
    """Fill in their `dosages`. Returns the number of `stretches` that are left for `read_calls`.

    `has_limits` is whether a call needs more than one read, or some quality.
    """
    samples = dosages.shape[1]
    count = 0
    for record in range(len(records)):
        facts = records[record]
        at = facts[START]
        end = facts[END]
        alt = facts[ALT]
        fields = roles[facts[FORMAT]]
        row = dosages[record]
        of_reads = _fields_of_reads(fields)
        is_sound = not (facts[FAILED] or facts[UNREAD])
        is_plain = fields[0] == GT and alt <= 1 and is_sound and facts[PAIRS] < 0
        is_bare = is_plain and end - at == 4 * samples - 1
        sample = 0
        if is_bare and _read_bare_calls(text, at, alt, row):
            sample = samples - 1
            at += 4 * sample
        # Each later record may need a stretch.
        room = len(stretches) - (len(records) - record)
        if is_plain and of_reads >= 0 and not has_limits:
            while sample < samples - 1 and at + BYTE_LANES <= len(text) and count < room:
                length = lowest_bit(bits_equal(load(text, at), splat(_TAB)))
                if length == BYTE_LANES or at + length >= end:
                    break
                call = four_bytes(text, at)
                if call >> 24 == _COLON:
                    call = np.uint32(call ^ (_COLON ^ _TAB) << 24)
                dosage, is_usual = _genotype(call, alt)
                is_usual &= dosage < 0 or _has_reads(text, at, length, of_reads)
                row[np.uint64(sample)] = dosage
                if not is_usual:
                    count = _leave(stretches, count, record, sample, sample + 1, at)
                at += length + 1
                sample += 1
        count = _leave(stretches, count, record, sample, samples, at)
    return count
