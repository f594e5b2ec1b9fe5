"""Builders that turn blocks of cells into a matrix, holding genotypes packed throughout."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Bools, spans
from snpselect.core.limits import check_shape
from snpselect.core.markers import numbers
from snpselect.core.messages import counted, notice
from snpselect.core.settings.inputs import InputSettings, Kind
from snpselect.io.tables.alleles import AlleleCodes, Loci
from snpselect.io.tables.values import BadCellError, NumberParser
from snpselect.loci.biallelic.packing import MISSING, pack, packed_width, unpack

MISSING_DOSAGES = (-9, -1)
_VCF_CALLS = {f"{a}{bar}{b}": str(a + b) for a in (0, 1) for b in (0, 1) for bar in "/|"}
# PLINK 2's default --hard-call-threshold.
_HARD_CALL_DISTANCE = 0.1
_TRANSPOSE_CALLS = 2**22


class NotDosagesError(Exception):
    """The table turned out to hold other numbers than 0, 1 and 2."""


@dataclass
class ParsedMatrix:
    """A row per marker."""

    kind: Kind
    matrix: Array
    alleles: dict[str, pa.StringArray] = field(default_factory=dict)
    multiallelic: Bools | None = None


class Rows:
    """Blocks of a table's rows, stacked into a matrix with a row per marker."""

    def __init__(self, samples_in_rows: bool) -> None:
        self.samples_in_rows = samples_in_rows
        self.blocks: list[Array] = []
        self.count = self.width = self.bytes = 0

    def add(self, block: Array) -> None:
        self.count = self.count + len(block)
        self.width = block.shape[1]
        self.blocks.append(pack(block) if block.dtype == np.int8 else block)
        self.bytes += self.blocks[-1].nbytes
        markers, samples = (
            (self.width, self.count) if self.samples_in_rows else (self.count, self.width)
        )
        check_shape(markers, samples, self.bytes)

    def stacked(self) -> Array:
        if not self.blocks:
            return np.empty((0, 0), np.uint8)
        packed = self.blocks[0].dtype == np.uint8
        flip = self.samples_in_rows and not packed
        shape = self.count, self.blocks[0].shape[1]
        matrix = np.empty(shape[::-1] if flip else shape, self.blocks[0].dtype)
        target = matrix.T if flip else matrix
        end = self.count
        while self.blocks:  # Each block is freed once copied.
            block = np.concatenate(
                [self.blocks.pop() for _ in range(min(len(self.blocks), 8))][::-1]
            )
            target[end - len(block) : end] = block
            end -= len(block)
        return _transposed(matrix, self.width) if self.samples_in_rows and packed else matrix


def _transposed(packed: Array, markers: int) -> Array:
    out = np.empty((markers, packed_width(len(packed))), np.uint8)
    for part in spans(packed.shape[1], min(256, _TRANSPOSE_CALLS // len(packed))):
        rows = out[4 * part.start : 4 * part.stop]
        rows[:] = pack(np.ascontiguousarray(unpack(packed[:, part], len(rows)).T))
    return out


class NumberMatrix:
    def __init__(self, samples_in_rows: bool, settings: InputSettings) -> None:
        self.rows, self.parse = Rows(samples_in_rows), NumberParser(settings)

    def decode(self, cells: pa.StringArray, rows: int) -> Array:
        """May run on several threads at once."""
        return self.parse(cells).reshape(rows, -1)

    def add(self, decoded: Array) -> None:
        self.rows.add(decoded)

    def finish(self, path: Path) -> ParsedMatrix:
        return ParsedMatrix("expression", self.rows.stacked())


class DosageMatrix(NumberMatrix):
    """Unless the user vouches for genotypes, gives up at the first other value."""

    def __init__(self, samples_in_rows: bool, settings: InputSettings) -> None:
        super().__init__(samples_in_rows, settings)
        self.vouched = settings.kind == "genotypes"
        self.values_seen: set[float] = set()

    def decode(self, cells: pa.StringArray, rows: int) -> Array:
        encoded = cells.dictionary_encode()
        words = [_VCF_CALLS.get(word.strip(), word) for word in encoded.dictionary.to_pylist()]
        values = self.parse(pa.array(["" if word == "00" else word for word in words], pa.string()))
        absent = np.isnan(values) | np.isin(values, MISSING_DOSAGES)
        if not self.vouched and not (absent | np.isin(values, (0, 1, 2))).all():
            raise NotDosagesError
        if (outside := ~absent & ((values < 0) | (values > 2))).any():
            raise BadCellError(
                words[outside.argmax()],
                "is not a dosage from 0 to 2. If it means missing, add --missing",
            )
        self.values_seen.update(values[~np.isnan(values)].round(1).tolist())
        absent |= np.abs(values - values.round()) > _HARD_CALL_DISTANCE + 1e-9
        dosages = np.where(absent, MISSING, values.round()).astype(np.int8)
        return dosages.take(numbers(encoded.indices)).reshape(rows, -1)

    def finish(self, path: Path) -> ParsedMatrix:
        if not self.vouched and self.values_seen >= {-1, 1} and 2 not in self.values_seen:
            raise BadCellError(
                "-1",
                "may be missing, or a genotype in -1/0/1 coding. "
                "Recode to 0/1/2, or add --kind genotypes if it is missing",
            )
        if any(value % 1 for value in self.values_seen):
            notice(
                f"{path}: dosages are rounded, and missing if over {_HARD_CALL_DISTANCE} from a "
                "whole number."
            )
        return ParsedMatrix("genotypes", self.rows.stacked())


class LetterMatrix:
    def __init__(
        self, samples_in_rows: bool, settings: InputSettings, columns_per_locus: int
    ) -> None:
        self.rows = Rows(samples_in_rows)
        self.codes = AlleleCodes(settings.missing)
        self.columns_per_locus = columns_per_locus
        self.loci: list[Loci] = []

    def decode(self, cells: pa.StringArray, rows: int) -> Array:
        return self.codes.pairs(cells, rows, self.columns_per_locus)

    def add(self, decoded: Array) -> None:
        if self.rows.samples_in_rows:
            self.loci = self.loci or [Loci(decoded.shape[1])]
            self.rows.add(self.loci[0].dosages(decoded))
        else:
            self.loci.append(Loci(len(decoded)))
            self.rows.add(np.ascontiguousarray(self.loci[-1].dosages(decoded.transpose(1, 0, 2)).T))

    def finish(self, path: Path) -> ParsedMatrix:
        if half_calls := sum(loci.half_calls for loci in self.loci):
            notice(f"{path}: {counted(half_calls, 'half call')} read as missing.")
        loci = self.loci or [Loci(0)]
        ref, alt = map(self.codes.column, np.concatenate([each.alleles for each in loci], axis=1))
        return ParsedMatrix(
            "genotypes",
            self.rows.stacked(),
            {"ref": ref, "alt": alt},
            np.concatenate([each.too_many for each in loci]),
        )


MatrixBuilder = NumberMatrix | LetterMatrix
