"""Each gene's direction and effect, and the values for a heatmap: description, and no test."""

from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Floats, MarkerRows, ratio, spread
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.messages import remark, warn
from snpselect.core.moments import class_moments, row_means
from snpselect.core.settings.steps import MAX_PANEL
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import View, view_of
from snpselect.loci.expression.cts import are_cts

_HEATMAP_GENES = 60
_HEATMAP_SAMPLES = 300
_DECIMALS = 4


def effect_tables(
    dataset: Dataset, markers: MarkerRows, settings: TransformSettings
) -> dict[str, pa.Table]:
    """None for genotypes, whose frequencies are in the assay table."""
    if dataset.loci.inherited or not 0 < len(markers) <= MAX_PANEL:
        return {}
    cohort = dataset.cohort()
    view = view_of(dataset, markers, cohort.rows, settings)
    effects = {"marker": dataset.markers["marker"].take(markers), **effect_columns(view, cohort)}
    shown = view.of_markers(markers[:_HEATMAP_GENES])
    return {"effects": pa.table(effects), "heatmap": _heatmap(shown, cohort)}


def _rising(view: View) -> Floats:
    """Genes × samples: higher is more, also where the file holds Cts."""
    return view.values() * (-1 if view.dataset.cts else 1)


def effect_columns(view: View, cohort: Cohort) -> dict[str, Any]:
    """Between each gene's highest and lowest class, with batches that follow the labels evened."""
    sampled = view.of_rows(view.rows[spread(len(view.rows), _HEATMAP_SAMPLES)])
    if view.dataset.cts:
        remark("The values are Cts, so a gene is `higher_in` the class where its Ct is lower.")
    elif are_cts(sampled).mean() > 0.5:
        warn(
            "The values could be Cts, and `higher_in` is of the values as they stand. If they are, "
            "add --input-format qpcr, for it to be of expression."
        )
    weights = view.dataset.balance(cohort)
    called, means, residuals = class_moments(
        _rising(view), cohort.classes, len(cohort.names), weights
    )
    highest = np.where(called > 0, means, -np.inf).argmax(axis=0)
    lowest = np.where(called > 0, means, np.inf).argmin(axis=0)
    genes = np.arange(len(view.markers))
    difference = means[highest, genes] - means[lowest, genes]
    freedom = called.sum(axis=0) - np.count_nonzero(called, axis=0)
    within = np.sqrt(ratio(residuals**2 @ weights, freedom))
    names = np.array(cohort.names, object)
    flat = highest == lowest
    return {
        "higher_in": pa.array(names[highest], pa.string(), mask=flat),
        "lower_in": pa.array(names[lowest], pa.string(), mask=flat),
        "difference": difference.round(_DECIMALS),
        "effect": pa.array(ratio(difference, within).round(_DECIMALS), mask=within == 0),
    }


def _heatmap(view: View, cohort: Cohort) -> pa.Table:
    """Standardised values, of samples that are numbered and not named."""
    by_class = np.lexsort((cohort.hashes, cohort.classes))
    shown = by_class[spread(len(cohort), _HEATMAP_SAMPLES)]
    values = _rising(view.of_rows(cohort.rows[shown]))
    centred = values - row_means(values)[:, None]
    z = ratio(centred, np.sqrt(row_means(centred**2))[:, None]).round(1)
    genes, samples = np.divmod(np.arange(z.size), len(shown))
    return pa.table(
        {
            "marker": view.dataset.markers["marker"].take(view.markers[genes]),
            "column": samples + 1,
            "label": pa.array(cohort.names).take(cohort.classes[shown][samples]),
            "z": pa.array(z.ravel(), mask=np.isnan(values).ravel()),
        }
    )
