"""A network with one hidden layer, laid out for its kernel."""

from dataclasses import dataclass, replace

import numpy as np

from snpselect.core.arrays import Floats, Ints, aligned_zeros
from snpselect.core.moments import sample_span
from snpselect.kernels.backpropagation import TILE, Training, train
from snpselect.kernels.vectors import padded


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
    (markers, samples) = values.shape
    hidden = noise.shape[1]
    n_classes = len(noise) - markers - 1
    width = padded(hidden)
    inputs = aligned_zeros((padded(markers + 1, TILE), padded(samples, TILE)))
    inputs[:markers, :samples] = values
    inputs[markers, :samples] = 1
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
    n_classes = len(training.logits)
    outputs = table[len(training.inputs) :]
    return Network(
        table[: markers + 1, :hidden],
        outputs[:n_classes, :hidden],
        outputs[n_classes:].ravel()[:n_classes],
    )


def train_network(
    values: Floats, classes: Ints, weights: Floats, noise: Floats, epochs: int, learning_rate: float
) -> Network:
    """From markers × samples, each sample's weight, and `draw_noise`."""
    hidden = noise.shape[1]
    inputs, to_markers = sample_span(values)
    training = start_training(
        inputs, classes, weights / weights.sum(), noise[len(values) - len(inputs) :]
    )
    # The span's few coordinates hold the variance of all the markers, so they start as small.
    training.parameters[: len(inputs)] *= ((len(inputs) + hidden) / (len(values) + hidden)) ** 0.5
    train(training, epochs, learning_rate)
    network = network_in(training.parameters, training, len(inputs), hidden)
    return replace(network, first=np.vstack([to_markers(network.first[:-1]), network.first[-1]]))
