"""What every search shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from snpselect.catalogue import CLASSIFIERS
from snpselect.core.context import Context
from snpselect.core.settings.base import AnyCase, Share
from snpselect.core.settings.steps import RunSettings
from snpselect.core.settings.values import ScaleSettings
from snpselect.models.knn import KnnSettings
from snpselect.models.network import NetworkSettings
from snpselect.models.svm import SvmSettings

if TYPE_CHECKING:
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Selection
    from snpselect.selection.searches.search import Strategy


class SearchSettings(SvmSettings, KnnSettings, NetworkSettings, ScaleSettings, RunSettings):
    """A search gives some of these other defaults, and declares how it breeds."""

    classifier: Annotated[Literal["svm", "knn", "ann"], AnyCase] = Field(
        default="svm", description="Whose cross-validated accuracy is the fitness."
    )
    kernel: Annotated[Literal["linear", "rbf"], AnyCase] = Field(
        default="linear", description="The SVM's kernel."
    )
    folds: int = Field(default=5, ge=2, le=50, description="Folds of the fitness.")
    population: int = Field(default=40, ge=2, le=10_000, description="Subsets in a generation.")
    generations: int = Field(
        default=30, ge=0, le=1_000_000, description="Generations after the first."
    )
    patience: int = Field(
        default=10,
        ge=0,
        description="Stop after this many generations with no better fitness; 0: never.",
    )
    elite: int = Field(default=2, ge=1, description="Best subsets that survive unchanged.")
    mutation_rate: Share = Field(default=0.01, description="Share of bits picked for mutation.")
    max_size: int | None = Field(default=None, ge=1, description="Most markers in any subset.")

    @property
    def splits_samples(self) -> bool:
        return True

    @property
    def classifier_name(self) -> str:
        return f"svm-{self.kernel}" if self.classifier == "svm" else self.classifier

    @property
    def rounds(self) -> int:
        return self.generations + 1

    @property
    def smallest_class(self) -> int:
        return self.folds

    def strategy(self) -> Strategy:
        raise NotImplementedError

    def subject(self) -> str:
        """What the methods paragraph calls it."""
        raise NotImplementedError

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        from snpselect.selection.searches.search import search

        return search(dataset, upstream, self, self.strategy(), context)

    def sentence(self) -> str:
        return (
            f"{self.subject()} ({self.population} subsets, up to {self.generations} generations) "
            f"sought the subset with the best {self.folds}-fold fitness under "
            f"{CLASSIFIERS[self.classifier_name].wording}{self.runs_in_words()}."
        )
