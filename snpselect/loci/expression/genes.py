"""The locus type of expression values: a float for each gene and sample, NaN if missing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    MarkerRows,
    SampleRows,
    spread,
    transposed,
)
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.locus_type import (
    FEWEST_FOR_TWINS,
    TOO_FEW_FOR_ORDER,
    Alignment,
    ClassSpace,
    Comparer,
    Comparison,
    CountScore,
    LocusType,
    Moments,
    Pairs,
)
from snpselect.core.markers import numbers
from snpselect.core.messages import SnpselectError, warn
from snpselect.core.moments import class_moments, row_varies, unit_rows
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import Transform, View, view_of
from snpselect.loci.expression.cts import DECLARED
from snpselect.loci.expression.discretise import bin_counts
from snpselect.loci.expression.profile import FOR_ANY_SCALE, ExpressionProfile, ExpressionSpace
from snpselect.loci.expression.transform import (
    GENES_INSPECTED,
    HIGHEST_LOGGED,
    depth_follows_class,
    learn_transform,
    level_follows_class,
    log_depths,
    read_noise,
)
from snpselect.loci.scoring import score_values

# Enough to tell twins, which is all that expression can show.
_MOST_COMPARED = 2048


class ExpressedGenes(LocusType):
    name = "expression"
    noun = "gene"
    contents = "expression values"
    inherited = False
    scaled = True
    default_classifier = "pairs"
    default_ranking = "ig"
    panel_sizes = (2, 4, 8, 16, 32, 64, 128, 256)
    class_mean = ("mean", 1)
    invariant = "constant"
    profile = ExpressionProfile

    learn_transform = staticmethod(learn_transform)
    read_noise = staticmethod(read_noise)

    def class_space(self, view: View, cohort: Cohort) -> ClassSpace:
        return ExpressionSpace(view, cohort)

    def values(self, block: Array, samples: int) -> Floats:
        return block

    def missing(self, block: Array, samples: int) -> Bools:
        return np.asarray(np.isnan(block))

    def to_cells(self, block: Array, samples: int) -> tuple[Array, Bools]:
        cells = transposed(block)
        return cells, np.isnan(cells)

    def from_cells(self, cells: pa.Array, samples: int, markers: pa.Table) -> Array:
        return transposed(numbers(cells).reshape(samples, -1))

    def identity_codes(
        self, dataset: Dataset, markers: MarkerRows, counted: Sequence[str | None]
    ) -> Array:
        """The genes' order, which survives logarithms, library sizes and single precision."""
        values = dataset.values(markers).T.astype(np.float32)
        return np.argsort(values, kind="stable").astype(np.uint8, order="C")

    def transform_in_words(self, transform: Transform) -> str:
        return transform.describe() or "they are, with no library sizes and no logarithm"

    def state_preparation(self, dataset: Dataset, settings: TransformSettings) -> Transform:
        transform = super().state_preparation(dataset, settings)
        values = dataset.values(spread(dataset.n_markers, GENES_INSPECTED), dataset.labelled)
        classes = dataset.classes_of(dataset.labelled)
        if transform.cpm and depth_follows_class(log_depths(values), classes):
            warn(
                "The classes differ in sequencing depth, or in overall level. Library sizes take "
                "that out, but genes with few reads, and any batch behind it, may still show it."
            )
        elif not transform.cpm and level_follows_class(values, classes):
            warn(
                "The classes differ in their overall level, or in their share of zeros. If that is "
                "sequencing depth or a batch, so is the accuracy. Give raw counts of all genes."
            )
        return transform

    def score_categories(
        self,
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: TransformSettings,
        score: CountScore,
        context: Context,
    ) -> list[Floats]:
        def of_bins(values: Floats, cohort: Cohort) -> Floats:
            return score(bin_counts(values, cohort.classes, len(cohort.names)), cohort)

        return score_values(dataset, cohorts, markers, settings, of_bins, context)

    def moments(self, view: View, cohort: Cohort, context: Context) -> Moments:
        def of_block(part: slice) -> Moments:
            values = view.values(part)
            called, means, residuals = class_moments(values, cohort.classes, len(cohort.names))
            return Moments(called, means, (residuals**2).sum(axis=1))

        blocks = context.map(of_block, view.blocks())
        return Moments(*(np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True)))

    def quality(
        self, view: View, cohort: Cohort, min_maf: float, context: Context
    ) -> tuple[Floats, Bools]:
        call_rate = np.empty(len(view.markers))
        varies = np.empty(len(view.markers), bool)
        for part in view.blocks():
            values = view.values(part)
            call_rate[part] = (~np.isnan(values)).mean(axis=1)
            varies[part] = row_varies(values)
        return call_rate, varies

    def comparer(self, dataset: Dataset, rows: SampleRows, most: int) -> Comparer:
        """The difference is one less the correlation between samples, over standardised genes."""
        markers = spread(dataset.n_markers, min(most, _MOST_COMPARED))
        values = view_of(dataset, markers, rows, TransformSettings()).values()
        every = unit_rows(np.ascontiguousarray(unit_rows(values).T)).astype(np.float32)
        every[(~np.isnan(values)).sum(axis=0) < FEWEST_FOR_TWINS] = np.nan

        def among(members: Ints, half: int | None) -> Comparison:
            unit = every[members]

            def compare(part: slice) -> Pairs:
                difference = 1 - unit[part] @ unit[: part.stop].T
                nothing = np.broadcast_to(np.float32(0), difference.shape)
                return Pairs(difference, nothing, nothing)

            return compare

        return among

    def align(self, dataset: Dataset, alignment: Alignment) -> tuple[Dataset, bool]:
        memo: dict[object, object] = {DECLARED: np.full(len(dataset.samples), dataset.cts)}
        if alignment.transform.cpm:
            whole = _whole_counts(dataset, alignment)
            memo["library_sizes"] = np.where(whole, dataset.library_sizes, np.nan)
        matrix = np.where(alignment.usable[:, None], dataset.values(alignment.rows), np.nan)
        if alignment.usable.sum() > TOO_FEW_FOR_ORDER:
            matrix[:, ~row_varies(matrix.T)] = np.nan  # Nothing was detected in such a sample.
        return replace(dataset, markers=alignment.markers, matrix=matrix, memo=memo), False


def _whole_counts(dataset: Dataset, alignment: Alignment) -> Bools:
    """By sample: whether its total is a library size. A model that needs one refuses the file."""
    genes = alignment.markers_in_data
    values = dataset.matrix[:]
    lowest, highest = (each.reduce(values, axis=0) for each in (np.fmin, np.fmax))
    if alignment.any_scale:
        enough = np.count_nonzero(~np.isnan(values), axis=0) >= genes / 2
        return np.asarray(enough & (lowest >= 0) & (highest >= HIGHEST_LOGGED))
    if dataset.n_markers < genes / 2:
        raise SnpselectError(
            f"{dataset.name} has {dataset.n_markers:,} genes, and the model's library sizes "
            f"were over {genes:,}. Give the whole count table. {FOR_ANY_SCALE}"
        )
    if np.fmin.reduce(lowest) < 0 or not np.fmax.reduce(highest) >= HIGHEST_LOGGED:
        raise SnpselectError(
            f"{dataset.name} is on another scale than the counts that the model was fitted on: "
            f"its values look logged. Give raw counts. {FOR_ANY_SCALE}"
        )
    return np.ones(len(dataset.samples), bool)


GENES = ExpressedGenes()
