"""`svm`: libsvm's one-against-one machine, tuned on its training samples."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from pydantic import Field

from snpselect.core.messages import warn
from snpselect.core.settings.base import Commas, Positive, Settings
from snpselect.models.classifier import Classifier, StoredShape, TrainingSet

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats
    from snpselect.core.stored import Plain, Section
    from snpselect.core.view import View
    from snpselect.models.reference import Reference

# The solver works in 32 bits. No logarithm or standardised value comes near this.
_MOST_VARIANCE = 1e4
_TUNING_FOLDS = 5


def warn_if_unscaled(variances: Floats) -> None:
    if variances.max(initial=0) > _MOST_VARIANCE:
        warn(
            "Unscaled values make an SVM slow, and a very large one makes it inexact. "
            "Leave out --scale none, or --log none."
        )


class SvmSettings(Settings):
    c: Annotated[tuple[Positive, ...], Commas] = Field(
        default=(), description="SVM: values of C to try [default: linear 0.01,0.1,1; RBF 1,10]."
    )
    gamma: Annotated[tuple[Positive, ...], Commas] = Field(
        default=(),
        description="RBF SVM: values to try [default: 0.25 and 1 over the summed variance].",
    )


@dataclass(frozen=True, eq=False)
class Svm(Classifier):
    settings = SvmSettings
    wording = "the better of a linear and an RBF SVM"
    holds_sample_values = True
    tunes = True
    kernels: ClassVar[tuple[str, ...]] = ("linear", "rbf")

    reference: Reference
    c: float
    # None for the linear kernel.
    gamma: float | None
    # Samples × classes, and classes × classes.
    weights: Floats
    bias: Floats

    @classmethod
    def train(cls, training: TrainingSet) -> Self:
        import numpy as np

        from snpselect.kernels.svm import Solver, kernel_matrix
        from snpselect.models.distances import linear_kernel, pairwise_memory
        from snpselect.models.reference import Reference

        reference = Reference.of(training)
        warn_if_unscaled(reference.scaling.variance)
        samples = len(reference.classes)
        with pairwise_memory(samples):
            linear = linear_kernel(reference.scaling, reference.view)
            c, gamma = cls._tune(linear, reference, training)
            solver = Solver(reference.classes, np.full(samples, -1), training.class_weights)
            weights, bias = solver.fit(kernel_matrix(linear, gamma, linear), c)
        return cls(reference, c, gamma, weights, bias)

    @classmethod
    def _tune(
        cls, linear: Floats, reference: Reference, training: TrainingSet
    ) -> tuple[float, float | None]:
        """C and gamma. Ties go to the linear kernel, and then to the smaller values."""
        from snpselect.core.splits import assign_folds
        from snpselect.kernels.svm import Solver, c_grid, gamma_grid, kernel_matrix

        _, cohort, settings, _ = training
        classes = reference.classes
        fold_of = assign_folds(cohort, _TUNING_FOLDS, cohort.seed(settings.seed, "tuning"))
        solver = Solver(
            classes, fold_of[cohort.classes.argsort(kind="stable")], training.class_weights
        )
        variance = float(reference.scaling.variance.sum())
        sample_weights = training.class_weights[classes]
        merits = {}
        for kernel in cls.kernels:
            grid = c_grid(settings.c, kernel)
            for gamma in gamma_grid(settings.gamma, kernel, variance):
                right = solver.right_when_held_out(kernel_matrix(linear, gamma), grid)
                for c, merit in zip(grid.tolist(), right @ sample_weights, strict=True):
                    merits[c, gamma] = merit.round(6)
        return max(merits, key=merits.__getitem__)

    def scores(self, view: View) -> Floats:
        """The vote decides; a class's worst duel says how surely."""
        import numpy as np

        from snpselect.kernels.svm import kernel_matrix
        from snpselect.models.reference import with_winner

        starts = self.reference.class_starts[1:]
        weights = np.split(self.weights, starts)
        blocks = []
        for squares in self.reference.distances_from(view):
            similarities = np.split(kernel_matrix(squares / -2, self.gamma), starts, axis=1)
            support = np.stack(list(map(np.matmul, similarities, weights, strict=True)), axis=1)
            duels = support - support.transpose(0, 2, 1) + self.bias
            first_wins = np.triu(duels > 0, 1)
            votes = first_wins.sum(axis=2) + np.triu(~first_wins, 1).sum(axis=1)
            duels[:, np.eye(len(self.bias), dtype=bool)] = np.inf
            blocks.append(with_winner(duels.min(axis=2), votes.argmax(axis=1)))
        return np.concatenate(blocks)

    def to_json(self) -> Plain:
        import numpy as np

        from snpselect.core.stored import arrays_to_json

        # Only support vectors are needed, and one sample to stand for a class that has none.
        kept = np.union1d(np.flatnonzero(self.weights.any(axis=1)), self.reference.class_starts)
        return {
            "c": self.c,
            "gamma": self.gamma,
            **arrays_to_json(weights=self.weights[kept], bias=self.bias),
            **self.reference.of_samples(kept).to_json(),
        }

    @classmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self:
        from snpselect.core.stored import SMALLEST_DIVISOR
        from snpselect.models.reference import Reference

        reference = Reference.from_json(stored, shape)
        kernel = "linear" if stored.value("gamma") is None else "rbf"
        stored.require("gamma", kernel in cls.kernels, "null for a linear kernel, and only then")
        if kernel == "rbf":
            stored.numbers("gamma", (), low=SMALLEST_DIVISOR)
        return cls(
            reference,
            float(stored.numbers("c", (), SMALLEST_DIVISOR, math.inf)),
            stored.value("gamma"),
            stored.numbers("weights", (len(reference.classes), shape.classes)),
            stored.numbers("bias", (shape.classes, shape.classes)),
        )


class LinearSvm(Svm):
    wording = "a linear SVM"
    kernels = ("linear",)


class RbfSvm(Svm):
    wording = "an RBF SVM"
    kernels = ("rbf",)
