"""Ct values, which fall as a gene's expression rises."""

import numpy as np

from snpselect.core.arrays import Bools, Floats
from snpselect.core.moments import row_medians
from snpselect.core.view import View

# In a dataset's memo: by sample, whether its file says that it holds Cts.
DECLARED = "declared as Ct"
# And what the user says of its direction against the model's: `same` or `reversed`.
DIRECTION = "direction"
# Before its order is seen: that a sample is the other way round than its values' range says.
_MISLEADING_RANGE = 0.02
_CT_RANGE = (5, 50)
_MEDIAN_RANGE = (17, 45)
# What instruments write for a gene that was not detected, where they write a number.
_NON_DETECTS = (-1, 0, 99, 100, 999)
USUAL_CYCLES = 40
# With more non-detects than this, a few counts in the twenties could pass for Cts.
_MOST_CODED = 0.5


def are_cts(view: View) -> Bools:
    """By sample: whether its file says so, or its own values could hardly be anything else."""
    values = view.dataset.values(view.markers, view.rows).T
    coded = np.isin(values, _NON_DETECTS)
    few_coded = coded.sum(axis=1) <= _MOST_CODED * (~np.isnan(values)).sum(axis=1)
    values[coded] = np.nan
    middle = row_medians(values)
    in_range = ~((values < _CT_RANGE[0]) | (values > _CT_RANGE[1])).any(axis=1)
    usual = (middle >= _MEDIAN_RANGE[0]) & (middle <= _MEDIAN_RANGE[1])
    declared = view.dataset.memo.get(DECLARED)
    stated = view.dataset.cts if declared is None else declared[view.rows]
    return np.asarray(stated | (in_range & usual & few_coded))


def oriented(view: View, trained_on_cts: bool) -> tuple[Floats, Floats]:
    """Samples × genes; and by sample, the prior chance that it runs against the training values.

    A coded non-detect among plain Cts is put at the sample's last cycle.
    """
    cts = are_cts(view)
    values = view.values().T
    coded = np.isin(values, _NON_DETECTS)
    detected = np.where(coded, np.nan, values)
    plain = cts & (row_medians(detected) >= _MEDIAN_RANGE[0])
    last = np.fmax(np.fmax.reduce(detected, axis=1, keepdims=True) + 1, USUAL_CYCLES)
    values = np.where(coded & plain[:, None], last, values)
    if stated := view.dataset.memo.get(DIRECTION):
        return values, np.full(len(values), float(stated == "reversed"))
    return values, np.where(cts != trained_on_cts, 1 - _MISLEADING_RANGE, _MISLEADING_RANGE)
