"""The settings of a final classifier: its own, and those that all share."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from snpselect.catalogue import CLASSIFIERS
from snpselect.core.settings.base import AnyCase, Seed, settings_of
from snpselect.core.settings.values import ScaleSettings

# A sample with fewer calls has failed, and those that it has are suspect too.
USUAL_MIN_CALL_RATE = 0.6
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
