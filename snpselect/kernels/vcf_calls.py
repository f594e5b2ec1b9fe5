"""The sample columns of VCF records, as dosages."""

from collections.abc import Callable
from functools import cache

from snpselect.core.arrays import Array

# The keys of FORMAT that are read, as `roles` numbers them from 1.
KEYS = ("GT", "DP", "MIN_DP", "GQ", "AD", "PL", "FT", "NR", "LAD", "GL")
GT, _DP, _MIN_DP, GQ, _AD, _PL, FT, _NR, _LAD, _GL = range(1, len(KEYS) + 1)
# The places in `tally`.
HALF, HAPLOID, POLYPLOID, OTHER_ALLELE, SHALLOW, DOUBTFUL, FILTERED, WITH_DEPTH, WITH_GQ = range(9)
DROPOUT = 9
TALLIES = 10
# The columns of `records`. ALT is the allele that is counted, or 0 if it has none. PAIRS is its
# row in `pairs`, if all of its alleles are wanted, or -1.
START, END, FORMAT, ALT, ALLELES, FAILED, UNREAD, PAIRS = range(8)
# With fewer reads, a heterozygote shows one allele alone over a tenth of the time.
FEWEST_FOR_A_HOMOZYGOTE = 5
_TAB, _SPACE, _COMMA, _DOT, _SLASH, _ZERO, _NINE, _COLON, _BAR = b"\t ,./09:|"
_P, _A, _S = b"PAS"
_MISSING = -1
_HIGHEST = 10**8
# In phred, what a read says against a genotype that lacks its allele (a base is wrong once in a
# hundred), and against a heterozygote.
_WRONG_READ, _HALF_READ = 20, 3
_HIGHEST_PHRED = 255
# Below this, running it as Python is quicker than loading numba.
_FEWEST_BYTES_TO_COMPILE = 2**15


def compiled_for(size: int, function: Callable[..., int]) -> Callable[..., int]:
    """One of this module's functions, for text of this many bytes."""
    return _compiled(function) if is_worth_compiling(size) else function


def is_worth_compiling(size: int) -> bool:
    return size >= _FEWEST_BYTES_TO_COMPILE


@cache
def _compiled(function: Callable[..., int]) -> Callable[..., int]:
    from snpselect.kernels.jit import kernel

    return kernel(function)


def find_cells(text: memoryview, starts: Array, ends: Array, edges: Array) -> int:
    """Fill `edges`: lines × cells × (start, end). The last cell takes the rest of its line.

    Returns -1, or else the first line with a cell that is empty or absent.
    """
    last = edges.shape[1] - 1
    for line in range(len(starts)):
        at = int(starts[line])
        end = int(ends[line])
        while end > at and text[end - 1] == _SPACE:
            end -= 1
        for cell in range(last + 1):
            begin = at
            if cell == last:
                at = end
            while at < end and text[at] != _TAB:
                at += 1
            if at <= begin:
                return line
            edges[line, cell, 0] = begin
            edges[line, cell, 1] = at
            at += 1
    return -1


