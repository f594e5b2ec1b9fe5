"""The sample table of `qc`: call rates, duplicates, relatives and likely mislabels."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from snpselect.classify.calibration import Calibration
from snpselect.classify.classifier import default_classifier
from snpselect.data import families
from snpselect.data.arrays import Floats, Texts, spread, texts
from snpselect.data.dataset import Dataset
from snpselect.data.relatives import MOST_MARKERS, Likeness
from snpselect.data.result import Result, with_caveats
from snpselect.data.splits import assign_folds
from snpselect.evaluation.metrics import Calls
from snpselect.evaluation.protocols import Plan, Split
from snpselect.evaluation.trials import Arm, run_trials
from snpselect.settings.context import Context
from snpselect.settings.learning import ClassifierSettings
from snpselect.settings.steps import QcSettings

_FOLDS = 5
# The share of labels that is assumed to be wrong, before any evidence.
_MISLABELLED = 0.01


@with_caveats
def check_samples(dataset: Dataset, settings: QcSettings, context: Context) -> Result:
    """It only reports: no sample is dropped or relabelled."""
    call_rate = _call_rates(dataset, context)
    likeness = Likeness(dataset, np.arange(len(call_rate)))
    background = np.full(len(likeness.names), likeness.usual_kinship())
    links = likeness.links(settings.min_kinship, background, context)
    duplicate_of, relative_of = np.full((2, len(call_rate)), None, object)
    kinship = np.full(len(call_rate), np.nan)
    for at in np.argsort(links.kinship):  # The closest is written last.
        for own, other in (
            (links.first[at], links.second[at]),
            (links.second[at], links.first[at]),
        ):
            (duplicate_of if links.twins[at] else relative_of)[own] = dataset.samples[other]
            kinship[own] = kinship[own] if links.twins[at] else links.kinship[at]
    twins = links[links.twins]
    relatives = links[~links.twins]
    leaders = families.joined(families.leaders_of(dataset.groups), twins.first, twins.second)
    leaders = families.families(
        leaders, likeness.classes, relatives.first, relatives.second, relatives.kinship
    )
    groups = texts(dataset.samples[leaders])
    failed = call_rate < settings.min_sample_call_rate
    # Duplicates and relatives would vouch for each other.
    suggested = _other_labels(replace(dataset, groups=groups), settings.seed, context)
    suggested[failed] = None

    flags = {
        "low_call_rate": failed,
        "duplicate": duplicate_of.astype(bool),
        "relative": relative_of.astype(bool),
        "mislabel": suggested.astype(bool),
    }
    table = pa.table(
        {
            "sample": pa.array(dataset.samples, pa.string()),
            "label": pa.array(dataset.labels, pa.string(), mask=dataset.labels == ""),
            "call_rate": call_rate.round(4),
            "group": pa.array(groups, pa.string()),
            "duplicate_of": pa.array(duplicate_of, pa.string()),
            "relative_of": pa.array(relative_of, pa.string()),
            "kinship": pa.array(kinship.round(4), mask=np.isnan(kinship)),
            "likely_label": pa.array(suggested, pa.string()),
            "flags": pa.array(
                [
                    " ".join(flag for flag, raised in flags.items() if raised[row]) or None
                    for row in range(len(failed))
                ],
                pa.string(),
            ),
        }
    )
    return Result(
        "samples",
        table,
        about={"flags": {flag: int(raised.sum()) for flag, raised in flags.items()}},
    )


def _call_rates(dataset: Dataset, context: Context) -> Floats:
    def called(part: slice) -> Floats:
        present = (
            dataset.dosages(part) >= 0 if dataset.is_genotypes else ~np.isnan(dataset.matrix[part])
        )
        return np.asarray(present.view(np.uint8).sum(axis=0, dtype=np.int32))

    return np.asarray(sum(context.map(called, dataset.blocks(values=2**23))) / dataset.n_markers)


def _other_labels(dataset: Dataset, seed: int, context: Context) -> Texts:
    """The class that a sample is surely in when held out, where that is not its label."""
    suggested, cohort = np.full(len(dataset.samples), None, object), dataset.cohort()
    dataset = dataset.restricted_to(cohort.rows[cohort.sizes[cohort.classes] >= _FOLDS])
    cohort = dataset.cohort()
    if len(cohort.names) < 2:
        return suggested
    fold_of, markers = (
        assign_folds(cohort, _FOLDS, seed),
        spread(dataset.n_markers, 4 * MOST_MARKERS),
    )
    splits = [
        Split(1, fold, cohort.rows[fold_of != fold], cohort.rows[fold_of == fold])
        for fold in np.unique(fold_of).tolist()
    ]
    if len(markers) < dataset.n_markers and dataset.is_genotypes:
        dataset = replace(
            dataset, markers=dataset.markers.take(markers), matrix=dataset.matrix[markers], memo={}
        )
    arm = Arm("all", default_classifier(None, dataset), ClassifierSettings())
    calls = Calls.of(
        run_trials(Plan(dataset, [], "fixed", [], splits), [arm], "qc", context)[arm], cohort
    )
    calibration = Calibration.learn(
        calls.scores,
        calls.truth,
        np.ones(len(cohort)),
        np.zeros(len(cohort)),
        0,
        "fixed",
        _MISLABELLED,
    )
    probabilities = calibration.probabilities(calls.scores)
    # By Bayes' rule, the label is then more likely wrong than right.
    doubtful = probabilities[np.arange(len(cohort)), calls.truth] < _MISLABELLED / len(cohort.names)
    suggested[cohort.rows[calls.members[doubtful]]] = np.array(cohort.names, object)[
        calls.called[doubtful]
    ]
    return suggested
