"""Bringing a new file's alleles into a model's coding, where either has more than SNPs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, Ints
from snpselect.core.dataset import Dataset
from snpselect.core.genotypes import alleles_of, genotypes_of
from snpselect.core.locus_type import FEWEST_IN_A_BATCH, Alignment, with_genotypes
from snpselect.core.markers import COMPLEMENT, allele_lists
from snpselect.core.messages import SnpselectError, counted, listing, notice, remark
from snpselect.core.reads import PHRED, READS
from snpselect.loci.biallelic.alignment import (
    NO_ALLELES,
    NUCLEOTIDES,
    match_snps,
    require_fitting,
    shared_coding,
    state_strands,
)
from snpselect.loci.biallelic.packing import MISSING, allele_rows
from snpselect.loci.multiallelic.batch_checks import require_known_alleles, require_same_sizes

Names = Sequence[str | None]
_OTHER_STRAND = str.maketrans(COMPLEMENT)


class _Locus(NamedTuple):
    """In the new file."""

    names: Names
    # 2 × samples.
    alleles: Ints

    @property
    def copies(self) -> dict[str, int]:
        """Of the alleles that some sample has."""
        found = np.bincount(self.alleles[self.alleles >= 0], minlength=len(self.names))
        return {
            name: count
            for name, count in zip(self.names, found.tolist(), strict=False)
            if name and count
        }

    def among(self, own: Names, other: int) -> Ints:
        """Its genotypes, with `other` for an allele that is not one of these."""
        codes = [own.index(name) if name and name in own else other for name in self.names]
        return genotypes_of(*np.array([*codes, MISSING])[self.alleles])

    def of_samples(self, rows: Ints) -> _Locus:
        return self._replace(alleles=self.alleles[:, rows])

    def flipped(self) -> _Locus:
        return self._replace(names=[name and _flipped(name) for name in self.names])


def align_loci(dataset: Dataset, alignment: Alignment) -> tuple[Dataset, bool]:
    markers = alignment.markers
    several = allele_rows(markers).several
    coding = shared_coding(dataset, markers)
    theirs = dataset.markers.take(alignment.rows)
    if coding == NO_ALLELES and (several | allele_rows(theirs).several)[alignment.usable].any():
        raise SnpselectError(
            f"{dataset.name} and the model must both name their alleles, since some loci have more "
            "than two. Dosages can't stand for those."
        )
    genotypes = dataset.genotypes(alignment.rows).astype(np.int32)
    genotypes[~alignment.usable] = MISSING
    usable = alignment.usable.copy()

    def part(kept: Bools) -> Alignment:
        return alignment._replace(
            markers=markers.filter(kept), rows=np.arange(kept.sum()), usable=usable[kept]
        )

    snps = _as_snps(dataset, theirs.filter(~several), genotypes[~several], part(~several).markers)
    if (reads := dataset.memo.get(READS)) and reads.phred is not None:
        snps.memo[READS] = replace(reads, phred=reads.phred[alignment.rows[~several]])
    matched = match_snps(snps, part(~several), coding)
    genotypes[~several] = matched.dosages
    usable[~several] = matched.usable

    own: Sequence[Names] = allele_lists(markers.filter(several))
    loci = _loci(theirs.filter(several), genotypes[several])
    if alignment.profile:
        require_same_sizes(dataset.name, alignment, [locus.copies for locus in loci])
        for name, rows in alignment.batches.items():
            copies = [locus.of_samples(rows).copies for locus in loci]
            require_same_sizes(f"{dataset.name}: {name!r}", alignment, copies)
    if coding == NUCLEOTIDES:
        if READS in dataset.memo:
            loci, own = _padded_alike(loci, own)
        loci, usable[several] = _on_one_strand(dataset, part(several), loci, own, matched.flipped)
    for at, locus, names in zip(np.flatnonzero(several), loci, own, strict=True):
        genotypes[at] = locus.among(names, len(names)) if usable[at] else MISSING
    require_fitting(dataset, alignment._replace(usable=usable))
    _state_new_alleles(dataset, part(several), genotypes[several], own)

    aligned = with_genotypes(dataset, markers, genotypes)
    if matched.phred is not None:
        aligned.memo[PHRED] = np.zeros((*genotypes.shape, 3), matched.phred.dtype)
        aligned.memo[PHRED][~several] = matched.phred
    return aligned, matched.vouched or bool(several.all())


def _loci(markers: pa.Table, genotypes: Ints) -> list[_Locus]:
    return list(
        map(_Locus, allele_lists(markers), np.stack(alleles_of(genotypes), axis=1), strict=True)
    )


def _flipped(allele: str) -> str:
    return allele.translate(_OTHER_STRAND)[::-1]


def _as_snps(dataset: Dataset, theirs: pa.Table, genotypes: Ints, own: pa.Table) -> Dataset:
    """Where the model has a SNP, two alleles are kept: the model's if it can, on either strand."""
    if "ref" not in theirs.column_names:
        return with_genotypes(dataset, theirs, genotypes)
    alleles = allele_lists(theirs)
    more = np.flatnonzero([len(names) > 2 for names in alleles])
    wanted = allele_lists(own.take(more))
    called = (genotypes >= 0).sum(axis=1)
    for at, locus, names in zip(
        more, _loci(theirs.take(more), genotypes[more]), wanted, strict=True
    ):
        copies = locus.copies
        commonest = sorted(copies, key=copies.__getitem__, reverse=True)
        strands = (names, [name and _flipped(name) for name in names])
        known = max(strands, key=lambda each: sum(copies.get(name or "", 0) for name in each))
        kept = [name for name in commonest if name in known or not all(known)] or commonest
        alleles[at] = [*kept, None, None][:2]
        genotypes[at] = locus.among(alleles[at], MISSING)
    if (lost := called - (genotypes >= 0).sum(axis=1)).any():
        examples = listing(own["marker"].filter(lost > 0)[:6].to_pylist())
        notice(
            f"{dataset.name}: {counted(int(lost.sum()), 'call')} with an allele that the model's "
            f"SNP lacks, and so missing ({examples})."
        )
    ref, alt = (pa.array([names[side] for names in alleles], pa.string()) for side in (0, 1))
    table = pa.table({"marker": theirs["marker"], "ref": ref, "alt": alt})
    return with_genotypes(dataset, table, genotypes)


