"""The checks that every reader's result goes through on its way to being a Dataset."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import texts
from snpselect.core.dataset import Dataset, Matrix
from snpselect.core.limits import check_shape
from snpselect.core.locus_type import type_for
from snpselect.core.markers import marker_table
from snpselect.core.messages import SnpselectError, counted, listing, notice, warn
from snpselect.core.settings.inputs import Kind
from snpselect.io.many_alleles import with_loci
from snpselect.io.tables.column_names import MARKER_FACTS, find_column
from snpselect.io.tables.grid import Grid
from snpselect.io.tables.matrices import ParsedMatrix
from snpselect.io.tables.roles import ID
from snpselect.io.tables.sheet import clean

_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_DATE = rf"^(?i)(\d{{1,2}}-({_MONTHS})|({_MONTHS})-\d{{2}}|\d{{4}}-\d\d-\d\d)$"
_ENDINGS = (
    r"(?i)([._-]?(ReadsPerGene\.out|\brna_seq\.augmented_star_gene_counts)|"
    r"\.(htseq|counts?|sf|genes|results|g|vcf|bcf|rcc|txt|tab|tsv|csv|xlsx|gz|bgz|bz2|zst))+$"
)
_NO_TEXT = pa.scalar(None, pa.string())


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
    loci = type_for(kind, markers)
    if not loci.inherited:
        _warn_of_dates(path, markers["marker"])
    blank = np.full(len(names), "", object)
    extra = {name: texts(map(clean, column)) for name, column in (columns or {}).items()}
    return Dataset(loci, names, markers, matrix, blank, blank, str(path), extra)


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
    if not len(parsed.matrix):
        raise SnpselectError(f"{path} holds no values.")
    markers = marker_table(names, **{**facts, **parsed.alleles})
    if parsed.half_calls is not None and parsed.half_calls.any():
        loci = markers["marker"].filter(parsed.half_calls > 0)
        warn(
            f"{path}: {counted(int(parsed.half_calls.sum()), 'half call')} read as missing, at "
            f"{counted(len(loci), 'marker')} ({listing(loci[:6].to_pylist())})."
        )
    samples = list(samples)
    if parsed.odd_loci and (unsound := parsed.odd_loci.unsound(path, markers["marker"])).any():
        markers = markers.filter(~unsound)
        parsed = parsed.of_markers(np.flatnonzero(~unsound), len(samples))
    matrix = parsed.matrix
    if parsed.alleles:
        odd_loci = parsed.odd_loci.loci() if parsed.odd_loci else []
        markers, matrix = with_loci(path, markers, matrix, odd_loci, len(samples))
    return assemble(path, parsed.kind, samples, markers, matrix, columns)


def assemble_grid(path: Path, grid: Grid, **facts: Any) -> Dataset:
    """`facts` are the markers' annotations, beyond those in the table's own columns."""
    names = grid.row_names
    if grid.coding.rows.samples_in_rows:
        samples = names.to_pylist()
        if ID not in grid.roles:
            notice(f"{path} names no samples, so they are numbered from 1.")
            samples = [str(number + 1) for number in range(len(names))]
        own = {name: column.to_pylist() for name, column in grid.aside.items() if name}
        dataset = assemble_parsed(path, grid.parsed, samples, grid.column_names, facts, own)
        return replace(dataset, roles=grid.roles)
    if grid.parsed.kind == "genotypes" or ID not in grid.roles:
        facts = marker_facts(path, grid.aside) | facts
    parsed = grid.parsed
    if parsed.alleles and "ref" in facts:
        parsed = parsed.counting(facts["ref"], facts["alt"], len(grid.column_names))
    if ID not in grid.roles:
        chromosomes = pc.replace_substring_regex(facts["chromosome"], "^(?i)chr", "")
        places = facts["position"].cast(pa.string())
        names = pc.binary_join_element_wise(chromosomes, places, ":").fill_null("")
    dataset = assemble_parsed(path, parsed, grid.column_names, names, facts, grid.sample_rows)
    return replace(dataset, roles=grid.roles)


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
        # A dosage counts one allele, and letters name their own.
        first = pc.list_element(pc.split_pattern(facts["alt"], ","), 0)
        return {**facts, "ref": alleles(facts["ref"]), "alt": alleles(first)}
    return {fact: column for fact, column in facts.items() if fact not in ("ref", "alt")}


def positions(path: Path, column: pa.StringArray) -> pa.Int64Array:
    try:
        return _nulled(column, ["", "NA", ".", "-"]).cast(pa.float64()).cast(pa.int64())
    except pa.ArrowInvalid:
        row = pc.index(pc.match_substring_regex(column, r"^(-?\d{0,18}|NA|\.)$"), False).as_py()
        raise SnpselectError(
            f"{path}, marker number {row + 1}: position {column[row].as_py()[:40]!r} is not a "
            "whole number."
        ) from None


def alleles(column: pa.StringArray) -> pa.StringArray:
    return _nulled(pc.ascii_upper(column), ["", "0", "."])


def _nulled(column: pa.StringArray, words: Sequence[str]) -> pa.StringArray:
    absent = pc.is_in(column, pa.array(words))
    return pc.if_else(absent, _NO_TEXT, column) if pc.any(absent).as_py() else column


def sample_of(path: Path) -> str:
    """The name of the one sample of a file that gives none: its own, less the usual endings."""
    name = re.sub(_ENDINGS, "", path.name)
    return name or path.absolute().parent.name
