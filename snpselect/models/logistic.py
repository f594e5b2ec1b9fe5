"""`logistic`: multinomial regression, with scikit-learn's default ridge penalty."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from snpselect.models.classifier import Classifier, StoredShape, TrainingSet

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats
    from snpselect.core.stored import Plain, Section
    from snpselect.core.view import View
    from snpselect.loci.features import Scaling


@dataclass(frozen=True, eq=False)
class Logistic(Classifier):
    wording = "logistic regression"
    holds_sample_values = False
    dense = True
    gives_log_odds = True

    scaling: Scaling
    # Classes × markers, and by class.
    weights: Floats
    bias: Floats

    @classmethod
    def train(cls, training: TrainingSet) -> Self:
        from snpselect.core.moments import sample_span
        from snpselect.loci.features import Scaling
        from snpselect.models.regression import fit_logistic

        scaling = Scaling.learn(training.view, training.settings)
        inputs, to_markers = sample_span(scaling.dense(training.view))
        weights, bias = fit_logistic(inputs, training.cohort.classes, training.sample_weights)
        return cls(scaling, to_markers(weights.T).T.astype(float), bias)

    def scores(self, view: View) -> Floats:
        sums: Any = sum(
            self.weights[:, part] @ self.scaling.apply(view, part) for part in view.blocks()
        )
        return sums.T + self.bias

    def to_json(self) -> Plain:
        from snpselect.core.stored import arrays_to_json

        return self.scaling.to_json() | arrays_to_json(weights=self.weights, bias=self.bias)

    @classmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self:
        from snpselect.loci.features import Scaling

        return cls(
            Scaling.from_json(stored, shape.sizes),
            stored.numbers("weights", (shape.classes, len(shape.sizes))),
            stored.numbers("bias", (shape.classes,)),
        )
