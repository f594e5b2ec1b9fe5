"""Tables with a call to a line, in any order, as a matrix."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Bools, Ints
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.markers import numbers, positions_in
from snpselect.core.messages import SnpselectError, counted, notice, warn
from snpselect.io.assembly import assemble_parsed
from snpselect.io.scratch import ScratchMatrix
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.faults import cell_fault
from snpselect.io.tables.roles import ANNOTATION
from snpselect.io.tables.sheet import Cells, Sheet

# A call's code is 0 until a line gives it. Where two lines do, the higher of their codes stands.
_NO_CALL = 1
# Repeats of one sample seldom disagree; two samples under one ID often do.
_MOST_CONFLICTS, _FEWEST_CONFLICTS = 0.2, 3


class LongColumns(NamedTuple):
    sample: int
    marker: int
    # One column, or one for each allele.
    calls: tuple[int, ...]


class Numbering:
    """Numbers things in order of first appearance."""

    def __init__(self, first: pa.Array | None = None) -> None:
        self.names = pa.array([], pa.string()) if first is None else first

    def __call__(self, column: pa.DictionaryArray) -> Ints:
        words = column.dictionary
        found = self._as_before(words)
        if found is None:
            found = positions_in(pa.table({"marker": self.names}), words).copy()
            new = np.flatnonzero(found < 0)
            found[new] = len(self.names) + np.arange(len(new))
            if len(new):
                self.names = pa.concat_arrays([self.names, words.take(new)])
        return found.take(numbers(column.indices))

    def _as_before(self, words: pa.Array) -> Ints | None:
        """Sample after sample usually lists its markers in one order, and needs no hashing."""
        first = pc.index(self.names, words[0]).as_py()
        if first < 0:
            return None
        rows = (first + np.arange(len(words))) % len(self.names)
        return rows if self.names.take(rows) == words else None


class LongCalls:
    """A byte for each sample and marker, or two for many alleles, is kept until the last line.

    That is in memory, or in the folder `spill`.
    """

    def __init__(
        self, sheet: Sheet, columns: LongColumns, coding: Letters, spill: Path | None
    ) -> None:
        self.sheet = sheet
        self.columns = columns
        self.coding = coding
        self.spill = coding.rows.spill = spill
        self.samples = Numbering()
        self.markers = Numbering()
        # Pairs of allele codes, each as one number. The first stands for _NO_CALL.
        self.pairs = Numbering(pa.array([0], pa.uint32()))
        # Samples × markers, with room to spare.
        self.calls = ScratchMatrix((0, 0), np.uint8, spill)
        self.lines = 0
        self.controls = 0

    def read(self, is_control: Callable[[Cells], Bools] | None = None) -> None:
        def decode(cells: Cells) -> tuple[int, tuple[pa.DictionaryArray, ...]]:
            kept = cells.rows(np.flatnonzero(~is_control(cells))) if is_control else cells
            return len(cells) - len(kept), self._decode(kept) if len(kept) else ()

        for controls, block in self.sheet.decoded(decode):
            self.controls += controls
            if block:
                self._add(*block)

    def _decode(self, cells: Cells) -> tuple[pa.DictionaryArray, ...]:
        at = np.sort(self.columns.calls)
        values = cells.columns(at)
        pairs, unfit = self.coding.decode(values)
        if unfit.any():
            raise cell_fault(self.sheet, self.coding, values, at, unfit)
        names = [cells.encoded(column) for column in self.columns[:2]]
        keys = pairs.reshape(-1).view(np.uint32)
        is_call = keys > 0
        unnamed = np.zeros(len(cells), bool)
        for column, encoded in zip(self.columns[:2], names, strict=True):
            blank = numbers(encoded.indices) == pc.index(encoded.dictionary, "").as_py()
            if (blank & is_call).any():
                place = self.sheet.place(cells.line_numbers[(blank & is_call).argmax()], column)
                raise SnpselectError(f"{place}: a call has no name here. Fill it in.")
            unnamed |= blank
        if unnamed.any():  # Empty wells.
            kept = cells.rows(np.flatnonzero(~unnamed))
            return self._decode(kept) if len(kept) else ()
        return (*names, pa.array(keys).dictionary_encode())

    def _add(self, *block: pa.DictionaryArray) -> None:
        rows, columns = self.samples(block[0]), self.markers(block[1])
        codes = self.pairs(block[2]) + _NO_CALL
        self._make_room()
        calls = self.calls.values
        codes = codes.astype(calls.dtype)
        flat = calls.reshape(-1)
        places = rows * calls.shape[1] + columns
        before = flat[places]
        np.maximum.at(flat, places, codes)
        after = flat[places]
        self.lines += len(codes)
        if before.any() or (after != codes).any():
            # A/G is G/A.
            alleles = np.sort(self._alleles(), axis=1).view(np.uint32)[:, 0]
            for given in (before, codes):
                flat[places[(given > _NO_CALL) & (alleles[given] != alleles[after])]] = (
                    self._conflict
                )
        self.calls.release()

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.samples.names), len(self.markers.names)

    @property
    def _conflict(self) -> int:
        """The code of a call whose repeats disagree."""
        return int(np.iinfo(self.calls.values.dtype).max)

    def _make_room(self) -> None:
        """For every sample, marker and kind of call so far."""
        samples, markers = self._shape
        check_shape(markers, samples, 0 if self.spill else samples * markers)
        kinds = len(self.pairs.names) + _NO_CALL
        if kinds > np.iinfo(np.uint16).max:
            raise SnpselectError(f"{self.sheet.path} has too many kinds of call to be genotypes.")
        old, old_conflict = self.calls, self._conflict
        rows, columns = old.values.shape
        if samples <= rows and markers <= columns and kinds <= old_conflict:
            return
        shape = _room_for(samples, rows), _room_for(markers, columns)
        self.calls = ScratchMatrix(shape, np.min_scalar_type(kinds), self.spill)
        for part, block in old.blocks(rows, columns):
            target = self.calls.values[part, :columns]
            target[:] = block
            target[block == old_conflict] = self._conflict
            self.calls.release()

    def _blocks(self) -> Iterator[Array]:
        return (block for _, block in self.calls.blocks(*self._shape))

    def _alleles(self) -> Array:
        """By code."""
        table = np.zeros(self._conflict + 1, np.uint32)
        table[_NO_CALL : _NO_CALL + len(self.pairs.names)] = numbers(self.pairs.names)
        return table.view(np.uint16).reshape(-1, 2)

    def per_sample(self) -> Ints:
        """How many markers each has a line for."""
        return np.array([np.count_nonzero(row) for block in self._blocks() for row in block], int)

    def state_repeats(self) -> None:
        path = self.sheet.path
        repeats = self.lines - int(self.per_sample().sum())
        rows = (row for block in self._blocks() for row in block)
        by_sample = [int(np.count_nonzero(row == self._conflict)) for row in rows]
        conflicts = sum(by_sample)
        if conflicts >= max(_FEWEST_CONFLICTS, _MOST_CONFLICTS * repeats):
            worst = int(np.argmax(by_sample))
            raise SnpselectError(
                f"{path}: {conflicts:,} of {counted(repeats, 'repeated call')} disagree, most for "
                f"{self.samples.names[worst].as_py()!r}. Give each sample its own ID."
            )
        if self.controls:
            notice(
                f"{path}: {counted(self.controls, 'line')} of controls or omitted wells left out."
            )
        if conflicts:
            warn(
                f"{path}: repeats disagree at {counted(conflicts, 'call')}, which count as missing."
            )
        elif repeats:
            notice(f"{path}: {counted(repeats, 'repeated call')} merged.")

    def dataset(self) -> Dataset:
        path = self.sheet.path
        alleles = self._alleles()
        for codes in self._blocks():
            # Once the first block has shown a symbol to be no allele, it is cleared in the rest.
            block = alleles.view(np.uint32)[:, 0].take(codes)
            self.coding.add(block[..., None].view(np.uint16))
            for symbol in {"-", "0"} - self.coding.codes.doubtful:
                alleles[alleles == self.coding.codes.symbols.get(symbol, 0)] = 0
        samples = self.samples.names.to_pylist()
        dataset = assemble_parsed(path, self.coding.finish(path), samples, self.markers.names, {})
        return replace(dataset, roles=long_roles(self.sheet, self.columns))


def _room_for(needed: int, held: int) -> int:
    return held if needed <= held else max(needed, held + held // 2)


def long_roles(sheet: Sheet, columns: LongColumns) -> dict[str, list[str]]:
    used = {"sample ID": [columns.sample], "marker ID": [columns.marker], "value": columns.calls}
    unused = sorted(set(range(len(sheet.header))) - {at for each in used.values() for at in each})
    roles = {role: [sheet.header[at] for at in each] for role, each in used.items()}
    others = [sheet.header[at] for at in unused if sheet.header[at]]
    return roles | ({ANNOTATION: others} if others else {})
