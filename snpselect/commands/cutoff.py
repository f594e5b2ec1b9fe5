"""`cutoff`: keep the head of a ranking."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from snpselect.core.context import Context
from snpselect.core.settings.base import AnyCase
from snpselect.core.settings.steps import ELBOW_WINDOW, StepSettings
from snpselect.runtime.command import Step

if TYPE_CHECKING:
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Selection


class CutoffSettings(StepSettings):
    ordered = None

    method: Annotated[Literal["elbow", "nonzero", "zscore", "top"], AnyCase] = Field(
        default="elbow", description="The rule that places the cut."
    )
    size: int | None = Field(
        default=None, ge=1, description="top: markers to keep. Others: the most."
    )
    window: int = Field(
        default=ELBOW_WINDOW, ge=3, description="elbow: look among this many best markers."
    )
    z: float = Field(default=2.0, description="zscore: standard deviations above the mean score.")

    @model_validator(mode="before")
    @classmethod
    def _size_alone_means_top(cls, values: dict[str, object]) -> dict[str, object]:
        return {"method": "top", **values} if values.get("size") is not None else values

    @model_validator(mode="after")
    def _top_needs_size(self) -> Self:
        if self.method == "top" and self.size is None:
            raise ValueError("method 'top' needs a size: add --size N.")
        return self

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        from snpselect.selection.cutoff import CutRule, cut

        return cut(upstream[0], CutRule(self.method, self.size, self.window, self.z))

    def sentence(self) -> str:
        if self.method == "top":
            return f"The first {self.size} were kept."
        rules = {
            "elbow": f"The ranking was cut at the elbow of its best {self.window:,} scores",
            "nonzero": "Markers that scored above zero were kept",
            "zscore": f"Markers over {self.z:g} standard deviations above the mean score were kept",
        }
        return rules[self.method] + (f", up to {self.size:,} markers." if self.size else ".")


class Cutoff(Step):
    """Keep the head of the ranking SEL, run by run.

    --size alone means --method top.

    \b
    Example:
      snpselect cutoff rank.csv --method elbow -o cut.csv --plot cut.png
    """

    settings = CutoffSettings
    reads_data = False
    sources = "one"
    plots = True
    by_run = False
