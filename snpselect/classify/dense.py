"""Classifiers whose weights multiply the scaled values: logistic regression and the network."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.classify.engine import Lesson, Plain, arrays_from_json, arrays_to_json
from snpselect.data.arrays import Floats
from snpselect.data.preparation import Scaling, View, sample_span


def scaling_from_json(stored: Plain) -> Scaling:
    fill, centre, factor, variance = arrays_from_json(
        stored, "fill", "centre", "factor", "variance"
    )
    return Scaling(fill, centre, factor, variance)


@dataclass(frozen=True, eq=False)
class Logistic:
    """Multinomial, with scikit-learn's default ridge penalty."""

    scaling: Scaling
    weights: Floats
    bias: Floats

    @classmethod
    def train(cls, lesson: Lesson) -> Self:
        from sklearn.linear_model import LogisticRegression

        scaling, classes = Scaling.learn(lesson.view, lesson.settings), lesson.cohort.classes
        inputs, to_markers = sample_span(scaling.dense(lesson.view))
        with warnings.catch_warnings(action="ignore"):
            model = LogisticRegression(max_iter=1000).fit(
                inputs.T.astype(float), classes, lesson.class_weights[classes]
            )
        weights, bias = to_markers(model.coef_.T).T.astype(float), model.intercept_
        if len(weights) == 1:
            weights, bias = (
                np.concatenate([-weights, weights]) / 2,
                np.concatenate([-bias, bias]) / 2,
            )
        return cls(scaling, weights, bias)

    def scores(self, view: View) -> Floats:
        return (
            np.asarray(
                sum(
                    self.weights[:, part] @ self.scaling.apply(view, part) for part in view.blocks()
                )
            ).T
            + self.bias
        )

    def to_json(self) -> Plain:
        return arrays_to_json(**self.scaling.stored(), weights=self.weights, bias=self.bias)

    @classmethod
    def from_json(cls, stored: Plain) -> Self:
        return cls(scaling_from_json(stored), *arrays_from_json(stored, "weights", "bias"))


@dataclass(frozen=True, eq=False)
class NeuralNetwork:
    scaling: Scaling
    layers: tuple[Floats, ...]

    @classmethod
    def train(cls, lesson: Lesson) -> Self:
        from snpselect.fitness.network import draw_noise, train_network

        settings, cohort = lesson.settings, lesson.cohort
        scaling = Scaling.learn(lesson.view, settings)
        noise = draw_noise(
            len(lesson.view.markers),
            len(cohort.names),
            settings.hidden,
            cohort.seed(settings.seed, "ann"),
        )
        network = train_network(
            scaling.dense(lesson.view),
            cohort.classes,
            lesson.class_weights[cohort.classes],
            noise,
            settings,
        )
        return cls(scaling, tuple(layer.astype(float) for layer in vars(network).values()))

    def scores(self, view: View) -> Floats:
        from snpselect.fitness.network import Network

        return Network(*self.layers).logits(self.scaling.dense(view))

    def to_json(self) -> Plain:
        first, second, bias = self.layers
        return arrays_to_json(**self.scaling.stored(), first=first, second=second, bias=bias)

    @classmethod
    def from_json(cls, stored: Plain) -> Self:
        return cls(
            scaling_from_json(stored), tuple(arrays_from_json(stored, "first", "second", "bias"))
        )
