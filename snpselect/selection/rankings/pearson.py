"""The Pearson filter, which uses no labels: with how many others is a marker uncorrelated?"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.settings.base import Settings
from snpselect.selection.rankings.ranking import Ranking

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats, MarkerRows
    from snpselect.core.dataset import Cohort, Dataset
    from snpselect.core.view import View


_BLOCK = 512


class PearsonSettings(Settings):
    threshold: float = Field(
        default=0.5, gt=0, le=1, description="pearson: two markers are unrelated below this |r|."
    )


class Pearson(Ranking):
    settings = PearsonSettings
    wording = "the number of markers with which they are uncorrelated"

    @staticmethod
    def score(
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: Any,
        context: Context,
    ) -> list[Floats]:
        from snpselect.core.limits import MAX_DENSE_VALUES, MAX_PEARSON_MARKERS, check_limit
        from snpselect.core.locus_type import leading_features
        from snpselect.core.view import view_of

        most = min(MAX_PEARSON_MARKERS, MAX_DENSE_VALUES // len(cohorts[0]))
        check_limit(
            len(markers), most, "markers for the Pearson filter", "Narrow them first, with `qc`."
        )
        views = (view_of(dataset, markers, cohort.rows, settings) for cohort in cohorts)
        return [
            _count_unrelated(leading_features(view), settings.threshold, context) for view in views
        ]


def _count_unrelated(view: View, threshold: float, context: Context) -> Floats:
    """A constant marker has no correlation: it scores zero, and counts for no other."""
    import numpy as np

    from snpselect.core.arrays import spans
    from snpselect.core.moments import unit_rows

    unit = np.empty((len(view.markers), len(view.rows)))
    for part in view.blocks():
        unit[part] = unit_rows(view.values(part).astype(float))
    related = np.zeros(len(unit))
    lock = threading.Lock()

    def count_from(rows: slice) -> None:
        found = np.zeros(len(unit))
        for columns in spans(rows.stop, _BLOCK):
            products = unit[rows] @ unit[columns].T
            close = (np.abs(products, out=products) >= threshold).view(np.uint8)
            if columns == rows:
                close = np.tril(close, -1)
            found[rows] += close.sum(axis=1, dtype=np.uint16)
            found[columns] += close.sum(axis=0, dtype=np.uint16)
        with lock:
            related[:] += found

    context.map(count_from, reversed(list(spans(len(unit), _BLOCK))))
    varies = unit.any(axis=1)
    return np.where(varies, varies.sum() - 1 - related, 0.0)
