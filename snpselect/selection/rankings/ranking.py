"""What a ranking declares.

A ranking's file is imported for `--help`, so it imports NumPy only inside its methods.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from snpselect.core.context import Context
from snpselect.core.settings.base import Settings

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats, MarkerRows
    from snpselect.core.dataset import Cohort, Dataset


class Ranking(ABC):
    # Its own flags, if it has any.
    settings: ClassVar[type[Settings]] = Settings
    # For the methods paragraph, after "ranked by".
    wording: ClassVar[str]
    # Whether only the order of a marker's values matters, so that no logarithm is taken.
    by_order: ClassVar[bool] = False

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
