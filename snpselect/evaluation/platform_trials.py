"""Held-out samples read by their order alone: as they are, and on simulated other platforms."""

from collections.abc import Sequence

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats, joined
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.view import view_of
from snpselect.evaluation.trials import NEVER, Trial
from snpselect.loci.features import Scaling
from snpselect.models.calibration import Calibration
from snpselect.models.classifier import TrainingSet
from snpselect.models.gene_order import GeneOrder, Reading
from snpselect.models.settings import ClassifierSettings
from snpselect.models.transfer import Transfer

_SIMULATED_SAMPLES = 3000
# In multiples of the usual shift. Other labs differ in their patients and tissue too, and the
# shifts that this adds do not cancel as independent ones do.
_ROUGHNESS = (2.0, 4.0)


def learn_transfer(
    dataset: Dataset,
    trials: Sequence[Trial],
    truth: ClassCodes,
    weights: Floats,
    settings: ClassifierSettings,
    protocol: str,
    context: Context,
) -> Transfer:
    """`truth` and `weights` are by held-out call, in the order of the trials."""
    copies = -(-_SIMULATED_SAMPLES // len(truth))
    folds = context.map(lambda trial: _readings(dataset, trial, settings, copies), trials)
    same, usual, rough = (joined(each) for each in zip(*folds, strict=True))

    def curve(scores: Floats, times: int) -> Calibration:
        # Copies of a sample are no more evidence than it is.
        each = truth.repeat(times), weights.repeat(times) / times
        return Calibration.of_scores(scores[:, 0], *each, protocol, len(truth))

    curves = [curve(same.same_order, 1), curve(rough.other_platform, copies)]
    return Transfer.of(curves, same.likeness[:, 0], usual.likeness[:, 0])


def _readings(
    dataset: Dataset, trial: Trial, settings: ClassifierSettings, copies: int
) -> list[Reading]:
    """As they are; then so many copies on usual platforms, and on rough ones."""
    training = dataset.restricted_to(trial.split.train)
    cohort = training.cohort()
    view = view_of(training, np.sort(trial.markers), cohort.rows, settings)
    scaling = Scaling.learn(view, settings)
    order = GeneOrder.train(TrainingSet(view, cohort, settings, Context()), scaling)

    random = np.random.default_rng(cohort.seed(settings.seed, "held-out platforms"))
    copied = view.of_rows(trial.split.test.repeat(copies))
    count = len(copied.rows)
    readings = [
        order.read(view.of_rows(trial.split.test)),
        order.read_simulated(copied, np.ones(count), random),
        order.read_simulated(copied, random.uniform(*_ROUGHNESS, count), random),
    ]
    known = np.isin(dataset.cohort().names, cohort.names)
    return [_among_all_classes(reading, known) for reading in readings]


def _among_all_classes(reading: Reading, known: np.ndarray) -> Reading:
    scores = np.full((2, *reading.direction.shape, len(known)), NEVER)
    scores[..., known] = reading.same_order, reading.other_platform
    return reading._replace(same_order=scores[0], other_platform=scores[1])
