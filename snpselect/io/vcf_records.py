"""A block of a VCF's lines, as sites and calls."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Array, Ints
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError
from snpselect.core.reads import unsure
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.assembly import alleles as upper_alleles
from snpselect.io.many_alleles import (
    Locus,
    annotated,
    is_spelled,
    rows_with_loci,
    trimmed,
    vcf_locus,
)
from snpselect.io.tables.lines import Spans
from snpselect.io.tables.numbers import matching, spelled
from snpselect.io.wanted import Wanted
from snpselect.kernels import vcf_calls
from snpselect.loci.biallelic.packing import pack

_CHROM, _POS, _ID, _REF, _ALT, _QUAL, _FILTER, _INFO, _FORMAT, _CALLS = range(10)
_COLUMNS = _CALLS + 1
# These stand for any other allele, or for a deletion upstream.
_PLACEHOLDERS = ("<NON_REF>", "<*>", "<X>", "*", ".")
# DeepVariant's RefCall marks a homozygous REF call, and no failure.
_PASSES = ("PASS", ".", "RefCall")
_WHOLE_CALL = re.compile(r"[/|]?[\d.]+[/|][\d.]")
_MOST_FIELDS = 64
# Where unusual calls are denser than one in so many bytes, all are parsed.
_BYTES_FOR_A_STRETCH = 128


class Records(NamedTuple):
    sites: pa.Table
    # A row for each SNP, and for each allele of the other loci.
    packed: Array
    # Only where a model's markers are wanted.
    phred: Array
    tally: Ints
    # Those whose alleles were all read, by their rows in this block.
    loci: list[Locus]
    with_genotypes: int
    multiallelic: int
    # Of all its records, wanted or not: whether any has no ALT.
    lists_reference: bool
    has_reads: bool


class _Alleles(NamedTuple):
    # REF and the ALT that is counted; its number; and the numbers of alleles and real ALTs.
    ref: pa.StringArray
    alt: pa.StringArray
    counted: Ints
    listed: Ints
    real: Ints
    # For each record whose alleles are all to be read: those alleles.
    whole: dict[int, list[str]]


class RecordReader:
    def __init__(
        self, path: Path, samples: list[str], settings: InputSettings, wanted: Wanted | None
    ) -> None:
        self.path = path
        self.samples = samples
        self.settings = settings
        self.wanted = wanted
        # Of all lines so far. Threads may lose a count, which only delays compiling.
        self._bytes = 0

    def __call__(self, lines: Spans, keep_first: bool = False) -> Records:
        """May run on several threads at once."""
        text = memoryview(lines.content).toreadonly()
        edges = self._edges(text, lines)
        # Cells and what parts them take turns.
        buffers = pa.py_buffer(edges), pa.py_buffer(text)
        pieces = pa.StringArray.from_buffers(edges.size - 1, *buffers)

        def column(at: int, rows: Ints) -> pa.StringArray:
            return pieces.take(2 * (rows * _COLUMNS + at))

        rows = np.arange(len(edges))
        positions = self._positions(column(_POS, rows), lines)
        is_reference = spelled(column(_ALT, rows), _PLACEHOLDERS)
        info = column(_INFO, rows)
        ends = np.maximum(
            _ends(info), positions + numbers(pc.binary_length(column(_REF, rows))) - 1
        )
        unread = matching(info, "(^|;)DP=0(;|$)")
        if self.wanted:
            kept = self.wanted.among(column(_ID, rows), positions, ends)
            kept[0] |= keep_first
            rows = rows[kept]
        names = column(_ID, rows)
        ref, alt, counted, alleles, real, whole = self._alleles(
            names, positions[rows], column(_REF, rows), column(_ALT, rows)
        )
        slots = np.full(len(rows), -1)
        slots[list(whole)] = np.arange(len(whole))
        formats = column(_FORMAT, rows).dictionary_encode()
        roles = _roles(formats.dictionary.to_pylist())
        failed = ~spelled(pc.ascii_trim(column(_FILTER, rows), " "), _PASSES) & (
            not self.settings.keep_filtered
        )
        starts, stops = edges[rows, _CALLS].T
        facts = [starts, stops, numbers(formats.indices), counted, alleles, failed, unread[rows]]
        records = np.stack([*facts, slots], axis=1).astype(np.int64)
        dosages, pairs, phred, tally = self._calls(text, records, roles, lines.numbers[rows])
        loci = list(map(vcf_locus, whole, pairs, whole.values(), strict=True))
        spelled_out = sum(int((locus.genotypes >= 0).sum()) for locus in loci)
        tally[vcf_calls.OTHER_ALLELE] += int((pairs[:, :, 0] >= 0).sum()) - spelled_out
        sites = {
            "name": names,
            "chromosome": column(_CHROM, rows),
            "position": positions[rows],
            "ref": upper_alleles(ref),
            "alt": upper_alleles(alt),
            "end": ends[rows],
        }
        table = pa.table(sites)
        packed = pack(dosages)
        if loci:
            packed = rows_with_loci(annotated(table, loci), packed, loci, len(self.samples))
        with_genotypes = (roles == 1).any(axis=1)[numbers(formats.indices)].sum()
        return Records(
            table,
            packed,
            phred,
            tally,
            loci,
            with_genotypes=int(with_genotypes),
            multiallelic=int((real > 1).sum()),
            lists_reference=bool(is_reference.any()),
            has_reads=bool((roles > 1).any()),
        )

    def _edges(self, text: memoryview, lines: Spans) -> Ints:
        """Records × columns × (start, end). The samples' columns stay together, as one."""
        self._bytes += int((lines.ends - lines.starts).sum())
        edges = np.empty((len(lines.numbers), _COLUMNS, 2), np.int32)
        find_cells = vcf_calls.compiled_for(self._bytes, vcf_calls.find_cells)
        if (fault := find_cells(text, lines.starts, lines.ends, edges)) >= 0:
            raise self._wrong_width(lines.numbers[fault])
        if lines.open_ended:
            last = bytes(text[slice(*edges[-1, _CALLS])]).rpartition(b"\t")[2]
            if not _WHOLE_CALL.match(last.decode()):
                raise EOFError(f"line {lines.numbers[-1]} is not finished")
        return edges

    def _wrong_width(self, line: int) -> SnpselectError:
        return SnpselectError(
            f"{self.path}, line {line}: a record needs the header's "
            f"{_CALLS + len(self.samples):,} columns, with none empty. Is the file truncated?"
        )

    def _positions(self, column: pa.StringArray, lines: Spans) -> Ints:
        if not (sound := matching(column, r"^[01]?\d{1,9}$")).all():
            raise SnpselectError(
                f"{self.path}, line {lines.numbers[sound.argmin()]}: "
                "POS is not a whole number below two billion."
            )
        return numbers(column.cast(pa.int64()))

    def _alleles(
        self, names: pa.StringArray, positions: Ints, refs: pa.StringArray, alts: pa.StringArray
    ) -> _Alleles:
        lists = pc.split_pattern(alts, ",")
        alleles = numbers(pc.list_value_length(lists)) + 1
        real = (~spelled(alts, _PLACEHOLDERS)).astype(np.int64)
        counted = real.copy()
        several = alleles > 2
        chosen = []
        whole = {}
        for row in np.flatnonzero(several).tolist():
            listed = lists[row].as_py()
            ref = refs[row].as_py()
            theirs = (
                self.wanted.alleles_at(names[row].as_py(), positions[row]) if self.wanted else ()
            )
            options = [
                (number, [ref, alt] if {ref, alt} <= {*theirs} else trimmed([ref, alt]))
                for number, alt in enumerate(listed, 1)
                if alt not in _PLACEHOLDERS
            ]
            # Where a model has a SNP, its two alleles are read, with their likelihoods.
            if sum(map(is_spelled, listed)) > 1 and not 0 < len(theirs) <= 2:
                whole[row] = [ref, *listed]
            # The model's allele; or else the first that is spelled out.
            best = min(
                options,
                key=lambda each: (not {*each[1]} <= {*theirs}, each[1][1][:1] == "<"),
                default=(0, [ref, "."]),
            )
            counted[row], real[row] = best[0], len(options)
            chosen.append(best[1])
        if chosen:
            refs, alts = (
                pc.replace_with_mask(column, several, pa.array(words, pa.string()))
                for column, words in zip((refs, alts), zip(*chosen, strict=True), strict=True)
            )
        return _Alleles(refs, pc.if_else(counted > 0, alts, "."), counted, alleles, real, whole)

    def _calls(
        self, text: memoryview, records: Array, roles: Array, line_numbers: Ints
    ) -> tuple[Array, Array, Array, Ints]:
        samples = len(self.samples)
        # Before room is made for them: each call takes a byte and a tab at least.
        if (
            short := records[:, vcf_calls.END] - records[:, vcf_calls.START] < 2 * samples - 1
        ).any():
            raise self._wrong_width(line_numbers[short.argmax()])
        dosages = np.empty((len(records), samples), np.int8)
        whole = int((records[:, vcf_calls.PAIRS] >= 0).sum())
        pairs = np.full((whole, samples, 2), -1, np.int32)
        phred = np.zeros((len(records) if self.wanted else 0, samples, 3), np.uint8)
        tally = np.zeros(vcf_calls.TALLIES, np.int64)
        settings = self.settings
        limits = settings.min_depth, settings.min_gq, not settings.keep_filtered
        stretches = self._unusual(text, records, roles, dosages)
        read_calls = vcf_calls.compiled_for(self._bytes, vcf_calls.read_calls)
        fault = read_calls(text, stretches, records, roles, limits, dosages, pairs, phred, tally)
        if fault < -1:
            raise self._wrong_width(line_numbers[-2 - fault])
        if fault >= 0:
            record, sample = divmod(fault, samples)
            calls = bytes(text[slice(*records[record, :2])]).decode().split("\t")
            if len(calls) != samples:
                raise self._wrong_width(line_numbers[record])
            raise SnpselectError(
                f"{self.path}, line {line_numbers[record]}, sample {self.samples[sample]!r}: "
                f"{calls[sample][:40]!r} is not a genotype of this record's alleles."
            )
        phred[~unsure(phred)] = 0
        return dosages, pairs, phred, tally

    def _unusual(self, text: memoryview, records: Array, roles: Array, dosages: Array) -> Array:
        """The stretches of calls that are still to be parsed, once the usual ones are read."""
        # A model weighs the reads of every call.
        if self.wanted or not vcf_calls.is_worth_compiling(self._bytes):
            whole = np.arange(len(records)), 0, len(self.samples), records[:, vcf_calls.START]
            return np.stack(np.broadcast_arrays(*whole), axis=1, dtype=np.int32)
        from snpselect.kernels.vcf_shortcuts import read_usual_calls

        has_limits = self.settings.min_depth > 1 or self.settings.min_gq > 0
        room = np.empty((len(records) + len(text) // _BYTES_FOR_A_STRETCH, 4), np.int32)
        content = np.frombuffer(text, np.uint8)
        return room[: read_usual_calls(content, records, roles, has_limits, dosages, room)]


def _ends(info: pa.StringArray) -> Ints:
    found = pc.extract_regex(info, r"(?:^|;)END=(?P<end>\d{1,10})(?:;|$)")
    return numbers(pc.struct_field(found, "end").cast(pa.int64()).fill_null(0))


def _roles(formats: list[str]) -> Array:
    """Formats × fields: each one's place in KEYS from 1, or 0."""
    fields = min(max((keys.count(":") for keys in formats), default=0) + 1, _MOST_FIELDS)
    roles = np.zeros((max(len(formats), 1), fields), np.int8)
    for row, keys in zip(roles, formats, strict=False):
        for at, key in enumerate(keys.split(":")[:fields]):
            row[at] = vcf_calls.KEYS.index(key) + 1 if key in vcf_calls.KEYS else 0
    return roles
