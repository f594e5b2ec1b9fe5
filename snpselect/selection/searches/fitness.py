"""Which fitness a search's settings ask for."""

from collections.abc import Callable
from typing import Protocol

from snpselect.core.arrays import Bools, Floats, MarkerRows
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.locus_type import features_of
from snpselect.core.messages import SnpselectError
from snpselect.core.segments import Segments
from snpselect.core.splits import assign_folds
from snpselect.core.view import view_of
from snpselect.loci.features import Scaling
from snpselect.selection.searches.bayes_fitness import BayesFitness
from snpselect.selection.searches.knn_fitness import NeighbourFitness
from snpselect.selection.searches.network_fitness import NetworkFitness
from snpselect.selection.searches.settings import SearchSettings
from snpselect.selection.searches.svm_fitness import SvmFitness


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
    dataset: Dataset, cohort: Cohort, candidates: MarkerRows, settings: SearchSettings, seed: int
) -> Fitness:
    view = view_of(dataset, candidates, cohort.rows, settings)
    fold_of = assign_folds(cohort, settings.folds, seed)
    if fold_of.min() == fold_of.max():
        raise SnpselectError(
            "a search's samples are all in one group, so it has no folds. Use more groups."
        )
    if settings.classifier == "bayes":
        return BayesFitness(view, cohort, fold_of)
    features, markers = features_of(view)
    scaling = Scaling.learn(features, settings)
    kind = _FITNESSES[settings.classifier]
    fitness = kind(features, scaling, cohort.classes, fold_of, settings, seed)
    return _OfLoci(fitness, markers) if markers.several.any() else fitness


class _OfLoci:
    """A locus brings all of its features."""

    def __init__(self, fitness: Fitness, markers: Segments) -> None:
        self.fitness = fitness
        self.markers = markers
        self.batch = fitness.batch

    def __call__(self, subsets: Bools) -> Floats:
        return self.fitness(self.markers.spread(subsets))
