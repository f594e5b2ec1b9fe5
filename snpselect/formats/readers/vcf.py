"""VCF, gzipped VCF and BCF, streamed through htslib."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.data.dataset import Dataset
from snpselect.data.limits import check_shape
from snpselect.data.markers import marker_table
from snpselect.formats.assembly import Request, alleles, assemble
from snpselect.formats.files import open_bytes, plain_suffix, require_whole_bgzf
from snpselect.formats.readers.allele_indices import ABSENT, dosages_from, report_tally
from snpselect.formats.tables.matrices import Rows
from snpselect.messages import SnpselectError, listing

_BLOCK_CALLS = 2**19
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
    reader = _open(path)
    samples = list(reader.samples)
    if not samples:
        raise SnpselectError(f"{path} has no genotypes: its header names no samples.")
    check_shape(0, len(samples))
    rows, tally, tables = Rows(samples_in_rows=False), Counter[str](), []
    block = np.empty((2, max(1, _BLOCK_CALLS // len(samples)), len(samples)), np.int16)
    no_calls = np.full((len(samples), 3), -1)
    sites: list[tuple[Any, ...]] = []

    def flush() -> None:
        if sites:
            rows.add(dosages_from(*block[:, : len(sites)], tally))
            tables.append(pa.table(list(zip(*sites, strict=True)), schema=_SITE))
            sites.clear()

    for record in _records(reader, path):
        calls, alt = _calls(record, no_calls, path), record.ALT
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


def _calls(record: Any, no_calls: Any, path: Path) -> Any:
    """Samples × (alleles, then a flag for phase)."""
    try:
        calls = record.genotype.array()
    except Exception:  # No GT. Asking `record.FORMAT` first would crash on some bad records.
        return no_calls
    if calls.shape[1] > 3:
        raise SnpselectError(
            f"{path}, at {record.CHROM}:{record.POS}: a call has {calls.shape[1] - 1} alleles. Only haploid and diploid calls are read."
        )
    return calls


def _open(path: Path) -> Any:
    import cyvcf2

    require_whole_bgzf(path)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    if plain_suffix(path) != ".bcf":
        _check_text(path)
    try:
        # A descriptor, so that htslib never takes a name for a URL.
        return cyvcf2.VCF(os.open(path, os.O_RDONLY), lazy=False)
    except Exception:  # cyvcf2 raises nothing more specific.
        raise SnpselectError(
            f"{path} has no valid VCF header. It needs ##fileformat and a #CHROM line with tabs."
        ) from None


def _check_text(path: Path) -> None:
    """What htslib would pass over, or report only vaguely."""
    with open_bytes(path) as stream:
        header = next((line for line in stream if not line.startswith(b"##")), b"")
        names = header.rstrip(b"\r\n").decode().split("\t")[9:]
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise SnpselectError(
                f"{path}: sample {listing(repeated)} appears more than once. Give each sample its own ID."
            )
        if names and path.suffix.lower() == ".vcf":
            stream.seek(-1, os.SEEK_END)
            if stream.read() != b"\n":
                raise EOFError("its last line is not finished")


def _records(reader: Any, path: Path) -> Iterator[Any]:
    count = 0
    while True:
        try:
            record = next(reader)
        except StopIteration:
            return
        except Exception:  # cyvcf2 raises nothing more specific.
            raise SnpselectError(
                f"{path}: record {count + 1:,} is malformed, or the file is truncated there. Check it with bcftools view."
            ) from None
        count += 1
        yield record
