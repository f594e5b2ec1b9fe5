"""Compiled back-propagation for one hidden layer of ReLUs under a softmax."""

import math
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Array
from snpselect.kernels.jit import helper, kernel
from snpselect.kernels.vectors import (
    LANES,
    load,
    multiply_add,
    splat,
    square_root,
    store,
    total,
    where,
)

TILE = 8
# scikit-learn's defaults, for the penalty and for Adam.
PENALTY = 1e-4
_MOMENTUM = 0.9
_SQUARE_MOMENTUM = 0.999
_EPSILON = 1e-8
# Smaller probabilities would only breed slow subnormal numbers.
_LOWEST_LOGIT = -30.0


class Training(NamedTuple):
    """Inputs are padded with zeros to whole tiles both ways, and hidden units to vectors."""

    inputs: Array  # inputs × samples, with a row of ones for the bias
    classes: Array
    shares: Array  # each sample's share of the loss
    # A row per input, then a row per class, then the classes' biases; a column per hidden unit.
    parameters: Array
    gradient: Array
    moments: Array
    hidden: Array  # samples × hidden units
    blame: Array  # the same shape: the loss's slope at each unit's input
    logits: Array


@helper
def _product(left: Array, right: Array, out: Array) -> None:
    """`out = left @ right`, eight rows at a time."""
    width = right.shape[1]
    for row in range(0, left.shape[0], TILE):
        tile = left[row : row + TILE]
        for lane in range(0, width, LANES):
            a = b = c = d = e = f = g = h = splat(0)
            for inner in range(left.shape[1]):
                vector = load(right, inner * width + lane)
                a = multiply_add(splat(tile[0, inner]), vector, a)
                b = multiply_add(splat(tile[1, inner]), vector, b)
                c = multiply_add(splat(tile[2, inner]), vector, c)
                d = multiply_add(splat(tile[3, inner]), vector, d)
                e = multiply_add(splat(tile[4, inner]), vector, e)
                f = multiply_add(splat(tile[5, inner]), vector, f)
                g = multiply_add(splat(tile[6, inner]), vector, g)
                h = multiply_add(splat(tile[7, inner]), vector, h)
            sums = (a, b, c, d, e, f, g, h)
            for offset in range(TILE):
                store(out, (row + offset) * width + lane, sums[offset])


@helper
def _output_layer(net: Training, sample: int) -> None:
    """Forward from one sample's hidden units to the loss, and back again."""
    width = net.hidden.shape[1]
    logits = net.logits
    own = sample * width
    outputs = len(net.inputs) * width
    biases = outputs + len(logits) * width
    top = np.float32(-np.inf)
    for code in range(len(logits)):
        products = splat(0)
        for lane in range(0, width, LANES):
            unit = load(net.hidden, own + lane)
            unit = where(unit > splat(0), unit, splat(0))
            products = multiply_add(
                unit, load(net.parameters, outputs + code * width + lane), products
            )
        logits[code] = total(products) + net.parameters.flat[biases + code]
        top = max(top, logits[code])
    normaliser = 0.0
    for code in range(len(logits)):
        logits[code] = math.exp(max(logits[code] - top, np.float32(_LOWEST_LOGIT)))
        normaliser += logits[code]
    for code in range(len(logits)):
        logits[code] = (logits[code] / normaliser - (code == net.classes[sample])) * net.shares[
            sample
        ]
        net.gradient.flat[biases + code] += logits[code]
    for lane in range(0, width, LANES):
        unit = load(net.hidden, own + lane)
        blame = splat(0)
        active = unit > splat(0)
        for code in range(len(logits)):
            at = outputs + code * width + lane
            error = where(active, splat(logits[code]), splat(0))
            blame = multiply_add(error, load(net.parameters, at), blame)
            store(net.gradient, at, multiply_add(error, unit, load(net.gradient, at)))
        store(net.blame, own + lane, blame)


@helper
def _adam_step(net: Training, rate: float) -> None:
    size = net.parameters.size
    decay = splat(PENALTY / len(net.classes))
    for at in range(0, size, LANES):
        value = load(net.parameters, at)
        slope = multiply_add(decay, value, load(net.gradient, at))
        mean = splat(_MOMENTUM) * load(net.moments, at) + splat(1 - _MOMENTUM) * slope
        square = (
            splat(_SQUARE_MOMENTUM) * load(net.moments, size + at)
            + splat(1 - _SQUARE_MOMENTUM) * slope * slope
        )
        store(net.moments, at, mean)
        store(net.moments, size + at, square)
        store(
            net.parameters, at, value - splat(rate) * mean / (square_root(square) + splat(_EPSILON))
        )


@kernel
def train(net: Training, epochs: int, learning_rate: float) -> None:
    """Full-batch Adam. The last epoch's gradient is left in `net.gradient`."""
    momentum = square_momentum = 1.0
    for _ in range(epochs):
        _product(net.inputs.T, net.parameters, net.hidden)
        for at in range(len(net.inputs) * net.hidden.shape[1], net.gradient.size, LANES):
            store(net.gradient, at, splat(0))
        for sample in range(len(net.classes)):
            _output_layer(net, sample)
        _product(net.inputs, net.blame, net.gradient)
        momentum, square_momentum = momentum * _MOMENTUM, square_momentum * _SQUARE_MOMENTUM
        _adam_step(net, learning_rate * math.sqrt(1 - square_momentum) / (1 - momentum))
