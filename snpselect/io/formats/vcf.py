"""VCF and BCF. htslib turns BCF into text and back, so that one parser reads both."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Ints, MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.markers import haploid, marker_table, numbers
from snpselect.core.messages import SnpselectError, counted, notice, remark, warn
from snpselect.core.reads import FOR_MODEL, READS, Reads
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.ahead import in_order
from snpselect.io.assembly import assemble
from snpselect.io.exports import in_genome_order, safe_names, sites_of, write_lines
from snpselect.io.files import reading, unpacked
from snpselect.io.format import Format
from snpselect.io.htslib import VCF_COLUMNS, bcf_lines, write_packed
from snpselect.io.many_alleles import annotated, matrix_of
from snpselect.io.packed_files import PackedRows
from snpselect.io.pipes import is_pipe
from snpselect.io.request import KnownNames, Request
from snpselect.io.tables.lines import Lines, Spans, Text
from snpselect.io.vcf_index import indexed_records
from snpselect.io.vcf_records import RecordReader, Records
from snpselect.io.wanted import Wanted
from snpselect.kernels import vcf_calls

# htslib's modes of writing, by suffix.
_PACKED = {".gz": "wz", ".bgz": "wz", ".bcf": "wb"}


_DROPOUT = (
    f"one allele in under {vcf_calls.FEWEST_FOR_A_HOMOZYGOTE} reads, at a locus with many alleles"
)


def read_vcf(request: Request) -> Dataset:
    path = request.path
    text = Text(path, bcf_lines(request)) if request.is_bcf else request.text
    samples = _samples(text)
    wanted = Wanted(request.known) if request.known.sites else None
    read = RecordReader(path, samples, request.settings, wanted)
    rows = PackedRows(len(samples), request.spill)
    parts = []
    loci = []
    count = 0
    blocks = map(Lines.spans, text) if request.is_bcf else request.rest_in_spans()
    for records in _by_index(request, read) or _straight_through(blocks, read):
        loci += [locus.without_calls(count) for locus in records.loci]
        count += len(records.sites)
        check_shape(count, len(samples))
        rows.add(records.packed)
        parts.append(records._replace(packed=records.packed[:0].copy(), loci=[]))
    # The blocks' memory would otherwise be kept, beside that of the markers' keys.
    pa.default_memory_pool().release_unused()
    if not sum(part.with_genotypes for part in parts):
        raise SnpselectError(f"{path} has no genotypes: no record has a GT field.")
    tally = np.sum([part.tally for part in parts], axis=0)
    calls = count * len(samples)
    _state_tally(request, tally, calls)
    multiallelic = sum(part.multiallelic for part in parts)

    sites = pa.concat_tables(part.sites for part in parts).combine_chunks()
    markers = marker_table(
        sites["name"],
        chromosome=sites["chromosome"],
        position=sites["position"],
        ref=sites["ref"],
        alt=sites["alt"],
    )
    markers = annotated(markers, loci)
    matrix = matrix_of(path, markers, rows.matrix(), loci)
    dataset = assemble(path, "genotypes", samples, markers, matrix)
    phred = np.concatenate([part.phred for part in parts])
    lists_reference = any(part.lists_reference for part in parts)
    dataset.memo[READS] = Reads(
        phred if phred.any() else None, numbers(sites["end"]), lists_reference
    )
    has_more = multiallelic or any(part.has_reads for part in parts)
    if has_more and not wanted and not is_pipe(path):
        dataset.memo[FOR_MODEL] = partial(
            _read_again, path.absolute(), _state(path), request.settings
        )
    return dataset


def _straight_through(blocks: Iterator[Spans], read: RecordReader) -> Iterator[Records]:
    # With no marker of a model, it is still a file of markers.
    yield from (read(lines, keep_first=True) for lines in islice(blocks, 1))
    yield from in_order(read, blocks)


def _by_index(request: Request, read: RecordReader) -> list[Records]:
    """Nothing, if the index won't do. A bad record is left to be found again, with its line."""
    sites = request.known.sites
    # Scoring needs other markers too, by which a model knows its own samples under new names.
    if sites and not request.known.samples and (lines := indexed_records(request.path, sites)):
        with suppress(SnpselectError):
            return [read(lines.spans())]
    return []


