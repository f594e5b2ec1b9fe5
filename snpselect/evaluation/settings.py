"""The settings of whatever scores held-out samples."""

from typing import Annotated, Literal

from pydantic import Field

from snpselect.core.settings.base import AnyCase, Commas, Share
from snpselect.core.settings.values import GroupingSettings
from snpselect.models.settings import CallSettings, ClassifierName, ClassifierSettings

Baseline = Annotated[Literal["all", "random", "top", "none"], AnyCase]


class FoldSettings(GroupingSettings, ClassifierSettings):
    folds: int = Field(default=5, ge=2, le=100, description="Cross-validation folds.")
    leave_batch_out: bool = Field(
        default=False, description="Make each batch a fold, to see how the markers carry over."
    )
    chosen_elsewhere: bool = Field(
        default=False,
        description="State that these samples had no part in choosing the recipe's lists, or the "
        "markers of DATA.",
    )


class ScoringSettings(FoldSettings):
    classifier: Annotated[tuple[ClassifierName, ...], Commas] = Field(
        default=(), description="One or several, with commas [default: the recipe's own]."
    )
    protocol: Annotated[Literal["nested", "fixed", "holdout", "loo"], AnyCase] = Field(
        default="nested",
        description="Replay the recipe in each fold, or score the list as it stands: in folds, on "
        "the samples that its runs left out, or leaving one out.",
    )
    repeats: int = Field(
        default=1, ge=1, le=100, description="Repeats of the folds, shuffled afresh."
    )
    positive: str | None = Field(
        default=None, description="The class for sensitivity, specificity, PPV, NPV and ROC AUC."
    )
    baselines: Annotated[tuple[Baseline, ...], Commas] = Field(
        default=("all",), description="Marker sets to score on the same folds."
    )


class EvaluateSettings(CallSettings, ScoringSettings):
    baselines: Annotated[tuple[Baseline, ...], Commas] = Field(
        default=("all", "random", "top"), description="Marker sets to score on the same folds."
    )
    sizes: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Commas] = Field(
        default=(), description="Sizes on the curve of an ordered panel [default: a ladder]."
    )
    target: Share | None = Field(
        default=None, description="Find the smallest size whose lower bound reaches this accuracy."
    )
    target_for: Annotated[Literal["overall", "balanced", "every-class", "parent"], AnyCase] = Field(
        default="overall", description="Which accuracy has to reach the target."
    )
    challenges: bool = Field(
        default=False,
        description="Also try `predict` on crosses, strangers and poor calls, and `mixture`.",
    )
    covariates: Annotated[tuple[str, ...], Commas] = Field(
        default=(),
        description="Columns, such as age and stage, to score alone and with the markers.",
    )
    permutations: int = Field(
        default=0,
        ge=0,
        le=100_000,
        description="Shuffle the labels so many times, for a p-value of the whole recipe.",
    )
