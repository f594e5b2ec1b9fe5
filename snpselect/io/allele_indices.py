"""The one rule for calls that are given as allele numbers, in VCF and .pgen."""

from collections import Counter
from pathlib import Path

import numpy as np

from snpselect.core.arrays import Array
from snpselect.core.messages import counted, notice
from snpselect.loci.biallelic.packing import MISSING, Dosages

# In place of the second allele of a haploid call.
ABSENT = -2
_NOTES = {
    "half call": "read as missing",
    "polyploid call": "read as missing",
    "haploid call": "read as homozygous",
    "multi-allelic marker": "read as REF against the first ALT; calls with another ALT are missing",
}


def dosages_from(first: Array, second: Array, tally: Counter[str]) -> Dosages:
    """Count the first ALT allele. Negative numbers are missing alleles."""
    haploid = second == ABSENT
    second = np.where(haploid, first, second)
    tally["haploid call"] += int(np.count_nonzero(haploid & (first >= 0)))
    tally["half call"] += int(np.count_nonzero((first < 0) != (second < 0)))
    return np.where((first | second) & ~1, MISSING, first + second).astype(np.int8)


def report_tally(path: Path, tally: Counter[str]) -> None:
    for what, outcome in _NOTES.items():
        if tally[what]:
            notice(f"{path}: {counted(tally[what], what)} {outcome}.")
