"""A selection's accuracy beside its baselines, by class and by size."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import best_first
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, warn
from snpselect.core.result import Result, table_of, with_caveats
from snpselect.core.selection import Selection
from snpselect.core.view import Transform
from snpselect.evaluation.challenges import challenge
from snpselect.evaluation.merges import suggest_merges
from snpselect.evaluation.metrics import AT_CHANCE, Calls, Estimate, at_chance, positive_class
from snpselect.evaluation.protocols import Plan, classifier_for, make_plan
from snpselect.evaluation.settings import ScoringSettings
from snpselect.evaluation.trials import Arm, Trial, run_trials
from snpselect.models.settings import CallSettings
from snpselect.models.training import inherit_settings

_MOST_STABLE_SHOWN = 20_000
# Pairs grow with the square of the folds, and this many give a steady mean.
_MOST_OVERLAPPED = 25


_TARGET_METRICS = {
    "overall": "accuracy",
    "balanced": "balanced_accuracy",
    "every-class": "worst_class",
    "parent": "parent_accuracy",
}


class Curve(NamedTuple):
    """What is asked of the curve of accuracy by size."""

    sizes: tuple[int, ...] = ()
    target: float | None = None
    target_for: str = "overall"


class _Measured(NamedTuple):
    arm: Arm
    trials: list[Trial]
    calls: Calls

    def rows(self, protocol: str, figures: dict[str, Estimate]) -> list[dict[str, Any]]:
        lead = {
            "markers": self.arm.markers,
            "classifier": self.arm.classifier,
            "protocol": protocol,
            "size": self.arm.limit or mean_size(self.trials),
        }
        return [{**lead, "metric": name, **value._asdict()} for name, value in figures.items()]


@with_caveats
def measure(
    dataset: Dataset,
    selection: Selection | None,
    settings: ScoringSettings,
    curve: Curve,
    challenges: CallSettings | None,
    context: Context,
) -> Result:
    """With no selection, all markers are scored. `challenges` are the rules to run those under."""
    if challenges and settings.protocol == "holdout":
        raise SnpselectError("--challenges needs folds: use --protocol nested or fixed.")
    positive = positive_class(settings.positive, dataset.cohort().names)
    if curve.target_for == "parent" and not dataset.parents_of(dataset.cohort()):
        raise SnpselectError(f"--target-for parent needs parents, and {dataset.name} gives none.")
    sizes = _curve_sizes(dataset, selection, curve)
    selections = [selection] if selection else []
    plan = make_plan(dataset, selections, settings.protocol, settings.repeats, settings, context)
    arms = _arms(dataset, selection, settings)
    transform = dataset.loci.state_preparation(dataset, arms[0].settings)
    points = [arm._replace(limit=size) for arm in arms if arm.markers != "all" for size in sizes]

    cohort = plan.dataset.cohort()
    trials = run_trials(plan, arms + points, "evaluate", context)
    parents = dataset.parents_of(cohort)
    measured = {
        arm: _Measured(arm, own, Calls.of(own, cohort).with_parents(parents, arm.classifier))
        for arm, own in trials.items()
    }
    selected = [measured[arm] for arm in arms if arm.markers == "selected"]
    guessing = at_chance(selected[0].calls.overall()["balanced_accuracy"], len(cohort.names))
    if guessing:
        warn(AT_CHANCE)

    protocol = plan.verdicts[0]
    extras = _class_tables(selected, plan)
    stability = {}
    if selection and protocol == "nested":
        stability["stability"] = Estimate(_stability(selected[0].trials))
        extras["stability"] = _frequency_table(selected[0].trials, plan)
    metrics = []
    for arm in arms:
        figures = measured[arm].calls.figures(positive)
        metrics += measured[arm].rows(
            protocol, figures | stability if arm.markers == "selected" else figures
        )
    if points:
        extras["curve"] = _curve_table([measured[arm] for arm in points], protocol)
    if challenges:
        extras |= challenge(plan, arms[0], trials[arms[0]], settings, challenges, context)
    about = _about(plan, settings, transform)
    if parents:
        about["parents"] = len(parents.names)
    elif not guessing and (merges := suggest_merges(selected[0].calls)):
        suggested, about["merged"] = merges
        extras["merges"] = pa.table({"class": cohort.names, "suggested_parent": suggested})
        by_call = pc.index_in(extras["calls"]["label"], pa.array(cohort.names))
        extras["calls"] = extras["calls"].append_column(
            "suggested_parent", pc.take(suggested, by_call)
        )
    if curve.target is not None:
        about["target"] = _smallest_size(extras["curve"], arms[0].classifier, curve)
    return Result("metrics", table_of(metrics), extras, about)


def _arms(dataset: Dataset, selection: Selection | None, settings: ScoringSettings) -> list[Arm]:
    """For each classifier, the selection and then its baselines."""
    recipe = selection.recipe if selection else None
    asked = dict.fromkeys(settings.baselines)
    baselines = [name for name in asked if name == "all" or (selection and name != "none")]
    return [
        Arm(markers, name, inherit_settings(settings, name, recipe))
        for name in dict.fromkeys(
            settings.classifier or [classifier_for(settings.protocol, recipe, dataset)]
        )
        for markers in ["selected", *baselines]
    ]


def _class_tables(selected: list[_Measured], plan: Plan) -> dict[str, pa.Table]:
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for arm, _, calls in selected:
        for key, own in calls.tables(plan.dataset.parents).items():
            rows[key] += [{"classifier": arm.classifier, **row} for row in own]
    calls_table = pa.concat_tables(_calls_table(*each, plan) for each in selected)
    return {key: table_of(own) for key, own in rows.items()} | {"calls": calls_table}


def _curve_table(points: list[_Measured], protocol: str) -> pa.Table:
    rows = []
    for point in points:
        figures = point.calls.overall() | {"worst_class": _worst_class(point.calls)}
        rows += point.rows(protocol, figures)
    return table_of(rows)


def _about(plan: Plan, settings: ScoringSettings, transform: Transform) -> dict[str, Any]:
    dataset = plan.dataset
    cohort = dataset.cohort()
    sizes = [len(run.markers) for selection in plan.selections for run in selection.runs]
    recipe = plan.selections[0].recipe if plan.selections else None
    return {
        "protocol": plan.verdicts[0],
        "kind": dataset.kind,
        "loci": dataset.loci.name,
        "samples": len(cohort),
        "classes": len(cohort.names),
        "markers_in_data": dataset.n_markers,
        "size": round(np.mean(sizes)) if sizes else dataset.n_markers,
        "grouped": bool(cohort.groups.max() + 1 < len(cohort)),
        "transform": transform.describe(),
        "settings": settings.model_dump(mode="json", exclude_defaults=True),
        "format": dataset.format,
        "read_with": dataset.read_with,
        "splits": len(plan.splits),
        "folds": max(split.fold for split in plan.splits),
        "choice_is_traced": bool(plan.selections) and plan.exposures[0].is_ruled_out,
        "chosen_elsewhere": settings.chosen_elsewhere,
        "recipe": recipe.to_json() if recipe else None,
    }


def mean_size(trials: Sequence[Trial]) -> int:
    return round(np.mean([len(trial.markers) for trial in trials]))


def _curve_sizes(dataset: Dataset, selection: Selection | None, asked_for: Curve) -> list[int]:
    asked = bool(asked_for.sizes) or asked_for.target is not None
    if not selection or not (selection.recipe.ordered if selection.recipe else asked):
        if asked:
            raise SnpselectError(
                "--sizes and --target need an ordered selection: "
                "one from `panel`, `rank` or `cutoff`."
            )
        return []
    whole = max(len(run.markers) for run in selection.runs)
    ladder = dataset.loci.panel_sizes
    if asked_for.sizes:
        if max(asked_for.sizes) > whole:
            raise SnpselectError(
                f"--sizes goes up to {max(asked_for.sizes):,}, and {selection.name} has "
                f"{whole:,} markers."
            )
        return sorted(set(asked_for.sizes))
    finer = [size * 3 // 2 for size in ladder] if asked else []
    return sorted({size for size in (*ladder, *finer, whole) if size <= min(whole, ladder[-1])})


def _worst_class(calls: Calls) -> Estimate:
    """The sensitivity of the class whose lower bound is lowest."""
    rates = (calls.sensitivity(code) for code in np.unique(calls.truth))
    return min(rates, key=lambda rate: rate.low or 0)


def _smallest_size(curve: pa.Table, classifier: str, asked_for: Curve) -> dict[str, Any]:
    metric = _TARGET_METRICS[asked_for.target_for]
    points = Result("curve", curve).rows(markers="selected", classifier=classifier, metric=metric)
    size = next((point["size"] for point in points if point["low"] >= asked_for.target), None)
    return {
        "accuracy": asked_for.target,
        "for": asked_for.target_for,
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

    pairs = (pair for sets in by_run.values() for pair in combinations(sets[:_MOST_OVERLAPPED], 2))
    return round(float(np.mean([overlap(*pair) for pair in pairs])), 10)


def _frequency_table(trials: Sequence[Trial], plan: Plan) -> pa.Table:
    times = np.zeros(plan.dataset.n_markers)
    final = np.zeros(plan.dataset.n_markers, bool)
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
    names = pa.array(calls.cohort.names)
    rows = calls.cohort.rows[calls.members]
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
    if by_parent := calls.by_parent:
        parents = pa.array(by_parent.cohort.names)
        table = table.append_column("parent", parents.take(by_parent.truth))
        table = table.append_column("parent_call", parents.take(by_parent.called))
        table = table.append_column("parent_correct", pa.array(by_parent.right))
    return table.take(np.lexsort((rows, run, repeat)))
