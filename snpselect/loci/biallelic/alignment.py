"""Bringing a new file's alleles into a model's coding."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Bools
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import Alignment
from snpselect.core.markers import COMPLEMENT, column_or_none
from snpselect.core.messages import SnpselectError, counted, listing, notice, warn
from snpselect.core.reads import PHRED, READS
from snpselect.loci.biallelic.packing import MISSING, dosages_of, mirrored, pack

Alleles = tuple[str | None, str | None]
NUCLEOTIDES = "nucleotides"
NO_ALLELES = "dosages without alleles"


def align_alleles(dataset: Dataset, alignment: Alignment) -> tuple[Dataset, bool]:
    coding = _coding(dataset.markers)
    own_coding = _coding(alignment.markers)
    swapped = np.zeros(len(alignment.rows), bool)
    if NO_ALLELES not in (coding, own_coding):
        if coding != own_coding:
            raise SnpselectError(
                f"{dataset.name} has {coding}, and the model has {own_coding}: "
                f"one can't be turned into the other. Export the file with {own_coding}."
            )
        swapped, trusted = _match_alleles(dataset, alignment)
        alignment = alignment._replace(usable=trusted)
        alignment.require_enough(
            f"{dataset.name} has fitting alleles at", "Is it from the same chip or genome build?"
        )
    dosages = dosages_of(dataset, alignment.rows)
    dosages = mirrored(dosages, swapped[:, None])
    dosages[~alignment.usable] = MISSING
    memo: dict[object, object] = {}
    if (reads := dataset.memo.get(READS)) and reads.phred is not None:
        phred = reads.phred[alignment.rows]
        memo[PHRED] = np.where(swapped[:, None, None], phred[..., ::-1], phred)
    aligned = replace(dataset, markers=alignment.markers, matrix=pack(dosages), memo=memo)
    return aligned, coding == own_coding == NUCLEOTIDES


def _coding(markers: pa.Table) -> str:
    columns = [name for name in ("ref", "alt") if name in markers.column_names]
    symbols = {
        symbol for name in columns for symbol in pc.unique(markers[name]).to_pylist() if symbol
    }
    if not symbols:
        return NO_ALLELES
    if all(symbol.isdecimal() for symbol in symbols):
        return "numbered alleles"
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


def _match_alleles(dataset: Dataset, alignment: Alignment) -> tuple[Bools, Bools]:
    """By marker: whether it counts the other allele, and whether it can be trusted."""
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

    keys = np.array(alignment.markers["marker"].to_pylist(), object)
    ambiguous &= flipped.any()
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
    return swapped, alignment.usable & ~ambiguous & ~misfit
