"""`evaluate`: a selection's accuracy beside its baselines, by class and by size."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa

from snpselect.classify.classifier import default_classifier, inherit_settings
from snpselect.data.arrays import best_first
from snpselect.data.confounds import state_preparation
from snpselect.data.dataset import Dataset
from snpselect.data.result import Result, table_of, with_caveats
from snpselect.data.selection import Selection
from snpselect.evaluation.metrics import AT_CHANCE, Calls, Estimate, at_chance, positive_class
from snpselect.evaluation.protocols import Plan, make_plan
from snpselect.evaluation.trials import Arm, Trial, run_trials
from snpselect.messages import SnpselectError, warn
from snpselect.settings.analyses import EvaluateSettings
from snpselect.settings.context import Context

_LADDERS = {
    "genotypes": (6, 12, 24, 48, 96, 192, 384, 768, 1536),
    "expression": (2, 4, 8, 16, 32, 64, 128, 256),
}
_MOST_STABLE_SHOWN = 20_000


@with_caveats
def evaluate(
    dataset: Dataset, selection: Selection | None, settings: EvaluateSettings, context: Context
) -> Result:
    """With no selection, all markers are scored."""
    recipe = selection.recipe if selection else None
    positive = positive_class(settings.positive, dataset.cohort().names)
    sizes = _curve_sizes(dataset, selection, settings)
    plan = make_plan(
        dataset,
        [selection] if selection else [],
        settings.protocol,
        settings.repeats,
        settings,
        context,
    )
    baselines = [
        name
        for name in dict.fromkeys(settings.baselines)
        if name == "all" or (selection and name != "none")
    ]
    arms = [
        Arm(markers, name, inherit_settings(settings, name, recipe))
        for name in dict.fromkeys(settings.classifier or [default_classifier(recipe, dataset)])
        for markers in ["selected", *baselines]
    ]
    transform = state_preparation(dataset, arms[0].settings)
    curve = [arm._replace(limit=size) for arm in arms if arm.markers != "all" for size in sizes]
    trials = run_trials(plan, arms + curve, "evaluate", context)
    protocol, cohort = plan.verdicts[0], plan.dataset.cohort()
    calls = {arm: Calls.of(found, cohort) for arm, found in trials.items()}

    def rows(arm: Arm, figures: dict[str, Estimate]) -> list[dict[str, Any]]:
        lead = {
            "markers": arm.markers,
            "classifier": arm.classifier,
            "protocol": protocol,
            "size": arm.limit or mean_size(trials[arm]),
        }
        return [
            {**lead, "metric": metric, **estimate._asdict()} for metric, estimate in figures.items()
        ]

    selected = [arm for arm in arms if arm.markers == "selected"]
    stability = (
        {"stability": Estimate(_stability(trials[selected[0]]))}
        if selection and protocol == "nested"
        else {}
    )
    metrics = [
        row
        for arm in arms
        for row in rows(arm, calls[arm].figures(positive) | (stability if arm in selected else {}))
    ]
    extras = {
        "classes": table_of(
            [
                {"classifier": arm.classifier, **row}
                for arm in selected
                for row in calls[arm].class_rows()
            ]
        ),
        "confusion": table_of(
            [
                {"classifier": arm.classifier, **row}
                for arm in selected
                for row in calls[arm].confusion_rows()
            ]
        ),
        "calls": pa.concat_tables(
            _calls_table(arm, trials[arm], calls[arm], plan) for arm in selected
        ),
    }
    about = {
        "protocol": protocol,
        "kind": dataset.kind,
        "samples": len(cohort),
        "classes": len(cohort.names),
        "markers_in_data": dataset.n_markers,
        "size": round(np.mean([len(run.markers) for run in plan.selections[0].runs]))
        if selection
        else dataset.n_markers,
        "grouped": bool(cohort.groups.max() + 1 < len(cohort)),
        "transform": transform.describe(),
        "settings": settings.model_dump(mode="json", exclude_defaults=True),
        "read_with": dataset.read_with,
        "splits": len(plan.splits),
        "folds": max(split.fold for split in plan.splits),
        "choice_is_traced": selection is not None and plan.exposures[0].is_ruled_out,
        "chosen_elsewhere": settings.chosen_elsewhere,
        "recipe": recipe.to_json() if recipe else None,
    }
    if at_chance(calls[selected[0]].overall()["balanced_accuracy"], len(cohort.names)):
        warn(AT_CHANCE)
    if stability:
        extras["stability"] = _frequency_table(trials[selected[0]], plan)
    if curve:
        extras["curve"] = table_of(
            [
                row
                for arm in curve
                for row in rows(
                    arm, calls[arm].overall() | {"worst_class": _worst_class(calls[arm])}
                )
            ]
        )
    if settings.target is not None:
        about["target"] = _smallest_size(extras["curve"], selected[0].classifier, settings)
    return Result("metrics", table_of(metrics), extras, about)


def mean_size(trials: Sequence[Trial]) -> int:
    return round(np.mean([len(trial.markers) for trial in trials]))


def _curve_sizes(
    dataset: Dataset, selection: Selection | None, settings: EvaluateSettings
) -> list[int]:
    asked = bool(settings.sizes) or settings.target is not None
    if not selection or not (selection.recipe.ordered if selection.recipe else asked):
        if asked:
            raise SnpselectError(
                "--sizes and --target need an ordered selection: "
                "one from `panel`, `rank` or `cutoff`."
            )
        return []
    whole, ladder = max(len(run.markers) for run in selection.runs), _LADDERS[dataset.kind]
    if settings.sizes:
        if max(settings.sizes) > whole:
            raise SnpselectError(
                f"--sizes goes up to {max(settings.sizes):,}, and {selection.name} has "
                f"{whole:,} markers."
            )
        return sorted(set(settings.sizes))
    finer = [size * 3 // 2 for size in ladder] if asked else []
    return sorted({size for size in (*ladder, *finer, whole) if size <= min(whole, ladder[-1])})


def _worst_class(calls: Calls) -> Estimate:
    """The sensitivity of the class whose lower bound is lowest."""
    rates = (calls.sensitivity(code) for code in np.unique(calls.truth))
    return min(rates, key=lambda rate: rate.low or 0)


def _smallest_size(curve: pa.Table, classifier: str, settings: EvaluateSettings) -> dict[str, Any]:
    metric = {"overall": "accuracy", "balanced": "balanced_accuracy", "every-class": "worst_class"}[
        settings.target_for
    ]
    points = Result("curve", curve).rows(markers="selected", classifier=classifier, metric=metric)
    size = next((point["size"] for point in points if point["low"] >= settings.target), None)
    return {
        "accuracy": settings.target,
        "for": settings.target_for,
        "size": size,
        "best_low": max(point["low"] for point in points),
    }


def _stability(trials: Sequence[Trial]) -> float:
    """The mean Jaccard overlap between the folds' selections, run by run."""
    by_run = defaultdict(list)
    for trial in trials:
        by_run[trial.run].append(trial.markers)

    def overlap(first: np.ndarray, second: np.ndarray) -> float:
        shared = np.isin(first, second, kind="table").sum() if len(first) and len(second) else 0
        return float(shared / max(len(first) + len(second) - shared, 1))

    return round(
        float(
            np.mean(
                [overlap(*pair) for sets in by_run.values() for pair in combinations(sets[:25], 2)]
            )
        ),
        10,
    )


