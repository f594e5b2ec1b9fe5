"""Which fitness a search's settings ask for."""

from collections.abc import Callable
from typing import Protocol

from snpselect.data.arrays import Bools, Floats, Ints
from snpselect.data.dataset import Cohort, Dataset
from snpselect.data.preparation import Scaling, view_of
from snpselect.data.splits import assign_folds
from snpselect.fitness.neighbours import NeighbourFitness
from snpselect.fitness.network import NetworkFitness
from snpselect.fitness.svm import SvmFitness
from snpselect.messages import SnpselectError
from snpselect.settings.steps import SearchSettings


class Fitness(Protocol):
    """Scores subsets (rows of flags). A score depends on its subset alone, never on order."""

    # How many subsets are worth handing to a thread at once.
    batch: int

    def __call__(self, subsets: Bools) -> Floats: ...


_FITNESSES: dict[str, Callable[..., Fitness]] = {
    "svm": SvmFitness,
    "knn": NeighbourFitness,
    "ann": NetworkFitness,
}


def make_fitness(
    dataset: Dataset, cohort: Cohort, candidates: Ints, settings: SearchSettings, seed: int
) -> Fitness:
    view = view_of(dataset, candidates, cohort.rows, settings)
    fold_of = assign_folds(cohort, settings.folds, seed)
    if fold_of.min() == fold_of.max():
        raise SnpselectError(
            "a search's samples are all in one group, so it has no folds. Use more groups."
        )
    scaling = Scaling.learn(view, settings)
    return _FITNESSES[settings.classifier](view, scaling, cohort.classes, fold_of, settings, seed)
