"""Assigning new samples with a saved model."""

import numpy as np
import pyarrow as pa

from snpselect.classify.alignment import align
from snpselect.classify.model import Model
from snpselect.classify.profiles import FEWEST_IN_A_BATCH, ExpressionProfile
from snpselect.data.arrays import Floats, Ints, spans
from snpselect.data.dataset import BLOCK_VALUES, Dataset
from snpselect.data.preparation import View
from snpselect.messages import SnpselectError, listing, remark, warn
from snpselect.settings.analyses import PredictSettings

_BATCH_SAMPLES = 2000
_OVERRULE = "If you are sure that it is right, add --no-check-batch."


def assign(dataset: Dataset, model: Model, settings: PredictSettings) -> tuple[pa.Table, Floats]:
    """The table of calls, and the scores behind it. A sample's row never depends on the others."""
    aligned, vouched = align(dataset, model, settings.build)
    view = View(
        aligned,
        np.arange(aligned.n_markers),
        np.arange(len(aligned.samples)),
        model.classifier.transform,
    )

    def judge(batch: View) -> tuple[Floats, Floats, Floats]:
        scores = model.classifier.scores(aligned, batch.markers, batch.rows)
        return (
            scores,
            model.profile.strangeness(batch, scores.argmax(axis=1)),
            (~np.isnan(batch.values())).mean(axis=0),
        )

    batches = (
        view.of_rows(view.rows[part])
        for part in spans(len(view.rows), 8 * BLOCK_VALUES // aligned.n_markers)
    )
    scores, strangeness, call_rate = map(np.concatenate, zip(*map(judge, batches), strict=True))
    order, names = (
        np.argsort(-scores, axis=1, kind="stable"),
        np.array(model.classifier.classes, object),
    )
    best, failed = order[:, 0], call_rate < max(settings.min_call_rate, 1e-9)
    if not settings.check_batch and not vouched:
        remark("Nothing checked that this batch is coded as the model's was (--no-check-batch).")
    if settings.check_batch and not vouched and not failed.all():
        sound = np.flatnonzero(~failed)[:_BATCH_SAMPLES]
        _require_same_coding(view.of_rows(sound), model, best[sound])

    probability = model.calibration.probabilities(scores)[view.rows, best]
    unknown = strangeness > np.array(model.calibration.unknown_above)[best]
    status = np.select(
        [failed, unknown, probability < settings.min_probability],
        ["low_call_rate", "unknown", "uncertain"],
        "assigned",
    )
    return pa.table(
        {
            "sample": pa.array(aligned.samples, pa.string()),
            "call": pa.array(names[best], pa.string(), mask=status != "assigned"),
            "best": pa.array(names[best], pa.string(), mask=call_rate == 0),
            "probability": pa.array(probability.round(4), mask=call_rate == 0),
            "runner_up": pa.array(names[order[:, 1]], pa.string(), mask=call_rate == 0),
            "status": status.tolist(),
            "call_rate": call_rate.round(4),
        }
    ), scores


def _require_same_coding(view: View, model: Model, best: Ints) -> None:
    name = view.dataset.name
    if isinstance(model.profile, ExpressionProfile):
        if fault := model.profile.scale_fault(view, best):
            raise SnpselectError(
                f"{name} seems to be on another scale than the training data: {fault}. "
                f"Give values prepared the same way (logged or not, the same units). {_OVERRULE}"
            )
    elif len(view.rows) < FEWEST_IN_A_BATCH:
        warn(
            f"Without nucleotides in both {name} and the model, and with so few samples, nothing "
            "can confirm that the same alleles are counted."
        )
    elif (suspects := model.profile.reversed_markers(view)).any():
        raise SnpselectError(
            f"{name} seems to count the other allele at {suspects.sum():,} or more of the model's "
            f"markers ({listing(model.markers['marker'].filter(suspects).to_pylist())}). Use "
            f"files with allele letters, or code it as the training data was. {_OVERRULE}"
        )
