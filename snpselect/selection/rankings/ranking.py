"""What a ranking declares.

A ranking's file is imported for `--help`, so it imports NumPy only inside its methods.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.settings.base import Settings
from snpselect.core.settings.steps import MAX_PANEL

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats, MarkerRows
    from snpselect.core.dataset import Cohort, Dataset
    from snpselect.core.selection import Run
    from snpselect.selection.runs import RunInput


class DepthSettings(Settings):
    depth: int | None = Field(
        default=None,
        ge=1,
        le=MAX_PANEL,
        description="conditional, mrmr: how many markers to order [default: 500; mrmr: 200].",
    )


class Ordering(ABC):
    """Any way to put markers in order."""

    # Its own flags, if it has any.
    settings: ClassVar[type[Settings]] = Settings
    # For the methods paragraph, after "ranked by".
    wording: ClassVar[str]
    # Whether only the order of a marker's values matters, so that no logarithm is taken.
    by_order: ClassVar[bool] = False
    # Whether it counts related samples for less than as many unrelated ones.
    weighs_families: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def rank(
        cls, dataset: Dataset, starts: list[RunInput], settings: Any, context: Context
    ) -> list[Run]:
        """Each run's candidates, best first, with scores that never rise."""


class Ranking(Ordering):
    """An order that follows from a score for each marker."""

    @classmethod
    def rank(
        cls, dataset: Dataset, starts: list[RunInput], settings: Any, context: Context
    ) -> list[Run]:
        from snpselect.selection.rank import rank_runs

        return rank_runs(dataset, starts, cls.score, settings, context)

    @staticmethod
    @abstractmethod
    def score(
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: Any,
        context: Context,
    ) -> list[Floats]:
        """For each cohort, a score by marker: higher is better, and NaN leaves it out.

        `settings` are `rank`'s, which include the ranking's own.
        """
