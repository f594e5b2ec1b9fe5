"""The sequence around markers, with the data's other variants masked."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import MarkerRows
from snpselect.core.dataset import Dataset
from snpselect.core.markers import COMPLEMENT, allele_lists, chromosome_key
from snpselect.core.messages import SnpselectError, counted, listing, remark, warn
from snpselect.core.places import Places, places_for, variants
from snpselect.io.fasta import sequences

_BASES = re.compile("[ACGT]+")
_MARKERS_NAMED = 20
UNPLACED, UNDECIDED, NO_CHROMOSOME, NO_BASES, OTHER_STRAND, MISMATCH = (
    "have no position",
    "are indels whose alleles both fit the genome, and only a VCF says which is REF",
    "are on chromosomes that it lacks, or names otherwise",
    "have alleles that are not bases",
    "match it only on the other strand",
    "do not match its bases, or lie where it has none",
)
# These say nothing against the genome.
_NO_MISFITS = UNPLACED, UNDECIDED


class Site(NamedTuple):
    # Why it has no sequence, or empty.
    fault: str
    sequence: str | None = None
    neighbours: int | None = None
    # Its chromosome in the FASTA file: the name, and the length.
    chromosome: str | None = None
    length: int | None = None


def sites_of(dataset: Dataset, rows: MarkerRows, fasta: Path, flank: int) -> dict[int, Site]:
    """By row."""
    dataset.loci.require_alleles(dataset, "--fasta")
    places = places_for(dataset, "--fasta")
    table = dataset.markers.take(rows)
    chromosomes, positions = (table[name].to_pylist() for name in ("chromosome", "position"))
    by_chromosome = defaultdict(list)
    for row, name, position, alleles in zip(
        rows.tolist(), chromosomes, positions, allele_lists(table), strict=True
    ):
        if places.known[row]:
            by_chromosome[chromosome_key(name)].append((row, position, alleles))
    sites = {row: Site(NO_CHROMOSOME if places.known[row] else UNPLACED) for row in rows.tolist()}
    others = _Variants(dataset, places)
    strict = dataset.ref_is_known
    for key, name, bases in sequences(fasta, by_chromosome.keys()):
        for row, position, alleles in by_chromosome[key]:
            site = _site(bases, position - 1, alleles, strict, flank, others.around(row, flank))
            sites[row] = site._replace(chromosome=name, length=len(bases))
    return sites


class _Variants:
    def __init__(self, dataset: Dataset, places: Places) -> None:
        rows = np.flatnonzero(variants(dataset.markers) & places.known)
        self._places = places
        self._rows = rows[np.argsort(places.starts[rows], kind="stable")]
        self._starts = places.starts[self._rows]
        self._longest = int((places.ends - places.starts).max())

    def around(self, row: int, flank: int) -> list[tuple[int, int]]:
        """The first and last bases of those that may be in reach, counted from this one's first."""
        start = self._places.starts[row]
        reach = flank + self._longest
        first, last = np.searchsorted(self._starts, [start - reach, start + reach + 1])
        near = self._rows[first:last]
        near = near[near != row]
        spans = self._places.starts[near] - start, self._places.ends[near] - start
        return list(zip(*(each.tolist() for each in spans), strict=True))


def _site(
    bases: str,
    start: int,
    alleles: list[str | None],
    strict: bool,
    flank: int,
    others: list[tuple[int, int]],
) -> Site:
    """`start` counts from zero."""
    named = [allele.upper() for allele in alleles if allele and allele != "*"]
    if len(named) < 2 or not all(map(_BASES.fullmatch, named)):
        return Site(NO_BASES)

    def is_there(allele: str) -> bool:
        return bases[start : start + len(allele)].upper() == allele

    fitting = list(filter(is_there, named[:1] if strict else named))
    if len(fitting) > 1:
        return Site(UNDECIDED)
    if not fitting:
        turned = is_there(COMPLEMENT.get(named[0], "?")) or (
            not strict and is_there(COMPLEMENT.get(named[1], "?"))
        )
        return Site(OTHER_STRAND if turned else MISMATCH)
    [reference] = fitting
    before = min(flank, start)
    window = list(bases[start - before : start + len(reference) + flank])
    neighbours = 0
    for first, last in others:
        masked = range(max(first + before, 0), min(last + before + 1, len(window)))
        window[masked.start : max(masked.stop, masked.start)] = "N" * len(masked)
        neighbours += bool(masked)
    named.sort(key=lambda allele: allele != reference)
    left, right = "".join(window[:before]), "".join(window[before + len(reference) :])
    return Site("", f"{left}[{'/'.join(named)}]{right}", neighbours)


def require_same_genome(
    dataset: Dataset, rows: MarkerRows, sites: dict[int, Site], fasta: Path
) -> None:
    by_fault = _by_fault(dataset, rows, sites)
    faults = [
        f"{len(names):,} of {len(rows):,} markers {fault}: {listing(names, _MARKERS_NAMED)}."
        for fault, names in by_fault.items()
        if fault not in ("", *_NO_MISFITS)
    ]
    if not faults:
        return
    advice = (
        "Give the genome build of the data, and alleles on its forward strand. If only these few "
        "are wrong, replace them with `panel --refill` and --failed."
    )
    if lacking := [row for row in rows.tolist() if sites[row].fault == NO_CHROMOSOME]:
        absent = dataset.markers["chromosome"].take(lacking).unique().to_pylist()
        advice = f"Name {listing(absent)} alike in both files. {advice}"
    raise SnpselectError(f"{fasta} does not fit {dataset.name}. {' '.join(faults)} {advice}")


def state_sequences(dataset: Dataset, rows: MarkerRows, sites: dict[int, Site], flank: int) -> None:
    by_fault = _by_fault(dataset, rows, sites)
    for fault in filter(by_fault.__contains__, _NO_MISFITS):
        warn(
            f"{len(by_fault[fault]):,} of {len(rows):,} markers {fault}. They have no sequence: "
            f"{listing(by_fault[fault], _MARKERS_NAMED)}."
        )
    if crowded := sum(bool(sites[row].neighbours) for row in rows.tolist()):
        remark(
            f"{crowded:,} of {counted(len(by_fault['']), 'sequence')} hold another variant, masked "
            f"as N. `panel --clear-flank {flank}` leaves such markers out."
        )


def _by_fault(dataset: Dataset, rows: MarkerRows, sites: dict[int, Site]) -> dict[str, list[str]]:
    names = defaultdict(list)
    markers = dataset.markers["marker"].take(rows).to_pylist()
    for row, name in zip(rows.tolist(), markers, strict=True):
        names[sites[row].fault].append(name)
    return names
