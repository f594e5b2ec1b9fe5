"""A model's records from a BGZF VCF, by its tabix index."""

import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa

from snpselect.core.markers import allele_lists, chromosome_key, column_or_none
from snpselect.io.pipes import is_pipe
from snpselect.io.tables.lines import Lines

# With more markers than this, reading straight through is about as quick.
_MOST_SITES = 5000
_ID, _REF, _ALT = 2, 3, 4


def indexed_records(path: Path, sites: pa.Table) -> Lines | None:
    """None unless each site is where the model has it: on another build, names must be sought."""
    index = _index_of(path)
    if not index or len(sites) > _MOST_SITES:
        return None
    import pysam

    pysam.set_verbosity(0)
    columns = (column_or_none(sites, name) for name in ("marker", "chromosome", "position"))
    found: dict[str, tuple[int, int]] = {}
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            pysam.TabixFile(str(path.absolute()), index=str(index.absolute())) as file,
        ):
            contigs = {chromosome_key(name): (at, name) for at, name in enumerate(file.contigs)}
            for name, chromosome, position, alleles in zip(
                *columns, allele_lists(sites), strict=True
            ):
                order, contig = contigs[chromosome_key(chromosome)]
                lines = list(file.fetch(contig, position - 1, position))
                if not any(_is_of(line, name, alleles) for line in lines):
                    return None
                found |= {line: (order, int(line.split("\t", 2)[1])) for line in lines}
    except OSError, ValueError, LookupError, TypeError:
        return None
    return Lines(pa.array(sorted(found, key=found.__getitem__)), np.zeros(len(found), int))


def _index_of(path: Path) -> Path | None:
    """One that is older than its file may be of another."""
    if is_pipe(path):
        return None
    indexes = filter(Path.is_file, (Path(f"{path}{suffix}") for suffix in (".tbi", ".csi")))
    return next((each for each in indexes if each.stat().st_mtime >= path.stat().st_mtime), None)


def _is_of(line: str, name: str, alleles: list[str | None]) -> bool:
    cells = line.split("\t", _ALT + 1)
    if cells[_ID] != ".":
        return name in cells[_ID].split(";")
    return {*alleles} <= {cells[_REF], *cells[_ALT].split(",")}
