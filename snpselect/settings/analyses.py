"""Settings of the commands that use a selection rather than make one."""

from typing import Annotated, Literal

from pydantic import Field

from snpselect.settings.base import AnyCase, Commas, Settings, Share
from snpselect.settings.learning import (
    ClassifierName,
    ClassifierSettings,
    GroupingSettings,
    ScaleSettings,
)

Baseline = Annotated[Literal["all", "random", "top", "none"], AnyCase]


class FoldSettings(GroupingSettings, ClassifierSettings):
    folds: int = Field(default=5, ge=2, le=100, description="Cross-validation folds.")
    chosen_elsewhere: bool = Field(
        default=False,
        description="State that these samples had no part in choosing the recipe's lists, or the "
        "markers of DATA.",
    )


class CompareSettings(FoldSettings):
    classifier: Annotated[tuple[ClassifierName, ...], Commas] = Field(
        default=(), description="One or several, with commas [default: the recipe's own]."
    )
    protocol: Annotated[Literal["nested", "fixed", "holdout"], AnyCase] = Field(
        default="nested",
        description="Replay the recipe in each fold, or score the list as it stands.",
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


class EvaluateSettings(CompareSettings):
    baselines: Annotated[tuple[Baseline, ...], Commas] = Field(
        default=("all", "random", "top"), description="Marker sets to score on the same folds."
    )
    sizes: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Commas] = Field(
        default=(), description="Sizes on the curve of an ordered panel [default: a ladder]."
    )
    target: Share | None = Field(
        default=None, description="Find the smallest size whose lower bound reaches this accuracy."
    )
    target_for: Annotated[Literal["overall", "balanced", "every-class"], AnyCase] = Field(
        default="overall", description="Which accuracy has to reach the target."
    )


class PcaSettings(ScaleSettings):
    components: int = Field(default=4, ge=2, le=50, description="Principal components to keep.")
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seed of every random choice.")


class FitSettings(FoldSettings):
    classifier: ClassifierName | None = Field(
        default=None, description="The classifier [default: the recipe's own, as in evaluate]."
    )
    calibration: Annotated[Literal["replay", "fixed"], AnyCase] = Field(
        default="replay",
        description="Calibrate by replaying the recipe, or quickly on the fixed list.",
    )
    unknown_rate: float = Field(
        default=0.005, ge=0, le=0.5, description="Share of known classes' samples to call unknown."
    )
    build: str | None = Field(default=None, description="Genome build of the positions, to record.")


class PredictSettings(Settings):
    min_probability: Share = Field(default=0.8, description="Below this a sample is uncertain.")
    min_call_rate: Share = Field(default=0.6, description="Below this a sample is low_call_rate.")
    build: str | None = Field(
        default=None, description="Genome build of NEW; if it is the model's, positions match too."
    )
    check_batch: bool = Field(
        default=True,
        description="Refuse a batch whose coding or scale seems not to be the model's.",
    )


class ExportSettings(Settings):
    format: Annotated[Literal["extract", "plink", "csv", "vcf", "genepop", "assay"], AnyCase] = (
        Field(description="A marker list, the panel's data, or a table for an assay order.")
    )
    stand_ins: int = Field(
        default=2, ge=0, le=20, description="assay: substitutes for each marker."
    )
