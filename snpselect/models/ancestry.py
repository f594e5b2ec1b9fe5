"""New samples' ancestry fractions under a model, as a table."""

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Floats, Texts, joined
from snpselect.core.context import Context
from snpselect.core.view import View
from snpselect.models.assigner import Assigner
from snpselect.models.judgement import too_few_calls
from snpselect.popgen.ancestry import Ancestry, ancestry_of

_STRANGE_ABOVE = 0.8
# The bar for atypical purebreds is raised by this for mixes, which have more ways to stray.
_BAR_MARGIN = 1.25
_DECIMALS = 4


def estimate_ancestry(view: View, model: Assigner, context: Context) -> Ancestry:
    inheritance = model.inheritance

    def estimate(part: slice) -> Ancestry:
        genotypes = inheritance.genotypes(view.of_rows(view.rows[part]))
        return ancestry_of(inheritance.pool, genotypes, model.purity.trust)

    parts = context.map(estimate, inheritance.blocks(len(view.rows)))
    return joined(parts)


def ancestry_table(
    samples: Texts,
    labels: Texts,
    model: Assigner,
    ancestry: Ancestry,
    call_rate: Floats,
    min_call_rate: float,
) -> pa.Table:
    """A row for each sample and class."""
    failed = too_few_calls(call_rate, min_call_rate)
    classes = model.classifier.classes
    bars = np.where(ancestry.high > 0, model.calibration.unknown_above, -np.inf).max(axis=1)
    poor = (ancestry.strange > _STRANGE_ABOVE) | (ancestry.misfit > _BAR_MARGIN * bars)
    statuses = np.select([failed, poor], ["low_call_rate", "poor_fit"], "fitted")
    rows, codes = np.divmod(np.arange(len(samples) * len(classes)), len(classes))
    blank = (call_rate == 0)[rows]
    figures = {"fraction": ancestry.fractions, "low": ancestry.low, "high": ancestry.high}
    columns = {
        "sample": pa.array(samples, pa.string()).take(rows),
        "class": pa.array(classes, pa.string()).take(codes),
        **{
            key: pa.array(each.ravel().round(_DECIMALS), mask=blank)
            for key, each in figures.items()
        },
        "status": pa.array(statuses, pa.string()).take(rows),
    }
    if (labels != "").any():
        columns["label"] = pa.array(labels, pa.string(), mask=labels == "").take(rows)
    return pa.table(columns)
