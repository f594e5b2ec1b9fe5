"""What a classifier declares, what it is given, and what it offers.

A classifier's file is imported for `--help`, so it imports NumPy only inside its methods.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from snpselect.core.context import Context
from snpselect.core.settings.base import Settings

if TYPE_CHECKING:
    import pyarrow as pa

    from snpselect.core.arrays import Bools, Floats
    from snpselect.core.dataset import Cohort
    from snpselect.core.locus_type import LocusType, Profile
    from snpselect.core.stored import Plain, Section
    from snpselect.core.view import View


class TrainingSet(NamedTuple):
    # It has the cohort's rows, in their order.
    view: View
    cohort: Cohort
    # The command's settings, which include the classifier's own.
    settings: Any
    context: Context

    @property
    def class_weights(self) -> Floats:
        return self.cohort.weights(self.settings.priors)

    def profile(self) -> Profile:
        """What each class looks like at these markers."""
        loci = self.view.dataset.loci
        priors = self.cohort.priors(self.settings.priors)
        profile: Any = loci.profile.train(self.view, self.cohort, priors, self.context)
        return replace(profile, error_rate=self.settings.error_rate) if loci.inherited else profile

    @property
    def sample_weights(self) -> Floats:
        """Its class's, shared out so that a batch says nothing of the class."""
        return self.class_weights[self.cohort.classes] * self.view.dataset.balance(self.cohort)


class StoredShape(NamedTuple):
    """What the rest of a stored model says that its parameters must fit."""

    loci: LocusType
    classes: int
    markers: pa.Table
    # By feature: how large its values get.
    sizes: Floats


class Classifier(ABC):
    # Its own flags, if it has any.
    settings: ClassVar[type[Settings]] = Settings
    # For the methods paragraph, after "with".
    wording: ClassVar[str]
    # Whether its model holds training samples' values. Unless it says not, it is taken to.
    holds_sample_values: ClassVar[bool] = True
    # Whether it holds all of its training values in memory at once.
    dense: ClassVar[bool] = False
    # Whether it splits its training samples, to tune itself.
    tunes: ClassVar[bool] = False
    # Whether it counts related samples for less than as many unrelated ones.
    weighs_families: ClassVar[bool] = False
    # Whether it is given whole loci. Otherwise its views are of features, which are numbers.
    takes_loci: ClassVar[bool] = False
    # Whether its scores are log probabilities, up to a constant for each sample.
    gives_log_odds: ClassVar[bool] = False
    # Whether it has `left_out`. It then makes do with classes of two.
    leaves_one_out: ClassVar[bool] = False
    # Whether it can call a sample by the order of its genes, and so on any scale.
    reads_order: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def train(cls, training: TrainingSet) -> Self: ...

    @abstractmethod
    def scores(self, view: View) -> Floats:
        """Samples × classes. The highest is the call, and gaps grow with certainty."""

    @classmethod
    def left_out(cls, training: TrainingSet, tested: Bools) -> Floats:
        """The scores of some training samples, each without itself and its group."""
        raise NotImplementedError

    @abstractmethod
    def to_json(self) -> Plain: ...

    @classmethod
    @abstractmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self: ...
