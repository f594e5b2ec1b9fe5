"""Cells as alleles, and alleles as dosages."""

import re
import threading
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Bools
from snpselect.core.markers import numbers
from snpselect.io.tables.values import MISSING_WORDS, BadCellError
from snpselect.loci.biallelic.packing import MISSING, Dosages

CALL = r"^(?i)([ACGTBDI0N\-]{2}|[ACGTBDIN0\-.]+[/|:_ ][ACGTBDIN0\-.]+|[ACGTRYSWKMBHN]|[+\-]{2})$"
_SINGLE = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "H": "AB"}
_NO_ALLELE = {*MISSING_WORDS, "N", "-9", "-1"}
_ALLELE = re.compile(r"[ACGT]+|[BDI+*]|\d+")
_MOST_SYMBOLS = 2**16 - 1


class AlleleCodes:
    """Gives each allele symbol a small number, and a missing one zero."""

    def __init__(self, missing: Sequence[str] = ()) -> None:
        self.symbols: dict[str, int] = {"": 0}
        self.lock = threading.Lock()
        self.missing = _NO_ALLELE | {word.upper() for word in missing}

    def of_symbol(self, cell: str) -> int:
        symbol = cell.strip().upper().removesuffix(".0")
        if symbol in self.missing or not symbol.lstrip("0"):
            return 0
        if not _ALLELE.fullmatch(symbol) or len(self.symbols) == _MOST_SYMBOLS:
            raise BadCellError(cell, "is not an allele. If it means missing, add --missing")
        return self.symbols.setdefault(symbol.lstrip("0"), len(self.symbols))

    def of_call(self, cell: str) -> tuple[int, int]:
        """AG, A/G, an IUPAC letter, or Genepop's 0102."""
        call = cell.strip().upper()
        if call in self.missing:
            return 0, 0
        halves = re.split(r"[/|:_ ]", call)
        if len(halves) == 1:
            call = _SINGLE.get(call, call * 2 if len(call) == 1 else call)
            if len(call) == 2 or (call.isdigit() and len(call) % 2 == 0):
                halves = [call[: len(call) // 2], call[len(call) // 2 :]]
        try:
            first, second = map(self.of_symbol, halves)
        except (BadCellError, ValueError):
            raise BadCellError(
                cell, "is not a genotype. If it means missing, add --missing"
            ) from None
        return first, second

    def pairs(self, cells: pa.StringArray, rows: int, columns_per_locus: int) -> Array:
        """Rows × loci × 2."""
        encoded = cells.dictionary_encode()
        decode = self.of_call if columns_per_locus == 1 else self.of_symbol
        with self.lock:
            table = np.array([decode(cell) for cell in encoded.dictionary.to_pylist()], np.uint16)
        return table.take(numbers(encoded.indices), axis=0).reshape(rows, -1, 2)

    def column(self, codes: Array) -> pa.StringArray:
        return pa.array([None, *list(self.symbols)[1:]], pa.string()).take(codes)


class Loci:
    """The alleles met so far at some markers. The first is `ref`; dosages count the second."""

    def __init__(self, count: int) -> None:
        self.alleles = np.zeros((2, count), np.uint16)
        self.too_many: Bools = np.zeros(count, bool)
        self.half_calls = 0

    def dosages(self, pairs: Array) -> Dosages:
        """Samples × markers, from samples × markers × 2."""
        first, second = np.ascontiguousarray(pairs[..., 0]), np.ascontiguousarray(pairs[..., 1])
        ref, alt = self.alleles
        for slot in (ref, alt):
            for half in (first, second):
                unset = np.flatnonzero(slot == 0)
                seen = half if len(unset) == len(slot) else half.take(unset, axis=1)
                new = seen * (seen != ref[unset])
                slot[unset] = new[(new > 0).argmax(axis=0), np.arange(len(unset))]
        called, counted = np.zeros((2, *first.shape), np.int8)
        for half in (first, second):
            known = half > 0
            other = half != ref
            self.too_many |= (known & other & (half != alt)).any(axis=0)
            called += known
            counted += other
        self.half_calls += int(np.count_nonzero(called == 1))
        return counted | (called < 2) * np.int8(MISSING)
