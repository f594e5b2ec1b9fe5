"""A toy classifier."""

from pydantic import Field

from snpselect.core.settings.base import Settings
from snpselect.models.classifier import Classifier


class CentroidSettings(Settings):
    reach: int = Field(default=1, description="centroid: the power of each difference.")


class Centroid(Classifier):
    settings = CentroidSettings
    wording = "the nearest class mean"

    def __init__(self, means, reach):
        self.means = means
        self.reach = reach

    @classmethod
    def train(cls, training):
        from snpselect.core.moments import class_moments

        cohort = training.cohort
        _, means, _ = class_moments(training.view.values(), cohort.classes, len(cohort.names))
        return cls(means, training.settings.reach)

    def scores(self, view):
        import numpy as np

        return -np.nansum(abs(view.values().T[:, None] - self.means) ** self.reach, axis=2)

    def to_json(self):
        return {"means": self.means.tolist(), "reach": self.reach}

    @classmethod
    def from_json(cls, stored, shape):
        means = stored.numbers("means", (shape.classes, len(shape.sizes)))
        return cls(means, float(stored.numbers("reach", ())))
