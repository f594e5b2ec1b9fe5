"""What every kind of classifier is given, and what it offers."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from snpselect.data.arrays import Floats, Ints
from snpselect.data.dataset import Cohort
from snpselect.data.preparation import View
from snpselect.settings.context import Context
from snpselect.settings.learning import ClassifierSettings

Plain = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Lesson:
    """Training samples: `view` has the cohort's rows, in its order."""

    name: str
    view: View
    cohort: Cohort
    settings: ClassifierSettings
    context: Context

    @property
    def class_weights(self) -> Floats:
        """What gives the classes the priors that the settings ask for; the mean sample has 1."""
        sizes = self.cohort.sizes
        return sizes.mean() / sizes if self.settings.priors == "equal" else np.ones(len(sizes))


class Engine(Protocol):
    @classmethod
    def train(cls, lesson: Lesson) -> Self: ...

    def scores(self, view: View) -> Floats:
        """Samples × classes. The highest is the call, and gaps grow with certainty."""

    def to_json(self) -> Plain: ...

    @classmethod
    def from_json(cls, stored: Plain) -> Self: ...


def with_winner(scores: Floats, winners: Ints) -> Floats:
    """Where a vote decides the call, lift its winner just above the rest."""
    upsets = np.flatnonzero(scores.argmax(axis=1) != winners)
    scores[upsets, winners[upsets]] = np.nextafter(scores[upsets].max(axis=1), np.inf)
    return scores


def arrays_to_json(**arrays: Floats | Ints) -> Plain:
    return {name: np.asarray(array).tolist() for name, array in arrays.items()}


def arrays_from_json(stored: Plain, *names: str) -> list[Floats]:
    return [np.array(stored[name], float) for name in names]