def _frequency_table(trials: Sequence[Trial], plan: Plan) -> pa.Table:
    times, final = np.zeros(plan.dataset.n_markers), np.zeros(plan.dataset.n_markers, bool)
    for trial in trials:
        times[trial.markers] += 1
    for run in plan.selections[0].runs:
        final[run.markers] = True
    shown = np.flatnonzero(times + final)
    shown = shown[best_first(times[shown] + final[shown] / 2)][:_MOST_STABLE_SHOWN]
    return pa.table(
        {
            "marker": plan.dataset.markers["marker"].take(shown),
            "frequency": times[shown] / len(trials),
            "in_selection": final[shown],
        }
    )


def _calls_table(arm: Arm, trials: Sequence[Trial], calls: Calls, plan: Plan) -> pa.Table:
    names, rows = pa.array(calls.cohort.names), calls.cohort.rows[calls.members]
    repeat, fold, run = np.array(
        [(trial.split.repeat, trial.split.fold, trial.run) for trial in trials]
    )[calls.parts].T
    table = pa.table(
        {
            "sample": pa.array(plan.dataset.samples, pa.string()).take(rows),
            "label": names.take(calls.truth),
            "call": names.take(calls.called),
            "correct": calls.right,
            "classifier": pa.repeat(arm.classifier, len(rows)),
            "repeat": repeat,
            "fold": fold,
            "run": run,
        }
    )
    return table.take(np.lexsort((rows, run, repeat)))
