"""How samples are grouped, and values prepared, by whatever learns from them."""

from typing import Annotated, Literal, Self

from pydantic import Field

from snpselect.core.settings.base import AnyCase, Settings

# Of genotype calls: between that of chips and that of amplicons.
USUAL_ERROR_RATE = 0.005
HIGHEST_ERROR_RATE = 0.25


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

    def in_effect(self) -> Self:
        """Less whatever the step makes no use of."""
        return self


class ScaleSettings(TransformSettings):
    scale: Annotated[Literal["auto", "none", "standard"], AnyCase] = Field(
        default="auto", description="Give each marker unit variance; auto does so for expression."
    )
