"""Cells as alleles, and alleles as dosages."""

import re
import threading
from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Bools
from snpselect.core.markers import numbers
from snpselect.io.tables.numbers import MISSING_WORDS
from snpselect.loci.biallelic.packing import MISSING, Dosages

CALL = (
    r"^(?i)([ACGTBDI0N\-]{2}|[ACGTRYSWKMBDIHN]|[+\-]{2}"
    r"|([ACGTBDIN0\-.]+|\d+) ?[/|:_ ] ?([ACGTBDIN0\-.]+|\d+))$"
)
# What instruments write where they have no call.
FAILED_CALLS = (
    "NOCALL", "NO CALL", "NO_CALL", "UNCALLABLE", "UNDETERMINED", "UND", "NOAMP", "INV", "INVALID",
    "FAIL", "FAILED", "BAD", "DUPE", "SHORT", "UNUSED", "EMPTY", "MISSING", "NTC", "PRA", "---",
    "-9", "-1", "00",
)  # fmt: skip
_SINGLE = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "H": "AB"}
_ALLELE = r"[ACGT]+|[BDI+*]"
_BETWEEN = re.compile(r"\s*[/|:_]\s*|\s+")
_IN_WORDS = re.compile(r"^(HOMO|HETERO)ZYGOUS +|ALLELE *")
UNFIT = 2**16 - 1
# Of the loci that have `-` or `0`: with more than this share beside two alleles, it is no allele.
_MOST_BESIDE_TWO = 0.1


class AlleleCodes:
    """Gives each allele symbol a small number, a missing one zero, and anything else UNFIT.

    `doubtful` are symbols that are an allele in some files, and no call in others.
    """

    def __init__(
        self,
        missing: Sequence[str],
        doubtful: str = "",
        numbered: bool = True,
        single_letters: bool = True,
        respelled: Mapping[str, str] | None = None,
    ) -> None:
        self.symbols: dict[str, int] = {"": 0}
        self.lock = threading.Lock()
        named = {word.upper() for word in missing}
        self.doubtful = {symbol for symbol in doubtful if named.isdisjoint([symbol, 2 * symbol])}
        self.missing = {*MISSING_WORDS, *FAILED_CALLS, "N", "0", *named}
        self.allele = re.compile(_ALLELE + "|[0-9]+" * numbered)
        self.single_letters = single_letters
        self.respelled = respelled or {}

    def blank_copy(self) -> "AlleleCodes":
        other = copy(self)
        other.symbols = {"": 0}
        return other

    def of_symbol(self, cell: str) -> int:
        symbol = cell.strip().upper().removesuffix(".0")
        if symbol not in self.doubtful:
            if symbol in self.missing or not symbol.lstrip("0"):
                return 0
            if not self.allele.fullmatch(symbol) or len(self.symbols) == UNFIT:
                return UNFIT
            symbol = symbol.lstrip("0")
        return self.symbols.setdefault(symbol, len(self.symbols))

    def of_call(self, cell: str) -> tuple[int, int]:
        """AG, A/G, an IUPAC letter, or Genepop's 0102."""
        if re.fullmatch("(?i)([a-z])/?\\1", cell := cell.strip()) and cell[0] != cell[-1]:
            return UNFIT, UNFIT  # In `Aa`, case tells two alleles apart.
        call = _IN_WORDS.sub("", cell.upper())
        call = self.respelled.get(call, call)
        if call in self.missing and not (len(call) == 2 and set(call) <= self.doubtful):
            return 0, 0
        halves = _BETWEEN.split(call)
        if len(call) == 1 and (self.single_letters or call in "ACGTDI"):
            halves = list(_SINGLE.get(call, 2 * call))
        elif len(halves) == 1 and (len(call) == 2 or (call.isdigit() and len(call) % 2 == 0)):
            halves = [call[: len(call) // 2], call[len(call) // 2 :]]
        codes = [self.of_symbol(half) for half in halves] if len(halves) == 2 else [UNFIT]
        return (UNFIT, UNFIT) if UNFIT in codes else (codes[0], codes[1])

    def of_cells(self, cells: pa.StringArray, paired: bool) -> Array:
        """A code for each cell, or else two."""
        encoded = cells.dictionary_encode()
        decode = self.of_symbol if paired else self.of_call
        with self.lock:
            table = np.array([decode(cell) for cell in encoded.dictionary.to_pylist()], np.uint16)
        return table.take(numbers(encoded.indices), axis=0)

    def settle(self, pairs: Array, presumed: bool) -> None:
        """Judge the doubtful symbols by some calls (samples × loci × 2), and clear those that fail.

        An allele is seldom a third one and, unless it is `presumed`, shows in heterozygotes.
        """
        for symbol in sorted(self.doubtful):
            is_symbol = pairs == self.symbols.get(symbol, UNFIT)
            loci = np.flatnonzero(is_symbol.any(axis=(0, 2)))
            others = np.where(is_symbol[:, loci], 0, pairs[:, loci])
            highest = others.max(axis=(0, 2), keepdims=True, initial=0)
            beside_two = ((others > 0) & (others < highest)).any(axis=(0, 2))
            shown = presumed or (is_symbol[:, loci] & (others[..., ::-1] > 0)).any()
            shown |= symbol == "0" and self.are_binary()
            in_place = symbol != "0" or not any(map(str.isalpha, self.symbols))
            if not (shown and in_place) or beside_two.sum() > _MOST_BESIDE_TWO * len(loci):
                self.doubtful.discard(symbol)
                pairs[is_symbol] = 0

    def are_binary(self) -> bool:
        """Whether alleles are 0 and 1, as in a VCF."""
        return "0" in self.doubtful and self.symbols.keys() - {"", "-"} == {"0", "1"}

    def column(self, codes: Array) -> pa.StringArray:
        return pa.array([None, *list(self.symbols)[1:]], pa.string()).take(codes)


class Loci:
    """The alleles met so far at some markers. The first is `ref`; dosages count the second."""

    def __init__(self, count: int) -> None:
        self.alleles = np.zeros((2, count), np.uint16)
        self.too_many: Bools = np.zeros(count, bool)
        self.half_calls = np.zeros(count, np.int64)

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
        if (halves := called == 1).any():
            self.half_calls += halves.sum(axis=0)
        return counted | (called < 2) * np.int8(MISSING)
