"""The k-nearest-neighbour fitness."""

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints
from snpselect.core.view import View
from snpselect.kernels.distances import cross_validate_neighbours
from snpselect.loci.features import Scaling
from snpselect.models.distances import distance_matrix, pairwise_memory, spare_columns
from snpselect.selection.searches.settings import SearchSettings

_WORK_WORTH_A_THREAD = 2**29


class NeighbourFitness:
    """Cross-validated accuracy of a plain vote among the nearest samples (Euclidean)."""

    def __init__(
        self,
        view: View,
        scaling: Scaling,
        classes: ClassCodes,
        fold_of: Ints,
        settings: SearchSettings,
        seed: int,
    ) -> None:
        self.order = np.argsort(fold_of, kind="stable")
        self.classes, folds = classes[self.order], fold_of[self.order]
        self.fold_from = np.searchsorted(folds, folds)
        self.fold_to = np.searchsorted(folds, folds, "right")
        self.values = scaling.dense(
            view.of_rows(view.rows[self.order]), spare_columns(len(classes))
        )
        self.neighbors = settings.neighbors
        self.batch = max(1, _WORK_WORTH_A_THREAD // (self.values.size * len(classes)))

    def __call__(self, subsets: Bools) -> Floats:
        return (self.calls(subsets) == self.classes).mean(axis=1)

    def calls(self, subsets: Bools) -> Ints:
        """Subsets × samples in `order`."""
        samples = len(self.classes)
        weights = np.ones(self.classes.max() + 1)
        calls = np.empty((len(subsets), samples), np.int64)
        with pairwise_memory(samples):
            cross_validate_neighbours(
                self.values,
                subsets,
                self.fold_from,
                self.fold_to,
                self.classes,
                weights,
                np.empty(len(self.values) + 1, np.int64),
                distance_matrix(samples, samples),
                np.empty(self.neighbors, np.int64),
                np.empty_like(weights),
                calls,
            )
        return calls
