"""The table for an assay order: each marker, its sequence, class frequencies and stand-ins."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, Floats, MarkerRows, ratio
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.limits import check_limit
from snpselect.core.locus_type import features_of
from snpselect.core.markers import allele_numbers, strand_ambiguous
from snpselect.core.moments import class_moments
from snpselect.core.result import Result, with_caveats
from snpselect.core.segments import Segments
from snpselect.core.selection import Selection
from snpselect.core.settings.steps import MAX_PANEL
from snpselect.core.view import View
from snpselect.evaluation.effects import effect_columns
from snpselect.explore.flanks import Site, require_same_genome, sites_of, state_sequences
from snpselect.explore.reference_genes import reference_columns
from snpselect.explore.stand_ins import StandIns, StandInSearch


@with_caveats
def assay_table(
    dataset: Dataset,
    selection: Selection,
    count: int,
    fasta: Path | None,
    flank: int,
    context: Context,
) -> Result:
    """With `count` stand-ins for each marker."""
    run = selection.single_run()
    dataset = dataset.all_labelled()
    check_limit(len(run.markers), MAX_PANEL, "markers in an assay", "Cut the selection first.")
    cohort = dataset.cohort()
    search = StandInSearch(dataset, selection, count, context)
    view = search.view
    dataset.loci.state_transform(view.transform)
    sites = {}
    if fasta:
        sites = sites_of(dataset, np.append(run.markers, search.candidates), fasta, flank)
        require_same_genome(dataset, run.markers, sites, fasta)
        state_sequences(dataset, run.markers, sites, flank)

    table = selection.run_table(run).drop_columns("run")
    columns = dict(zip(table.column_names, table.columns, strict=True))
    if ordered := getattr(selection.recipe and selection.recipe.settings, "refill", ()):
        columns["new"] = ~np.isin(table["marker"].to_pylist(), ordered)
    columns |= _allele_columns(table) | _class_columns(view, cohort)
    columns |= _sequence_columns(run.markers, sites)
    unfit = [row for row, site in sites.items() if site.fault]
    for number, found in enumerate(search.best(unfit), 1):
        own = _stand_in_columns(found, dataset) | _sequence_columns(found.markers, sites)
        columns |= {f"stand_in_{number}{key and '_'}{key}": cells for key, cells in own.items()}
    if not dataset.loci.inherited:
        if len(cohort.names) > 1:
            columns |= effect_columns(view, cohort)
        columns |= reference_columns(search.panel, search.allowed)
    return Result("assay", pa.table(columns))


def _allele_columns(markers: pa.Table) -> dict[str, Any]:
    if "ref" not in markers.column_names:
        return {}
    alleles = allele_numbers(markers)
    many = {"alleles": alleles} if (alleles > 2).any() else {}
    return {"strand_ambiguous": strand_ambiguous(markers), **many}


def _class_columns(view: View, cohort: Cohort) -> dict[str, Any]:
    features, loci = features_of(view)
    values = features.values().astype(float)
    counts, means, _ = class_moments(values, cohort.classes, len(cohort.names))
    counts = counts[:, loci.starts]
    columns: dict[str, Any] = {"call_rate": ratio(counts.sum(axis=0), len(cohort)).round(4)}
    prefix, factor = view.dataset.loci.class_mean
    for name, called, mean in zip(cohort.names, counts, means, strict=True):
        columns[f"{prefix}_{name}"] = _by_marker((mean * factor).round(4), loci, called == 0)
    return columns


def _sequence_columns(rows: MarkerRows, sites: dict[int, Site]) -> dict[str, Any]:
    own = [sites.get(row, Site("")) for row in rows.tolist()]
    sequences = pa.array([site.sequence for site in own], pa.string())
    neighbours = pa.array([site.neighbours for site in own], pa.int64())
    return {"sequence": sequences, "neighbours": neighbours} if sites else {}


def _stand_in_columns(found: StandIns, dataset: Dataset) -> dict[str, Any]:
    """By the ending of each one's name."""
    none = found.markers < 0
    table = dataset.markers.take(pa.array(found.markers, mask=none))
    columns = {"": table["marker"], "r2": pa.array(found.r2.round(4), mask=none)}
    if found.gains is not None:
        columns["gain"] = pa.array(found.gains.round(4), mask=none)
    columns |= {name: table[name] for name in table.column_names[1:]}
    if "ref" in columns:
        columns["strand_ambiguous"] = pa.array(strand_ambiguous(table), mask=none)
    return columns


def _by_marker(means: Floats, loci: Segments, blank: Bools) -> pa.Array:
    """Where `alt` lists several alleles, so does this, in the same order."""
    if not loci.several.any():
        return pa.array(means, mask=blank)
    by_locus = np.split(means, loci.starts[1:])
    lists = [",".join(f"{mean:g}" for mean in own[int(len(own) > 1) :]) for own in by_locus]
    return pa.array(lists, pa.string(), mask=blank)
