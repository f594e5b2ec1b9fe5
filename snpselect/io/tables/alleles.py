"""Cells as alleles, and alleles as dosages."""

import re
import threading
from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Bools, Ints, flagged, spans
from snpselect.core.dataset import BLOCK_VALUES, Matrix
from snpselect.core.limits import check_shape
from snpselect.core.markers import numbers
from snpselect.io.tables.numbers import MISSING_WORDS
from snpselect.io.tables.words import encoded_words
from snpselect.loci.biallelic.packing import MISSING, Dosages, unpack

CALL = (
    r"^(?i)([ACGTBDI0N\-]{2}|[ACGTRYSWKMBDIHN]|[+\-]{2}"
    r"|([ACGTBDIN0\-.]+|\d+(\.\d)?) ?[/|:_ ] ?([ACGTBDIN0\-.]+|\d+(\.\d)?))$"
)
# What instruments write where they have no call.
FAILED_CALLS = (
    "NOCALL", "NO CALL", "NO_CALL", "UNCALLABLE", "UNDETERMINED", "UND", "NOAMP", "INV", "INVALID",
    "FAIL", "FAILED", "BAD", "DUPE", "SHORT", "UNUSED", "EMPTY", "MISSING", "NTC", "PRA", "---",
    "-9", "-1", "00",
)  # fmt: skip
_SINGLE = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "H": "AB"}
# A haplotype may have gaps, and a repeat's last unit may be short, as in 9.3.
ALLELE = r"[-*]*[ACGT][ACGT*-]*|[BDI+*]"
_SIZE = r"[0-9]+(\.[1-9])?"
# A haplotype with a base that was not called.
PARTLY_CALLED = r"[ACGT*-]*[NX][ACGTNX*-]*"
_BETWEEN = re.compile(r"\s*[/|:_]\s*|\s+|(?<=\d\d)[,-] ?(?=\d\d)")
_IN_WORDS = re.compile(r"^(HOMO|HETERO)ZYGOUS +|ALLELE *")
UNFIT = 2**16 - 1
_TWO_SIZES = 6
# Of the loci that have `-` or `0`: with more than this share beside two alleles, it is no allele.
_MOST_BESIDE_TWO = 0.1
# Of its carriers. A code for no call is nearly always doubled.
_FEWEST_HETEROZYGOUS = 0.3
# For each half call: a haploid locus may have so many whole ones, typed by mistake.
_MOST_STRAYS = 0.1
# While a locus with many alleles is being read.
_BYTES_A_CALL = 24


