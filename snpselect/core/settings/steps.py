"""What a selection step declares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.messages import counted
from snpselect.core.settings.base import Seed, Settings
from snpselect.core.settings.values import GroupingSettings

if TYPE_CHECKING:
    from snpselect.core.arrays import Bools
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Selection

DEFAULT_SUBSAMPLE = 0.8
MAX_PANEL = 20_000
# Of a conditional order: the most for which `panel` has the same shortlist, and so the same order.
USUAL_DEPTH = 500
# An elbow is sought among so many markers. That also sets the gain that a marker must earn.
ELBOW_WINDOW = 2000


class StepSettings(Settings):
    """A selection step: its settings, and what it does with them. A recipe is a tree of these."""

    # Whether the first so many of its markers are a panel too. None: if its input's are.
    ordered: ClassVar[bool | None] = False
    # Whether it makes one list of several runs.
    merges_runs: ClassVar[bool] = False
    needs_labels: ClassVar[bool] = True
    # What a recipe that was stored before these settings existed did.
    formerly: ClassVar[dict[str, object]] = {}

    def settled(self, dataset: Dataset) -> Self:
        """With each default that depends on the data filled in, as a recipe records it."""
        return self

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        """A pure function of the labelled samples. A step that reads no data is given none."""
        raise NotImplementedError

    def sentence(self) -> str:
        """For the methods paragraph."""
        raise NotImplementedError

    @property
    def classifier_name(self) -> str:
        """Of a search: the classifier that it chooses markers for."""
        return ""

    @property
    def conditional(self) -> bool:
        """Whether it puts each marker where it adds most to those before it."""
        return False

    @property
    def uses_parents(self) -> bool:
        return False

    @property
    def rounds(self) -> int:
        """How far each run advances the progress display."""
        return 0

    @property
    def smallest_class(self) -> int:
        """The samples of each class that a run needs."""
        return 1

    def fit_for_baselines(self, dataset: Dataset) -> Bools | bool:
        """By marker: whether a baseline that is to be fair to this step may use it."""
        return True

    def goal(self, dataset: Dataset) -> Any:
        """Of a step that builds a panel: what for, which its stand-ins keep to."""
        return None

    def fit_for_stand_ins(self, dataset: Dataset) -> Bools | bool:
        """By marker: whether it may stand in for one that this step chose."""
        return True


class RunSettings(GroupingSettings, StepSettings):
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
    by_batch: bool | None = Field(
        default=None,
        description="Pass over markers that don't hold in every batch [default: on, with batches].",
    )
    seed: Seed = 0

    @property
    def share(self) -> float:
        return self.subsample or (DEFAULT_SUBSAMPLE if self.runs > 1 else 1.0)

    @property
    def starts_runs(self) -> bool:
        return self.runs > 1 or self.share < 1

    @property
    def splits_samples(self) -> bool:
        return self.share < 1

    @property
    def weighs_families(self) -> bool:
        """Whether it counts related samples for less than as many unrelated ones."""
        return False

    def runs_in_words(self) -> str:
        """To end a sentence with."""
        if not self.starts_runs:
            return ""
        parts = f"stratified {self.share:.0%} parts of the" if self.share < 1 else "all"
        return f", in {counted(self.runs, 'run')} on {parts} samples"


# Given as files, recorded as their contents.
MARKER_LIST_FIELDS = ("include", "exclude")
# And all that take a selection.
SELECTION_FIELDS = (*MARKER_LIST_FIELDS, "refill", "failed")
