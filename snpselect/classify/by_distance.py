"""Classifiers that measure distances to training samples, and so must keep their values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from snpselect.classify.dense import scaling_from_json
from snpselect.classify.engine import Lesson, Plain, arrays_from_json, arrays_to_json, with_winner
from snpselect.data.arrays import Floats, Ints, ratio, spans, texts
from snpselect.data.dataset import Dataset
from snpselect.data.preparation import Scaling, View
from snpselect.data.splits import assign_folds
from snpselect.fitness.distance_kernels import vote_rows
from snpselect.fitness.distances import distances_between, pairwise_memory
from snpselect.fitness.svm import LINEAR_SCALE, Solver, c_grid, gamma_grid, kernel_matrix

_TUNING_FOLDS = 5
_BLOCK_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class Reference:
    """Training samples, sorted by class."""

    scaling: Scaling
    view: View
    classes: Ints

    @classmethod
    def of(cls, lesson: Lesson) -> Self:
        order = np.argsort(lesson.cohort.classes, kind="stable")
        view = lesson.view.of_rows(lesson.view.rows[order])
        return cls(Scaling.learn(view, lesson.settings), view, lesson.cohort.classes[order])

    @property
    def class_starts(self) -> Ints:
        return np.searchsorted(self.classes, np.arange(self.classes[-1] + 1))

    def distances_from(self, view: View, scale: float = 1.0) -> Iterator[Floats]:
        """Blocks of new samples × reference samples."""
        widest = max(len(self.classes), (self.classes[-1] + 1) ** 2)
        for part in spans(len(view.rows), _BLOCK_VALUES // widest):
            padded = distances_between(
                self.scaling, view.of_rows(view.rows[part]), self.view, scale
            )
            yield np.ascontiguousarray(padded[: part.stop - part.start, : len(self.classes)])

    def to_json(self) -> Plain:
        filled = self.scaling.filled(self.view)
        return arrays_to_json(
            **self.scaling.stored(), sample_values=filled, sample_classes=self.classes
        )

    @classmethod
    def from_json(cls, stored: Plain) -> Self:
        values, classes = arrays_from_json(stored, "sample_values", "sample_classes")
        unnamed, markers = texts([""] * len(classes)), np.arange(len(values))
        held = Dataset(
            "expression", unnamed, pa.table({"marker": markers}), values, unnamed, unnamed
        )
        if (
            values.shape != (len(stored["fill"]), len(classes))
            or (np.diff(classes, prepend=0) < 0).any()
        ):
            raise ValueError("the training samples' values have the wrong shape")
        return cls(
            scaling_from_json(stored),
            View(held, markers, np.arange(len(classes))),
            classes.astype(np.int64),
        )


@dataclass(frozen=True, eq=False)
class Neighbours:
    reference: Reference
    neighbors: int
    class_weights: Floats

    @classmethod
    def train(cls, lesson: Lesson) -> Self:
        return cls(Reference.of(lesson), lesson.settings.neighbors, lesson.class_weights)

    def scores(self, view: View) -> Floats:
        """The vote decides; how much nearer one class is than another says how surely."""
        blocks, weights = [], self.class_weights
        for distances in self.reference.distances_from(view):
            calls, nearest = np.empty(len(distances), np.int64), np.empty(self.neighbors, np.int64)
            vote_rows(
                distances, self.reference.classes, weights, nearest, np.empty_like(weights), calls
            )
            closest = np.sqrt(
                np.minimum.reduceat(distances, self.reference.class_starts, axis=1).astype(float)
            )
            blocks.append(with_winner(-ratio(closest, closest.mean(axis=1, keepdims=True)), calls))
        return np.concatenate(blocks)

    def to_json(self) -> Plain:
        return {
            "neighbors": self.neighbors,
            "class_weights": self.class_weights.tolist(),
            **self.reference.to_json(),
        }

    @classmethod
    def from_json(cls, stored: Plain) -> Self:
        reference, [weights] = (
            Reference.from_json(stored),
            arrays_from_json(stored, "class_weights"),
        )
        if stored["neighbors"] < 1 or len(weights) != reference.classes[-1] + 1:
            raise ValueError("the vote's settings are out of range")
        return cls(reference, int(stored["neighbors"]), weights)


@dataclass(frozen=True, eq=False)
class Svm:
    reference: Reference
    c: float
    # None for the linear kernel.
    gamma: float | None
    weights: Floats
    bias: Floats

    @classmethod
    def train(cls, lesson: Lesson) -> Self:
        """Tune on the training samples. Ties go to the linear kernel, then the smaller values."""
        reference, cohort, settings = Reference.of(lesson), lesson.cohort, lesson.settings
        classes, weights = reference.classes, lesson.class_weights
        fold_of = assign_folds(cohort, _TUNING_FOLDS, cohort.seed(settings.seed, "tuning"))
        kernels = ["linear", "rbf"] if lesson.name == "svm" else [lesson.name.removeprefix("svm-")]
        with pairwise_memory(len(classes)):
            linear = distances_between(
                reference.scaling, reference.view, reference.view, LINEAR_SCALE
            )
            solver = Solver(classes, fold_of[np.argsort(cohort.classes, kind="stable")], weights)
            trials = [
                (((calls == classes) @ weights[classes]).round(6), float(c), gamma)
                for kernel in kernels
                for gamma in gamma_grid(settings, kernel, float(reference.scaling.variance.sum()))
                for grid in [c_grid(settings, kernel)]
                for c, calls in zip(
                    grid, solver.held_out_calls(kernel_matrix(linear, gamma), grid), strict=True
                )
            ]
            _, c, gamma = max(trials, key=lambda trial: trial[0])
            solution = Solver(classes, np.full(len(classes), -1), weights).fit(
                kernel_matrix(linear, gamma, linear), c
            )
        return cls(reference, c, gamma, *solution)

    def scores(self, view: View) -> Floats:
        """The vote decides; a class's worst duel says how surely."""
        blocks, starts = [], self.reference.class_starts[1:]
        for linear in self.reference.distances_from(view, LINEAR_SCALE):
            by_class = zip(
                np.split(kernel_matrix(linear, self.gamma), starts, axis=1),
                np.split(self.weights, starts),
                strict=True,
            )
            support = np.stack([similarity @ weights for similarity, weights in by_class], axis=1)
            duels = support - support.transpose(0, 2, 1) + self.bias
            first_wins = np.triu(duels > 0, 1)
            votes = first_wins.sum(axis=2) + np.triu(~first_wins, 1).sum(axis=1)
            duels[:, np.eye(len(self.bias), dtype=bool)] = np.inf
            blocks.append(with_winner(duels.min(axis=2), votes.argmax(axis=1)))
        return np.concatenate(blocks)

    def to_json(self) -> Plain:
        # Only support vectors are needed, and one sample to stand for a class that has none.
        kept = np.union1d(np.flatnonzero(self.weights.any(axis=1)), self.reference.class_starts)
        view = self.reference.view
        support = replace(
            self.reference, view=view.of_rows(view.rows[kept]), classes=self.reference.classes[kept]
        )
        return {
            "c": self.c,
            "gamma": self.gamma,
            **arrays_to_json(weights=self.weights[kept], bias=self.bias),
            **support.to_json(),
        }

    @classmethod
    def from_json(cls, stored: Plain) -> Self:
        return cls(
            Reference.from_json(stored),
            stored["c"],
            stored["gamma"],
            *arrays_from_json(stored, "weights", "bias"),
        )
