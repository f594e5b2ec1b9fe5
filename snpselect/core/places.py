"""Where markers lie in the genome, and which are near each other."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Bools, Ints, MarkerRows
from snpselect.core.dataset import Dataset
from snpselect.core.markers import UNPLACED, chromosome_codes, numbers
from snpselect.core.messages import SnpselectError

# Chromosomes lie this far apart on one line, which is more than any length or distance.
_STRIDE = 2**40
# Of a draft genome's scaffolds, only so many can be drawn.
_MOST_CHROMOSOMES = 100


class Places(NamedTuple):
    """By marker: its first and last base, with all chromosomes laid along one line."""

    starts: Ints
    ends: Ints
    known: Bools

    @classmethod
    def of(cls, markers: pa.Table, ref_is_known: bool = True) -> Self:
        """Where either allele may be the genome's, an indel spans the longer."""
        if not {"chromosome", "position"} <= set(markers.column_names):
            nowhere = np.zeros(len(markers), int)
            return cls(nowhere, nowhere, nowhere > 0)
        plain, codes = chromosome_codes(markers["chromosome"])
        positions = numbers(markers["position"].fill_null(0))
        known = ~np.isin(plain, UNPLACED)[codes] & (positions > 0) & (positions < _STRIDE // 2)
        starts = np.unique(plain, return_inverse=True)[1][codes] * _STRIDE + positions * known
        if "ref" not in markers.column_names:
            return cls(starts, starts, known)
        lengths = numbers(pc.binary_length(markers["ref"]).fill_null(1))
        if not ref_is_known:
            first_alt = pc.list_element(pc.split_pattern(markers["alt"].fill_null(""), ","), 0)
            lengths = np.maximum(lengths, numbers(pc.binary_length(first_alt)))
        return cls(starts, starts + lengths - 1, known)

    def near(self, rows: MarkerRows, others: MarkerRows, distance: int) -> Ints:
        """For each of `rows`: how many of `others` have a base within `distance` of one of its."""
        others = others[self.known[others]]
        begun = np.searchsorted(np.sort(self.starts[others]), self.ends[rows] + distance, "right")
        ended = np.searchsorted(np.sort(self.ends[others]), self.starts[rows] - distance)
        return np.asarray((begun - ended) * self.known[rows])


def places_for(dataset: Dataset, need: str) -> Places:
    """`need` is the flag that can't do without them."""
    places = Places.of(dataset.markers, dataset.ref_is_known)
    if not places.known.any():
        raise SnpselectError(
            f"{dataset.name} gives its markers no chromosomes and positions, which {need} needs. "
            "Add them with --marker-map."
        )
    return places


class Spacing(NamedTuple):
    places: Places
    # In bases: the least between two markers.
    distance: int

    def crowding(self, rows: MarkerRows, others: MarkerRows) -> Ints:
        """For each of `rows`: how many of `others` are too near."""
        return self.places.near(rows, others, self.distance - 1)

    def clear_of(self, rows: MarkerRows, others: MarkerRows) -> Bools:
        return np.asarray(self.crowding(rows, others) == 0)

    def kept_in_turn(self, rows: MarkerRows) -> Bools:
        """For each of `rows`: whether it is clear of all earlier ones that were."""
        kept = np.zeros(len(rows), bool)
        for at in range(len(rows)):
            [kept[at]] = self.clear_of(rows[at : at + 1], rows[kept])
        return kept


def variants(markers: pa.Table) -> Bools:
    """By marker: whether it has a second allele, as far as the file says."""
    if "alt" not in markers.column_names:
        return np.ones(len(markers), bool)
    return numbers(markers["alt"].is_valid())


def neighbour_counts(markers: pa.Table, places: Places, distance: int) -> Ints:
    """By marker: the file's other variants within `distance`."""
    varies = variants(markers)
    near = places.near(np.arange(len(markers)), np.flatnonzero(varies), distance)
    return np.asarray(near - (varies & places.known))


def chromosome_ends(markers: pa.Table) -> dict[str, int]:
    """The last marker's position on each chromosome; of very many, on the longest."""
    places = Places.of(markers)
    rows = np.flatnonzero(places.known)
    if not len(rows):
        return {}
    codes, positions = np.divmod(places.starts[rows], _STRIDE)
    ends = np.zeros(codes.max() + 1, int)
    np.maximum.at(ends, codes, positions)
    example = np.zeros(len(ends), int)
    example[codes] = rows
    longest = np.argsort(-ends, kind="stable")[: min(np.count_nonzero(ends), _MOST_CHROMOSOMES)]
    names = markers["chromosome"].take(example[longest]).to_pylist()
    return dict(zip(names, ends[longest].tolist(), strict=True))
