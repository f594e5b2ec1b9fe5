"""Which of a large file's markers a model may want. Matching them comes later."""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Bools, Ints
from snpselect.core.markers import aliases, allele_lists, column_or_none, numbers
from snpselect.io.request import KnownNames

# A marker with no name of its own, or a shared one, has its position in its key.
_PLACED_KEY = re.compile(r"(?:(.*)@)?[^:]*:(\d{1,18})")


class Wanted:
    def __init__(self, known: KnownNames) -> None:
        placed = list(filter(None, map(_PLACED_KEY.match, known.markers)))
        names = [*known.markers, *(match[1] for match in placed if match[1])]
        self.names = aliases(pa.array(names, pa.string()))[0]
        columns = (column_or_none(known.sites, name) for name in ("marker", "position"))
        sites = list(zip(*columns, allele_lists(known.sites), strict=True))
        places = [int(match[2]) for match in placed] + [site[1] for site in sites if site[1]]
        # The last is past any real one.
        self.positions = np.unique([*places, np.iinfo(np.int64).max])
        # By name, and by position.
        self.alleles: dict[object, set[str]] = defaultdict(set)
        for name, position, alleles in sites:
            self.alleles[name].update(filter(None, alleles))
            self.alleles[position].update(filter(None, alleles))

    def among(self, names: pa.StringArray, starts: Ints, ends: Ints) -> Bools:
        """By name, or by a position from start to end on any chromosome."""
        found = self.positions[np.searchsorted(self.positions, starts)] <= ends
        words, owners = aliases(names)
        found[owners[numbers(pc.is_in(words, self.names))]] = True
        return np.asarray(found)

    def alleles_at(self, name: str, position: int) -> set[str]:
        keys = [*name.split(";"), position]
        return next((self.alleles[key] for key in keys if key in self.alleles), set())
