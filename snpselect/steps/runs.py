"""What each run of a step starts from: its samples and its candidate markers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from snpselect.data.arrays import Array, Floats, Ints
from snpselect.data.dataset import Cohort, Dataset
from snpselect.data.selection import NO_SAMPLES, Run, Selection
from snpselect.data.splits import subsample
from snpselect.messages import SnpselectError
from snpselect.settings.context import Context
from snpselect.settings.steps import RunSettings


@dataclass(frozen=True, eq=False)
class Start:
    number: int
    cohort: Cohort
    candidates: Ints
    scores: Floats
    seen_upstream: Array

    def finish(self, chosen: Ints, scores: Floats | None = None, **details: Any) -> Run:
        """The run that keeps these positions among the candidates."""
        scores = self.scores[chosen] if scores is None else scores
        seen = np.union1d(self.seen_upstream, self.cohort.hashes)
        return Run(
            self.number, self.candidates[chosen], scores, self.cohort.hashes, seen, (), details
        )


def start_runs(
    dataset: Dataset, upstream: Sequence[Selection], settings: RunSettings, context: Context
) -> list[Start]:
    """Carry on the upstream runs with their own samples, or split into new ones."""
    if upstream:
        sources = upstream[0].on(dataset.markers, dataset.name).runs
    else:
        sources = (Run(1, np.arange(dataset.n_markers), np.full(dataset.n_markers, np.nan)),)
    starts, split = [], any(each.recipe and each.recipe.holds_out for each in upstream)
    for source in sources:
        own = np.flatnonzero(np.isin(dataset.sample_hashes, source.samples))
        cohort = dataset.cohort(own if split and len(own) else None)
        numbers = range(1, settings.runs + 1) if settings.starts_runs else [source.number]
        for number in numbers:
            if context.only_run in (None, number):
                kept = subsample(cohort, settings.share, cohort.seed(settings.seed, "run", number))
                part = dataset.cohort(cohort.rows[kept])
                starts.append(
                    Start(
                        number,
                        part,
                        source.markers,
                        source.scores,
                        source.seen if upstream else NO_SAMPLES,
                    )
                )
    if not starts:
        raise SnpselectError(f"there is no run {context.only_run}. Check --run against --runs.")
    return starts


def gather(dataset: Dataset, runs: Iterable[Run]) -> Selection:
    return Selection(dataset.markers, tuple(runs))
