"""What each run of a step starts from: its samples and its candidate markers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from snpselect.core.arrays import Array, Floats, Ints, MarkerRows
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.messages import SnpselectError
from snpselect.core.selection import NO_SAMPLES, Run, Selection
from snpselect.core.settings.steps import RunSettings
from snpselect.core.splits import subsample
from snpselect.selection.batch_effects import hold_in_every_batch


@dataclass(frozen=True, eq=False)
class RunInput:
    number: int
    cohort: Cohort
    candidates: MarkerRows
    scores: Floats
    seen_upstream: Array

    def finish(self, chosen: Ints, scores: Floats | None = None, **details: Any) -> Run:
        """The run that keeps these positions among the candidates."""
        scores = self.scores[chosen] if scores is None else scores
        return self.with_markers(self.candidates[chosen], scores, **details)

    def with_markers(self, markers: MarkerRows, scores: Floats, **details: Any) -> Run:
        seen = np.union1d(self.seen_upstream, self.cohort.hashes)
        return Run(self.number, markers, scores, self.cohort.hashes, seen, (), details)


def start_runs(
    dataset: Dataset, upstream: Sequence[Selection], settings: RunSettings, context: Context
) -> list[RunInput]:
    """Carry on the upstream runs with their own samples, or split into new ones."""
    if upstream:
        sources = upstream[0].on(dataset.markers, dataset.name).runs
    else:
        sources = (Run(1, np.arange(dataset.n_markers), np.full(dataset.n_markers, np.nan)),)
    starts = []
    split = any(each.recipe and each.recipe.holds_out for each in upstream)
    for source in sources:
        own = np.flatnonzero(np.isin(dataset.sample_hashes, source.samples))
        cohort = dataset.cohort(own if split and len(own) else None)
        numbers = range(1, settings.runs + 1) if settings.starts_runs else [source.number]
        for number in numbers:
            if context.only_run in (None, number):
                kept = subsample(cohort, settings.share, cohort.seed(settings.seed, "run", number))
                part = dataset.cohort(cohort.rows[kept])
                sound = hold_in_every_batch(dataset, part, source.markers, settings, context)
                sound |= not sound.any()
                seen = source.seen if upstream else NO_SAMPLES
                starts.append(
                    RunInput(number, part, source.markers[sound], source.scores[sound], seen)
                )
    if not starts:
        raise SnpselectError(f"there is no run {context.only_run}. Check --run against --runs.")
    return starts


def each_run(
    choose: Callable[[RunInput], Run],
    dataset: Dataset,
    upstream: Sequence[Selection],
    settings: RunSettings,
    context: Context,
) -> Selection:
    runs = context.map(choose, start_runs(dataset, upstream, settings, context))
    return Selection(dataset.markers, tuple(runs))
