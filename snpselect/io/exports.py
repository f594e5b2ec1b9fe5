"""What the writers of other tools' formats share."""

import gzip
import io
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from snpselect.core.arrays import MarkerRows, SampleRows, spans
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.markers import column_or_none, plain_chromosome
from snpselect.core.messages import SnpselectError, counted, listing, warn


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
    ranks = {name: at for at, name in enumerate(sorted(set(chromosomes), key=_natural))}
    positions = [place or 0 for place in column_or_none(table, "position")]
    return np.asarray(markers[np.lexsort((positions, [ranks[name] for name in chromosomes]))])


def _natural(chromosome: str) -> tuple[object, ...]:
    """2 before 10, and then X, Y and MT as PLINK has them."""
    name = plain_chromosome(chromosome)
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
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


def sites_of(
    dataset: Dataset, markers: MarkerRows
) -> list[tuple[str, str, int, str | None, str | None]]:
    """Name, chromosome, position, ref and alt. Dosages without letters count B against A."""
    dataset.loci.require_alleles(dataset, "this format", "Use --format csv, extract or assay.")
    table = dataset.markers.take(markers)
    chromosomes, places, refs, alts = (
        column_or_none(table, name) for name in ("chromosome", "position", "ref", "alt")
    )
    if "ref" not in table.column_names:
        warn(
            f"{dataset.name} has no allele letters, so the counted allele is written as B and the "
            "other as A."
        )
        refs, alts = ["A"] * len(table), ["B"] * len(table)
    _require_named_alleles(dataset, markers, refs, alts)
    names = safe_names(table["marker"].to_pylist(), "marker names")
    return [
        (name, chromosome or "0", place or 0, ref, alt)
        for name, chromosome, place, ref, alt in zip(
            names, chromosomes, places, refs, alts, strict=True
        )
    ]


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
