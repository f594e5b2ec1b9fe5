"""One settings model per selection step."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from snpselect.settings.base import AnyCase, Commas, Settings, Share
from snpselect.settings.learning import GroupingSettings, LearnerSettings, TransformSettings

DEFAULT_SUBSAMPLE = 0.8
MAX_PANEL = 20_000


class RunSettings(GroupingSettings):
    """Shared by the steps that read data."""

    runs: int = Field(
        default=1, ge=1, le=1000, description="Runs, each on its own part of the samples."
    )
    subsample: float | None = Field(
        default=None,
        ge=0.05,
        le=1,
        description="Share of samples in a run [default: 0.8 with --runs].",
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seed of every random choice.")

    @property
    def share(self) -> float:
        return self.subsample or (DEFAULT_SUBSAMPLE if self.runs > 1 else 1.0)

    @property
    def starts_runs(self) -> bool:
        return self.runs > 1 or self.share < 1

    @property
    def splits_samples(self) -> bool:
        return self.share < 1


class QcSettings(RunSettings):
    min_call_rate: Share = Field(default=0.9, description="Least share of samples with a value.")
    min_maf: float = Field(default=0.01, ge=0, le=0.5, description="Least minor allele frequency.")
    max_r2: Share | None = Field(
        default=None, description="Drop a SNP whose r² with a kept neighbour is above this."
    )
    window: int = Field(
        default=50, ge=1, le=2000, description="Kept neighbours that --max-r2 looks at."
    )
    chromosomes: Annotated[tuple[str, ...], Commas] = Field(
        default=(), description="Keep only these, such as 1-18,X."
    )
    exclude_chromosomes: Annotated[tuple[str, ...], Commas] = Field(
        default=(), description="Drop these."
    )
    sex_chromosomes: bool = Field(
        default=False, description="Keep X, Y, Z, W and MT, which can tell sexes and not classes."
    )
    min_sample_call_rate: Share = Field(
        default=0.9, description="Flag samples below this call rate."
    )
    min_kinship: float = Field(
        default=0.177,
        gt=0,
        le=0.5,
        description="Group samples from this kinship on (first degree).",
    )


class RankSettings(TransformSettings, RunSettings):
    method: Annotated[Literal["ig", "fst", "pearson", "ftest", "mrmr"], AnyCase] = Field(
        default="ig", description="Information gain, Fst, the Pearson filter, the F-test or mRMR."
    )
    threshold: float = Field(
        default=0.5, gt=0, le=1, description="pearson: two markers are unrelated below this |r|."
    )
    depth: int = Field(
        default=200, ge=1, le=MAX_PANEL, description="mrmr: how many markers to order."
    )


class CutoffSettings(Settings):
    method: Annotated[Literal["elbow", "nonzero", "zscore", "top"], AnyCase] = Field(
        default="elbow", description="The rule that places the cut."
    )
    size: int | None = Field(
        default=None, ge=1, description="top: markers to keep. Others: the most."
    )
    window: int = Field(default=2000, ge=3, description="elbow: look among this many best markers.")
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


class SearchSettings(LearnerSettings, RunSettings):
    """Shared by `ga` and `bbo`, which give some fields other defaults."""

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


class GaSettings(SearchSettings):
    mutation: Annotated[Literal["flip", "biased"], AnyCase] = Field(
        default="biased", description="A picked bit is inverted, or set with probability Pm."
    )
    pm: float = Field(default=0.7, gt=0, le=1, description="biased: Pm, also the first density.")
    crossover: Share = Field(default=0.8, description="Share of children that mix two parents.")


class BboSettings(SearchSettings):
    classifier: Annotated[Literal["svm", "knn", "ann"], AnyCase] = Field(
        default="knn", description="Whose cross-validated accuracy is the fitness."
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


class FfsSettings(Settings):
    min_frequency: float = Field(
        default=0.8, gt=0, le=1, description="Least share of a recipe's runs that chose a marker."
    )
    combine: Annotated[Literal["union", "intersection"], AnyCase] = Field(
        default="union", description="How the lists of several recipes (kernels) are joined."
    )


class PanelSettings(TransformSettings, RunSettings):
    size: int = Field(default=96, ge=1, le=MAX_PANEL, description="Markers in the panel.")
    include: tuple[str, ...] = Field(
        default=(), description="List of markers that must come first."
    )
    exclude: tuple[str, ...] = Field(
        default=(), description="List of markers that may not be chosen."
    )
    exclude_ambiguous: bool = Field(
        default=False, description="Leave out A/T and C/G SNPs, whose strand can't be told."
    )


# Given as files, recorded as their contents.
MARKER_LIST_FIELDS = ("include", "exclude")

STEP_SETTINGS: dict[str, type[Settings]] = {
    "qc": QcSettings,
    "rank": RankSettings,
    "cutoff": CutoffSettings,
    "ga": GaSettings,
    "bbo": BboSettings,
    "ffs": FfsSettings,
    "panel": PanelSettings,
}
