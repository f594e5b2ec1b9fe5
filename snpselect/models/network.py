"""`ann`: a network with one hidden layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from pydantic import Field

from snpselect.core.settings.base import Positive, Settings
from snpselect.models.classifier import Classifier, StoredShape, TrainingSet

if TYPE_CHECKING:
    from snpselect.core.arrays import Floats
    from snpselect.core.stored import Plain, Section
    from snpselect.core.view import View
    from snpselect.kernels.network import Network
    from snpselect.loci.features import Scaling


class NetworkSettings(Settings):
    hidden: int = Field(
        default=16, ge=1, le=1024, description="Network: units in the hidden layer."
    )
    epochs: int = Field(
        default=100, ge=1, le=100_000, description="Network: passes over the samples."
    )
    learning_rate: Positive = Field(default=0.01, description="Network: Adam's step size.")


@dataclass(frozen=True, eq=False)
class NeuralNetwork(Classifier):
    settings = NetworkSettings
    wording = "a network with one hidden layer"
    holds_sample_values = False
    dense = True
    gives_log_odds = True

    scaling: Scaling
    network: Network

    @classmethod
    def train(cls, training: TrainingSet) -> Self:
        from snpselect.kernels.network import Network, draw_noise, train_network
        from snpselect.loci.features import Scaling

        view, cohort, settings, _ = training
        scaling = Scaling.learn(view, settings)
        seed = cohort.seed(settings.seed, "ann")
        noise = draw_noise(len(view.markers), len(cohort.names), settings.hidden, seed)
        weights = training.class_weights[cohort.classes]
        network = train_network(
            scaling.dense(view),
            cohort.classes,
            weights,
            noise,
            settings.epochs,
            settings.learning_rate,
        )
        return cls(scaling, Network(*(layer.astype(float) for layer in vars(network).values())))

    def scores(self, view: View) -> Floats:
        return self.network.logits(self.scaling.dense(view))

    def to_json(self) -> Plain:
        from snpselect.core.stored import arrays_to_json

        return self.scaling.to_json() | arrays_to_json(**vars(self.network))

    @classmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self:
        from snpselect.kernels.network import Network
        from snpselect.loci.features import Scaling

        first = stored.numbers("first", (len(shape.sizes) + 1, None))
        second = stored.numbers("second", (shape.classes, first.shape[1]))
        network = Network(first, second, stored.numbers("bias", (shape.classes,)))
        return cls(Scaling.from_json(stored, shape.sizes), network)
