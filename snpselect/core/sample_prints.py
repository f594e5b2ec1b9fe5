"""Hashes of samples' values, by which they are known again under other IDs and in other files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import xxhash

from snpselect.core.arrays import (
    Array,
    Bools,
    Ints,
    MarkerRows,
    SampleRows,
    hashes_from_text,
    hashes_to_text,
    spread,
)
from snpselect.core.markers import allele_lists, positions_in

if TYPE_CHECKING:
    from snpselect.core.dataset import Dataset

# Fewer would not tell samples apart, and their hash could be undone by trying every genotype.
_FEWEST_MARKERS = 64
_MOST_MARKERS = 192


@dataclass(frozen=True)
class SamplePrints:
    """A hash for each of some samples, of its values at a few markers; or one for them all."""

    markers: tuple[str, ...]
    # The allele that was counted at each, where that is known.
    counted: tuple[str | None, ...]
    hashes: str

    @classmethod
    def of(cls, dataset: Dataset, rows: SampleRows, panel: Ints) -> tuple[Self, ...]:
        """At markers across the file, and at the panel's first, which a later file may keep."""
        prints = []
        for markers in (spread(dataset.n_markers, _MOST_MARKERS), np.sort(panel[:_FEWEST_MARKERS])):
            if len(markers) and len(rows):
                table = dataset.markers.take(markers)
                # Of many alleles, `ref` is the likeliest to be in another file too.
                counted = tuple(alleles[len(alleles) == 2] for alleles in allele_lists(table))
                hashes = _hashes(dataset, markers, counted)[rows]
                hashes = np.sort(hashes) if len(markers) >= _FEWEST_MARKERS else _as_one(hashes)
                names = tuple(table["marker"].to_pylist())
                prints.append(cls(names, counted, hashes_to_text(hashes)))
        return tuple(prints)

    def found_in(self, dataset: Dataset) -> Bools:
        """Which of its samples are among these."""
        nobody = np.zeros(len(dataset.samples), bool)
        markers = positions_in(dataset.markers, self.markers)
        if (markers < 0).any():
            return nobody
        hashes = _hashes(dataset, markers, self.counted)
        if len(markers) < _FEWEST_MARKERS:
            # The genotype counts of a single SNP can be the same by chance.
            varied = len(set(hashes)) > 3
            sets = (_as_one(hashes), _as_one(hashes[dataset.labelled]))
            return nobody | (self.hashes in map(hashes_to_text, sets) and varied)
        known, times = np.unique(hashes_from_text(self.hashes), return_counts=True)
        found = np.isin(hashes, known)
        # Where known samples share a print, as on fixed differences, new ones will share it too.
        by_chance = len(found) * times[times > 1].sum() / max(int(times.sum()), 1)
        return found if found.sum() > by_chance + 3 * np.sqrt(by_chance) else nobody

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def all_from_json(cls, record: dict[str, Any]) -> tuple[Self, ...]:
        prints = []
        for stored in record.get("sample_prints", ()):
            markers, counted = zip(
                *zip(stored["markers"], stored["counted"], strict=True), strict=True
            )
            hashes = hashes_to_text(hashes_from_text(stored["hashes"]))
            prints.append(cls(tuple(map(str, markers)), counted, hashes))
        return tuple(prints)


def _as_one(hashes: Array) -> Array:
    """A print of the whole set, in any order."""
    return np.array([xxhash.xxh3_64_intdigest(np.sort(hashes).data)], np.uint64)


def _hashes(dataset: Dataset, markers: MarkerRows, counted: Sequence[str | None]) -> Array:
    codes = dataset.loci.identity_codes(dataset, markers, counted)
    return np.array([xxhash.xxh3_64_intdigest(sample.data) for sample in codes], np.uint64)


@dataclass(frozen=True, eq=False)
class Choosers:
    """The samples that had a part in choosing some markers."""

    # Hashes of their IDs.
    ids: Array
    prints: tuple[SamplePrints, ...] = ()
    # False where a list of unknown origin had a part too.
    complete: bool = True
    # Hashes of the IDs of samples on which such a list looked chosen.
    suspects: Array = field(default_factory=lambda: np.empty(0, np.uint64))

    def among(self, dataset: Dataset) -> Bools:
        """Which of its samples are these, by ID or by value."""
        found = np.isin(dataset.sample_hashes, self.ids)
        if not found.all():
            for prints in self.prints:
                found |= prints.found_in(dataset)
        return found

    @classmethod
    def together(cls, parts: Iterable[Choosers]) -> Choosers:
        parts = list(parts)
        return cls(
            _union(part.ids for part in parts),
            tuple(dict.fromkeys(prints for part in parts for prints in part.prints)),
            all(part.complete for part in parts),
            _union(part.suspects for part in parts),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "sample_hashes": hashes_to_text(self.ids),
            "sample_prints": [prints.to_json() for prints in self.prints],
            "complete": self.complete,
            "suspects": hashes_to_text(self.suspects),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        ids = hashes_from_text(stored["sample_hashes"])
        prints = SamplePrints.all_from_json(stored)
        return cls(ids, prints, bool(stored["complete"]), hashes_from_text(stored["suspects"]))


def _union(hashes: Iterable[Array]) -> Array:
    return np.unique(np.concatenate([np.empty(0, np.uint64), *hashes]))
