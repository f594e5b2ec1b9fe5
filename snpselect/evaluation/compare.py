"""`compare`: several recipes on the same folds."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from snpselect.classify.classifier import default_classifier, inherit_settings
from snpselect.data.confounds import state_preparation
from snpselect.data.dataset import Dataset
from snpselect.data.result import Result, table_of, with_caveats
from snpselect.data.selection import Selection
from snpselect.evaluation.evaluate import mean_size
from snpselect.evaluation.metrics import Calls, at_chance, positive_class
from snpselect.evaluation.protocols import make_plan
from snpselect.evaluation.significance import anova, pairwise
from snpselect.evaluation.trials import Arm, run_trials
from snpselect.messages import SnpselectError, warn
from snpselect.settings.analyses import CompareSettings
from snpselect.settings.context import Context


@with_caveats
def compare(
    dataset: Dataset,
    selections: Mapping[str, Selection],
    settings: CompareSettings,
    context: Context,
) -> Result:
    """Methods are tested under each classifier named, or else together, each with its own."""
    positive = positive_class(settings.positive, dataset.cohort().names)
    families = {
        name or "own": _entries(dataset, selections, name, settings)
        for name in settings.classifier or [None]
    }
    named = [replace(selection, name=method) for method, selection in selections.items()]
    plan = make_plan(dataset, named, settings.protocol, settings.repeats, settings, context)
    for entries in families.values():
        for arm in entries.values():
            state_preparation(dataset, arm.settings)
    trials = run_trials(
        plan, [arm for entries in families.values() for arm in entries.values()], "compare", context
    )
    cohort, test_over_train = (
        plan.dataset.cohort(),
        float(np.mean([len(split.test) / len(split.train) for split in plan.splits])),
    )

    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    guessing = []
    for family, entries in families.items():
        by_fold = []
        for method, arm in entries.items():
            calls, lead = (
                Calls.of(trials[arm], cohort),
                {"method": method, "classifier": arm.classifier},
            )
            split_of = np.array([plan.splits.index(trial.split) for trial in trials[arm]])[
                calls.parts
            ]
            by_fold.append(np.bincount(split_of, calls.right) / np.bincount(split_of))
            tables["folds"] += [
                {**lead, "repeat": split.repeat, "fold": split.fold, "accuracy": value}
                for split, value in zip(plan.splits, by_fold[-1].tolist(), strict=True)
            ]
            figures, size = calls.figures(positive), mean_size(trials[arm])
            guessing.append(at_chance(figures["balanced_accuracy"], len(cohort.names)))
            accuracy, low, high = figures.pop("accuracy")
            tables["main"].append(
                {
                    **lead,
                    "protocol": plan.verdicts[arm.source]
                    if arm.markers == "selected" or dataset.chosen_by
                    else plan.protocol,
                    "size": size,
                    "share": size / dataset.n_markers,
                    "accuracy": accuracy,
                    "low": low,
                    "high": high,
                    **{metric: estimate.value for metric, estimate in figures.items()},
                    "fitness": _mean_fitness(plan.selections[arm.source])
                    if arm.markers == "selected"
                    else None,
                }
            )
        if len(entries) > 1 and len(plan.splits) > 1:
            methods = list(entries)
            tables["anova"].append({"classifier": family, **anova(np.array(by_fold))})
            tables["tests"] += [
                {
                    "classifier": family,
                    **row,
                    "first": methods[row["first"]],
                    "second": methods[row["second"]],
                }
                for row in pairwise(np.array(by_fold), test_over_train)
            ]
    if all(guessing):
        warn("No method is clearly better than chance.")
    about = {
        "protocol": plan.protocol,
        "classes": len(cohort.names),
        "at_chance": all(guessing),
        "chosen_elsewhere": settings.chosen_elsewhere,
        "samples": len(cohort),
        "splits": len(plan.splits),
        "positive": positive,
    }
    extras = {key: table_of(rows) for key, rows in tables.items()}
    return Result("comparison", extras.pop("main"), extras, about)


def _entries(
    dataset: Dataset,
    selections: Mapping[str, Selection],
    classifier: str | None,
    settings: CompareSettings,
) -> dict[str, Arm]:
    entries = {}
    for source, (method, selection) in enumerate(selections.items()):
        name = classifier or default_classifier(selection.recipe, dataset)
        entries[method] = Arm(
            "selected", name, inherit_settings(settings, name, selection.recipe), source
        )
    if not entries:
        raise SnpselectError("compare needs at least one selection.")
    # Baselines take the first selection's classifier and size.
    first = next(iter(entries.values()))
    baselines = {
        f"{name} markers": first._replace(markers=name)
        for name in settings.baselines
        if name != "none"
    }
    return baselines | entries


def _mean_fitness(selection: Selection) -> float | None:
    """The search's own score on the samples that guided it: not an accuracy."""
    scores = [run.details["fitness"] for run in selection.runs if "fitness" in run.details]
    return float(np.mean(scores)) if scores else None
