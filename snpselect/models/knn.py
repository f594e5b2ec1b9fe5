"""`knn`: a vote among the nearest training samples."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from pydantic import Field

from snpselect.core.settings.base import Settings
from snpselect.models.classifier import Classifier, StoredShape, TrainingSet

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats
    from snpselect.core.stored import Plain, Section
    from snpselect.core.view import View
    from snpselect.models.reference import Reference

_MOST_NEIGHBORS = 1000


class KnnSettings(Settings):
    neighbors: int = Field(
        default=1, ge=1, le=_MOST_NEIGHBORS, description="k-NN: neighbours that vote."
    )


@dataclass(frozen=True, eq=False)
class Neighbours(Classifier):
    settings = KnnSettings
    wording = "nearest neighbours"
    holds_sample_values = True

    reference: Reference
    neighbors: int
    class_weights: Floats

    @classmethod
    def train(cls, training: TrainingSet) -> Self:
        from snpselect.models.reference import Reference

        return cls(Reference.of(training), training.settings.neighbors, training.class_weights)

    def scores(self, view: View) -> Floats:
        """The vote decides; how much nearer one class is than another says how surely."""
        import numpy as np

        from snpselect.core.arrays import ratio
        from snpselect.kernels.distances import vote_rows
        from snpselect.models.reference import with_winner

        weights = self.class_weights
        nearest = np.empty(self.neighbors, np.int64)
        blocks = []
        for squares in self.reference.distances_from(view):
            calls = np.empty(len(squares), np.int64)
            vote_rows(
                squares, self.reference.classes, weights, nearest, np.empty_like(weights), calls
            )
            by_class = np.minimum.reduceat(squares, self.reference.class_starts, axis=1)
            closest = np.sqrt(by_class.astype(float))
            blocks.append(with_winner(-ratio(closest, closest.mean(axis=1, keepdims=True)), calls))
        return np.concatenate(blocks)

    def to_json(self) -> Plain:
        vote = {"neighbors": self.neighbors, "class_weights": self.class_weights.tolist()}
        return vote | self.reference.to_json()

    @classmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self:
        from snpselect.core.stored import PROBABILITY_MARGIN
        from snpselect.models.reference import Reference

        return cls(
            Reference.from_json(stored, shape),
            int(stored.numbers("neighbors", (), 1, _MOST_NEIGHBORS, whole=True)),
            stored.numbers("class_weights", (shape.classes,), low=PROBABILITY_MARGIN),
        )
