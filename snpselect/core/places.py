"""Where markers lie in the genome, and which are near each other."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Bools, Ints, MarkerRows
from snpselect.core.markers import UNPLACED, numbers, plain_chromosome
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
        encoded = markers["chromosome"].fill_null("").combine_chunks().dictionary_encode()
        plain = np.array([plain_chromosome(name) for name in encoded.dictionary.to_pylist()], str)
        codes = numbers(encoded.indices)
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

    def require_some(self, name: str, need: str) -> Self:
        if not self.known.any():
            raise SnpselectError(
                f"{name} gives its markers no chromosomes and positions, which {need} needs. Add "
                "them with --marker-map."
            )
        return self

    def near(self, rows: MarkerRows, others: MarkerRows, distance: int) -> Ints:
        """For each of `rows`: how many of `others` have a base within `distance` of one of its."""
        others = others[self.known[others]]
        begun = np.searchsorted(np.sort(self.starts[others]), self.ends[rows] + distance, "right")
        ended = np.searchsorted(np.sort(self.ends[others]), self.starts[rows] - distance)
        return np.asarray((begun - ended) * self.known[rows])

    def spaced(self, rows: MarkerRows, distance: int) -> Bools:
        """For each of `rows`, in turn: whether it is so far from all earlier ones that were."""
        kept = np.zeros(len(rows), bool)
        for at in range(len(rows)):
            kept[at] = not self.near(rows[at : at + 1], rows[kept], distance - 1)[0]
        return kept


def variants(markers: pa.Table) -> Bools:
    """By marker: whether it has a second allele, as far as the file says."""
    if "alt" not in markers.column_names:
        return np.ones(len(markers), bool)
    return numbers(markers["alt"].is_valid())


def neighbour_counts(markers: pa.Table, places: Places, rows: MarkerRows, distance: int) -> Ints:
    """For each of `rows`: the file's other variants within `distance`."""
    varies = variants(markers)
    return np.asarray(
        places.near(rows, np.flatnonzero(varies), distance) - (varies & places.known)[rows]
    )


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
