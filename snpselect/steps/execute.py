"""Running a step and recording it, and running a recorded recipe again."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from snpselect.data.dataset import Dataset
from snpselect.data.markers import positions_in
from snpselect.data.selection import Run, Selection
from snpselect.messages import SnpselectError
from snpselect.settings.base import Settings
from snpselect.settings.context import Context
from snpselect.settings.recipe import CIRCULAR, LIST, ListSettings, Recipe
from snpselect.settings.steps import RunSettings, SearchSettings
from snpselect.steps.bbo import bbo
from snpselect.steps.class_sizes import require_class_sizes
from snpselect.steps.cutoff import cutoff
from snpselect.steps.ffs import ffs
from snpselect.steps.ga import ga
from snpselect.steps.panel import panel
from snpselect.steps.qc import qc
from snpselect.steps.rank import rank


def _constant(
    dataset: Dataset, upstream: object, settings: ListSettings, context: Context
) -> Selection:
    rows = positions_in(dataset.markers, settings.markers)
    return Selection(
        dataset.markers, (Run(1, rows[rows >= 0], np.full((rows >= 0).sum(), np.nan)),)
    )


STEPS: dict[str, Callable[..., Selection]] = {
    "qc": qc,
    "rank": rank,
    "cutoff": cutoff,
    "ga": ga,
    "bbo": bbo,
    "ffs": ffs,
    "panel": panel,
    LIST: _constant,
}


def apply_step(
    step: str,
    dataset: Dataset | None,
    upstream: Sequence[Selection],
    settings: Settings,
    context: Context,
) -> Selection:
    """Check, run and record one step that a user asked for."""
    sources = {}
    if dataset is not None:
        assert isinstance(settings, RunSettings)
        if step != "qc":
            dataset.require_classes()
        if upstream:
            dataset = upstream[0].grouping(dataset)
            _require_one_split(upstream[0], settings)
        sources = dataset.fingerprints(context)
        if step == "qc":
            del sources["labels"]
            dataset = dataset.all_labelled()
    inputs = {
        recipe.key(): recipe
        for recipe in (_as_input(source, dataset, sources) for source in upstream)
    }
    recipe = Recipe(step, settings, tuple(inputs[key] for key in sorted(inputs)), sources)
    if dataset is not None:
        require_class_sizes(dataset, [recipe])
    runs = recipe.runs if context.only_run is None else 1
    with context.progress.track(step, runs * _generations(settings)):
        selection = STEPS[step](dataset, upstream, settings, context.within(recipe.key()))
    if not any(len(run.markers) for run in selection.runs) and context.only_run is None:
        reason = selection.runs[0].details.get("why_empty", "no marker is left.")
        raise SnpselectError(
            f"{step} of {upstream[0].name if upstream else dataset and dataset.name}: {reason}"
        )
    # Only a single list can be embedded, and only by a step that goes on to read data.
    loose = [
        each for each in upstream if not each.recipe and (dataset is None or len(each.runs) > 1)
    ]
    return replace(
        selection,
        recipe=None if loose else recipe,
        edited=any(each.edited for each in loose),
        name=f"the result of {step}",
    )


def _as_input(source: Selection, dataset: Dataset | None, sources: dict[str, str]) -> Recipe:
    """A list that can't be made again from this data is embedded as a constant."""
    recipe = source.recipe
    if recipe and (dataset is None or recipe.runs > 1 or recipe.made_from(sources)):
        return recipe
    circular = dataset is not None and np.isin(source.seen, dataset.sample_hashes).any()
    markers = tuple(source.markers["marker"].take(source.runs[0].markers).to_pylist())
    return Recipe(LIST, ListSettings(markers=markers), (), {CIRCULAR: LIST} if circular else {})


def with_included(selection: Selection, included: Selection) -> Selection:
    """Markers that were forced in bring along the samples that are known to have chosen them."""
    recipe = selection.recipe
    if recipe and np.isin(included.seen, selection.seen).any():
        recipe = replace(recipe, sources=recipe.sources | {CIRCULAR: "include"})
    runs = tuple(replace(run, seen=np.union1d(run.seen, included.seen)) for run in selection.runs)
    return replace(selection, recipe=recipe, runs=runs)


def _require_one_split(source: Selection, settings: RunSettings) -> None:
    runs = source.recipe.runs if source.recipe else len(source.runs)
    if settings.starts_runs and runs > 1:
        raise SnpselectError(
            f"{source.name} already has {runs} runs, and later steps keep them. "
            "Leave out --runs and --subsample."
        )


def _generations(settings: Settings) -> int:
    return settings.generations + 1 if isinstance(settings, SearchSettings) else 0


def generations_in(recipes: Sequence[Recipe]) -> int:
    """How far a replay advances the progress display."""
    steps = {step.key(): step for recipe in recipes for step in recipe.walk()}
    return sum(step.runs * _generations(step.settings) for step in steps.values())


def replay(recipes: Sequence[Recipe], dataset: Dataset, context: Context) -> list[Selection]:
    """Run recipes on the labelled samples of `dataset`. A step that several share runs once."""
    done: dict[str, Selection] = {}
    waiting = {step.key(): step for recipe in recipes for step in recipe.walk()}

    def run(key: str) -> Selection:
        step = waiting[key]
        upstream = [done[source.key()] for source in step.inputs]
        return replace(
            STEPS[step.step](dataset, upstream, step.settings, context.within(key)), recipe=step
        )

    while ready := [
        key
        for key, step in waiting.items()
        if key not in done and all(source.key() in done for source in step.inputs)
    ]:
        done.update(zip(ready, context.map(run, ready), strict=True))
    return [done[recipe.key()] for recipe in recipes]
