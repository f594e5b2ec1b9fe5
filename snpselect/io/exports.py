"""What the writers of other tools' formats share."""

import gzip
import io
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Ints, MarkerRows, SampleRows, spans
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.genotypes import alleles_of
from snpselect.core.markers import allele_lists, column_or_none, haploid, plain_chromosome
from snpselect.core.messages import SnpselectError, by_number, counted, listing, warn
from snpselect.core.segments import Segments
from snpselect.io.records import csv_cells


def write_lines(outputs: Outputs, path: Path, lines: Iterable[str]) -> None:
    with outputs.draft(path).open("wb") as file:
        # With no name and no time in it, the same lines give the same bytes.
        packed = gzip.GzipFile("", "wb", fileobj=file, mtime=0) if path.suffix == ".gz" else file
        with io.TextIOWrapper(packed, "utf-8", newline="") as stream:
            stream.writelines(line + "\n" for line in lines)


def in_genome_order(dataset: Dataset, markers: MarkerRows) -> MarkerRows:
    """PLINK and tabix need each chromosome whole, and its positions rising."""
    markers = np.sort(markers)
    table = dataset.markers.take(markers)
    chromosomes = [name or "0" for name in column_or_none(table, "chromosome")]
    ranks = {name: at for at, name in enumerate(sorted(set(chromosomes), key=chromosome_order))}
    positions = [place or 0 for place in column_or_none(table, "position")]
    return np.asarray(markers[np.lexsort((positions, [ranks[name] for name in chromosomes]))])


def chromosome_order(chromosome: str) -> tuple[object, ...]:
    """2 before 10, and then X, Y and MT as PLINK has them."""
    name = plain_chromosome(chromosome)
    padded = by_number(name)
    last = ("X", "Y", "XY", "MT", "M")
    return not name.isdecimal(), last.index(name) if name in last else len(last), padded, chromosome


def safe_names(names: Iterable[str], what: str, forbidden: str = r"\s") -> list[str]:
    """Names for a format that can't hold some characters."""
    given = list(names)
    words = [re.sub(forbidden, "_", name) for name in given]
    if len(set(words)) < len(set(given)):
        raise SnpselectError(
            f"two {what} differ only in characters that this format can't hold. Rename one."
        )
    if words != given:
        warn(f"This format can't hold some characters of the {what}, so they became underscores.")
    return words


class Site(NamedTuple):
    name: str
    chromosome: str
    position: int
    # `ref` first. One that no sample has may be None.
    alleles: list[str | None]


def sites_of(dataset: Dataset, markers: MarkerRows) -> list[Site]:
    """Dosages without letters count B against A."""
    dataset.loci.require_alleles(dataset, "this format", "Use --format csv, extract or assay.")
    table = dataset.markers.take(markers)
    alleles = allele_lists(table)
    if "ref" not in table.column_names:
        warn(
            f"{dataset.name} has no allele letters, so the counted allele is written as B and the "
            "other as A."
        )
        alleles = [["A", "B"]] * len(table)
    _require_named_alleles(dataset, markers, *([own[side] for own in alleles] for side in (0, 1)))
    names = safe_names(table["marker"].to_pylist(), "marker names")
    chromosomes = (name or "0" for name in column_or_none(table, "chromosome"))
    positions = (place or 0 for place in column_or_none(table, "position"))
    return list(map(Site, names, chromosomes, positions, alleles, strict=True))


def _require_named_alleles(
    dataset: Dataset, markers: MarkerRows, refs: list[str | None], alts: list[str | None]
) -> None:
    """An allele may go unnamed only where no sample has it."""
    lacks_ref, lacks_alt = (np.array([not each for each in side]) for side in (refs, alts))
    doubtful = np.flatnonzero(lacks_ref | lacks_alt)
    unnamed = []
    for part in dataset.blocks(len(doubtful)):
        rows = doubtful[part]
        values = dataset.values(markers[rows])
        has_ref, has_alt = (values < 2).any(axis=1), (values > 0).any(axis=1)
        unnamed += rows[(lacks_ref[rows] & has_ref) | (lacks_alt[rows] & has_alt)].tolist()
    if unnamed:
        names = dataset.markers["marker"].take(markers[unnamed[:6]]).to_pylist()
        raise SnpselectError(
            f"{dataset.name} names only one allele of {counted(len(unnamed), 'marker')} "
            f"({listing(names)}), and this format needs both. Make a .raw file with "
            "plink2 --export A include-alt, or use --format csv."
        )


def values_by_sample(
    dataset: Dataset, markers: MarkerRows, rows: SampleRows
) -> Iterable[np.ndarray]:
    for part in spans(len(rows), 8 * BLOCK_VALUES // len(markers)):
        blocks = [
            dataset.values(markers[block], rows[part]) for block in dataset.blocks(len(markers))
        ]
        yield from np.concatenate(blocks).T


def alleles_by_sample(dataset: Dataset, markers: MarkerRows, rows: SampleRows) -> Iterable[Ints]:
    """2 × markers: each allele's place in its marker's list, or -1."""
    for values in values_by_sample(dataset, markers, rows):
        yield np.array(alleles_of(np.nan_to_num(values, nan=-1).astype(np.int32)))


def paired_columns(
    dataset: Dataset, markers: MarkerRows, missing: str, separator: str
) -> tuple[list[str], Iterable[list[str]]]:
    """Two columns to a locus: their names, and each sample's cells. A haploid has no second."""
    sites = sites_of(dataset, markers)
    names = dataset.markers["marker"].take(markers).to_pylist()
    header = [column for name in names for column in (name, f"{name}.1")]
    listed = [allele or missing for site in sites for allele in site.alleles]
    cells = np.array([*table_cells(listed, separator), missing], object)
    starts = Segments(np.array([len(site.alleles) for site in sites])).starts
    lone = np.array([[False], [True]]) & haploid(dataset.markers.take(markers))
    by_sample = alleles_by_sample(dataset, markers, np.arange(len(dataset.samples)))
    places = (np.where((alleles < 0) | lone, -1, starts + alleles) for alleles in by_sample)
    return header, (cells[each.T.ravel()].tolist() for each in places)


def table_cells(texts: Iterable[str], separator: str) -> list[str]:
    return list(csv_cells(pa.array(list(texts), pa.string()), separator).to_pylist())


def write_samples_table(
    outputs: Outputs,
    path: Path,
    leading: Mapping[str, Iterable[str]],
    header: list[str],
    rows: Iterable[list[str]],
) -> None:
    """A row per sample. The cells of `rows` are written as they are."""
    separator = separator_of(path)
    facts = zip(*(table_cells(column, separator) for column in leading.values()), strict=True)
    body = (separator.join([*own, *cells]) for own, cells in zip(facts, rows, strict=True))
    names = separator.join(table_cells([*leading, *header], separator))
    write_lines(outputs, path, chain([names], body))


def separator_of(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","
