"""Bringing a new file's alleles into a model's coding."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Bools
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import Alignment, with_genotypes
from snpselect.core.markers import COMPLEMENT, column_or_none
from snpselect.core.messages import SnpselectError, counted, listing, notice, warn
from snpselect.core.reads import PHRED, READS
from snpselect.loci.biallelic.packing import MISSING, Dosages, dosages_of, mirrored

Alleles = tuple[str | None, str | None]
NUCLEOTIDES = "nucleotides"
NUMBERED = "numbered alleles"
NO_ALLELES = "dosages without alleles"
# Each file gives these out in its own order. Higher numbers stand for bases, or are sizes.
_ARBITRARY = {"0", "1", "2"}


class MatchedSnps(NamedTuple):
    # A model's SNPs × samples.
    dosages: Dosages
    phred: Array | None
    # By SNP.
    usable: Bools
    # Whether any was on the other strand.
    flipped: bool
    # Whether the alleles' names show that the same ones are counted.
    vouched: bool


def align_alleles(dataset: Dataset, alignment: Alignment) -> tuple[Dataset, bool]:
    coding = shared_coding(dataset, alignment.markers)
    matched = match_snps(dataset, alignment, coding)
    require_fitting(dataset, alignment._replace(usable=matched.usable))
    aligned = with_genotypes(dataset, alignment.markers, matched.dosages)
    if matched.phred is not None:
        aligned.memo[PHRED] = matched.phred
    return aligned, matched.vouched


def shared_coding(dataset: Dataset, markers: pa.Table) -> str:
    """How a file and a model both name alleles, if both do."""
    coding = _coding(dataset.markers)
    own_coding = _coding(markers)
    if NO_ALLELES in (coding, own_coding):
        return NO_ALLELES
    if coding != own_coding:
        raise SnpselectError(
            f"{dataset.name} has {coding}, and the model has {own_coding}: "
            f"one can't be turned into the other. Export the file with {own_coding}."
        )
    return coding


def require_fitting(dataset: Dataset, alignment: Alignment) -> None:
    alignment.require_enough(
        f"{dataset.name} has fitting alleles at", "Is it from the same chip or genome build?"
    )


def match_snps(dataset: Dataset, alignment: Alignment, coding: str) -> MatchedSnps:
    swapped = np.zeros(len(alignment.rows), bool)
    usable = alignment.usable
    flipped = False
    if coding != NO_ALLELES:
        swapped, usable, flipped = _match_alleles(dataset, alignment)
    dosages = mirrored(dosages_of(dataset, alignment.rows), swapped[:, None])
    dosages[~usable] = MISSING
    phred = None
    if (reads := dataset.memo.get(READS)) and reads.phred is not None:
        phred = reads.phred[alignment.rows]
        phred = np.where(swapped[:, None, None], phred[..., ::-1], phred)
    all_fit = np.array_equal(usable, alignment.usable)
    by_number = coding == NUMBERED and all_fit and not _symbols(alignment.markers) <= _ARBITRARY
    return MatchedSnps(dosages, phred, usable, flipped, coding == NUCLEOTIDES or by_number)


def _symbols(markers: pa.Table) -> set[str]:
    columns = [name for name in ("ref", "alt") if name in markers.column_names]
    cells = {cell for name in columns for cell in pc.unique(markers[name]).to_pylist() if cell}
    return {symbol for cell in cells for symbol in cell.split(",")}


def _coding(markers: pa.Table) -> str:
    symbols = _symbols(markers)
    if not symbols:
        return NO_ALLELES
    if all(symbol.replace(".", "", 1).isdecimal() for symbol in symbols):
        return NUMBERED
    return "A/B alleles" if "B" in symbols and symbols <= {"A", "B"} else NUCLEOTIDES


def _alleles(markers: pa.Table) -> list[Alleles]:
    return list(zip(column_or_none(markers, "ref"), column_or_none(markers, "alt"), strict=True))


def _other_strand(pair: Alleles) -> Alleles:
    return COMPLEMENT.get(pair[0] or "", pair[0]), COMPLEMENT.get(pair[1] or "", pair[1])


def _fits(pair: Alleles, own: Alleles) -> bool:
    """Either side may know one allele only, or none."""
    return any(pair) and any(own) and len({*pair, *own} - {None}) <= 2


def _is_swapped(pair: Alleles, own: Alleles) -> bool:
    for side in (1, 0):
        if pair[side] and own[side]:
            return pair[side] != own[side]
    return set(pair) == set(own)


def _match_alleles(dataset: Dataset, alignment: Alignment) -> tuple[Bools, Bools, bool]:
    """By marker: whether it counts the other allele, and can be trusted. Whether any is flipped."""
    theirs = _alleles(dataset.markers.take(alignment.rows))
    ours = _alleles(alignment.markers)
    swapped, flipped, misfit, ambiguous = np.zeros((4, len(ours)), bool)
    for at in np.flatnonzero(alignment.usable):
        pair = theirs[at]
        fits = _fits(pair, ours[at])
        fits_other_strand = _fits(_other_strand(pair), ours[at])
        ambiguous[at] = fits and fits_other_strand and _other_strand(pair) != pair
        flipped[at] = fits_other_strand and not fits
        misfit[at] = any(pair) and not fits and not fits_other_strand
        swapped[at] = _is_swapped(_other_strand(pair) if flipped[at] else pair, ours[at])

    ambiguous &= flipped.any()
    state_strands(dataset, alignment.markers, flipped, ambiguous, misfit)
    return swapped, alignment.usable & ~ambiguous & ~misfit, bool(flipped.any())


def state_strands(
    dataset: Dataset, markers: pa.Table, flipped: Bools, ambiguous: Bools, misfit: Bools
) -> None:
    keys = np.array(markers["marker"].to_pylist(), object)
    if count := int(flipped.sum()):
        notice(f"{dataset.name}: {counted(count, 'marker')} on the other strand, complemented.")
    if ambiguous.any():
        warn(
            f"{dataset.name}: with strands in doubt, A/T and C/G markers count as missing: "
            f"{ambiguous.sum():,} ({listing(keys[ambiguous])})."
        )
    if misfit.any():
        warn(
            f"{dataset.name}: alleles fit the model on neither strand at "
            f"{counted(int(misfit.sum()), 'marker')} ({listing(keys[misfit], 20)}); "
            "they count as missing."
        )
