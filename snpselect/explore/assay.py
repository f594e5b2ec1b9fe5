"""The table for an assay order: each marker, its class frequencies and its stand-ins."""

from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, Floats, Ints, MarkerRows, best_first, ratio, spread
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_limit
from snpselect.core.locus_type import features_of, leading_features
from snpselect.core.markers import allele_numbers, strand_ambiguous
from snpselect.core.moments import class_moments, unit_rows
from snpselect.core.result import Result, with_caveats
from snpselect.core.segments import Segments
from snpselect.core.selection import Selection
from snpselect.core.settings.steps import MAX_PANEL
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import View, view_of
from snpselect.evaluation.effects import effect_columns
from snpselect.explore.reference_genes import reference_columns

_CORRELATION_SAMPLES = 1000


@with_caveats
def assay_table(dataset: Dataset, selection: Selection, stand_ins: int, context: Context) -> Result:
    run, dataset = selection.single_run(), dataset.all_labelled()
    check_limit(len(run.markers), MAX_PANEL, "markers in an assay", "Cut the selection first.")
    cohort = dataset.cohort()
    view = view_of(dataset, run.markers, cohort.rows, TransformSettings())
    dataset.loci.state_transform(view.transform)
    features, loci = features_of(view)
    values = features.values().astype(float)
    counts, means, _ = class_moments(values, cohort.classes, len(cohort.names))
    counts = counts[:, loci.starts]
    table = selection.run_table(run).drop_columns("run")
    columns: dict[str, Any] = dict(zip(table.column_names, table.columns, strict=True))
    if "ref" in columns:
        columns["strand_ambiguous"] = strand_ambiguous(table)
    if loci.several.any():
        columns["alleles"] = allele_numbers(table)
    columns["call_rate"] = ratio(counts.sum(axis=0), len(cohort)).round(4)
    prefix, factor = dataset.loci.class_mean
    for name, called, mean in zip(cohort.names, counts, means, strict=True):
        columns[f"{prefix}_{name}"] = _by_marker((mean * factor).round(4), loci, called == 0)

    allowed = np.ones(dataset.n_markers, bool)
    for step in selection.recipe.walk() if selection.recipe else ():
        if step.sources.get("data") == dataset.fingerprints(context)["data"]:
            allowed &= step.settings.fit_for_stand_ins(dataset)
    allowed[run.markers] = False
    sample = view.of_rows(cohort.rows[spread(len(cohort), _CORRELATION_SAMPLES)])
    for number, (markers, r2) in enumerate(
        zip(*_stand_ins(sample, np.flatnonzero(allowed), stand_ins, context), strict=True), 1
    ):
        chosen = dataset.markers.take(pa.array(markers, mask=markers < 0))
        columns[f"stand_in_{number}"] = chosen["marker"]
        columns[f"stand_in_{number}_r2"] = pa.array(r2.round(4), mask=markers < 0)
    if not dataset.loci.inherited:
        if len(cohort.names) > 1:
            columns |= effect_columns(view, cohort)
        columns |= reference_columns(sample, np.flatnonzero(allowed))
    return Result("assay", pa.table(columns))


def _by_marker(means: Floats, loci: Segments, blank: Bools) -> pa.Array:
    """Where `alt` lists several alleles, so does this, in the same order."""
    if not loci.several.any():
        return pa.array(means, mask=blank)
    by_locus = np.split(means, loci.starts[1:])
    lists = [",".join(f"{mean:g}" for mean in own[int(len(own) > 1) :]) for own in by_locus]
    return pa.array(lists, pa.string(), mask=blank)


def _stand_ins(
    panel: View, candidates: MarkerRows, count: int, context: Context
) -> tuple[Ints, Floats]:
    """Count × panel: the most correlated markers, or -1. Correlation over all samples covers
    both linkage and a like pattern across classes."""
    markers = np.full((count, len(panel.markers)), -1)
    r2 = np.zeros((count, len(panel.markers)))
    if not count or not len(candidates):
        return markers, r2
    unit = unit_rows(leading_features(panel).values())
    others = leading_features(panel.of_markers(candidates))

    def best_in(part: slice) -> tuple[Ints, Floats]:
        squares = (unit @ unit_rows(others.values(part)).T) ** 2
        best = np.argpartition(-squares, min(count, squares.shape[1]) - 1, axis=1)[:, :count]
        return candidates[part][best], np.take_along_axis(squares, best, axis=1)

    found, squares = (
        np.hstack(each) for each in zip(*context.map(best_in, others.blocks()), strict=True)
    )
    for at in range(len(unit)):
        best = best_first(squares[at])[:count]
        best = best[squares[at, best] > 0]
        markers[: len(best), at], r2[: len(best), at] = found[at, best], squares[at, best]
    return markers, r2
