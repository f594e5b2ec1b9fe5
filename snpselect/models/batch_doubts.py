"""What a batch's calls say as a whole. It qualifies them, and changes none."""

from typing import TYPE_CHECKING, cast

import numpy as np

from snpselect.core.arrays import Array, Bools, SampleRows, spread
from snpselect.core.locus_type import FEWEST_IN_A_BATCH
from snpselect.core.messages import counted, remark, warn
from snpselect.loci.expression.cts import DIRECTION
from snpselect.loci.expression.profile import ExpressionProfile
from snpselect.models.adjustment import FEWEST_IN_A_COHORT
from snpselect.models.prediction import Prediction
from snpselect.models.transfer import SCALES

if TYPE_CHECKING:
    from snpselect.models.pairs import Pairs

_SAMPLES_INSPECTED = 2000
# In log odds, of the median sample: a direction that its order shows.
_CLEAR_SUPPORT = 1.0
# A platform's shifts can push a whole cohort into one class. So many calls of one are suspect.
_LOPSIDED = 0.9


def state_batch_doubts(prediction: Prediction) -> None:
    statuses = prediction.statuses
    unknown = int((statuses == "unknown").sum())
    if unknown >= FEWEST_IN_A_BATCH and 2 * unknown > len(statuses):
        warn(
            f"{unknown:,} of {len(statuses):,} samples are unknown. Unless they are of other "
            "classes, check how the file names its markers and codes their values."
        )
    heard = statuses != "low_call_rate"
    scales = np.array(SCALES)[prediction.judgement.scale][heard]
    view = prediction.new.view
    if "training" in scales or not len(scales):
        view.dataset.loci.state_transform(view.transform)
    if by_order := int(np.isin(scales, ("same_order", "other_platform", "reversed")).sum()):
        remark(
            f"{by_order:,} of {counted(len(scales), 'sample')} were not on the training scale, and "
            "were called by the order of their genes alone (see the column `scale`)."
        )
    if prediction.model.transfer and len(scales):
        _state_direction(prediction, heard, scales)
        _state_shared_shift(prediction, np.flatnonzero(heard)[scales == "training"])
    foreign = np.isin(scales, ("other_platform", "reversed", "adjusted"))
    if 2 * foreign.sum() > len(scales):
        _state_transfer(prediction, heard, adjusted="adjusted" in scales)


def _state_direction(prediction: Prediction, heard: Bools, scales: Array) -> None:
    view = prediction.new.view
    rows = np.flatnonzero(heard)[scales != "training"]
    if 2 * len(rows) <= len(scales):
        return
    order = cast("Pairs", prediction.model.classifier.engine).order
    reading = order.read(view.of_rows(rows[spread(len(rows), _SAMPLES_INSPECTED)]))
    turned = reading.direction[:, 1] > 0.5
    way = "against" if turned.mean() > 0.5 else "with"
    support = float(np.median(reading.forward)) * (-1 if way == "against" else 1)
    if DIRECTION in view.dataset.memo:
        if support < -_CLEAR_SUPPORT:
            warn("The genes' usual order says that --direction is the wrong way round.")
    elif support < _CLEAR_SUPPORT:
        warn(
            "The genes' order can't show which way these values run, and they were taken to run "
            f"{way} the training values. If they do not, every call is the opposite of the truth. "
            "Cts, ΔCt and ΔΔCt run against expression: give --direction same or reversed."
        )
    elif 0 < turned.mean() < 1:
        warn(
            f"Most samples were taken to run {way} the training values, and some the other way. If "
            "all are alike, say --direction same or --direction reversed."
        )
    elif way == "against":
        remark("The values run against the training values, as Cts do against expression.")


def _state_shared_shift(prediction: Prediction, rows: SampleRows) -> None:
    """Many samples can show what each alone does not."""
    if len(rows) < FEWEST_IN_A_BATCH:
        return
    rows = rows[spread(len(rows), _SAMPLES_INSPECTED)]
    best = prediction.judgement.if_purebred[rows].argmax(axis=1)
    profile = cast(ExpressionProfile, prediction.model.profile)
    if fault := profile.scale_fault(prediction.new.view.of_rows(rows), best):
        warn(
            f"The samples that passed for the training scale seem, together, not to be on it: "
            f"{fault}. Their calls may be wrong: for a whole cohort, use --adjust cohort."
        )


def _state_transfer(prediction: Prediction, heard: Bools, adjusted: bool) -> None:
    statuses = prediction.statuses[heard]
    doubtful = int(np.isin(statuses, ("uncertain", "unknown")).sum())
    is_cohort = len(statuses) >= FEWEST_IN_A_COHORT
    advice = " For a whole cohort, --adjust cohort may do better." * (is_cohort and not adjusted)
    if 2 * doubtful > len(statuses):
        warn(
            f"The model transfers poorly to these samples: {doubtful:,} of {len(statuses):,} are "
            "uncertain or unknown. Their platform shifts the panel's genes about as much as the "
            "classes do, or they are of other classes. Do not take `best` for a call, and test the "
            f"model on labelled samples of this platform.{advice}"
        )
    else:
        remark(
            "These samples seem to be of another platform, and their probabilities allow for a "
            "usual one. Its errors tend to go one way for all of them, so test the model on some "
            "that are labelled."
        )
    calls = np.bincount(prediction.judgement.if_purebred[heard].argmax(axis=1))
    if is_cohort and calls.max() >= _LOPSIDED * calls.sum():
        warn(
            f"{calls.max():,} of {calls.sum():,} samples are nearest to "
            f"{prediction.model.classifier.classes[calls.argmax()]!r}. If you expect a mix, that "
            "is the platform and not the samples: give --adjust cohort with --prevalence."
        )
