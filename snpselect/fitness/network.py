"""A network with one hidden layer, and the fitness built on it."""

from dataclasses import dataclass, replace

import numpy as np

from snpselect.data.arrays import Bools, Floats, Ints, aligned_zeros
from snpselect.data.preparation import Scaling, View, sample_span
from snpselect.data.vectors import padded
from snpselect.fitness.network_kernels import TILE, Training, train
from snpselect.settings.learning import LearnerSettings
from snpselect.settings.steps import SearchSettings


@dataclass(frozen=True, eq=False)
class Network:
    first: Floats  # inputs, then the bias × hidden units
    second: Floats  # classes × hidden units
    bias: Floats

    def logits(self, values: Floats) -> Floats:
        """Samples × classes, from markers × samples."""
        return (
            np.maximum(values.T @ self.first[:-1] + self.first[-1], 0) @ self.second.T + self.bias
        )


def draw_noise(inputs: int, classes: int, hidden: int, seed: int) -> Floats:
    """The raw material of starting weights: a row per input, one for the bias, one per class."""
    return (
        np.random.default_rng(seed)
        .uniform(-1, 1, (inputs + 1 + classes, hidden))
        .astype(np.float32)
    )


def start_training(values: Floats, classes: Ints, shares: Floats, noise: Floats) -> Training:
    """Lay out markers × samples for the kernel, with Glorot's starting weights."""
    (markers, samples), hidden = values.shape, noise.shape[1]
    n_classes, width = len(noise) - markers - 1, padded(hidden)
    inputs = aligned_zeros((padded(markers + 1, TILE), padded(samples, TILE)))
    inputs[:markers, :samples], inputs[markers, :samples] = values, 1
    parameters = aligned_zeros((len(inputs) + n_classes + padded(n_classes, width) // width, width))
    parameters[: markers + 1, :hidden] = noise[: markers + 1] * (6 / (markers + hidden)) ** 0.5
    parameters[len(inputs) :][:n_classes, :hidden] = (
        noise[markers + 1 :] * (6 / (hidden + n_classes)) ** 0.5
    )
    units = aligned_zeros((2, inputs.shape[1], width))
    moments = aligned_zeros((2, *parameters.shape))
    logits = np.empty(n_classes, np.float32)
    return Training(
        inputs,
        classes,
        shares,
        parameters,
        aligned_zeros(parameters.shape),
        moments,
        units[0],
        units[1],
        logits,
    )


def network_in(table: Floats, training: Training, markers: int, hidden: int) -> Network:
    """Read the kernel's table of parameters, or of their gradients."""
    n_classes, outputs = len(training.logits), table[len(training.inputs) :]
    return Network(
        table[: markers + 1, :hidden],
        outputs[:n_classes, :hidden],
        outputs[n_classes:].ravel()[:n_classes],
    )


def train_network(
    values: Floats, classes: Ints, weights: Floats, noise: Floats, settings: LearnerSettings
) -> Network:
    inputs, to_markers = sample_span(values)
    training = start_training(
        inputs, classes, weights / weights.sum(), noise[len(values) - len(inputs) :]
    )
    # The span's few coordinates hold the variance of all the markers, so they start as small.
    training.parameters[: len(inputs)] *= (
        (len(inputs) + settings.hidden) / (len(values) + settings.hidden)
    ) ** 0.5
    train(training, settings.epochs, settings.learning_rate)
    network = network_in(training.parameters, training, len(inputs), settings.hidden)
    return replace(network, first=np.vstack([to_markers(network.first[:-1]), network.first[-1]]))


class NetworkFitness:
    """Cross-validated accuracy. Starting weights follow from the seed and the subset alone."""

    batch = 1

    def __init__(
        self,
        view: View,
        scaling: Scaling,
        classes: Ints,
        fold_of: Ints,
        settings: SearchSettings,
        seed: int,
    ) -> None:
        self.values, self.classes, self.settings = scaling.dense(view), classes, settings
        self.held_out = [fold_of == fold for fold in np.unique(fold_of)]
        self.noise = draw_noise(len(self.values), classes.max() + 1, settings.hidden, seed)

    def __call__(self, subsets: Bools) -> Floats:
        return np.array([self._right(subset) for subset in subsets]) / len(self.classes)

    def _right(self, subset: Bools) -> int:
        values = self.values[subset]
        noise = np.concatenate([self.noise[: len(subset)][subset], self.noise[len(subset) :]])
        right = 0
        for held in self.held_out:
            classes = self.classes[~held]
            network = train_network(
                values.compress(~held, axis=1), classes, np.ones(len(classes)), noise, self.settings
            )
            calls = network.logits(values.compress(held, axis=1)).argmax(axis=1)
            right += int((calls == self.classes[held]).sum())
        return right
