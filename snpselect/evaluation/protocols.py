"""Which samples are held out, which markers they are scored on, and what that may be called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from snpselect.data.arrays import Array, Ints
from snpselect.data.dataset import Dataset
from snpselect.data.selection import Run, Selection
from snpselect.data.splits import assign_folds
from snpselect.evaluation.relatives import with_twins_grouped
from snpselect.messages import SnpselectError, counted, notice, warn
from snpselect.settings.analyses import FoldSettings
from snpselect.settings.context import Context
from snpselect.settings.recipe import CIRCULAR, ListSettings, Recipe
from snpselect.steps.class_sizes import require_class_sizes
from snpselect.steps.execute import generations_in, replay

_CHOICES = (
    "Use --protocol fixed to score the list as it stands, or make the selection again from "
    "this data."
)
CAVEATS = {
    "fixed-biased": (
        "These samples helped to choose the markers, so this figure flatters them. "
        "The nested protocol is the honest one."
    ),
    "fixed-unverified": (
        "The list has no recipe. If these samples helped to choose it, this figure flatters it."
    ),
    "holdout-biased": (
        "The held-out samples had a part in the final choice, so this figure flatters it. "
        "The nested protocol is the honest one."
    ),
}


@dataclass(frozen=True, eq=False)
class Split:
    repeat: int
    fold: int
    train: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class Plan:
    """Several selections, to be scored on the same splits."""

    dataset: Dataset
    selections: list[Selection]
    protocol: str
    # What each selection's figures are called: `nested`, `fixed-biased` and so on.
    verdicts: list[str]
    splits: list[Split]

    @property
    def recipes(self) -> list[Recipe]:
        return [
            each.recipe for each in self.selections if each.recipe and self.protocol == "nested"
        ]

    @property
    def generations(self) -> int:
        return generations_in(self.recipes) * len(self.splits)

    def runs_in(self, split: Split, context: Context) -> list[Sequence[Run]]:
        """For each selection, the runs to score on this split."""
        if self.protocol == "nested":
            replayed = replay(self.recipes, self.dataset.restricted_to(split.train), context)
            wanted = [{run.number for run in each.runs} for each in self.selections]
            return [
                [run for run in each.runs if run.number in numbers]
                for each, numbers in zip(replayed, wanted, strict=True)
            ]
        if self.protocol == "fixed":
            return [each.runs for each in self.selections]
        trained = np.sort(self.dataset.sample_hashes[split.train])
        return [
            [
                run
                for run in each.runs
                if run.merged or np.array_equal(self._labelled(run.samples), trained)
            ]
            for each in self.selections
        ]

    def _labelled(self, samples: Array) -> Array:
        return np.intersect1d(samples, self.dataset.sample_hashes[self.dataset.labelled])


def why_not_nested(selection: Selection, dataset: Dataset, context: Context) -> str | None:
    recipe, sources = selection.recipe, dataset.fingerprints(context)
    if not recipe:
        return (
            f"{selection.name} was edited after it was made"
            if selection.edited
            else f"{selection.name} has no recipe"
        )
    if any(CIRCULAR in step.sources for step in recipe.walk()):
        return (
            f"{selection.name} holds a list that these samples helped to choose, in a way "
            "that can't be replayed"
        )
    if not recipe.made_from(sources):
        same_data = all(
            step.sources.get("data") in (None, sources["data"]) for step in recipe.walk()
        )
        return (
            f"{selection.name} was made from other {'labels' if same_data else 'data'} than these"
        )
    return None


def make_plan(
    dataset: Dataset,
    selections: Sequence[Selection],
    protocol: str,
    repeats: int,
    settings: FoldSettings,
    context: Context,
) -> Plan:
    dataset.require_classes()
    for selection in selections:
        if protocol == "nested" and (reason := why_not_nested(selection, dataset, context)):
            raise SnpselectError(
                f"{reason}, so nested evaluation has nothing to replay. {_CHOICES}"
            )
        dataset = selection.grouping(dataset)
    selections = [selection.on(dataset.markers, dataset.name) for selection in selections]
    plan = Plan(dataset, selections, protocol, [], [])
    if protocol != "holdout":
        require_class_sizes(dataset, plan.recipes, settings.folds)
    if any(_has_constant(recipe) for recipe in plan.recipes):
        notice(
            "The recipe holds a list of markers, which is the same in every fold. "
            "The figures are honest if these samples did not help to choose it."
        )
    if settings.group_twins:
        plan = replace(plan, dataset=with_twins_grouped(dataset, context))
    splits = (
        _holdout_splits(plan)
        if protocol == "holdout"
        else _fold_splits(plan.dataset, repeats, settings)
    )
    verdicts = [_verdict(selection, dataset, protocol, context) for selection in selections]
    for caveat in filter(None, map(CAVEATS.get, dict.fromkeys(verdicts))):
        warn(caveat)
    return replace(plan, verdicts=verdicts, splits=splits)


def _has_constant(recipe: Recipe) -> bool:
    return any(
        isinstance(step.settings, ListSettings) or getattr(step.settings, "include", ())
        for step in recipe.walk()
    )


def _verdict(selection: Selection, dataset: Dataset, protocol: str, context: Context) -> str:
    if protocol == "holdout":
        leaked = any(run.merged or len(run.seen) > len(run.samples) for run in selection.runs)
        return "holdout-biased" if leaked else "holdout"
    if protocol == "nested":
        return protocol
    if np.isin(dataset.sample_hashes[dataset.labelled], selection.seen).any():
        return "fixed-biased"
    if not selection.recipe:
        return "fixed-unverified"
    # The same file with its samples renamed is still the same samples.
    values, steps = dataset.fingerprints(context)["values"], list(selection.recipe.walk())
    if not np.isin(dataset.sample_hashes, selection.seen).any() and any(
        step.sources.get("values") == values for step in steps
    ):
        return "fixed-biased"
    return (
        "fixed-unverified"
        if any(isinstance(step.settings, ListSettings) for step in steps)
        else "fixed"
    )


def _fold_splits(dataset: Dataset, repeats: int, settings: FoldSettings) -> list[Split]:
    cohort, splits = dataset.cohort(), []
    for repeat in range(repeats):
        fold_of = assign_folds(cohort, settings.folds, settings.seed + repeat)
        if len(np.unique(fold_of)) < settings.folds:
            raise SnpselectError(
                f"{dataset.name} has too few groups for {settings.folds} folds. Use fewer --folds."
            )
        splits += [
            Split(repeat + 1, fold + 1, cohort.rows[fold_of != fold], cohort.rows[fold_of == fold])
            for fold in range(settings.folds)
        ]
    for split in splits:
        dataset.restricted_to(split.train).require_classes()
    return splits


def _holdout_splits(plan: Plan) -> list[Split]:
    """Each run's own samples, and the rest, less any whose group or twin is among the run's."""
    cohort, found = plan.dataset.cohort(), []
    for selection in plan.selections:
        parts = [part for run in selection.runs for part in run.merged or [run.samples]]
        found.append(sorted({np.isin(cohort.hashes, part).tobytes() for part in parts}))
        if any(len(set(flags)) < 2 for flags in found[-1]):
            raise SnpselectError(
                f"{selection.name} left none of these samples out, or used none, so it has no "
                "holdout. Make it with --runs 10, or use another --protocol."
            )
    if not found or any(each != found[0] for each in found):
        raise SnpselectError(
            "--protocol holdout needs selections whose runs hold out the same samples. "
            "Start them with the same --runs and --seed."
        )
    splits, dropped = [], 0
    for number, flags in enumerate(found[0], 1):
        trained = np.frombuffer(flags, bool)
        tested = ~np.isin(cohort.groups, cohort.groups[trained])
        dropped += int((~trained & ~tested).sum())
        if tested.any():
            splits.append(Split(1, number, cohort.rows[trained], cohort.rows[tested]))
    if not splits:
        raise SnpselectError(
            "every held-out sample shares a group with a training sample. "
            "Pass --groups to the step that makes the runs."
        )
    if dropped:
        notice(
            f"{counted(dropped, 'held-out call')} left unscored, since the sample's group or twin "
            "was trained on."
        )
    return splits
