"""A p-value for the whole recipe: how often shuffled labels do as well as the true ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import ClassCodes, Ints, texts
from snpselect.core.batches import Design
from snpselect.core.context import Checkpoints, Context, Progress, State
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, counted, unheard, warn
from snpselect.evaluation.batches import independent_cohort
from snpselect.evaluation.metrics import Calls
from snpselect.evaluation.protocols import Plan, batch_splits, fold_splits
from snpselect.evaluation.settings import EvaluateSettings
from snpselect.evaluation.trials import Arm, run_trials


def require_permutable(plan: Plan) -> None:
    if plan.verdicts[0].endswith("-biased"):
        raise SnpselectError(
            "These samples helped to choose the list, and shuffled labels would not, so "
            "--permutations would find any list significant. Use --protocol nested."
        )


def permutation_test(
    plan: Plan, arm: Arm, calls: Calls, settings: EvaluateSettings, context: Context
) -> tuple[pa.Table, dict[str, Any]]:
    """Each shuffle's balanced accuracy, and the test's facts. `calls` are those of `arm`."""

    def attempt(number: int) -> float:
        here = replace(context.within("permutation", number), progress=Progress())
        with unheard():
            state = here.remember(lambda: _shuffled_score(plan, arm, number, settings, here))
        context.progress.advance(1)
        return float(state["score"])

    with context.progress.track("permutations", settings.permutations):
        scores = np.array(context.map(attempt, range(settings.permutations)))
    observed = calls.overall()["balanced_accuracy"].value or 0
    if failed := int(np.isnan(scores).sum()):
        warn(f"{counted(failed, 'shuffle')} could not be scored, and count as doing as well.")
    as_good = int((~(scores < observed)).sum())
    table = pa.table(
        {
            "permutation": np.arange(1, len(scores) + 1),
            "balanced_accuracy": pa.array(scores, mask=np.isnan(scores)),
        }
    )
    return table, {"count": len(scores), "as_good": as_good, "p": (as_good + 1) / (len(scores) + 1)}


def _shuffled_score(
    plan: Plan, arm: Arm, number: int, settings: EvaluateSettings, context: Context
) -> State:
    dataset = shuffled(plan.dataset, plan.dataset.cohort().seed(settings.seed, "shuffle", number))
    try:
        if settings.leave_batch_out:
            splits = batch_splits(dataset, plan.protocol)
        else:
            splits = fold_splits(dataset, settings.repeats, settings, plan.protocol != "loo")
        again = replace(plan, dataset=dataset, splits=splits)
        trials = run_trials(
            again, [arm], "permutation", replace(context, checkpoints=Checkpoints())
        )
    except SnpselectError:
        return {"score": np.array(np.nan)}
    score = Calls.on(dataset, trials[arm], arm.classifier).overall()["balanced_accuracy"].value
    return {"score": np.array(np.nan if score is None else score)}


def shuffled(dataset: Dataset, seed: int) -> Dataset:
    """Labels stay within their batch, unless batches are the replicates.

    Groups of one class swap labels whole, and a group of several shuffles its own.
    """
    cohort = independent_cohort(dataset)
    layout = dataset.layout(cohort)
    strata = layout.batches if layout and layout.design != Design.ACROSS else 0 * cohort.classes
    random = np.random.default_rng(seed)
    leaders = np.unique(cohort.groups, return_index=True)[1]
    of_leader = cohort.classes[leaders]
    mixed = np.bincount(cohort.groups, cohort.classes != of_leader[cohort.groups]) > 0
    of_leader[~mixed] = _within(of_leader[~mixed], strata[leaders][~mixed], random)
    own = _within(cohort.classes, cohort.groups * (strata.max() + 1) + strata, random)
    classes = np.where(mixed[cohort.groups], own, of_leader[cohort.groups])
    labels = dataset.labels.copy()
    labels[cohort.rows] = texts(cohort.names)[classes]
    # A memo of its own, so that what is learned from a shuffle goes with it.
    return replace(dataset, labels=labels, memo=dict(dataset.memo))


def _within(classes: ClassCodes, strata: Ints, random: np.random.Generator) -> ClassCodes:
    moved = np.empty_like(classes)
    drawn = np.lexsort((random.random(len(classes)), strata))
    moved[np.argsort(strata, kind="stable")] = classes[drawn]
    return moved
