"""`bbo`: biogeography-based optimisation, in which good islands lend their bits to poor ones."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from snpselect.core.settings.base import Share
from snpselect.runtime.command import Search
from snpselect.selection.searches.settings import FitnessName, SearchSettings

if TYPE_CHECKING:
    from snpselect.selection.searches.search import Strategy


class BboSettings(SearchSettings):
    usual_classifier = "knn"

    classifier: FitnessName = Field(
        default="auto",
        description="Whose cross-validated score is the fitness; auto: bayes for genotypes, knn "
        "for expression, or the one whose flags are given.",
    )
    folds: int = Field(default=2, ge=2, le=50, description="Folds of the fitness.")
    population: int = Field(default=50, ge=2, le=10_000, description="Islands.")
    generations: int = Field(
        default=50, ge=0, le=1_000_000, description="Generations after the first."
    )
    patience: int = Field(
        default=0,
        ge=0,
        description="Stop after this many generations with no better fitness; 0: never.",
    )
    mutation_rate: Share = Field(default=0.005, description="Share of bits that are inverted.")
    migration: Share = Field(default=1.0, description="Chance that an island takes in migrants.")

    def strategy(self) -> Strategy:
        from snpselect.selection.searches.bbo import migrate
        from snpselect.selection.searches.search import Strategy

        return Strategy("bbo", 0.5, partial(migrate, self.migration, self.mutation_rate))

    def subject(self) -> str:
        return "Biogeography-based optimisation"


class Bbo(Search):
    """Search DATA for a subset of markers by biogeography-based optimisation.

    Its fitness is a cross-validated score on the samples that guide it. For an accuracy, use
    `evaluate`. A search that is stopped resumes when the same command is run again.

    \b
    Example:
      snpselect bbo colon.csv.gz --from cut.csv --classifier knn -o bbo.csv --plot cost.png
    """

    settings = BboSettings
