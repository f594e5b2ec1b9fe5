"""What every search shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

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


FitnessName = Annotated[Literal["auto", "bayes", "svm", "knn", "ann"], AnyCase]
_OWN_FLAGS = {
    "svm": {"kernel", *SvmSettings.model_fields},
    "knn": set(KnnSettings.model_fields),
    "ann": set(NetworkSettings.model_fields),
}


class SearchSettings(SvmSettings, KnnSettings, NetworkSettings, ScaleSettings, RunSettings):
    """A search gives some of these other defaults, and declares how it breeds."""

    formerly: ClassVar[dict[str, object]] = {"start": "random", "ties": "smaller"}
    # What `auto` means where there are no alleles.
    usual_classifier: ClassVar[str]

    classifier: FitnessName = Field(
        default="auto",
        description="Whose cross-validated score is the fitness; auto: bayes for genotypes, svm "
        "for expression, or the one whose flags are given.",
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
    size: int | None = Field(default=None, ge=1, description="Exactly so many markers.")
    start: Annotated[Literal["ranked", "random"], AnyCase] = Field(
        default="ranked", description="Start from the ranking's best, or from random subsets."
    )
    ties: Annotated[Literal["margin", "smaller"], AnyCase] = Field(
        default="margin",
        description="Which subset wins at equal fitness: the one that parts classes more widely, "
        "or the smaller.",
    )

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if self.size and self.max_size:
            raise ValueError("give --size or --max-size, not both.")
        return self

    def settled(self, dataset: Dataset) -> Self:
        if self.classifier != "auto":
            return self
        usual = "bayes" if dataset.loci.inherited else self.usual_classifier
        named = [name for name, flags in _OWN_FLAGS.items() if flags & self.model_fields_set]
        if named:
            usual = self.usual_classifier if self.usual_classifier in named else named[0]
        return self.model_copy(update={"classifier": usual})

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
        size = f" of {self.size:,}" if self.size else ""
        return (
            f"{self.subject()} ({self.population} subsets, up to {self.generations} generations) "
            f"sought the subset{size} with the best {self.folds}-fold fitness under "
            f"{CLASSIFIERS[self.classifier_name].wording}{self.runs_in_words()}."
        )
