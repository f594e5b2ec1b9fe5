"""BCF to the lines of a VCF, and such lines to BCF or BGZF."""

import errno
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from snpselect.core.memory import raise_if_out_of_memory
from snpselect.core.messages import SnpselectError, counted
from snpselect.io.gzipped import is_whole_bgzf
from snpselect.io.pipes import is_pipe
from snpselect.io.request import Request
from snpselect.io.tables.lines import Lines

VCF_COLUMNS = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
_BLOCK_CALLS = 2**19
# In BCF, the type of a field with two bytes for each sample.
_TWO_BYTES = 0x21
# By such a byte of GT, which is twice one more than the allele, plus its phase.
_ALLELES = b"..00112233445566778899".ljust(256, b"?")


def _cyvcf2() -> Any:
    import cyvcf2

    cyvcf2.cyvcf2.set_htslib_log_level(0)
    return cyvcf2


def bcf_lines(request: Request) -> Iterator[Lines]:
    """Numbered by record."""
    path = request.path
    if is_pipe(path):
        raise SnpselectError(f"{path}: BCF can't come from a pipe. Send it as text: bcftools view.")
    done = 0
    try:
        # A descriptor, so that htslib never takes a name for a URL.
        with closing(_cyvcf2().VCF(os.open(path, os.O_RDONLY), lazy=False)) as reader:
            samples = reader.samples
            yield Lines(pa.array(["\t".join([*VCF_COLUMNS, *samples])]), np.array([0]))
            lines = _spelled(reader, request.stream, len(samples))
            while block := list(islice(lines, 1 + _BLOCK_CALLS // max(len(samples), 64))):
                yield Lines(pa.array(block, pa.string()), done + 1 + np.arange(len(block)))
                done += len(block)
    except Exception as error:  # cyvcf2 raises nothing more specific.
        raise_if_out_of_memory(error)
        raise OSError(f"htslib stops after {counted(done, 'record')}") from None


def _spelled(records: Iterable[Any], stream: IO[bytes], samples: int) -> Iterator[str]:
    """htslib is slow to spell out calls, so diploid ones with no other field are copied here."""
    stream.read(struct.unpack("<5xI", stream.read(9))[0])
    calls = bytearray(b"\t./." * samples)
    for record in records:
        site_size, size = struct.unpack("<II", stream.read(8))
        fields = stream.read(site_size + size)[site_size:]
        alleles = fields[3:].translate(_ALLELES)
        is_plain = size == 3 + 2 * samples and fields[2] == _TWO_BYTES and b"?" not in alleles
        if not is_plain or record.FORMAT != ["GT"]:
            yield str(record).removesuffix("\n")
            continue
        calls[1::4], calls[3::4] = alleles[::2], alleles[1::2]
        yield (
            f"{record.CHROM}\t{record.POS}\t{record.ID or '.'}\t{record.REF}\t"
            f"{','.join(record.ALT) or '.'}\t.\t{record.FILTER or '.'}\tEND={record.end}\t"
            f"GT{calls.decode()}"
        )


def write_packed(path: Path, mode: str, header: list[str], records: Iterable[str]) -> None:
    """`mode` is htslib's."""
    with closing(_cyvcf2().Writer.from_string(str(path), "\n".join(header) + "\n", mode)) as writer:
        writer.write_header()
        for line in records:
            writer.write_record(writer.variant_from_string(line))
    # The writer says nothing of a full disk.
    with path.open("rb") as stream:
        if not is_whole_bgzf(stream):
            raise OSError(errno.EIO, "it was cut short")
