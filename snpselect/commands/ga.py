"""`ga`: a genetic search with tournaments, uniform crossover and either mutation."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from snpselect.core.settings.base import AnyCase, Share
from snpselect.runtime.command import Search
from snpselect.selection.searches.settings import SearchSettings

if TYPE_CHECKING:
    from snpselect.selection.searches.search import Strategy


class GaSettings(SearchSettings):
    usual_classifier = "svm"

    mutation: Annotated[Literal["flip", "biased"], AnyCase] = Field(
        default="biased", description="A picked bit is inverted, or set with probability Pm."
    )
    pm: float = Field(default=0.7, gt=0, le=1, description="biased: Pm, also the first density.")
    crossover: Share = Field(default=0.8, description="Share of children that mix two parents.")

    def strategy(self) -> Strategy:
        from snpselect.selection.searches.ga import breed
        from snpselect.selection.searches.search import Strategy

        biased = self.mutation == "biased"
        breeding = partial(breed, self.crossover, self.mutation_rate, biased)
        return Strategy("ga", self.pm if biased else 0.5, breeding)

    def subject(self) -> str:
        return f"A genetic algorithm with {self.mutation} mutation"


class Ga(Search):
    """Search DATA for a subset of markers with a genetic algorithm.

    Its fitness is a cross-validated score on the samples that guide it. For an accuracy, use
    `evaluate`. A search that is stopped resumes when the same command is run again.

    \b
    Example:
      snpselect ga herd.bed --labels breeds.csv --from cut.csv --size 48 -o ga.csv
    """

    settings = GaSettings
