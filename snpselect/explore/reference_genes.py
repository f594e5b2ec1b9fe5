"""Genes that an assay could be normalised to: well expressed, and steady in every class."""

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Floats, MarkerRows, best_first, spread
from snpselect.core.messages import listing, remark
from snpselect.core.moments import row_means, row_medians
from snpselect.core.view import View

_SUGGESTED = 3
_BACKGROUND_GENES = 2000
# The share of a gene's values that may be missing, or tied at its lowest or highest.
_MOST_UNMEASURED = 0.1


def reference_columns(panel: View, candidates: MarkerRows) -> dict[str, pa.Array]:
    """The same for every row of the assay table: the steadiest first, with its spread."""
    background = panel.of_markers(spread(panel.dataset.n_markers, _BACKGROUND_GENES))
    values = background.values()
    levels = row_means(values)
    # How much of everything each sample has, which is what a reference is to follow.
    loading = row_medians((values - levels[:, None]).T)
    sense = -1 if panel.dataset.cts else 1
    usual = float(np.median(levels))

    others = panel.of_markers(candidates)
    parts = [_spreads(others.values(part), loading, usual, sense) for part in others.blocks()]
    spreads = np.concatenate([np.empty(0), *parts])
    best = best_first(-spreads)[:_SUGGESTED]
    best = best[np.isfinite(spreads[best])]
    names = panel.dataset.markers["marker"].take(candidates[best]).to_pylist()
    if names:
        remark(f"Suggested reference genes: {listing(names)}. Confirm them on the assay itself.")
    columns = {}
    for number, (name, own) in enumerate(zip(names, spreads[best], strict=True), 1):
        columns[f"reference_{number}"] = pa.repeat(name, len(panel.markers))
        columns[f"reference_{number}_sd"] = pa.repeat(round(float(own), 4), len(panel.markers))
    return columns


def _spreads(values: Floats, loading: Floats, usual: float, sense: int) -> Floats:
    """By gene: its standard deviation about the samples' loading, or infinity if it is unfit."""
    limits = (each.reduce(values, axis=1, keepdims=True) for each in (np.fmin, np.fmax))
    at_a_limit = np.maximum(*((values == limit).sum(axis=1) for limit in limits))
    unmeasured = at_a_limit + np.isnan(values).sum(axis=1)
    measured = unmeasured <= max(_MOST_UNMEASURED * values.shape[1], 1)
    fit = measured & (sense * (row_means(values) - usual) >= 0)
    centred = values - loading
    centred -= row_means(centred)[:, None]
    return np.where(fit, np.sqrt(row_means(centred**2)), np.inf)
