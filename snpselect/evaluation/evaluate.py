"""A selection's accuracy beside its baselines, by class and by size."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.batches import Design
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, warn
from snpselect.core.result import Result, table_of, with_caveats
from snpselect.core.selection import Selection
from snpselect.core.view import Transform
from snpselect.evaluation.batches import batch_facts, scores_from_batch
from snpselect.evaluation.call_tables import batch_rows, call_tables
from snpselect.evaluation.challenges import challenge
from snpselect.evaluation.covariates import Covariates, gain_rows, with_covariates
from snpselect.evaluation.effects import effect_tables
from snpselect.evaluation.merges import suggest_merges
from snpselect.evaluation.metrics import AT_CHANCE, Calls, Estimate, positive_class
from snpselect.evaluation.permutations import permutation_test, require_permutable
from snpselect.evaluation.probabilities import held_out_probabilities
from snpselect.evaluation.protocols import Plan, classifier_for, make_plan
from snpselect.evaluation.settings import EvaluateSettings, ScoringSettings
from snpselect.evaluation.size_curve import curve_sizes, smallest_size, worst_class
from snpselect.evaluation.stability import frequency_table, mean_overlap
from snpselect.evaluation.trials import Arm, Trial, run_trials
from snpselect.models.training import inherit_settings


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
    dataset: Dataset, selection: Selection | None, settings: EvaluateSettings, context: Context
) -> Result:
    """With no selection, all markers are scored."""
    _require_possible(dataset, settings)
    positive = positive_class(settings.positive, dataset.cohort().names)
    sizes = curve_sizes(dataset, selection, settings)
    covariates = Covariates.of(dataset, settings.covariates) if settings.covariates else None
    selections = [selection] if selection else []
    plan = make_plan(dataset, selections, settings.protocol, settings.repeats, settings, context)
    if covariates:
        plan = replace(plan, barred=covariates.markers)
    if settings.permutations:
        require_permutable(plan)
    arms = _arms(dataset, selection, settings)
    transform = dataset.loci.state_preparation(dataset, arms[0].settings)
    points = [arm._replace(limit=size) for arm in arms if arm.markers != "all" for size in sizes]

    measured = {
        arm: _Measured(arm, own, Calls.on(plan.dataset, own, arm.classifier))
        for arm, own in run_trials(plan, arms + points, "evaluate", context).items()
    }
    lead = measured[arms[0]]
    if lead.calls.is_guessing and not lead.calls.is_confounded:
        warn(AT_CHANCE)
    selected = [measured[arm] for arm in arms if arm.markers == "selected"]
    extras = _class_tables(selected, plan, context)
    about = _about(plan, settings, transform, lead.calls)
    about["positive"] = positive
    protocol = plan.verdicts[0]

    of_recipe = {}
    if selection and protocol == "nested":
        of_recipe["stability"] = Estimate(mean_overlap(lead.trials))
        extras["stability"] = frequency_table(lead.trials, plan)
    if selection:
        extras |= effect_tables(plan.dataset, plan.selections[0].runs[0].markers, arms[0].settings)
    metrics = []
    for arm in arms:
        figures = measured[arm].calls.figures(positive)
        metrics += measured[arm].rows(
            protocol, figures | of_recipe if arm.markers == "selected" else figures
        )
    metrics += _batch_baseline(lead, protocol, positive)
    if lead.calls.is_confounded:
        return Result("metrics", table_of(metrics), extras, about)

    if covariates:
        alone, both = (
            _Measured(arm, own, Calls.on(plan.dataset, own, arm.classifier))
            for arm, own in with_covariates(
                plan, lead.arm, lead.trials, covariates, settings, context
            )
        )
        metrics += [
            row
            for each in (alone, both)
            for row in each.rows(protocol, each.calls.figures(positive))
        ]
        extras["gain"] = table_of(gain_rows(alone.calls, lead.calls, both.calls, context))
    if settings.permutations:
        tested = permutation_test(plan, lead.arm, lead.calls, settings, context)
        extras["permutations"], about["permutations"] = tested
        metrics += lead.rows(protocol, {"permutation_p": Estimate(about["permutations"]["p"])})
    if points:
        extras["curve"] = _curve_table([measured[arm] for arm in points], protocol)
    if settings.target is not None:
        about["target"] = smallest_size(extras["curve"], lead.arm.classifier, settings)
    if settings.challenges:
        extras |= challenge(plan, lead.arm, lead.trials, settings, settings, context)
    if "parents" not in about and not lead.calls.is_guessing:
        _add_merges(lead.calls, extras, about)
    return Result("metrics", table_of(metrics), extras, about)


def _require_possible(dataset: Dataset, settings: EvaluateSettings) -> None:
    if settings.protocol == "holdout":
        for flag in ("challenges", "covariates", "permutations"):
            if getattr(settings, flag):
                raise SnpselectError(f"--{flag} needs folds: use --protocol nested or fixed.")
    if settings.target_for == "parent" and not dataset.parents_of(dataset.cohort()):
        raise SnpselectError(f"--target-for parent needs parents, and {dataset.name} gives none.")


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


def _batch_baseline(lead: _Measured, protocol: str, positive: str | None) -> list[dict[str, Any]]:
    """Where batches follow the labels: what they give by themselves, with nothing allowed for."""
    layout = lead.calls.layout
    if not layout:
        return []
    cohort = lead.calls.cohort

    def alone(priors: str) -> Calls:
        scores = scores_from_batch(layout, cohort, priors)
        return Calls(cohort, np.arange(len(cohort)), scores, np.zeros(len(cohort), int))

    # Each accuracy is that of the priors that suit it.
    figures = alone("equal").figures(positive)
    figures["accuracy"] = alone("sample").overall()["accuracy"]
    if layout.design != Design.ACROSS:
        figures["unadjusted_accuracy"] = figures["accuracy"]
    first = {"markers": "batch", "classifier": "majority", "protocol": protocol, "size": 0}
    return [{**first, "metric": name, **value._asdict()} for name, value in figures.items()]


def _class_tables(selected: list[_Measured], plan: Plan, context: Context) -> dict[str, pa.Table]:
    dataset = plan.dataset
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    by_call = defaultdict(list)
    for arm, trials, calls in selected:
        tables = calls.tables(dataset.parents) | {"batches": batch_rows(calls, dataset)}
        for key, own in tables.items():
            rows[key] += [{"classifier": arm.classifier, **row} for row in own]
        probabilities = held_out_probabilities(calls, arm.settings.priors, context)
        for key, table in call_tables(
            arm.classifier, trials, calls, probabilities, dataset
        ).items():
            by_call[key].append(table)
    by_class = {key: table_of(own) for key, own in rows.items() if own}
    return by_class | {key: pa.concat_tables(own) for key, own in by_call.items()}


def _add_merges(calls: Calls, extras: dict[str, pa.Table], about: dict[str, Any]) -> None:
    if merges := suggest_merges(calls):
        names = calls.cohort.names
        suggested, about["merged"] = merges
        extras["merges"] = pa.table({"class": names, "suggested_parent": suggested})
        by_call = pc.take(suggested, pc.index_in(extras["calls"]["label"], pa.array(names)))
        extras["calls"] = extras["calls"].append_column("suggested_parent", by_call)


def _curve_table(points: list[_Measured], protocol: str) -> pa.Table:
    rows = []
    for point in points:
        figures = point.calls.overall() | {"worst_class": worst_class(point.calls)}
        rows += point.rows(protocol, figures)
    return table_of(rows)


def _about(
    plan: Plan, settings: ScoringSettings, transform: Transform, calls: Calls
) -> dict[str, Any]:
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
        "chance": {"accuracy": calls.plain_chance, "balanced_accuracy": calls.chance},
        "priors": cohort.priors(settings.priors).tolist(),
        "batches": batch_facts(dataset),
        **({"parents": len(calls.by_parent.cohort.names)} if calls.by_parent else {}),
    }


def mean_size(trials: Sequence[Trial]) -> int:
    return round(np.mean([len(trial.markers) for trial in trials]))
