"""Each marker's gain given those above it: `panel`'s order, carried further."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from snpselect.core.context import Context
from snpselect.core.settings.steps import USUAL_DEPTH
from snpselect.selection.rankings.ranking import DepthSettings, Ordering

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Run
    from snpselect.selection.runs import RunInput


class Conditional(Ordering):
    settings = DepthSettings
    wording = "their gain given those above them"
    weighs_families = True

    @classmethod
    def rank(
        cls, dataset: Dataset, starts: list[RunInput], settings: Any, context: Context
    ) -> list[Run]:
        """Past `depth`, markers score zero, and those that are best by themselves come first."""
        import numpy as np

        from snpselect.selection.panel.error import stabilised
        from snpselect.selection.panel.greedy import Goal, greedy_order, space_of

        def rank_run(start: RunInput) -> Run:
            space = space_of(dataset, start.cohort, settings)
            depth = settings.depth or USUAL_DEPTH
            order = greedy_order(space, start.candidates, depth, context, goal=Goal(portable=True))
            gains = _never_rising(-np.diff(stabilised(order.errors)))
            return start.with_markers(
                np.concatenate([order.chosen, order.others]),
                np.concatenate([gains.round(12), np.zeros(len(order.others))]),
                gains_add_up=True,
            )

        return context.map(rank_run, starts)


def _never_rising(gains: Floats) -> Floats:
    """A marker that gains more than those before it shares the excess with them.

    That is isotonic regression. SciPy's would add a quarter of a second of imports.
    """
    import numpy as np

    totals: list[float] = []
    counts: list[int] = []
    for gain in gains.tolist():
        total = max(gain, 0)
        count = 1
        while totals and total / count > totals[-1] / counts[-1]:
            total += totals.pop()
            count += counts.pop()
        totals.append(total)
        counts.append(count)
    return np.repeat(np.divide(totals, counts), np.array(counts, int))
