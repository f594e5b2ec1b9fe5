"""The sample table of `qc`: call rates, duplicates, relatives and likely mislabels."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Floats, Ints, Texts, spread, texts
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.result import Result, with_caveats
from snpselect.core.splits import assign_folds
from snpselect.evaluation.metrics import Calls
from snpselect.evaluation.protocols import Plan, Split
from snpselect.evaluation.trials import Arm, run_trials
from snpselect.loci.likeness import Likeness, Links
from snpselect.models.calibration import Calibration
from snpselect.models.settings import ClassifierSettings
from snpselect.models.training import default_classifier
from snpselect.popgen import families

_FOLDS = 5
_BLOCK_VALUES = 2**23
# More SNPs than this add nothing to a doubt about a label.
_MARKERS_FOR_LABELS = 2**15
# The share of labels that is assumed to be wrong, before any evidence.
_MISLABELLED = 0.01


@with_caveats
def flag_samples(
    dataset: Dataset, min_call_rate: float, min_kinship: float, seed: int, context: Context
) -> Result:
    """It only reports: no sample is dropped or relabelled."""
    call_rate = _call_rates(dataset, context)
    likeness = Likeness(dataset, np.arange(len(call_rate)))
    background = np.full(len(likeness.names), likeness.usual_kinship())
    links = likeness.links(min_kinship, background, context)
    duplicate_of, relative_of, kinship = _closest(dataset.samples, links)
    twins = links[links.twins]
    relatives = links[~links.twins]
    leaders = families.joined(families.leaders_of(dataset.groups), twins.first, twins.second)
    leaders = families.families(
        leaders, likeness.classes, relatives.first, relatives.second, relatives.kinship
    )
    groups = texts(dataset.samples[leaders])
    failed = call_rate < min_call_rate
    # Duplicates and relatives would vouch for each other.
    suggested = _other_labels(replace(dataset, groups=groups), seed, context)
    suggested[failed] = None

    flags = {
        "low_call_rate": failed,
        "duplicate": duplicate_of.astype(bool),
        "relative": relative_of.astype(bool),
        "mislabel": suggested.astype(bool),
    }
    raised_by_sample = [
        " ".join(flag for flag, raised in flags.items() if raised[row]) or None
        for row in range(len(failed))
    ]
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
            "flags": pa.array(raised_by_sample, pa.string()),
        }
    )
    return Result(
        "samples",
        table,
        about={"flags": {flag: int(raised.sum()) for flag, raised in flags.items()}},
    )


def _closest(samples: Texts, links: Links) -> tuple[Texts, Texts, Floats]:
    """By sample: its closest duplicate and relative, or None, and its kinship with the latter."""
    duplicate_of, relative_of = np.full((2, len(samples)), None, object)
    kinship = np.full(len(samples), np.nan)
    for at in np.argsort(links.kinship):  # The closest is written last.
        pair = np.array([links.first[at], links.second[at]])
        if links.twins[at]:
            duplicate_of[pair] = samples[pair[::-1]]
        else:
            relative_of[pair] = samples[pair[::-1]]
            kinship[pair] = links.kinship[at]
    return duplicate_of, relative_of, kinship


def _call_rates(dataset: Dataset, context: Context) -> Floats:
    samples = len(dataset.samples)

    def failures(part: slice) -> Ints:
        missing = dataset.loci.missing(dataset.matrix[part], samples)
        return np.asarray(missing.view(np.uint8).sum(axis=0, dtype=np.int32))

    failed = sum(context.map(failures, dataset.blocks(values=_BLOCK_VALUES)))
    return np.asarray((dataset.n_markers - failed) / dataset.n_markers)


def _other_labels(dataset: Dataset, seed: int, context: Context) -> Texts:
    """The class that a sample is surely in when held out, where that is not its label."""
    suggested = np.full(len(dataset.samples), None, object)
    cohort = dataset.cohort()
    dataset = dataset.restricted_to(cohort.rows[cohort.sizes[cohort.classes] >= _FOLDS])
    cohort = dataset.cohort()
    if len(cohort.names) < 2:
        return suggested
    fold_of = assign_folds(cohort, _FOLDS, seed)
    markers = spread(dataset.n_markers, _MARKERS_FOR_LABELS)
    splits = [
        Split(1, fold, cohort.rows[fold_of != fold], cohort.rows[fold_of == fold])
        for fold in np.unique(fold_of).tolist()
    ]
    if len(markers) < dataset.n_markers and dataset.loci.inherited:
        dataset = dataset.of_markers(markers)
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
