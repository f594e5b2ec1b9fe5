"""Several recipes on the same folds."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from snpselect.core.arrays import Floats, ratio
from snpselect.core.batches import confounded_in_words
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, listing, warn
from snpselect.core.result import Result, table_of, with_caveats
from snpselect.core.selection import Selection
from snpselect.evaluation.batches import batch_facts
from snpselect.evaluation.evaluate import mean_size
from snpselect.evaluation.metrics import Calls, positive_class
from snpselect.evaluation.protocols import Plan, classifier_for, make_plan
from snpselect.evaluation.settings import ScoringSettings
from snpselect.evaluation.significance import anova, pairwise
from snpselect.evaluation.trials import Arm, Trial, run_trials
from snpselect.models.training import inherit_settings


@with_caveats
def compare_recipes(
    dataset: Dataset,
    selections: Mapping[str, Selection],
    settings: ScoringSettings,
    context: Context,
) -> Result:
    """Methods are tested under each classifier named, or else together, each with its own."""
    positive = positive_class(settings.positive, dataset.cohort().names)
    contests = {
        name or "own": _entries(dataset, selections, name, settings)
        for name in settings.classifier or [None]
    }
    named = [replace(selection, name=method) for method, selection in selections.items()]
    plan = make_plan(dataset, named, settings.protocol, settings.repeats, settings, context)
    arms = [arm for entries in contests.values() for arm in entries.values()]
    for distinct in dict.fromkeys(arm.settings for arm in arms):
        dataset.loci.state_preparation(dataset, distinct)
    trials = run_trials(plan, arms, "compare", context)
    cohort = plan.dataset.cohort()
    calls = {arm: Calls.on(plan.dataset, trials[arm], arm.classifier) for arm in arms}
    first = calls[arms[0]]
    if first.is_confounded:
        raise SnpselectError(
            f"{confounded_in_words(dataset.batch_column)} No method can be scored."
        )

    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for contest, entries in contests.items():
        by_fold = np.array(
            [_fold_accuracies(trials[arm], calls[arm], plan) for arm in entries.values()]
        )
        for (method, arm), accuracies in zip(entries.items(), by_fold.tolist(), strict=True):
            lead = {"method": method, "classifier": arm.classifier}
            tables["main"].append(lead | _figures(arm, trials[arm], calls[arm], positive, plan))
            for split, accuracy in zip(plan.splits, accuracies, strict=True):
                tables["folds"].append(
                    {**lead, "repeat": split.repeat, "fold": split.fold, "accuracy": accuracy}
                )
        if min(by_fold.shape) > 1:
            tables["anova"].append({"classifier": contest, **anova(by_fold)})
            tables["tests"] += [
                {"classifier": contest, **row} for row in _tests(list(entries), by_fold, plan)
            ]

    guessing = all(each.is_guessing for each in calls.values())
    if guessing:
        warn("No method is clearly better than chance.")
    about = {
        "protocol": plan.protocol,
        "classes": len(cohort.names),
        "at_chance": guessing,
        "chosen_elsewhere": settings.chosen_elsewhere,
        "samples": len(cohort),
        "splits": len(plan.splits),
        "positive": positive,
        "chance": {"accuracy": first.plain_chance, "balanced_accuracy": first.chance},
        "batches": batch_facts(plan.dataset),
    }
    extras = {key: table_of(rows) for key, rows in tables.items()}
    return Result("comparison", extras.pop("main"), extras, about)


def _fold_accuracies(trials: list[Trial], calls: Calls, plan: Plan) -> Floats:
    split_of = np.array([plan.splits.index(trial.split) for trial in trials])[calls.parts]
    overall = np.average(calls.right, weights=calls.weights)
    right = np.bincount(split_of, calls.right * calls.weights)
    return ratio(right, np.bincount(split_of, calls.weights), float(overall))


def _figures(
    arm: Arm, trials: list[Trial], calls: Calls, positive: str | None, plan: Plan
) -> dict[str, Any]:
    selected = arm.markers == "selected"
    figures = calls.figures(positive)
    accuracy = figures.pop("accuracy")
    size = mean_size(trials)
    if not positive and len(calls.cohort.names) == 2:
        figures["roc_auc"] = calls.area(1)
    area = figures.get("roc_auc")
    return {
        "protocol": plan.verdicts[arm.source]
        if selected or plan.dataset.chosen_by
        else plan.protocol,
        "size": size,
        "share": size / plan.dataset.n_markers,
        "accuracy": accuracy.value,
        "low": accuracy.low,
        "high": accuracy.high,
        **{metric: estimate.value for metric, estimate in figures.items()},
        **({"roc_auc_low": area.low, "roc_auc_high": area.high} if area else {}),
        "fitness": _mean_fitness(plan.selections[arm.source]) if selected else None,
    }


def _tests(methods: list[str], by_fold: Floats, plan: Plan) -> list[dict[str, Any]]:
    test_over_train = float(np.mean([len(split.test) / len(split.train) for split in plan.splits]))
    return [
        row | {"first": methods[row["first"]], "second": methods[row["second"]]}
        for row in pairwise(by_fold, test_over_train)
    ]


def _entries(
    dataset: Dataset,
    selections: Mapping[str, Selection],
    classifier: str | None,
    settings: ScoringSettings,
) -> dict[str, Arm]:
    entries = {}
    for source, (method, selection) in enumerate(selections.items()):
        name = classifier or classifier_for(settings.protocol, selection.recipe, dataset)
        entries[method] = Arm(
            "selected", name, inherit_settings(settings, name, selection.recipe), source
        )
    # Baselines take the first selection's classifier and size.
    first = next(iter(entries.values()))
    baselines = {
        f"{name} markers": first._replace(markers=name)
        for name in settings.baselines
        if name != "none"
    }
    if taken := baselines.keys() & entries.keys():
        raise SnpselectError(f"{listing(taken)} is the name of a baseline. Rename that selection.")
    return baselines | entries


def _mean_fitness(selection: Selection) -> float | None:
    """The search's own score on the samples that guided it: not an accuracy."""
    scores = [run.details["fitness"] for run in selection.runs if "fitness" in run.details]
    return float(np.mean(scores)) if scores else None
