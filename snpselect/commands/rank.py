"""`rank`: score every candidate, and put the best first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field

from snpselect.catalogue import RANKINGS
from snpselect.core.context import Context
from snpselect.core.settings.base import AnyCase, settings_of
from snpselect.core.settings.steps import RunSettings
from snpselect.core.settings.values import TransformSettings
from snpselect.runtime.command import Step

if TYPE_CHECKING:
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Selection

    RankingName = str
else:
    RankingName = Literal[tuple(RANKINGS)]
_RANKINGS = "; ".join(f"{name}: {ranking.wording}" for name, ranking in RANKINGS.items())


class RankSettings(*settings_of(RANKINGS), TransformSettings, RunSettings):  # type: ignore[misc]
    ordered: ClassVar[bool] = True

    method: Annotated[RankingName, AnyCase] = Field(default="ig", description=f"{_RANKINGS}.")

    def in_effect(self) -> Self:
        return self.model_copy(update={"log": "none"}) if RANKINGS[self.method].by_order else self

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        from snpselect.core.selection import Selection
        from snpselect.selection.rank import rank_runs
        from snpselect.selection.runs import start_runs

        starts = start_runs(dataset, upstream, self, context)
        runs = rank_runs(dataset, starts, RANKINGS[self.method], self.in_effect(), context)
        return Selection(dataset.markers, tuple(runs))

    def sentence(self) -> str:
        return f"Markers were ranked by {RANKINGS[self.method].wording}{self.runs_in_words()}."


class Rank(Step):
    """Score the markers of DATA one by one, best first.

    With --runs, each run ranks on its own part of the samples, and later steps keep those parts.

    \b
    Example:
      snpselect rank herd.bed --labels breeds.csv --method ig --runs 10 -o rank.csv
    """

    settings = RankSettings
