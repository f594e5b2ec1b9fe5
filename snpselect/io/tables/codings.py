"""What a table's cells can stand for: numbers, dosages or allele letters."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Bools
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, notice
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.tables.alleles import FAILED_CALLS, UNFIT, AlleleCodes, Loci
from snpselect.io.tables.matrices import ParsedMatrix, Rows
from snpselect.io.tables.numbers import (
    MISSING_WORDS,
    NUMBER,
    NumberParser,
    matching,
    plain_numbers,
    spelled,
)
from snpselect.io.tables.odd_loci import OddLoci
from snpselect.io.tables.sheet import Cells
from snpselect.io.tables.words import encoded_words
from snpselect.loci.biallelic.packing import MISSING

MISSING_DOSAGES = (-9, -1)
VCF_CALLS = {f"{a}{bar}{b}": str(a + b) for a in (0, 1) for b in (0, 1) for bar in "/|"}
# PLINK 2's default --hard-call-threshold.
HARD_CALL_DISTANCE = 0.1
# Plain dosages have far fewer spellings.
_FIRST_WORDS = 100
_CELLS_TO_SETTLE = 2**13


class Coding(ABC):
    """Decodes blocks of cells, on several threads at once, and then stacks them in order."""

    # What each cell should be, for a message.
    noun: str
    # Whether a locus takes two columns.
    paired = False
    takes_any_number = False
    missing: tuple[str, ...]

    def __init__(self, settings: InputSettings, samples_in_rows: bool) -> None:
        self.settings = settings
        self.rows = Rows(samples_in_rows)

    @abstractmethod
    def fits(self, words: pa.StringArray) -> Bools:
        """Which look like its values, whether or not they then decode."""

    @abstractmethod
    def decode(self, cells: Cells) -> tuple[Array, Bools]:
        """The block, and which cells are neither a value nor missing."""

    def decode_rows(self, cells: Cells, values: Cells) -> tuple[Array, Bools]:
        """`values` are some columns of `cells`, whose others may say how to read them."""
        return self.decode(values)

    def add(self, block: Array) -> None:
        self.rows.add(block)

    @abstractmethod
    def finish(self, path: Path) -> ParsedMatrix: ...

    def problem(self, cell: str) -> str | None:
        """Its own words for an unfit cell, with the cure."""
        return None


class Numbers(Coding):
    noun = "a number"
    takes_any_number = True
    parser: NumberParser | None = None

    def __init__(self, settings: InputSettings, samples_in_rows: bool) -> None:
        super().__init__(settings, samples_in_rows)
        self.missing = (*MISSING_WORDS, *settings.missing)

    def fits(self, words: pa.StringArray) -> Bools:
        return matching(words, rf"{NUMBER}|^(?i)[+-]?inf(inity)?$")

    def _parsed(self, words: pa.StringArray) -> tuple[Array, Bools]:
        if self.parser is None:
            missing = self.missing[len(MISSING_WORDS) :]
            head = words.take(np.arange(0, len(words), len(words) // _CELLS_TO_SETTLE | 1))
            self.parser = NumberParser(head, missing, self.settings.decimal)
        return self.parser(words)

    def decode(self, cells: Cells) -> tuple[Array, Bools]:
        if cells.typed is None:
            values, unfit = self._parsed(cells.flat)
            return values.reshape(len(cells), -1), unfit
        values = cells.typed.flatten()
        unfit = np.isinf(values)
        texts = np.flatnonzero(np.isnan(values))
        values[texts], unfit[texts] = self._parsed(cells.flat.take(texts))
        # Beside stored numbers, a few of text with a comma may be slips as well as decimals.
        if 2 * len(texts) < len(values) and not self.settings.decimal:
            unfit[texts] |= matching(cells.flat.take(texts), ",")
        return values.reshape(len(cells), -1), unfit

    def finish(self, path: Path) -> ParsedMatrix:
        return ParsedMatrix("expression", self.rows.stacked())

    def problem(self, cell: str) -> str | None:
        if cell.casefold().startswith("undet"):
            return "is a qPCR non-detect, which is no missing value. Add --input-format qpcr"
        if re.fullmatch(r"(?i)n[./]?d\.?|und|neg(ative)?|>.*", cell) and self.takes_any_number:
            return "is no number. For Cts, add --input-format qpcr; or name it in --missing"
        if self.parser and self.parser.decimal == "comma" and "," in cell and "." not in cell:
            return "is text among stored numbers. Correct it, or add --decimal comma"
        return self.parser.problem(cell) if self.parser else None


def may_be_dosages(values: Array) -> Bools:
    return np.asarray(((values >= 0) & (values <= 2)) | np.isin(values, MISSING_DOSAGES))


class Dosages(Numbers):
    """`respelled` gives a format's own codes. `guessed` says that only its values name its kind."""

    noun = "a dosage from 0 to 2"
    takes_any_number = False

    def __init__(
        self,
        settings: InputSettings,
        samples_in_rows: bool,
        guessed: bool = False,
        respelled: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(settings, samples_in_rows)
        self.missing = (*self.missing, *FAILED_CALLS)
        self.guessed = guessed
        # Nothing but a dosage can be imputed, and only one that is known for a dosage.
        self.rounds = not guessed and respelled is None
        self.respelled = VCF_CALLS if respelled is None else respelled
        self.seen: set[float] = set()
        self.rounded = False

    def _respelled(self, words: pa.StringArray) -> pa.StringArray:
        codes = pa.array(self.respelled, pa.string())
        meanings = pa.array(self.respelled.values(), pa.string())
        return pc.coalesce(meanings.take(pc.index_in(pc.ascii_upper(words), codes)), words)

    def fits(self, words: pa.StringArray) -> Bools:
        values = plain_numbers(self._respelled(words))
        return np.asarray(may_be_dosages(values) | spelled(words, self.missing))

    def decode(self, cells: Cells) -> tuple[Array, Bools]:
        encoded = encoded_words(cells.flat)
        words = self._respelled(pc.utf8_trim_whitespace(encoded.dictionary))
        values, unfit = self._parsed(words)
        self.seen.update({-1, 0, 1, 2} & set(plain_numbers(words[:_FIRST_WORDS]).tolist()))
        absent = np.isnan(values) | np.isin(values, MISSING_DOSAGES)
        values = np.where(absent | unfit, 0, values)
        distance = np.abs(values - values.round())
        unfit |= (values < 0) | (values > 2) | ((distance > 0) & (not self.rounds))
        self.rounded |= bool(distance[~unfit].any())
        absent |= unfit | (distance > HARD_CALL_DISTANCE + 1e-9)
        dosages = np.where(absent, MISSING, values.round()).astype(np.int8)
        codes = numbers(encoded.indices)
        block = dosages.take(codes).reshape(len(cells), -1)
        return block, unfit.take(codes) if unfit.any() else unfit

    def finish(self, path: Path) -> ParsedMatrix:
        if self.guessed and self.seen - {0} == {-1, 1}:
            raise SnpselectError(
                f"{path}: '-1' may be missing, or a genotype in -1/0/1 coding. "
                "Recode to 0/1/2, or add --kind genotypes if it is missing."
            )
        if self.rounded:
            notice(
                f"{path}: dosages are rounded, and missing if over {HARD_CALL_DISTANCE} from a "
                "whole number."
            )
        return ParsedMatrix("genotypes", self.rows.stacked())

    def problem(self, cell: str) -> str | None:
        if not self.guessed or not matching(pa.array([cell]), NUMBER)[0]:
            return None
        if cell in ("3", "4") and 0 not in self.seen:
            return (
                "is no dosage. If alleles are numbered, with two columns to a locus, add "
                "--columns-per-locus 2; if they are counts, add --kind expression"
            )
        imputed = matching(pa.array([cell]), r"^[01][.,]\d+$")[0]
        cure = "they are imputed dosages, add --kind genotypes" if imputed else None
        return (
            "is no dosage, in a table that looks like genotypes. "
            f"If {cure or f'it means missing, add --missing={cell}'}; "
            "if they are counts, add --kind expression"
        )


class Letters(Coding):
    """`presumed` says that the format has the doubtful symbols of `codes` as alleles.

    `may_be_haploid` says that it gives a haploid locus as one whose second alleles are all missing.
    """

    def __init__(
        self,
        settings: InputSettings,
        samples_in_rows: bool,
        codes: AlleleCodes,
        paired: bool = False,
        presumed: bool = False,
        may_be_haploid: bool = False,
    ) -> None:
        super().__init__(settings, samples_in_rows)
        self.codes = codes
        self.paired = paired
        self.presumed = presumed
        self.may_be_haploid = may_be_haploid
        self.noun = "an allele" if paired else "a genotype"
        self.missing = tuple(word for word in codes.missing if word not in codes.doubtful)
        self.loci: list[Loci] = []

    def fits(self, words: pa.StringArray) -> Bools:
        # Numbered apart, since other columns' words are no alleles of this file.
        codes = self.codes.blank_copy().of_cells(words, self.paired)
        return np.asarray(codes.reshape(len(words), -1)[:, 0] != UNFIT)

    def coded(self, cells: Cells, by_allele: bool) -> tuple[Array, Bools]:
        codes = self.codes.of_cells(cells.flat, by_allele)
        unfit = np.zeros(1, bool)
        if codes.max(initial=0) == UNFIT:
            unfit = (codes if by_allele else codes[:, 0]) == UNFIT
            codes[unfit] = 0
        return codes, unfit

    def decode(self, cells: Cells) -> tuple[Array, Bools]:
        codes, unfit = self.coded(cells, self.paired)
        return codes.reshape(len(cells), -1, 2), unfit

    def settle(self, pairs: Array) -> None:
        self.codes.settle(pairs, self.presumed)

    def add(self, block: Array) -> None:
        in_rows = self.rows.samples_in_rows
        pairs = block if in_rows else block.transpose(1, 0, 2)
        if not self.loci:
            self.settle(pairs)
        if not self.loci or not in_rows:
            self.loci.append(Loci(pairs.shape[1]))
            if self.codes.are_binary():
                self.loci[-1].alleles[:] = [[self.codes.symbols[symbol]] for symbol in "01"]
        dosages = self.loci[-1].dosages(pairs)
        self.rows.add(dosages if in_rows else np.ascontiguousarray(dosages.T))

    def finish(self, path: Path) -> ParsedMatrix:
        loci = self.loci or [Loci(0)]
        ref, alt = map(self.codes.column, np.concatenate([each.alleles for each in loci], axis=1))
        matrix = self.rows.stacked()
        doubling = self._gives_homozygotes_once()
        if doubling:
            notice(f"{path}: no call has one allele twice, so a lone allele is a homozygote.")
        return ParsedMatrix(
            "genotypes",
            matrix,
            {"ref": ref, "alt": alt},
            self._odd_loci(matrix, doubling),
            np.concatenate([each.half_calls for each in loci]),
        )

    def _gives_homozygotes_once(self) -> bool:
        """As GeneMapper does: it has lone alleles and heterozygotes, but no allele twice."""
        if any(each.has_homozygotes for each in self.loci):
            return False
        lone = sum(int(each.half_calls.sum()) for each in self.loci)
        return lone > 0 and any(each.has_heterozygotes for each in self.loci)

    def _odd_loci(self, matrix: Any, doubling: bool) -> OddLoci | None:
        rows = []
        pairs = []
        start = 0
        for block in self.loci:
            end = start + len(block.too_many)
            if block.odd_calls:
                own_rows, own_pairs = block.odd_loci(matrix, start, self.may_be_haploid, doubling)
                rows.append(start + own_rows)
                pairs.append(own_pairs.astype(np.int32) - 1)
            start = end
        symbols = list(self.codes.symbols)[1:]
        return OddLoci(np.concatenate(rows), np.concatenate(pairs), symbols) if rows else None
