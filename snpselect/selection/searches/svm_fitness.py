"""The SVM's fitness."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints
from snpselect.core.view import View
from snpselect.kernels.svm import Solver, c_grid, gamma_grid, kernel_matrix
from snpselect.loci.features import Scaling
from snpselect.models.distances import distance_matrix, fill_linear_kernel, pairwise_memory
from snpselect.models.svm import warn_if_unscaled
from snpselect.selection.searches.settings import SearchSettings

_KEEP_BUFFERS_UP_TO = 2000


class SvmFitness:
    """The best cross-validated accuracy over the grid."""

    batch = 1

    def __init__(
        self,
        view: View,
        scaling: Scaling,
        classes: ClassCodes,
        fold_of: Ints,
        settings: SearchSettings,
        seed: int,
    ) -> None:
        self.order = np.argsort(classes, kind="stable")
        self.classes, self.fold_of = classes[self.order], fold_of[self.order]
        self.values = scaling.dense(view.of_rows(view.rows[self.order]))
        self.variance = scaling.variance
        warn_if_unscaled(self.variance)
        self.settings = settings
        self.grid = c_grid(settings.c, settings.kernel)
        self.local = threading.local()

    def __call__(self, subsets: Bools) -> Floats:
        counts = [max(right.sum(axis=1).max() for right in self.right(each)) for each in subsets]
        return np.array(counts) / len(self.classes)

    def right(self, subset: Bools) -> Iterator[Bools]:
        """For each gamma, which held-out calls are right (C × samples in `order`)."""
        markers = np.flatnonzero(subset)
        settings = self.settings
        samples = len(self.classes)
        with pairwise_memory(samples):
            solver, linear, scratch = self._buffers()
            fill_linear_kernel(self.values[markers], linear)
            variance = float(self.variance[markers].sum())
            for gamma in gamma_grid(settings.gamma, settings.kernel, variance):
                yield solver.right_when_held_out(kernel_matrix(linear, gamma, scratch), self.grid)

    def _buffers(self) -> Any:
        """This thread's solver and matrices. Large ones are given back after each subset."""
        if hasattr(self.local, "buffers"):
            return self.local.buffers
        samples = len(self.classes)
        solver = Solver(self.classes, self.fold_of, np.ones(self.classes.max() + 1))
        buffers = solver, distance_matrix(samples, samples), distance_matrix(samples, samples)
        if samples <= _KEEP_BUFFERS_UP_TO:
            self.local.buffers = buffers
        return buffers
