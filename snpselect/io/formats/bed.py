"""PLINK's .bed, with its .bim and .fam."""

import re
from collections.abc import Iterator
from pathlib import Path

from snpselect.core.arrays import MarkerRows, spans
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.locus_type import features_of
from snpselect.core.markers import allele_numbers
from snpselect.core.messages import SnpselectError, counted, warn
from snpselect.core.view import View
from snpselect.io.assembly import assemble
from snpselect.io.exports import in_genome_order, safe_names, sites_of, write_lines
from snpselect.io.format import Format
from snpselect.io.packed_files import PackedFile
from snpselect.io.pedigree import read_bim, read_fam, without_excluded
from snpselect.io.request import Request
from snpselect.io.tables.column_names import find_column
from snpselect.loci.biallelic.packing import packed_width

BED_MAGIC = b"\x6c\x1b\x01"
# The lines of a .bim that are made at a time.
_BLOCK_SITES = 2**16
_SEXES = {"1": "1", "m": "1", "male": "1", "2": "2", "f": "2", "female": "2"}
_NUMBER = re.compile(r"-?\d+\.?\d*([eE][+-]?\d+)?")


def read_bed(request: Request) -> Dataset:
    path = request.path
    magic = request.stream.read(len(BED_MAGIC))
    if magic == BED_MAGIC[:2] + b"\0":
        raise SnpselectError(
            f"{path} is in the old sample-major order. Rewrite it with plink --make-bed."
        )
    if magic != BED_MAGIC:
        raise SnpselectError(
            f"{path} is not a PLINK .bed file: "
            f"it starts with bytes {magic.hex(' ') or 'none'}, not {BED_MAGIC.hex(' ')}."
        )
    samples, columns = read_fam(request.sibling(".fam"))
    check_shape((path.stat().st_size - len(BED_MAGIC)) // packed_width(len(samples)), len(samples))
    markers = read_bim(request.sibling(".bim"))
    expected = len(BED_MAGIC) + len(markers) * packed_width(len(samples))
    actual = path.stat().st_size
    if actual != expected:
        raise SnpselectError(
            f"{path} has {actual:,} bytes, but {len(samples):,} samples × {len(markers):,} "
            "markers need "
            f"{expected:,}. It is truncated, or not from the same set as its .bim and .fam."
        )
    matrix = PackedFile.at(path, len(markers), len(samples), len(BED_MAGIC))
    return without_excluded(assemble(path, "genotypes", samples, markers, matrix, columns))


def plink_files(path: Path) -> list[Path]:
    stem = path.with_suffix("") if path.suffix == ".bed" else path
    return [Path(f"{stem}{suffix}") for suffix in (".bed", ".bim", ".fam")]


def write_plink(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    write_plink_in_order(outputs, path, dataset, in_genome_order(dataset, markers))


def write_plink_in_order(
    outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows
) -> None:
    dataset.loci.require_alleles(dataset, "a PLINK set", "Use Parquet or CSV.")
    (bed, bim, fam) = plink_files(path)
    # A locus with more alleles is split: each `alt` against all others.
    features, loci = features_of(View(dataset, markers, dataset.labelled))
    rows = features.markers[(loci.places > 0) | ~loci.spread(loci.several)]
    write_lines(outputs, bim, _bim_lines(dataset, markers))
    with outputs.draft(bed).open("wb") as stream:
        stream.write(BED_MAGIC)
        for part in dataset.blocks(len(rows)):
            stream.write(features.dataset.matrix[rows[part]].tobytes())
    if split := int((allele_numbers(dataset.markers)[markers] > 2).sum()):
        warn(
            f"A .bed file holds two alleles to a marker, so {counted(split, 'locus')} became one "
            "marker for each ALT, named LOCUS:ALT. PLINK will take those for separate SNPs."
        )
    write_lines(outputs, fam, map(" ".join, zip(*_fam_columns(dataset), strict=True)))


def _bim_lines(dataset: Dataset, markers: MarkerRows) -> Iterator[str]:
    for part in spans(len(markers), _BLOCK_SITES):
        for name, chromosome, place, (ref, *alts) in sites_of(dataset, markers[part]):
            for alt in alts:
                own = f"{name}:{alt}" if len(alts) > 1 else name
                yield f"{chromosome}\t{own}\t0\t{place}\t{alt or 0}\t{ref or 0}"


def _fam_columns(dataset: Dataset) -> list[list[str]]:
    """The family ID is the label or, without any labels, the family."""
    names = list(dataset.columns)

    def column(*spellings: str) -> list[str]:
        at = find_column(names, spellings)
        return [""] * len(dataset.samples) if at is None else dataset.columns[names[at]].tolist()

    families = [family or "0" for family in column("family")]
    renamed = any(column("individual")) and column("individual") != dataset.samples.tolist()
    parents = [
        [parent if renamed else parent.removeprefix(f"{family}_") for family, parent in pairs]
        for pairs in (zip(families, column(name), strict=True) for name in ("father", "mother"))
    ]
    phenotypes = column("phenotype", "pheno1", "pheno")
    columns = {
        "labels": dataset.labels.tolist() if len(dataset.labelled) else families,
        "sample IDs": dataset.samples.tolist(),
        "fathers": parents[0],
        "mothers": parents[1],
        "sexes": [_SEXES.get(sex.casefold(), "0") for sex in column("sex", "gender")],
        "phenotypes": [each if _NUMBER.fullmatch(each) else "-9" for each in phenotypes],
    }
    return [[cell or "0" for cell in safe_names(cells, what)] for what, cells in columns.items()]


BED = Format(
    "a PLINK set",
    read_bed,
    suffixes=(".bed",),
    siblings=(".bim", ".fam"),
    streamed=False,
    write=write_plink,
    files=plink_files,
    export_suffix=".bed",
)