def _padded_alike(loci: list[_Locus], own: Sequence[Names]) -> tuple[list[_Locus], list[Names]]:
    """A VCF pads a record's alleles to its longest deletion, which differs from file to file."""

    def padded(names: Names, other_ref: str | None) -> Names:
        ref = names[0] or ""
        tail = other_ref[len(ref) :] if other_ref and other_ref.startswith(ref) else ""
        return [name and name + tail for name in names]

    both = list(zip(loci, own, strict=True))
    return (
        [locus._replace(names=padded(locus.names, names[0])) for locus, names in both],
        [padded(names, locus.names[0]) for locus, names in both],
    )


def _on_one_strand(
    dataset: Dataset, alignment: Alignment, loci: list[_Locus], own: Sequence[Names], doubt: bool
) -> tuple[list[_Locus], Bools]:
    """And which are usable. `doubt` says that some SNP was on the other strand."""
    plain, turned, present = np.zeros((3, len(loci)), int)
    for at, (locus, names) in enumerate(zip(loci, own, strict=True)):
        copies = locus.copies
        present[at] = sum(copies.values())
        plain[at] = sum(count for name, count in copies.items() if name in names)
        turned[at] = sum(count for name, count in copies.items() if _flipped(name) in names)
    enough = present >= 2 * FEWEST_IN_A_BATCH
    # A new allele in one or two samples may be a known one's complement by chance.
    doubt |= bool(((plain == 0) & (turned > 0) & enough).any() or turned.sum() > plain.sum())
    flipped = (turned > plain) & doubt
    ambiguous = (turned == plain) & (plain > 0) & doubt
    misfit = (plain == 0) & ~flipped & enough
    state_strands(dataset, alignment.markers, flipped, ambiguous, misfit)
    loci = [locus.flipped() if flip else locus for locus, flip in zip(loci, flipped, strict=True)]
    return loci, alignment.usable & ~ambiguous & ~misfit


def _state_new_alleles(
    dataset: Dataset, alignment: Alignment, genotypes: Ints, own: Sequence[Names]
) -> None:
    listed = np.array([len(names) for names in own], int)[:, None]
    new = sum((alleles == listed).sum(axis=1) for alleles in alleles_of(genotypes))
    if not np.any(new):
        return
    copies = 2 * int((genotypes >= 0).sum())
    if alignment.profile:
        require_known_alleles(dataset, int(np.sum(new)), copies)
    names = alignment.markers["marker"].filter(np.greater(new, 0))
    remark(
        f"{dataset.name}: {np.sum(new):,} of {copies:,} allele copies are new to the model, at "
        f"{counted(len(names), 'locus')} ({listing(names[:6].to_pylist())}). They favour no class."
    )
