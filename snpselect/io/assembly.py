"""The checks that every reader's result goes through on its way to being a Dataset."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.catalogue import LOCUS_TYPES
from snpselect.core.arrays import texts
from snpselect.core.dataset import Dataset, Matrix
from snpselect.core.limits import check_shape
from snpselect.core.markers import marker_table
from snpselect.core.messages import SnpselectError, counted, listing, warn
from snpselect.core.settings.inputs import InputSettings, Kind
from snpselect.io.tables.column_names import MARKER_FACTS
from snpselect.io.tables.grid import Grid, read_grid
from snpselect.io.tables.layout import KnownNames, Layout
from snpselect.io.tables.lines import Text
from snpselect.io.tables.matrices import ParsedMatrix
from snpselect.io.tables.sheet import Sheet, clean, find_column

_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_DATE = rf"^(?i)(\d{{1,2}}-({_MONTHS})|({_MONTHS})-\d{{2}})$"
_NO_TEXT = pa.scalar(None, pa.string())


@dataclass(frozen=True)
class Request:
    """What a reader is given."""

    path: Path
    settings: InputSettings = field(default_factory=InputSettings)
    known: KnownNames = field(default_factory=KnownNames)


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
    if not LOCUS_TYPES[kind].inherited:
        _warn_of_dates(path, markers["marker"])
    blank = np.full(len(names), "", object)
    extra = {name: texts(map(clean, column)) for name, column in (columns or {}).items()}
    return Dataset(LOCUS_TYPES[kind], names, markers, matrix, blank, blank, str(path), extra)


def _warn_of_dates(path: Path | str, genes: pa.ChunkedArray) -> None:
    dates = genes.filter(pc.match_substring_regex(genes, _DATE))
    if len(dates):
        warn(
            f"{path}: a spreadsheet seems to have made dates of {counted(len(dates), 'gene name')} "
            f"({listing(dates.to_pylist(), 30)}). They are kept as they are."
        )


def assemble_parsed(
    path: Path,
    parsed: ParsedMatrix,
    samples: Iterable[str],
    names: Any,
    facts: Mapping[str, Any],
    columns: Mapping[str, Iterable[str]] | None = None,
) -> Dataset:
    """Markers with more than two alleles are left out, and named."""
    if not len(parsed.matrix):
        raise SnpselectError(f"{path} holds no values.")
    markers = marker_table(names, **{**facts, **parsed.alleles})
    matrix = parsed.matrix
    if parsed.multiallelic is not None and parsed.multiallelic.any():
        count = int(parsed.multiallelic.sum())
        examples = listing(markers["marker"].filter(parsed.multiallelic)[:6].to_pylist())
        message = (
            f"{path}: {count:,} of {len(markers):,} loci have more than two alleles ({examples})"
        )
        if count > len(markers) / 2:
            raise SnpselectError(
                f"{message}. snpselect reads SNPs, not microsatellites or haplotypes."
            )
        warn(f"{message}, and are left out.")
        markers = markers.filter(~parsed.multiallelic)
        matrix = matrix[~parsed.multiallelic]
    return assemble(path, parsed.kind, samples, markers, matrix, columns)


def assemble_grid(
    path: Path, grid: Grid, columns: Mapping[str, Iterable[str]] | None = None
) -> Dataset:
    if grid.layout.samples_in_rows:
        own = {name: column.to_pylist() for name, column in grid.aside.items()}
        return assemble_parsed(
            path, grid.parsed, grid.row_names.to_pylist(), grid.column_names, {}, own
        )
    facts = marker_facts(path, grid.aside) if grid.parsed.kind == "genotypes" else {}
    labels = {"label": grid.label_row} if grid.label_row else {}
    return assemble_parsed(
        path, grid.parsed, grid.column_names, grid.row_names, facts, {**labels, **(columns or {})}
    )


def marker_facts(path: Path, columns: Mapping[str, pa.StringArray]) -> dict[str, Any]:
    """Chromosome, position and alleles, from whichever columns hold them."""
    names = list(columns)
    facts = {}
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


def read_under_header(request: Request, text: Text, header: list[str], first_value: int) -> Grid:
    """Genes in rows, with tabs, below a preamble that has been taken off."""
    while header and not header[-1]:
        header.pop()
    if len(header) <= first_value:
        raise SnpselectError(f"{request.path} names no samples in its header.")
    layout = Layout(False, 0, np.arange(first_value, len(header)), kind="expression")
    return read_grid(lambda: (Sheet(text, "\t", header), layout), request.settings)
