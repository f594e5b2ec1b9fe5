"""What some rows show of each column: whether it is empty, text, values or a count of rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Bools, Floats, Ints, spread
from snpselect.core.markers import numbers
from snpselect.io.tables.alleles import CALL
from snpselect.io.tables.numbers import NUMBER, matching, plain_numbers, spelled
from snpselect.io.tables.sheet import Cells

_SURVEYED_CELLS = 4000
# With fewer rows, values may count up, or look like years, by chance.
_FEWEST_ROWS = 4
_YEARS = (1900, 2100)


class Survey:
    """Each distinct word is looked at once. `places` are the rows' positions in the table."""

    def __init__(self, flat: pa.StringArray, places: Ints, missing: Sequence[str]) -> None:
        encoded = pc.utf8_trim_whitespace(flat).dictionary_encode()
        self.words = words = encoded.dictionary
        self.codes = numbers(encoded.indices).reshape(len(places), -1)
        self.places = places
        # By word.
        self.numbers = plain_numbers(words)
        plain = ~np.isnan(self.numbers)
        self.absent = spelled(words, missing)
        self.numeric = plain.copy()
        self.numeric[~plain] = matching(words.filter(~plain), NUMBER)
        self.calls = np.zeros(len(words), bool)
        self.calls[~plain] = matching(words.filter(~plain), CALL)

    @classmethod
    def of(cls, cells: Cells, missing: Sequence[str]) -> Survey:
        places = spread(len(cells), max(_FEWEST_ROWS, _SURVEYED_CELLS // cells.width))
        return cls(cells.rows(places).flat, places, missing)

    @classmethod
    def of_column(cls, column: pa.StringArray, missing: Sequence[str]) -> Survey:
        """Of rows that have something, from the first to the last."""
        present = np.flatnonzero(~spelled(column, missing))
        places = present[spread(len(present), _SURVEYED_CELLS // 2)] if len(present) else [0]
        return cls(column.take(places), np.array(places), missing)

    def count(self, which: Bools) -> Ints:
        """By column: the cells that are not missing, and are among these words."""
        return np.asarray((which & ~self.absent)[self.codes].sum(axis=0))

    @cached_property
    def present(self) -> Ints:
        return self.count(~self.absent)

    @cached_property
    def values(self) -> Floats:
        """Rows × columns, with NaN for anything but a number."""
        return np.where(self.absent, np.nan, self.numbers)[self.codes]

    @cached_property
    def holds_text(self) -> Bools:
        return np.asarray(2 * self.count(self.numeric | self.calls) < self.present)

    @cached_property
    def whole(self) -> Bools:
        whole = self.count(self.numbers == self.numbers.round())
        return np.asarray((whole == self.present) & (whole >= _FEWEST_ROWS))

    def counts_rows(self) -> Bools:
        offsets = self.values - self.places[:, None]
        return np.asarray(self.whole & (np.fmax.reduce(offsets) == np.fmin.reduce(offsets)))

    def rises(self) -> Bools:
        """As row numbers do once rows have been dropped."""
        return np.asarray(self.whole & (np.diff(self.values, axis=0) > 0).all(axis=0))

    def holds_years(self) -> Bools:
        years = self.count((self.numbers >= _YEARS[0]) & (self.numbers <= _YEARS[1]))
        return np.asarray(self.whole & (years == self.present))
