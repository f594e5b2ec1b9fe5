"""Settings of whatever learns from values: their preparation, and the classifiers."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from snpselect.settings.base import AnyCase, Commas, Positive, Settings

_ALIASES = {
    "linear": "svm-linear",
    "rbf": "svm-rbf",
    "linear-svm": "svm-linear",
    "rbf-svm": "svm-rbf",
    "network": "ann",
}


def _classifier_name(value: Any) -> Any:
    name = str(value).strip().lower().replace("_", "-")
    return _ALIASES.get(name, name)


ClassifierName = Annotated[
    Literal["bayes", "logistic", "svm", "svm-linear", "svm-rbf", "knn", "ann"],
    BeforeValidator(_classifier_name),
]


class GroupingSettings(Settings):
    """Shared by whatever splits samples."""

    group_twins: bool = Field(default=True, description="Keep near-identical samples in one fold.")
    group_relatives: bool = Field(
        default=True,
        description="Keep close relatives, and samples of one patient or litter, in one fold.",
    )


class TransformSettings(Settings):
    normalize: Annotated[Literal["auto", "none", "cpm"], AnyCase] = Field(
        default="auto", description="Expression: counts per million; auto does so for raw counts."
    )
    log: Annotated[Literal["auto", "none", "log2"], AnyCase] = Field(
        default="auto", description="Expression: take logarithms; auto does so for unlogged values."
    )
    fill: Annotated[Literal["mean", "median"], AnyCase] = Field(
        default="mean", description="What stands in for a missing value, from the training samples."
    )


class ScaleSettings(TransformSettings):
    scale: Annotated[Literal["auto", "none", "standard"], AnyCase] = Field(
        default="auto", description="Give each marker unit variance; auto does so for expression."
    )


class LearnerSettings(ScaleSettings):
    c: Annotated[tuple[Positive, ...], Commas] = Field(
        default=(), description="SVM: values of C to try [default: linear 0.01,0.1,1; RBF 1,10]."
    )
    gamma: Annotated[tuple[Positive, ...], Commas] = Field(
        default=(),
        description="RBF SVM: values to try [default: 0.25 and 1 over the summed variance].",
    )
    neighbors: int = Field(default=1, ge=1, le=1000, description="k-NN: neighbours that vote.")
    hidden: int = Field(
        default=16, ge=1, le=1024, description="Network: units in the hidden layer."
    )
    epochs: int = Field(
        default=100, ge=1, le=100_000, description="Network: passes over the samples."
    )
    learning_rate: Positive = Field(default=0.01, description="Network: Adam's step size.")


class ClassifierSettings(LearnerSettings):
    priors: Annotated[Literal["equal", "sample"], AnyCase] = Field(
        default="equal", description="Weigh classes equally, or by their share of the samples."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seed of every random choice.")
