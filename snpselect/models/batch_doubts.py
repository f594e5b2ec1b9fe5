"""What a batch's calls say as a whole. It qualifies them, and changes none."""

import numpy as np

from snpselect.core.locus_type import FEWEST_IN_A_BATCH
from snpselect.core.messages import counted, remark, warn
from snpselect.models.adjustment import FEWEST_IN_A_COHORT
from snpselect.models.prediction import Prediction
from snpselect.models.transfer import SCALES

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
    if turned := int((scales == "reversed").sum()):
        say = remark if turned == len(scales) else warn
        say(
            f"{turned:,} of {counted(len(scales), 'sample')} were taken to run against the "
            "training values, as Cts do against expression. If you know which way all of them "
            "run, say so with --direction."
        )
    foreign = np.isin(scales, ("other_platform", "reversed", "adjusted"))
    if 2 * foreign.sum() > len(scales):
        _state_transfer(prediction, heard, adjusted="adjusted" in scales)


def _state_transfer(prediction: Prediction, heard: np.ndarray, adjusted: bool) -> None:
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