def _state(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


def _read_again(
    path: Path, state: tuple[int, int] | None, settings: InputSettings, known: KnownNames
) -> Dataset | None:
    """None if the file has changed, or is gone."""
    if _state(path) != state:
        return None
    with reading(path), unpacked(path.open("rb")) as stream:
        return read_vcf(Request(path, stream, settings, known))


def _samples(text: Text) -> list[str]:
    text.pop_until(r'^"?([^#"]|#[^#])')
    header = (text.pop() or "").rstrip().split("\t")
    if header[:8] != VCF_COLUMNS[:8] or header[8:9] not in ([], VCF_COLUMNS[8:]):
        raise SnpselectError(
            f"{text.path} has no valid VCF header. It needs a #CHROM line, with the usual nine "
            "columns and tabs between them."
        )
    if len(header) <= len(VCF_COLUMNS):
        raise SnpselectError(f"{text.path} has no genotypes: its header names no samples.")
    check_shape(0, len(header) - len(VCF_COLUMNS))
    return header[len(VCF_COLUMNS) :]


def _state_tally(request: Request, tally: Ints, calls: int) -> None:
    path = request.path
    settings = request.settings
    if tally[vcf_calls.POLYPLOID] > calls / 2:
        raise SnpselectError(f"{path} is polyploid. Only haploid and diploid calls are read.")
    depth = "no reads" if settings.min_depth == 1 else f"under {settings.min_depth} reads"
    for kind, reason in (
        (vcf_calls.SHALLOW, f"{depth} (--min-depth)"),
        (vcf_calls.DOUBTFUL, f"a GQ under {settings.min_gq} (--min-gq)"),
        (vcf_calls.DROPOUT, _DROPOUT),
        (vcf_calls.OTHER_ALLELE, "an allele that is symbolic, or that a model's SNP lacks"),
        (vcf_calls.FILTERED, "a failed filter (--keep-filtered)"),
    ):
        if tally[kind]:
            remark(f"{path}: {counted(tally[kind], 'call')} of {calls:,} missing for {reason}.")
    for kind, name, outcome in (
        (vcf_calls.HALF, "half call", "missing"),
        (vcf_calls.POLYPLOID, "polyploid call", "missing"),
        (vcf_calls.HAPLOID, "haploid call", "homozygous"),
    ):
        if tally[kind]:
            notice(f"{path}: {counted(tally[kind], name)} read as {outcome}.")
    if settings.min_depth > 1 and not tally[vcf_calls.WITH_DEPTH]:
        warn(f"{path} gives no depths, so --min-depth did nothing.")
    if settings.min_gq and not tally[vcf_calls.WITH_GQ]:
        warn(f"{path} gives no GQ, so --min-gq did nothing.")


def write_vcf(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    markers = in_genome_order(dataset, markers)
    sites = sites_of(dataset, markers)
    chromosomes = safe_names((site.chromosome for site in sites), "chromosomes", r"[\s,<>=]")
    header = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={name}>" for name in dict.fromkeys(chromosomes)),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join([*VCF_COLUMNS, *safe_names(dataset.samples, "sample IDs", r"[\t\n]")]),
    ]
    is_haploid = haploid(dataset.markers.take(markers))

    def records() -> Iterable[str]:
        for part in dataset.blocks(len(markers)):
            rows = dataset.genotypes(markers[part])
            for at, row in enumerate(rows, part.start):
                name, _, place, (ref, *alts) = sites[at]
                alt = ",".join(filter(None, alts))
                if alt and not ref:  # Its one known allele must be REF.
                    ref, alt, row = alt, "", np.minimum(row, 0)
                lead = (
                    f"{chromosomes[at]}\t{place}\t{name}\t{ref or 'N'}\t{alt or '.'}\t.\t.\t.\tGT"
                )
                calls = _calls(1 + len(alts), bool(is_haploid[at]))[row]
                yield lead + calls.tobytes().replace(b"\0", b"").decode()

    mode = _PACKED.get(path.suffix.lower())
    if mode is None:
        write_lines(outputs, path, chain(header, records()))
        return
    write_packed(outputs.draft(path), mode, header, records())


@cache
def _calls(alleles: int, is_haploid: bool) -> Array:
    """By genotype, and last for no call."""
    pairs = [*((low, high) for high in range(alleles) for low in range(high + 1)), (".", ".")]
    return np.array([f"\t{low}" + f"/{high}" * (not is_haploid) for low, high in pairs], bytes)


VCF = Format(
    "VCF",
    read_vcf,
    suffixes=(".vcf", ".bcf"),
    signature=r"\A##fileformat=VCF",
    write=write_vcf,
    export_suffix=".vcf",
)
