"""Which samples are held out, which markers they are scored on, and what that may be called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from snpselect.core.arrays import Array, Bools, Ints
from snpselect.core.batches import Design
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.limits import check_limit
from snpselect.core.messages import SnpselectError, counted, remark, warn
from snpselect.core.recipe import Recipe
from snpselect.core.selection import Run, Selection
from snpselect.core.splits import assign_by_leaders, assign_folds
from snpselect.core.version import code_digest
from snpselect.evaluation.batches import independent_cohort, state_batches, with_other_batches
from snpselect.evaluation.confounds import state_confounds
from snpselect.evaluation.exposure import AS_IT_STANDS, Exposure
from snpselect.evaluation.replays import replayed_once
from snpselect.evaluation.settings import FoldSettings
from snpselect.io.records import version_for
from snpselect.models.training import default_classifier
from snpselect.selection.class_sizes import require_class_sizes
from snpselect.selection.dependence import with_dependents_grouped
from snpselect.selection.execute import generations_in, replay

_MOST_BATCHES = 200
_CHOICES = (
    "Use --protocol fixed to score the list as it stands, or choose the markers from the whole "
    "of this data."
)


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
    # One for each selection or, with none, for the file's own markers.
    exposures: list[Exposure]
    splits: list[Split]
    # Markers that no arm may use, since they are covariates.
    barred: tuple[int, ...] = ()

    @property
    def verdicts(self) -> list[str]:
        """What each selection's figures are called: `nested`, `fixed-biased` and so on."""
        return [exposure.verdict for exposure in self.exposures]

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
            replayed = replayed_once(self.recipes, self.dataset.restricted_to(split.train), context)
            wanted = [{run.number for run in each.runs} for each in self.selections]
            return [
                [run for run in each.runs if run.number in numbers]
                for each, numbers in zip(replayed, wanted, strict=True)
            ]
        if self.protocol in AS_IT_STANDS:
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


def classifier_for(protocol: str, recipe: Recipe | None, dataset: Dataset) -> str:
    return "bayes" if protocol == "loo" else default_classifier(recipe, dataset)


def why_not_replayed(selection: Selection, dataset: Dataset, context: Context) -> str | None:
    if not selection.recipe:
        fault = "was edited after it was made" if selection.edited else "has no recipe"
        return f"{selection.name} {fault}"
    sources = dataset.fingerprints(context)
    differing = {
        key
        for step in selection.recipe.walk()
        for key, digest in step.sources.items()
        if sources.get(key) != digest
    }
    if _lost_third_alleles(selection.recipe, dataset):
        differing -= {"data", "values"}
    what = next(
        (key for key in ("data", "values", "labels", "parents", "batches") if key in differing),
        None,
    )
    hint = " (give every step the same --batch-column)" * (what == "batches")
    return what and f"{selection.name} was made from other {what} than these{hint}"


def _lost_third_alleles(recipe: Recipe, dataset: Dataset) -> bool:
    """Release 0.1.0, which recorded no code, read such a file as other values than it is today."""
    is_old = not any(step.code for step in recipe.walk())
    return is_old and version_for(dataset.markers) > 1


def make_plan(
    dataset: Dataset,
    selections: Sequence[Selection],
    protocol: str,
    repeats: int,
    settings: FoldSettings,
    context: Context,
    small_classes: bool = False,
) -> Plan:
    """`small_classes` allows any class of two samples, which is then in only some test folds.

    Under `loo` a fold's samples go out one at a time, and its training samples set the priors.
    """
    dataset.require_classes()
    # Lists that were chosen elsewhere have nothing to replay, and need nothing replayed.
    only_lists = selections and not any(selection.recipe for selection in selections)
    vouched = protocol == "nested" and only_lists and settings.chosen_elsewhere
    scored: Sequence[Selection | None] = selections
    scored = scored or [None]
    exposures = [
        Exposure(
            each, dataset, "fixed" if vouched else protocol, settings.chosen_elsewhere, context
        )
        for each in scored
    ]
    if vouched and not any(exposure.obstacle for exposure in exposures):
        protocol = "fixed"
    if protocol == "nested":
        _require_nested(selections, exposures, dataset, context)

    for selection in selections:
        dataset = selection.grouping(dataset)
    selections = [selection.on(dataset.markers, dataset.name) for selection in selections]
    plan = Plan(dataset, selections, protocol, exposures, [])
    if protocol != "holdout":
        require_class_sizes(
            dataset, plan.recipes, settings.folds, small_classes or protocol == "loo"
        )
    grouped = with_dependents_grouped(dataset, settings, context)
    plan = replace(plan, dataset=with_other_batches(grouped))
    if settings.leave_batch_out:
        splits = batch_splits(plan.dataset, protocol)
    elif protocol == "holdout":
        splits = _holdout_splits(plan)
    else:
        splits = fold_splits(plan.dataset, repeats, settings, even=protocol != "loo")
    for exposure in exposures:
        exposure.state()
    state_confounds(dataset, selections)
    state_batches(dataset, protocol)
    if protocol == "nested":
        _check_older_recipes(plan, context)
    return replace(plan, splits=splits)


