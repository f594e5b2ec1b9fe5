"""`rank`: put the candidates in order, best first."""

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
    RankingName = Literal[("auto", *RANKINGS)]
_RANKINGS = "; ".join(f"{name}: {ranking.wording}" for name, ranking in RANKINGS.items())


class RankSettings(*settings_of(RANKINGS), TransformSettings, RunSettings):  # type: ignore[misc]
    ordered: ClassVar[bool] = True

    method: Annotated[RankingName, AnyCase] = Field(
        default="auto",
        description=f"{_RANKINGS}; auto: conditional for genotypes, ig for expression.",
    )

    @property
    def conditional(self) -> bool:
        return self.method == "conditional"

    @property
    def weighs_families(self) -> bool:
        return bool(RANKINGS[self.method].weighs_families)

    def settled(self, dataset: Dataset) -> Self:
        default = dataset.loci.default_ranking
        return self.model_copy(update={"method": default}) if self.method == "auto" else self

    def in_effect(self) -> Self:
        return self.model_copy(update={"log": "none"}) if RANKINGS[self.method].by_order else self

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        from snpselect.core.selection import Selection
        from snpselect.selection.runs import start_runs

        starts = start_runs(dataset, upstream, self, context)
        runs = RANKINGS[self.method].rank(dataset, starts, self.in_effect(), context)
        return Selection(dataset.markers, tuple(runs))

    def sentence(self) -> str:
        return f"Markers were ranked by {RANKINGS[self.method].wording}{self.runs_in_words()}."


class Rank(Step):
    """Put the markers of DATA in order, best first.

    `conditional` scores a marker by what it adds to those above it, as `panel` does. `ig`, `fst`
    and `ftest` score each by itself, so the top of theirs often says the same thing many times.

    With --runs, each run ranks on its own part of the samples, and later steps keep those parts.

    \b
    Example:
      snpselect rank herd.bed --labels breeds.csv --runs 10 -o rank.csv
    """

    settings = RankSettings
