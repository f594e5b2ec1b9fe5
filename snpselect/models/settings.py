"""The settings of a final classifier: its own, and those that all share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from snpselect.catalogue import CLASSIFIERS
from snpselect.core.settings.base import AnyCase, Seed, Settings, Share, settings_of
from snpselect.core.settings.values import ScaleSettings

# A sample with fewer calls has failed, and those that it has are suspect too.
USUAL_MIN_CALL_RATE = 0.6
# A mixture can use a sample that is too poor to call, and is biased if one stock fails more often.
MIXTURE_MIN_CALL_RATE = 0.25
USUAL_CROSS_PRIOR = 0.3
USUAL_UNKNOWN_RATE = 0.005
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


if TYPE_CHECKING:
    ClassifierName = str
else:
    ClassifierName = Annotated[Literal[tuple(CLASSIFIERS)], BeforeValidator(_classifier_name)]


class LearnerSettings(*settings_of(CLASSIFIERS), ScaleSettings):  # type: ignore[misc]
    """Those that a search hands on to the final classifier."""


class ClassifierSettings(LearnerSettings):
    priors: Annotated[Literal["equal", "sample"], AnyCase] = Field(
        default="equal", description="Weigh classes equally, or by their share of the samples."
    )
    seed: Seed = 0


class CallRateSettings(Settings):
    min_call_rate: Share = Field(
        default=USUAL_MIN_CALL_RATE, description="Below this a sample is low_call_rate."
    )


class CallSettings(CallRateSettings):
    """What turns a sample's probabilities into its status."""

    min_probability: Share = Field(default=0.8, description="Below this a sample is uncertain.")
    cross_prior: float = Field(
        default=USUAL_CROSS_PRIOR,
        ge=0,
        lt=1,
        description="Expected share of crosses and strangers; 0 if you know that there are none.",
    )


class MatchSettings(Settings):
    """How a new file is brought onto a model's markers."""

    build: str | None = Field(
        default=None, description="Genome build of NEW; if it is the model's, positions match too."
    )
    absent: Annotated[Literal["auto", "ref", "missing"], AnyCase] = Field(
        default="auto", description="What a marker is that a VCF has no record of."
    )
    check_batch: bool = Field(
        default=True,
        description="Refuse a batch whose coding or scale seems not to be the model's.",
    )
    direction: Annotated[Literal["auto", "same", "reversed"], AnyCase] = Field(
        default="auto",
        description="Expression: whether NEW rises as the training values do, or falls, as Cts do.",
    )

    @property
    def any_scale(self) -> bool:
        """Whether the values will be brought onto the model's scale, whatever theirs is."""
        return False


class PredictSettings(MatchSettings, CallSettings):
    adjust: Annotated[Literal["none", "cohort"], AnyCase] = Field(
        default="none",
        description="Expression: bring a whole cohort, or each batch, onto the training scale.",
    )
    prevalence: Path | dict[str, float] | None = Field(
        default=None, description="File of classes and how common each is [default: as in fit]."
    )
    positive: str | None = Field(
        default=None, description="The class for sensitivity, specificity, PPV, NPV and ROC AUC."
    )

    @property
    def any_scale(self) -> bool:
        return self.adjust == "cohort"