class AlleleCodes:
    """Gives each allele symbol a small number, a missing one zero, and anything else UNFIT.

    `doubtful` are symbols that are an allele in some files, and no call in others.
    `lone_sizes` says that a call's two sizes are written apart, so a short number is one allele.
    """

    def __init__(
        self,
        missing: Sequence[str],
        doubtful: str = "",
        numbered: bool = True,
        single_letters: bool = True,
        respelled: Mapping[str, str] | None = None,
        lone_sizes: bool = False,
    ) -> None:
        self.symbols: dict[str, int] = {"": 0}
        self.lock = threading.Lock()
        named = {word.upper() for word in missing}
        self.doubtful = {symbol for symbol in doubtful if named.isdisjoint([symbol, 2 * symbol])}
        self.missing = {*MISSING_WORDS, *FAILED_CALLS, "N", "0", *named}
        self.allele = re.compile(ALLELE + f"|{_SIZE}" * numbered)
        self.single_letters = single_letters
        self.respelled = respelled or {}
        self.lone_sizes = lone_sizes

    def blank_copy(self) -> AlleleCodes:
        other = copy(self)
        other.symbols = {"": 0}
        return other

    def of_symbol(self, cell: str) -> int:
        symbol = cell.strip().upper().removesuffix(".0")
        if symbol not in self.doubtful:
            if symbol in self.missing or not symbol.lstrip("0"):
                return 0
            if len(symbol) > 1 and re.fullmatch(PARTLY_CALLED, symbol):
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
        if self.lone_sizes and re.fullmatch(r"\d{1,3}(\.\d)?", call):
            code = self.of_symbol(call)
            return code, code * (code == UNFIT)
        if len(call) == _TWO_SIZES - 1 and call.isdigit():  # A spreadsheet drops a leading zero.
            call = call.zfill(_TWO_SIZES)
        halves = _BETWEEN.split(call)
        if len(call) == 1 and (self.single_letters or call in "ACGTDI"):
            halves = list(_SINGLE.get(call, 2 * call))
        elif len(halves) == 1 and (len(call) == 2 or (call.isdigit() and len(call) % 2 == 0)):
            halves = [call[: len(call) // 2], call[len(call) // 2 :]]
        codes = [self.of_symbol(half) for half in halves] if len(halves) == 2 else [UNFIT]
        return (UNFIT, UNFIT) if UNFIT in codes else (codes[0], codes[1])

    def of_cells(self, cells: pa.StringArray, paired: bool) -> Array:
        """A code for each cell, or else two."""
        encoded = encoded_words(cells)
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
            is_third = int(beside_two.sum()) > _MOST_BESIDE_TWO * len(loci)
            if is_third and symbol == "0" and {"1", "2"} <= self.symbols.keys():
                is_third = not _is_among_many(is_symbol[:, loci], others)
            if not (shown and in_place) or is_third:
                self.doubtful.discard(symbol)
                pairs[is_symbol] = 0

    def are_binary(self) -> bool:
        """Whether alleles are 0 and 1, as in a VCF."""
        return "0" in self.doubtful and self.symbols.keys() - {"", "-"} == {"0", "1"}

    def column(self, codes: Array) -> pa.StringArray:
        return pa.array([None, *list(self.symbols)[1:]], pa.string()).take(codes)


def _is_among_many(is_symbol: Bools, others: Array) -> bool:
    """Whether it is in heterozygotes as an allele would be, where loci are numbered from zero."""
    diploid = (others[..., 1] > 0).any(axis=0)
    beside_another = is_symbol & (others[..., ::-1] > 0)
    carriers = is_symbol[:, diploid].any(axis=2).sum()
    return bool(beside_another[:, diploid].sum() > _FEWEST_HETEROZYGOUS * carriers)


class Loci:
    """The alleles met so far at some markers. The first is `ref`; dosages count the second."""

    def __init__(self, count: int) -> None:
        self.alleles = np.zeros((2, count), np.uint16)
        self.too_many: Bools = np.zeros(count, bool)
        self.half_calls = np.zeros(count, np.int64)
        self.samples = 0
        self.has_homozygotes = self.has_heterozygotes = False
        # Calls with a third allele, and half calls: their samples, markers and pairs of codes.
        self.odd_calls: list[tuple[Ints, Ints, Array]] = []

    def dosages(self, pairs: Array) -> Dosages:
        """Samples × markers, from samples × markers × 2. An odd call is missing, and kept apart."""
        first, second = np.ascontiguousarray(pairs[..., 0]), np.ascontiguousarray(pairs[..., 1])
        ref, alt = self.alleles
        for slot in (ref, alt):
            for half in (first, second):
                unset = np.flatnonzero(slot == 0)
                seen = half if len(unset) == len(slot) else half.take(unset, axis=1)
                new = seen * (seen != ref[unset])
                slot[unset] = new[(new > 0).argmax(axis=0), np.arange(len(unset))]
        called, counted = np.zeros((2, *first.shape), np.int8)
        third = np.zeros(first.shape, bool)
        for half in (first, second):
            known = half > 0
            other = half != ref
            third |= known & other & (half != alt)
            called += known
            counted += other
        halves = called == 1
        if not self.has_homozygotes:
            self.has_homozygotes = bool((first == second)[called == 2].any())
            self.has_heterozygotes |= bool((first != second)[called == 2].any())
        if (odd := third | halves).any():
            self.too_many |= third.any(axis=0)
            self.half_calls += halves.sum(axis=0)
            samples, markers = (each.astype(np.int32) for each in flagged(odd))
            self.odd_calls.append((self.samples + samples, markers, pairs[samples, markers]))
        self.samples += len(pairs)
        return counted | ((called < 2) | third) * np.int8(MISSING)

    def odd_loci(
        self, packed: Matrix, start: int, may_be_haploid: bool, doubling: bool
    ) -> tuple[Ints, Array]:
        """Those that a dosage can't hold, and their loci × samples × 2 codes.

        Its loci are the rows of `packed` from `start`. `doubling` says that the file gives a
        homozygote's allele once.
        """
        rows = np.flatnonzero(self.too_many | (self.half_calls > 0) & (may_be_haploid or doubling))
        whole_calls = [
            (unpack(packed[start + rows[part]], self.samples) >= 0).sum(axis=1)
            for part in spans(len(rows), BLOCK_VALUES // max(self.samples, 1))
        ]
        few = np.concatenate([np.empty(0), *whole_calls]) < _MOST_STRAYS * self.half_calls[rows]
        rows = rows[self.too_many[rows] | few | doubling]
        check_shape(len(rows), self.samples, _BYTES_A_CALL * len(rows) * self.samples)
        ref, alt = self.alleles[:, rows]
        by_dosage = np.array([[ref, ref], [ref, alt], [alt, alt], [0 * ref, 0 * ref]])
        pairs = by_dosage[
            unpack(packed[start + rows], self.samples), :, np.arange(len(rows))[:, None]
        ]
        places = np.full(len(self.too_many), -1)
        places[rows] = np.arange(len(rows))
        for samples, markers, codes in self.odd_calls:
            kept = places[markers] >= 0
            pairs[places[markers[kept]], samples[kept]] = codes[kept]
        pairs = np.where(pairs[..., :1] == 0, pairs[..., ::-1], pairs)
        first, second = np.moveaxis(pairs, 2, 0)
        if doubling:
            second[second == 0] = first[second == 0]
            self.half_calls[rows] = 0
            return rows, pairs
        is_haploid = (second > 0).sum(axis=1) < _MOST_STRAYS * self.half_calls[rows]
        is_haploid &= may_be_haploid
        pairs[np.where(is_haploid[:, None], (second > 0) & (second != first), second == 0)] = 0
        second[is_haploid] = 0
        self.half_calls[rows[is_haploid]] = 0
        return rows, pairs
