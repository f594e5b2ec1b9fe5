"""Held-out calls' probabilities, each from a curve that was fitted without its sample."""

import numpy as np

from snpselect.core.arrays import Floats, softmax
from snpselect.core.context import Context
from snpselect.evaluation.metrics import Calls
from snpselect.models.calibration import Calibration

_MOST_CURVES = 5
# For each curve. Fewer than `fit` uses, since there are several.
_MOST_SCORES = 2**14


def calibration_weights(calls: Calls, priors: str) -> Floats:
    """By call: for its class's prior, and so that its batch says nothing of its class."""
    weights = calls.cohort.weights(priors)[calls.truth]
    if calls.layout:
        weights = weights * calls.layout.training_weights(calls.cohort.classes)[calls.members]
    return weights


def held_out_probabilities(calls: Calls, priors: str, context: Context) -> Floats:
    """Calls × classes."""
    weights = calibration_weights(calls, priors)
    fold_of = np.unique(calls.first_parts, return_inverse=True)[1] % _MOST_CURVES
    if not fold_of.any():  # One holdout: its samples calibrate each other's calls.
        fold_of = np.unique(calls.cohort.groups[calls.members], return_inverse=True)[1]
        fold_of %= _MOST_CURVES
    if not fold_of.any():
        return softmax(calls.scores)

    def of_fold(fold: int) -> Floats:
        rest = fold_of != fold
        samples = len(np.unique(calls.members[rest]))
        # Repeats of a sample are no more evidence than it is.
        each = calls.scores[rest], calls.truth[rest], weights[rest] * samples / rest.sum()
        curve = Calibration.of_scores(*each, "", samples, most=_MOST_SCORES)
        return curve.probabilities(calls.scores[~rest])

    probabilities = np.empty_like(calls.scores)
    for fold, own in enumerate(context.map(of_fold, range(fold_of.max() + 1))):
        probabilities[fold_of == fold] = own
    return probabilities
