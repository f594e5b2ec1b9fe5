"""`rank`: score every candidate, and put the best first."""

from collections.abc import Callable

import numpy as np

from snpselect.core.arrays import Floats, Ints, best_first
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.selection import Run
from snpselect.core.settings.base import Settings
from snpselect.selection.runs import RunInput

# Rounding turns what is zero or a tie on paper into exactly that.
_DECIMALS = 12


def rank_runs(
    dataset: Dataset,
    starts: list[RunInput],
    score: Callable[..., list[Floats]],
    settings: Settings,
    context: Context,
) -> list[Run]:
    # Runs with the same candidates share one pass over the data.
    shared = all(start.candidates is starts[0].candidates for start in starts)
    scores: list[Floats] = []
    for batch in [starts] if shared else [[start] for start in starts]:
        cohorts = [start.cohort for start in batch]
        candidates = batch[0].candidates
        if len(candidates):
            scores += score(dataset, cohorts, candidates, settings, context)
        else:
            scores += [np.empty(0)] * len(batch)
    return context.map(lambda at: starts[at].finish(*ordered(scores[at])), range(len(starts)))


def ordered(scores: Floats) -> tuple[Ints, Floats]:
    """The positions of those that have a score, best first, and their scores."""
    scores = scores.round(_DECIMALS) + 0.0
    scored = np.flatnonzero(~np.isnan(scores))
    order = scored[best_first(scores[scored])]
    return order, scores[order]
