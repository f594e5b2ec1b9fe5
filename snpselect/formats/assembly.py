"""The checks that every reader's result goes through on its way to being a Dataset."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.data.arrays import texts
from snpselect.data.dataset import Dataset, Matrix
from snpselect.data.limits import check_shape
from snpselect.data.markers import marker_table
from snpselect.formats.tables.column_names import MARKER_FACTS
from snpselect.formats.tables.grid import Grid
from snpselect.formats.tables.layout import Known
from snpselect.formats.tables.matrices import Built
from snpselect.formats.tables.sheet import clean, find_column
from snpselect.messages import SnpselectError, counted, listing, warn
from snpselect.settings.inputs import InputSettings, Kind

_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_DATE = rf"^(?i)(\d{{1,2}}-({_MONTHS})|({_MONTHS})-\d{{2}})$"
_NO_TEXT = pa.scalar(None, pa.string())


@dataclass(frozen=True)
class Request:
    """What a reader is given."""

    path: Path
    settings: InputSettings = field(default_factory=InputSettings)
    known: Known = field(default_factory=Known)


def assemble(
    path: Path | str,
    kind: Kind,
    samples: Iterable[str],
    markers: pa.Table,
    matrix: Matrix,
    columns: Mapping[str, Iterable[str]] | None = None,
) -> Dataset:
    names = texts(map(clean, samples))
    if not len(names) or not len(markers):
        raise SnpselectError(f"{path} holds no {'markers' if len(names) else 'samples'}.")
    check_shape(len(markers), len(names))
    if (names == "").any():
        raise SnpselectError(
            f"{path}: sample number {(names == '').argmax() + 1} has no ID. Give each sample one."
        )
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise SnpselectError(
            f"{path}: sample {listing(repeated)} appears more than once. "
            "Give each sample its own ID."
        )
    if kind == "expression" and len(
        dates := markers["marker"].filter(pc.match_substring_regex(markers["marker"], _DATE))
    ):
        warn(
            f"{path}: a spreadsheet seems to have made dates of {counted(len(dates), 'gene name')} "
            f"({listing(dates.to_pylist(), 30)}). They are kept as they are."
        )
    blank = np.full(len(names), "", object)
    extra = {name: texts(map(clean, column)) for name, column in (columns or {}).items()}
    return Dataset(kind, names, markers, matrix, blank, blank, str(path), extra)


def assemble_built(
    path: Path,
    built: Built,
    samples: Iterable[str],
    names: Any,
    facts: Mapping[str, Any],
    columns: Mapping[str, Iterable[str]] | None = None,
) -> Dataset:
    """Markers with more than two alleles are left out, and named."""
    if not len(built.matrix):
        raise SnpselectError(f"{path} holds no values.")
    markers, matrix = marker_table(names, **{**facts, **built.alleles}), built.matrix
    if built.multiallelic is not None and built.multiallelic.any():
        count = int(built.multiallelic.sum())
        examples = listing(markers["marker"].filter(built.multiallelic)[:6].to_pylist())
        message = (
            f"{path}: {count:,} of {len(markers):,} loci have more than two alleles ({examples})"
        )
        if count > len(markers) / 2:
            raise SnpselectError(
                f"{message}. snpselect reads SNPs, not microsatellites or haplotypes."
            )
        warn(f"{message}, and are left out.")
        markers, matrix = markers.filter(~built.multiallelic), matrix[~built.multiallelic]
    return assemble(path, built.kind, samples, markers, matrix, columns)


def assemble_grid(
    path: Path, grid: Grid, columns: Mapping[str, Iterable[str]] | None = None
) -> Dataset:
    if grid.layout.samples_in_rows:
        own = {name: column.to_pylist() for name, column in grid.aside.items()}
        return assemble_built(
            path, grid.built, grid.row_names.to_pylist(), grid.column_names, {}, own
        )
    facts = marker_facts(path, grid.aside) if grid.built.kind == "genotypes" else {}
    labels = {"label": grid.label_row} if grid.label_row else {}
    return assemble_built(
        path, grid.built, grid.column_names, grid.row_names, facts, {**labels, **(columns or {})}
    )


def marker_facts(path: Path, columns: Mapping[str, pa.StringArray]) -> dict[str, Any]:
    """Chromosome, position and alleles, from whichever columns hold them."""
    names, facts = list(columns), {}
    for fact, spellings in MARKER_FACTS.items():
        if (at := find_column(names, spellings)) is not None:
            facts[fact] = columns[names[at]]
    if "position" in facts:
        facts["position"] = positions(path, facts["position"])
    # PLINK's .traw calls the allele that it does not count ALT.
    if (at := find_column(names, ["counted"])) is not None and (
        other := find_column(names, ["alt"])
    ) is not None:
        facts["alt"], facts["ref"] = columns[names[at]], columns[names[other]]
    if "ref" in facts and "alt" in facts:
        return {**facts, "ref": alleles(facts["ref"]), "alt": alleles(facts["alt"])}
    return {fact: column for fact, column in facts.items() if fact not in ("ref", "alt")}


def positions(path: Path, column: pa.StringArray) -> pa.Int64Array:
    try:
        return _nulled(column, ["", "NA", ".", "-"]).cast(pa.float64()).cast(pa.int64())
    except pa.ArrowInvalid as error:
        raise SnpselectError(f"{path}: a position is not a whole number ({error}).") from None


def alleles(column: pa.StringArray) -> pa.StringArray:
    return _nulled(pc.ascii_upper(column), ["", "0", "."])


def _nulled(column: pa.StringArray, words: Sequence[str]) -> pa.StringArray:
    absent = pc.is_in(column, pa.array(words))
    return pc.if_else(absent, _NO_TEXT, column) if pc.any(absent).as_py() else column


def plink_samples(families: Sequence[str], individuals: Sequence[str]) -> list[str]:
    """The individual's ID, with the family's before it if that is needed to make it unique."""
    if len(set(individuals)) == len(individuals):
        return list(individuals)
    return [
        f"{family}_{individual}" for family, individual in zip(families, individuals, strict=True)
    ]
