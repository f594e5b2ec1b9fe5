"""`ffs`: keep the markers that most runs chose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.settings.base import AnyCase
from snpselect.core.settings.steps import StepSettings
from snpselect.runtime.command import Step

if TYPE_CHECKING:
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Selection


class FfsSettings(StepSettings):
    merges_runs = True

    size: int | None = Field(default=None, ge=1, description="Keep exactly so many.")
    min_frequency: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Keep those chosen in this share of a recipe's runs; the pig paper's is 0.8.",
    )
    combine: Annotated[Literal["union", "intersection"], AnyCase] = Field(
        default="union", description="How the lists of several recipes (kernels) are joined."
    )

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        from snpselect.selection.ffs import VoteRule, by_frequency

        return by_frequency(
            upstream, VoteRule(self.min_frequency, self.size, self.combine == "union")
        )

    def sentence(self) -> str:
        kept = "The markers that most runs chose were kept, with those of the most typical run"
        if self.min_frequency:
            most = f", up to {self.size:,}" if self.size else ""
            kept = (
                f"Markers chosen in at least {self.min_frequency:.0%} of the runs were kept{most}"
            )
        elif self.size:
            kept = f"The {self.size:,} markers that most runs chose were kept"
        return f"{kept}; any searches' lists were joined by {self.combine}."


class Ffs(Step):
    """Keep the markers that most runs of SEL chose.

    With neither --size nor --min-frequency, it keeps as many as a usual run has, and the whole of
    the most typical run.

    Runs are counted within each recipe, whichever files they are in, and the recipes' lists are
    then joined. A missing or repeated run is an error.

    \b
    Example:
      snpselect ffs ga.csv --size 96 -o panel.csv
    """

    settings = FfsSettings
    reads_data = False
    sources = "many"
    plots = True
    by_run = False
