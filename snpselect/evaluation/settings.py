"""The settings of whatever scores held-out samples."""

from typing import Annotated, Literal

from pydantic import Field

from snpselect.core.settings.base import AnyCase, Commas
from snpselect.core.settings.values import GroupingSettings
from snpselect.models.settings import ClassifierName, ClassifierSettings

Baseline = Annotated[Literal["all", "random", "top", "none"], AnyCase]


class FoldSettings(GroupingSettings, ClassifierSettings):
    folds: int = Field(default=5, ge=2, le=100, description="Cross-validation folds.")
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
