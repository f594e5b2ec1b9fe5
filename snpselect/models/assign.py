"""Assigning new samples with a saved model."""

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Floats, spans
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.view import View
from snpselect.models.model import Model

# Enough to judge a batch's coding.
_BATCH_SAMPLES = 2000


def assign(
    aligned: Dataset, model: Model, min_probability: float, min_call_rate: float, check_coding: bool
) -> tuple[pa.Table, Floats]:
    """The table of calls, and their scores (samples × classes). No row depends on the others."""
    everyone = np.arange(len(aligned.samples))
    view = View(aligned, np.arange(aligned.n_markers), everyone, model.classifier.transform)
    parts = spans(len(everyone), 8 * BLOCK_VALUES // aligned.n_markers)
    judged = (_judge(view.of_rows(everyone[part]), model) for part in parts)
    scores, atypicality, call_rate = map(np.concatenate, zip(*judged, strict=True))

    order = np.argsort(-scores, axis=1, kind="stable")
    best = order[:, 0]
    failed = (call_rate < min_call_rate) | (call_rate == 0)
    if check_coding and not failed.all():
        sound = np.flatnonzero(~failed)[:_BATCH_SAMPLES]
        model.profile.require_same_coding(view.of_rows(sound), best[sound])

    probability = model.calibration.probabilities(scores)[everyone, best]
    unknown = atypicality > np.array(model.calibration.unknown_above)[best]
    status = np.select(
        [failed, unknown, probability < min_probability],
        ["low_call_rate", "unknown", "uncertain"],
        "assigned",
    )
    names = np.array(model.classifier.classes, object)
    columns = {
        "sample": pa.array(aligned.samples, pa.string()),
        "call": pa.array(names[best], pa.string(), mask=status != "assigned"),
        "best": pa.array(names[best], pa.string(), mask=call_rate == 0),
        "probability": pa.array(probability.round(4), mask=call_rate == 0),
        "runner_up": pa.array(names[order[:, 1]], pa.string(), mask=call_rate == 0),
        "status": status.tolist(),
        "call_rate": call_rate.round(4),
    }
    return pa.table(columns), scores


def _judge(batch: View, model: Model) -> tuple[Floats, Floats, Floats]:
    """Its scores; then each sample's atypicality in its best class, and its call rate."""
    scores = model.classifier.scores(batch.dataset, batch.markers, batch.rows)
    atypicality = model.profile.atypicality(batch, scores.argmax(axis=1))
    return scores, atypicality, (~np.isnan(batch.values())).mean(axis=0)
