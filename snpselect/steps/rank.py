"""`rank`: score every candidate, and put the best first."""

from collections.abc import Sequence

import numpy as np

from snpselect.data.arrays import Floats, best_first
from snpselect.data.dataset import Dataset
from snpselect.data.selection import Run, Selection
from snpselect.settings.context import Context
from snpselect.settings.steps import RankSettings
from snpselect.steps.runs import Start, gather, start_runs
from snpselect.steps.scores.fst import fst
from snpselect.steps.scores.ftest import ftest
from snpselect.steps.scores.information_gain import information_gain
from snpselect.steps.scores.mrmr import mrmr
from snpselect.steps.scores.pearson import pearson

METHODS = {"ig": information_gain, "fst": fst, "pearson": pearson, "ftest": ftest, "mrmr": mrmr}
# Rounding turns what is zero or a tie on paper into exactly that.
_DECIMALS = 12


def rank(
    dataset: Dataset, upstream: Sequence[Selection], settings: RankSettings, context: Context
) -> Selection:
    starts = start_runs(dataset, upstream, settings, context)
    # Runs with the same candidates share one pass over the data.
    shared = all(start.candidates is starts[0].candidates for start in starts)
    scores: list[Floats] = []
    for batch in [starts] if shared else [[start] for start in starts]:
        cohorts, candidates = [start.cohort for start in batch], batch[0].candidates
        if len(candidates):
            scores += METHODS[settings.method](dataset, cohorts, candidates, settings, context)
        else:
            scores += [np.empty(0)] * len(batch)
    return gather(
        dataset, context.map(lambda pair: _ordered(*pair), zip(starts, scores, strict=True))
    )


def _ordered(start: Start, scores: Floats) -> Run:
    scores = scores.round(_DECIMALS) + 0.0
    scored = np.flatnonzero(~np.isnan(scores))
    order = scored[best_first(scores[scored])]
    return start.finish(order, scores[order])