def read_calls(
    text: memoryview,
    stretches: Array,
    records: Array,
    roles: Array,
    limits: tuple[int, int, bool],
    dosages: Array,
    pairs: Array,
    phred: Array,
    tally: Array,
) -> int:
    """Fill `dosages` (records × samples), and `phred` (those × genotypes) unless it is empty.

    Only the `stretches` are read: each is a record, a range of samples, and its first byte.
    `pairs` (some records × samples × 2) start at -1, which a haploid call's second stays.
    `roles` is formats × fields. `limits` are the least depth, the least GQ, and whether filters
    count. Returns -1, or else the flat place of the first call that is malformed or absent; or, if
    a record has too many, -2 less its number.
    """
    least_depth, least_quality, heeds_filters = limits
    samples = dosages.shape[1]
    for stretch in range(len(stretches)):
        record = int(stretches[stretch, 0])
        stop = int(stretches[stretch, 2])
        at = int(stretches[stretch, 3])
        end = int(records[record, END])
        alt = int(records[record, ALT])
        alleles = int(records[record, ALLELES])
        fields = roles[records[record, FORMAT]]
        # Where no ALT is real, the likelihoods are for a placeholder.
        other = max(alt, 1)
        heterozygote = other * (other + 1) // 2
        slot = int(records[record, PAIRS])
        for sample in range(stretches[stretch, 1], stop):
            if at > end:
                return record * samples + sample
            first = second = depth = least = quality = reads = -1
            none = one = two = highest = -1
            ploidy = ref_reads = alt_reads = counts = likelihoods = field = index = 0
            failed = records[record, FAILED] != 0
            after = 0
            # A value at a time, to the end of this sample's column.
            while after != _TAB:
                role = fields[field] if field < len(fields) else 0
                begin = at
                value = -1
                while at < end and _ZERO <= text[at] <= _NINE:
                    value = min(max(value, 0) * 10 + text[at] - _ZERO, _HIGHEST)
                    at += 1
                digits = at - begin
                after = _TAB
                while at < end:
                    byte = text[at]
                    is_phase = role == GT and byte in (_SLASH, _BAR)
                    if is_phase or byte in (_TAB, _COLON, _COMMA):
                        after = byte
                        break
                    if role == _GL and _ZERO < byte <= _NINE:
                        value = 1  # All that matters is whether it is zero.
                    at += 1
                length = at - begin
                is_dot = length == 1 and text[begin] == _DOT
                at += 1

                if role == GT:
                    # From VCF 4.4, the first allele may have a mark of phase too.
                    if length == 0 and index == 0 and after in (_SLASH, _BAR):
                        index += 1
                        continue
                    if not (is_dot or 0 < digits == length) or value >= alleles or after == _COMMA:
                        return record * samples + sample
                    first = value if ploidy == 0 else first
                    second = value
                    ploidy += 1
                elif role == _DP:
                    depth = value
                elif role in (_MIN_DP, _NR, _LAD):
                    least = max(least, 0) + value if value >= 0 else least
                elif role == GQ:
                    quality = value
                elif role == _AD and value >= 0:
                    counts += 1
                    reads = max(reads, 0) + value
                    ref_reads = value if index == 0 else ref_reads
                    alt_reads = value if index == other else alt_reads
                elif role == _PL and value >= 0:
                    likelihoods += 1
                    highest = max(highest, value)
                    none = value if index == 0 else none
                    one = value if index == heterozygote else one
                    two = value if index == heterozygote + other else two
                elif role == _GL and length > 0 and not is_dot:
                    likelihoods += 1
                    highest = max(highest, value, 0)
                elif role == FT and heeds_filters and length > 0 and not is_dot:
                    passes = length == 4 and text[begin] == _P and text[begin + 1] == _A
                    failed |= not (passes and text[begin + 2] == text[begin + 3] == _S)
                index += 1
                if after == _COLON:
                    field += 1
                    index = 0

            if counts == 1 and alt > 0:  # VarScan's AD is of the ALT alone.
                reads = -1
                ref_reads = 0
            depth = depth if depth >= 0 else reads if reads >= 0 else least
            # What a call says of its own reads outweighs its record's INFO.
            is_unread = records[record, UNREAD] and depth < 0 and highest <= 0
            if reads == 0 or (likelihoods > 1 and highest == 0) or is_unread:
                depth = 0
            tally[WITH_DEPTH] += depth >= 0
            tally[WITH_GQ] += quality >= 0
            dosage = _MISSING
            if ploidy > 2:
                tally[POLYPLOID] += 1
            elif first < 0 or second < 0:
                tally[HALF] += max(first, second) >= 0
            elif failed:
                tally[FILTERED] += 1
            elif 0 <= depth < least_depth:
                tally[SHALLOW] += 1
            elif 0 <= quality < least_quality:
                tally[DOUBTFUL] += 1
            elif slot >= 0:
                # No likelihoods are kept here for a model to weigh.
                is_shallow = len(phred) > 0 and 0 <= depth < FEWEST_FOR_A_HOMOZYGOTE
                if is_shallow and first == second and ploidy == 2:
                    tally[DROPOUT] += 1
                else:
                    pairs[slot, sample, 0] = first
                    pairs[slot, sample, 1] = second if ploidy == 2 else _MISSING
            elif (first > 0 and first != alt) or (second > 0 and second != alt):
                tally[OTHER_ALLELE] += 1
            else:
                tally[HAPLOID] += ploidy == 1
                dosage = int(first > 0) + int(second > 0)
            dosages[record, sample] = dosage

            if len(phred) and dosage != _MISSING and ploidy == 2:
                if min(none, one, two) < 0:
                    if reads < 0 and alt == 0:
                        ref_reads = max(depth, 0)
                    none = alt_reads * _WRONG_READ
                    one = (ref_reads + alt_reads) * _HALF_READ
                    two = ref_reads * _WRONG_READ
                lowest = min(none, one, two)
                phred[record, sample, 0] = min(none - lowest, _HIGHEST_PHRED)
                phred[record, sample, 1] = min(one - lowest, _HIGHEST_PHRED)
                phred[record, sample, 2] = min(two - lowest, _HIGHEST_PHRED)
        while at < end and text[at] == _TAB:
            at += 1
        if stop == samples and at < end:
            return -2 - record
    return -1
