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

    min_frequency: float = Field(
        default=0.8, gt=0, le=1, description="Least share of a recipe's runs that chose a marker."
    )
    combine: Annotated[Literal["union", "intersection"], AnyCase] = Field(
        default="union", description="How the lists of several recipes (kernels) are joined."
    )

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        from snpselect.selection.ffs import by_frequency

        return by_frequency(upstream, self.min_frequency, union=self.combine == "union")

    def sentence(self) -> str:
        return (
            f"Markers chosen in at least {self.min_frequency:.0%} of a search's runs were kept, "
            f"and the searches' lists joined by {self.combine}."
        )


class Ffs(Step):
    """Keep the markers that most runs of SEL chose.

    Runs are counted within each recipe, whichever files they are in, and the recipes' lists are
    then joined. A missing or repeated run is an error.

    \b
    Example:
      snpselect ffs ga_linear.csv ga_rbf.csv --min-frequency 0.8 -o panel.csv
    """

    settings = FfsSettings
    reads_data = False
    sources = "many"
    plots = True
    by_run = False
