"""VCF, gzipped VCF and BCF, streamed through htslib."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.limits import MAX_LINE_CHARACTERS, check_shape
from snpselect.core.markers import marker_table
from snpselect.core.memory import raise_if_out_of_memory
from snpselect.core.messages import SnpselectError, listing
from snpselect.io.allele_indices import ABSENT, dosages_from, report_tally
from snpselect.io.assembly import Request, alleles, assemble
from snpselect.io.exports import safe_names, sites_of, write_lines
from snpselect.io.files import open_bytes, plain_suffix, require_whole_bgzf
from snpselect.io.format import Format
from snpselect.io.tables.matrices import Rows
from snpselect.loci.biallelic.packing import dosages_of

_BLOCK_CALLS, _BUFFER_BYTES = 2**19, 2**20
_WHOLE_CALL = re.compile(rb"[\d.]+[/|][\d.]")
_POSITION = re.compile(rb"[^\t]+\t[01]?\d{1,9}\t")
_SITE = pa.schema(
    {
        "name": pa.string(),
        "chromosome": pa.string(),
        "position": pa.int64(),
        "ref": pa.string(),
        "alt": pa.string(),
    }
)


def read_vcf(request: Request) -> Dataset:
    path = request.path
    require_whole_bgzf(path)
    count = None if plain_suffix(path) == ".bcf" else _count_records(path)
    reader = _open(path)
    samples = list(reader.samples)
    if not samples:
        raise SnpselectError(f"{path} has no genotypes: its header names no samples.")
    check_shape(0, len(samples))
    rows = Rows(samples_in_rows=False)
    tally = Counter[str]()
    tables = []
    block = np.empty((2, max(1, _BLOCK_CALLS // len(samples)), len(samples)), np.int16)
    no_calls = np.full((len(samples), 3), -1)
    sites: list[tuple[Any, ...]] = []

    def flush() -> None:
        if sites:
            rows.add(dosages_from(block[0, : len(sites)], block[1, : len(sites)], tally))
            tables.append(pa.table(list(zip(*sites, strict=True)), schema=_SITE))
            sites.clear()

    for record in islice(_records(reader, path), count):
        calls = _calls(record, no_calls, tally)
        alt = record.ALT
        block[0, len(sites)] = calls[:, 0]
        block[1, len(sites)] = calls[:, 1] if calls.shape[1] > 2 else ABSENT
        tally["multi-allelic marker"] += len(alt) > 1
        tally["with genotypes"] += calls is not no_calls
        sites.append(
            (record.ID or ".", record.CHROM, record.POS, record.REF, alt[0] if alt else ".")
        )
        if len(sites) == block.shape[1]:
            flush()
    flush()
    if not tally["with genotypes"]:
        raise SnpselectError(f"{path} has no genotypes: no record has a GT field.")
    if tally["polyploid call"] > rows.count * len(samples) / 2:
        raise SnpselectError(f"{path} is polyploid. Only haploid and diploid calls are read.")
    report_tally(path, tally)
    found = pa.concat_tables(tables).combine_chunks()
    markers = marker_table(
        found["name"],
        chromosome=found["chromosome"],
        position=found["position"],
        ref=alleles(found["ref"]),
        alt=alleles(found["alt"]),
    )
    return assemble(path, "genotypes", samples, markers, rows.stacked())


def _calls(record: Any, no_calls: Any, tally: Counter[str]) -> Any:
    """Samples × (alleles, then a flag for phase)."""
    try:
        calls = record.genotype.array()
    except Exception as error:  # No GT. Asking `record.FORMAT` first crashes on some bad records.
        raise_if_out_of_memory(error)
        return no_calls
    if calls.shape[1] > 3:
        polyploid = calls[:, 2] != ABSENT
        calls[polyploid] = -1
        tally["polyploid call"] += int(polyploid.sum())
    return calls


def _open(path: Path) -> Any:
    import cyvcf2

    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        # A descriptor, so that htslib never takes a name for a URL.
        return cyvcf2.VCF(os.open(path, os.O_RDONLY), lazy=False)
    except Exception:  # cyvcf2 raises nothing more specific.
        raise SnpselectError(
            f"{path} has no valid VCF header. It needs ##fileformat and a #CHROM line with tabs."
        ) from None


def _count_records(path: Path) -> int:
    """Check each line's columns first: htslib passes over some faults, and crashes on others."""
    with io.BufferedReader(open_bytes(path), _BUFFER_BYTES) as stream:  # type: ignore[type-var]
        lines = enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS), b""), 1)
        header = next((line for _, line in lines if not line.startswith(b"##")), b"")
        if not header.startswith(b"#CHROM\t") or b"\0" in header:
            raise SnpselectError(
                f"{path} has no valid VCF header. It needs a #CHROM line with tabs."
            )
        names = header.rstrip().decode().split("\t")
        if repeated := [name for name, times in Counter(names[9:]).items() if times > 1]:
            raise SnpselectError(
                f"{path}: sample {listing(repeated)} appears more than once. "
                "Give each sample its own ID."
            )
        count = 0
        for number, line in lines if names[9:] else ():
            if not line.endswith(b"\n") and not _WHOLE_CALL.match(line.rpartition(b"\t")[2]):
                raise EOFError(f"line {number} is not finished")
            if line.isspace() and all(rest.isspace() for _, rest in lines):
                break
            if (
                line.count(b"\t") != len(names) - 1
                or not all(line.split(b"\t", 9)[:9])
                or b"\0" in line
            ):
                raise SnpselectError(
                    f"{path}, line {number}: "
                    f"a record needs the header's {len(names):,} columns, with none empty."
                )
            if not _POSITION.match(line):
                raise SnpselectError(
                    f"{path}, line {number}: POS is not a whole number below two billion."
                )
            count += 1
    return count


def _records(reader: Any, path: Path) -> Iterator[Any]:
    count = 0
    while True:
        try:
            record = next(reader)
        except StopIteration:
            return
        except Exception:  # cyvcf2 raises nothing more specific.
            raise SnpselectError(
                f"{path}: record {count + 1:,} is malformed, or the file is truncated there. "
                "Check it with bcftools view."
            ) from None
        count += 1
        yield record


def write_vcf(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    markers = np.sort(markers)
    sites = sites_of(dataset, markers)
    calls = np.array([b"\t0/0", b"\t0/1", b"\t1/1", b"\t./."])

    def lines() -> Iterable[str]:
        yield "##fileformat=VCFv4.2"
        yield from (f"##contig=<ID={name}>" for name in dict.fromkeys(site[1] for site in sites))
        yield '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">'
        yield "\t".join(
            [
                "#CHROM",
                "POS",
                "ID",
                "REF",
                "ALT",
                "QUAL",
                "FILTER",
                "INFO",
                "FORMAT",
                *safe_names(dataset.samples, "sample IDs", r"[\t\n]"),
            ]
        )
        for part in dataset.blocks(len(markers)):
            for (name, chromosome, place, ref, alt), row in zip(
                sites[part], dosages_of(dataset, markers[part]), strict=True
            ):
                alt = alt or ("N" if (row > 0).any() else ".")
                site = f"{chromosome}\t{place}\t{name}\t{ref or 'N'}\t{alt}\t.\t.\t.\tGT"
                yield site + calls[row].tobytes().decode()

    write_lines(outputs, path, lines())


VCF = Format(
    "VCF",
    read_vcf,
    suffixes=(".vcf", ".bcf"),
    first_line="##fileformat=VCF",
    write=write_vcf,
    export_suffix=".vcf",
)