def _require_nested(
    selections: Sequence[Selection],
    exposures: Sequence[Exposure],
    dataset: Dataset,
    context: Context,
) -> None:
    for selection, exposure in zip(selections, exposures, strict=False):
        if reason := why_not_replayed(selection, dataset, context):
            raise SnpselectError(
                f"{reason}, so nested evaluation has nothing to replay. {_CHOICES} "
                f"{exposure.advice}".strip()
            )
    for exposure in exposures:
        if exposure.obstacle:
            raise SnpselectError(
                f"{exposure.obstacle}, so the figure would not be nested. {_CHOICES} "
                f"{exposure.advice}".strip()
            )


def _check_older_recipes(plan: Plan, context: Context) -> None:
    """A recipe from other code is replayed by today's, which may choose other markers."""
    for number, selection in enumerate(plan.selections):
        assert selection.recipe
        if all(step.code == code_digest() for step in selection.recipe.walk()):
            continue
        with context.progress.track("replay", generations_in([selection.recipe])):
            [today] = replay([selection.recipe], plan.dataset, context.within("whole", number))
        chosen = {run.number: set(run.markers.tolist()) for run in today.runs}
        if any(chosen.get(run.number) != set(run.markers.tolist()) for run in selection.runs):
            warn(
                f"{selection.name} was made by another version of snpselect, and its recipe no "
                "longer gives the same list. The figures are those of today's recipe: make the "
                "selection again."
            )


def fold_splits(
    dataset: Dataset, repeats: int, settings: FoldSettings, even: bool = True
) -> list[Split]:
    cohort = independent_cohort(dataset)
    folds = settings.folds
    if "folds" not in settings.model_fields_set:
        # With more folds than that, the class under test is always the scarcer one in training.
        cells = np.unique([cohort.classes, cohort.groups], axis=1)
        folds = min(folds, int(np.bincount(cells[0]).max()))
    if not 2 <= folds <= cohort.groups.max() + 1:
        raise SnpselectError(
            f"{dataset.name} has too few groups for {settings.folds} folds. Use fewer --folds."
        )
    if folds < settings.folds:
        warn(f"No class has more than {folds} independent groups, so there are {folds} folds.")
    layout = dataset.layout(cohort)
    usable = layout.known if layout and layout.design == Design.ACROSS else cohort.rows >= 0
    splits = []
    for repeat in range(repeats):
        fold_of = (assign_folds if even else assign_by_leaders)(
            cohort, folds, settings.seed + repeat
        )
        splits += [
            _split(dataset.cohort(), fold_of == fold, usable, repeat + 1, number)
            for number, fold in enumerate(np.unique(fold_of), 1)
        ]
    for split in splits:
        dataset.restricted_to(split.train).require_classes()
    return splits


def _split(cohort: Cohort, tested: Bools, usable: Bools, repeat: int, fold: int) -> Split:
    """A group that spans batches is not trained on while any of it is tested."""
    trained = usable & ~np.isin(cohort.groups, cohort.groups[tested])
    return Split(repeat, fold, cohort.rows[trained], cohort.rows[tested])


def batch_splits(dataset: Dataset, protocol: str) -> list[Split]:
    """Each batch against the rest, less any of those whose group or twin is in it."""
    cohort = dataset.cohort()
    layout = dataset.layout(cohort)
    if protocol in ("holdout", "loo"):
        raise SnpselectError(
            "--leave-batch-out makes its own folds: use --protocol nested or fixed."
        )
    if not layout:
        raise SnpselectError(
            f"--leave-batch-out needs several batches, and {dataset.name} gives none. Name their "
            "column with --batch-column."
        )
    check_limit(layout.batches.max() + 1, _MOST_BATCHES, "batches to leave out", "Use --groups.")
    splits = []
    for fold, batch in enumerate(np.unique(layout.batches[layout.known]), 1):
        splits.append(_split(cohort, layout.batches == batch, layout.known, 1, fold))
        if len(set(dataset.labels[splits[-1].train])) < 2:
            raise SnpselectError(
                f"Without one {dataset.batch_column!r} and its samples' groups, {dataset.name} has "
                "fewer than two classes to learn from, so --leave-batch-out can't be done."
            )
    return splits


def _holdout_splits(plan: Plan) -> list[Split]:
    """Each run's own samples, and the rest, less any whose group or twin is among the run's."""
    cohort = plan.dataset.cohort()
    found = []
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
    splits = []
    dropped = 0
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
        remark(
            f"{counted(dropped, 'held-out call')} left unscored, since the sample's group, twin or "
            "relative was trained on."
        )
    return splits
