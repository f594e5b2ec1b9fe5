"""Which markers' differences between classes hold in every batch, and are not the batch's own."""

from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Bools, Floats, MarkerRows, ratio, spans
from snpselect.core.batches import BatchLayout, Design
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.locus_type import features_of
from snpselect.core.segments import Segments
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import View, view_of

# In standard errors: a batch's part in a difference that is taken as real.
_SURE = 2.5
# The same for one batch's departure from the rest, beyond the most that so many show by chance.
_BEYOND_THE_BATCHES = 1.5
# A difference does not hold in a batch that has less than this share of it.
_LEAST_SHARE = 1 / 3
# A batch's variance is averaged with this many degrees of freedom of all batches'.
_PRIOR_FREEDOM = 10
_BLOCK_CELLS = 2**22


class _Cells(NamedTuple):
    # Batches × classes × features.
    called: Floats
    means: Floats
    # Batches × markers: the sum of squares within classes, and its degrees of freedom.
    within: Floats
    freedom: Floats
    markers: Segments


def hold_in_every_batch(
    dataset: Dataset, cohort: Cohort, markers: MarkerRows, settings: object, context: Context
) -> Bools:
    """By marker. Only clear evidence counts against one."""
    layout = dataset.layout(cohort)
    if not layout or layout.design == Design.CONFOUNDED or not len(markers):
        return np.ones(len(markers), bool)
    transform = settings if isinstance(settings, TransformSettings) else TransformSettings()
    view = view_of(dataset, markers, cohort.rows, transform)
    # What the best of so many markers reaches by chance.
    by_chance = np.sqrt(2 * np.log(len(markers) + 1))

    def holding(part: slice) -> Bools:
        cells = _cells(view.of_markers(markers[part]), cohort, layout, context)
        return ~_fails(cells, layout.design != Design.UNRELATED, by_chance)

    step = _BLOCK_CELLS // ((layout.batches.max() + 1) * len(cohort.names))
    return np.concatenate([holding(part) for part in spans(len(markers), int(step))])


def _cells(view: View, cohort: Cohort, layout: BatchLayout, context: Context) -> _Cells:
    features, markers = features_of(view)
    batches = layout.batches.max() + 1
    called, means = np.zeros((2, batches, len(cohort.names), markers.total))
    within = np.zeros((batches, markers.total))
    for batch in np.unique(layout.batches[layout.known]):
        own = view.dataset.cohort(cohort.rows[layout.batches == batch])
        present = np.isin(cohort.names, own.names)
        moments = features.dataset.loci.moments(features.of_rows(own.rows), own, context)
        called[batch, present], means[batch, present], within[batch] = moments
    freedom = np.maximum(called - 1, 0).sum(axis=1)
    return _Cells(called, means, markers.sum(within), markers.sum(freedom), markers)


def _fails(cells: _Cells, related: bool, by_chance: float) -> Bools:
    """Each batch's class means are regressed on those of all samples, so a true slope is one."""
    called, means, within, freedom, markers = cells
    sizes = called.sum(axis=0)
    pattern = ratio((called * means).sum(axis=0), sizes)
    pattern -= ratio((sizes * pattern).sum(axis=0), sizes.sum(axis=0))
    batch_sizes = called.sum(axis=1, keepdims=True)
    centred = pattern - ratio((called * pattern).sum(axis=1, keepdims=True), batch_sizes)
    # Batches × markers: a slope is the first over the second, which is also its precision.
    products = markers.sum((called * centred * means).sum(axis=1))
    information = markers.sum((called * centred**2).sum(axis=1))
    variance = ratio(within.sum(axis=0), freedom.sum(axis=0))
    pooled = information.sum(axis=0)

    # Platforms differ in scale, so batches are compared in their own standard deviations.
    spread = np.sqrt((within + _PRIOR_FREEDOM * variance) / (freedom + _PRIOR_FREEDOM))
    standardised = ratio(products, spread)
    slopes = ratio(standardised, information)
    usual = ratio(standardised.sum(axis=0), pooled)
    error = np.sqrt(np.maximum(ratio(1, information) - ratio(1, pooled), 0))
    bar = _BEYOND_THE_BATCHES + np.sqrt(2 * np.log(len(called)))
    lacking = (slopes * usual < _LEAST_SHARE * usual**2) & (ratio(abs(slopes - usual), error) > bar)
    if not related:
        return np.asarray(lacking.any(axis=0))

    overall = markers.sum((sizes * pattern**2).sum(axis=0))
    slope = ratio(products.sum(axis=0), pooled, 1)
    error = np.sqrt(variance * np.maximum(ratio(1, pooled) - ratio(1, overall), 0))
    inflated = 1 - slope > _SURE * error + 1e-6
    by_itself = usual * np.sqrt(pooled) > by_chance
    return np.asarray(lacking.any(axis=0) | (inflated & ~by_itself))
