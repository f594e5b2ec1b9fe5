"""What the writers of other tools' formats share."""

import gzip
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

import numpy as np

from snpselect.core.arrays import MarkerRows, SampleRows, spans
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.markers import column_or_none
from snpselect.core.messages import SnpselectError, warn


def write_lines(outputs: Outputs, path: Path, lines: Iterable[str]) -> None:
    opener: Callable[..., IO[str]] = gzip.open if path.suffix == ".gz" else open  # type: ignore[assignment]
    with opener(outputs.draft(path), "wt", encoding="utf-8", newline="") as stream:
        stream.writelines(line + "\n" for line in lines)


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
    names = safe_names(table["marker"].to_pylist(), "marker names")
    return [
        (name, chromosome or "0", place or 0, ref, alt)
        for name, chromosome, place, ref, alt in zip(
            names, chromosomes, places, refs, alts, strict=True
        )
    ]


def values_by_sample(
    dataset: Dataset, markers: MarkerRows, rows: SampleRows
) -> Iterable[np.ndarray]:
    for part in spans(len(rows), 8 * BLOCK_VALUES // len(markers)):
        blocks = [
            dataset.values(markers[block], rows[part]) for block in dataset.blocks(len(markers))
        ]
        yield from np.concatenate(blocks).T
