"""How alike the folds' selections are."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import best_first
from snpselect.evaluation.protocols import Plan
from snpselect.evaluation.trials import Trial

_MOST_STABLE_SHOWN = 20_000
# Pairs grow with the square of the folds, and this many give a steady mean.
_MOST_OVERLAPPED = 25


def mean_overlap(trials: Sequence[Trial]) -> float:
    """The mean Jaccard overlap between the folds' selections, run by run."""
    by_run = defaultdict(list)
    for trial in trials:
        by_run[trial.run].append(trial.markers)

    def overlap(first: np.ndarray, second: np.ndarray) -> float:
        shared = np.isin(first, second, kind="table").sum() if len(first) and len(second) else 0
        return float(shared / max(len(first) + len(second) - shared, 1))

    pairs = (pair for sets in by_run.values() for pair in combinations(sets[:_MOST_OVERLAPPED], 2))
    return round(float(np.mean([overlap(*pair) for pair in pairs])), 10)


def frequency_table(trials: Sequence[Trial], plan: Plan) -> pa.Table:
    times = np.zeros(plan.dataset.n_markers)
    final = np.zeros(plan.dataset.n_markers, bool)
    for trial in trials:
        times[trial.markers] += 1
    for run in plan.selections[0].runs:
        final[run.markers] = True
    shown = np.flatnonzero(times + final)
    shown = shown[best_first(times[shown] + final[shown] / 2)][:_MOST_STABLE_SHOWN]
    return pa.table(
        {
            "marker": plan.dataset.markers["marker"].take(shown),
            "frequency": times[shown] / len(trials),
            "in_selection": final[shown],
        }
    )
