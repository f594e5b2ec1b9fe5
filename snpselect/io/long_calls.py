"""Tables with a call to a line, in any order, as a matrix."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Bools, Ints, spans
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.limits import check_shape
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, counted, notice, warn
from snpselect.io.assembly import assemble_parsed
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
        found = pc.index_in(column.dictionary, self.names)
        if found.null_count:
            self.names = pa.concat_arrays([self.names, column.dictionary.filter(pc.is_null(found))])
            found = pc.index_in(column.dictionary, self.names)
        return numbers(found.take(column.indices))


class LongCalls:
    """A byte for each sample and marker, or two for many alleles, is held until the last line."""

    def __init__(self, sheet: Sheet, columns: LongColumns, coding: Letters) -> None:
        self.sheet = sheet
        self.columns = columns
        self.coding = coding
        self.samples = Numbering()
        self.markers = Numbering()
        # Pairs of allele codes, each as one number. The first stands for _NO_CALL.
        self.pairs = Numbering(pa.array([0], pa.uint32()))
        self.calls = np.empty((0, 0), np.uint8)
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
        self.calls = self.calls[: len(self.samples.names), : len(self.markers.names)]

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
        if len(self.pairs.names) + _NO_CALL > self._conflict:
            self._widen()
        codes = codes.astype(self.calls.dtype)
        shape = len(self.samples.names), len(self.markers.names)
        check_shape(shape[1], shape[0], shape[0] * shape[1])
        growth = [
            (0, max(need - have, have // 2) if need > have else 0)
            for need, have in zip(shape, self.calls.shape, strict=True)
        ]
        if np.any(growth):
            self.calls = np.pad(self.calls, growth)
        flat = self.calls.reshape(-1)
        places = rows.astype(np.int64) * self.calls.shape[1] + columns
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

    @property
    def _conflict(self) -> int:
        """The code of a call whose repeats disagree."""
        return int(np.iinfo(self.calls.dtype).max)

    def _widen(self) -> None:
        widest = np.uint16(2**16 - 1)
        if len(self.pairs.names) + _NO_CALL > widest:
            raise SnpselectError(f"{self.sheet.path} has too many kinds of call to be genotypes.")
        self.calls = np.where(self.calls == self._conflict, widest, self.calls)

    def _alleles(self) -> Array:
        """By code."""
        table = np.zeros(self._conflict + 1, np.uint32)
        table[_NO_CALL : _NO_CALL + len(self.pairs.names)] = numbers(self.pairs.names)
        return table.view(np.uint16).reshape(-1, 2)

    def per_sample(self) -> Ints:
        """How many markers each has a line for."""
        return np.array([np.count_nonzero(row) for row in self.calls], int)

    def state_repeats(self) -> None:
        path = self.sheet.path
        repeats = self.lines - int(self.per_sample().sum())
        by_sample = [int(np.count_nonzero(row == self._conflict)) for row in self.calls]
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
        for part in spans(len(self.calls), BLOCK_VALUES // max(self.calls.shape[1], 1)):
            # Once the first block has shown a symbol to be no allele, it is cleared in the rest.
            block = alleles.view(np.uint32)[:, 0].take(self.calls[part])
            self.coding.add(block[..., None].view(np.uint16))
            for symbol in {"-", "0"} - self.coding.codes.doubtful:
                alleles[alleles == self.coding.codes.symbols.get(symbol, 0)] = 0
        samples = self.samples.names.to_pylist()
        dataset = assemble_parsed(path, self.coding.finish(path), samples, self.markers.names, {})
        return replace(dataset, roles=long_roles(self.sheet, self.columns))


def long_roles(sheet: Sheet, columns: LongColumns) -> dict[str, list[str]]:
    used = {"sample ID": [columns.sample], "marker ID": [columns.marker], "value": columns.calls}
    unused = sorted(set(range(len(sheet.header))) - {at for each in used.values() for at in each})
    roles = {role: [sheet.header[at] for at in each] for role, each in used.items()}
    others = [sheet.header[at] for at in unused if sheet.header[at]]
    return roles | ({ANNOTATION: others} if others else {})
