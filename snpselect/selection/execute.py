"""Running a step and recording it, and running a recorded recipe again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from snpselect.core.batches import Design, confounded_in_words
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, collecting, remark, unheard, warn
from snpselect.core.places import chromosome_ends
from snpselect.core.recipe import LIST, ListSettings, Origin, Recipe
from snpselect.core.sample_prints import Choosers, SamplePrints
from snpselect.core.selection import Selection
from snpselect.core.settings.steps import RunSettings, StepSettings
from snpselect.core.settings.values import TransformSettings
from snpselect.core.version import code_digest
from snpselect.selection.class_sizes import require_class_sizes
from snpselect.selection.dependence import grouped_for


def apply_step(
    step: str,
    dataset: Dataset | None,
    upstream: Sequence[Selection],
    settings: StepSettings,
    context: Context,
    lists: Mapping[str, Selection] | None = None,
) -> Selection:
    """Check, run and record one step that a user asked for. `lists` fill settings, by name."""
    if dataset is None:
        with collecting(caveat for each in upstream for caveat in each.caveats) as caveats:
            selection = _on_selections(step, upstream, settings, context)
    else:
        assert isinstance(settings, RunSettings), "a step that reads data needs RunSettings"
        with collecting(dataset.caveats) as caveats:
            selection = _on_data(step, dataset, upstream, settings, lists or {}, context)
    # Only a single list can be embedded, and only by a step that goes on to read data.
    loose = [
        each for each in upstream if not each.recipe and (dataset is None or len(each.runs) > 1)
    ]
    return replace(
        selection,
        recipe=None if loose else selection.recipe,
        edited=any(each.edited for each in loose),
        traced=False,
        name=f"the result of {step}",
        caveats=caveats.ordered(),
    )


def _on_selections(
    step: str, upstream: Sequence[Selection], settings: StepSettings, context: Context
) -> Selection:
    inputs = {source.recipe.key(): source.recipe for source in upstream if source.recipe}
    ordered = tuple(inputs[key] for key in sorted(inputs))
    selection = _run(Recipe(step, settings, ordered, code=code_digest()), None, upstream, context)
    prints = Choosers.together(each.choosers for each in upstream).prints
    return replace(selection, prints=prints, chromosomes=upstream[0].chromosomes)


def _on_data(
    step: str,
    dataset: Dataset,
    upstream: Sequence[Selection],
    settings: RunSettings,
    lists: Mapping[str, Selection],
    context: Context,
) -> Selection:
    if settings.needs_labels:
        dataset.require_classes()
    if upstream:
        dataset = upstream[0].grouping(dataset)
        _require_one_split(upstream[0], settings)
    sources = dataset.fingerprints(context)
    if not settings.uses_parents:
        sources.pop("parents", None)
    if not settings.needs_labels:
        del sources["labels"]
        dataset = dataset.all_labelled()

    settings = _with_batches_settled(settings.settled(dataset), dataset)
    own_sources = {key: sources[key] for key in sources if key != "batches" or settings.by_batch}
    names = {role: tuple(each.marker_ids()) for role, each in lists.items()}
    recipe = Recipe(
        step,
        settings.model_copy(update=names),
        tuple(_as_input(source, dataset, sources) for source in upstream),
        own_sources,
        {role: _origin(each, dataset) for role, each in lists.items()},
        code_digest(),
    )
    require_class_sizes(dataset, [recipe])
    if isinstance(settings, TransformSettings):
        dataset.loci.state_preparation(dataset, settings.in_effect())
    selection = _run(recipe, grouped_for(dataset, [settings], context), upstream, context)
    selection = replace(selection, chromosomes=chromosome_ends(dataset.markers))
    return _with_samples(selection, dataset, upstream, lists.values())


def _with_batches_settled(settings: RunSettings, dataset: Dataset) -> RunSettings:
    if settings.by_batch and (dataset.batches is None or not settings.needs_labels):
        raise SnpselectError(
            f"--by-batch needs a step that uses labels, and batches in {dataset.name}. Name "
            "their column with --batch-column."
        )
    if settings.by_batch is False or not settings.needs_labels:
        return settings
    layout = dataset.layout(dataset.cohort())
    if not layout:
        return settings
    if layout.design == Design.CONFOUNDED:
        warn(confounded_in_words(dataset.batch_column))
    else:
        remark(
            f"Markers whose differences do not hold in every {dataset.batch_column!r} were passed "
            "over (--no-by-batch to allow them)."
        )
    return settings.model_copy(update={"by_batch": True})


def _select(
    step: Recipe, dataset: Any, upstream: Sequence[Selection], context: Context
) -> Selection:
    """A step sees batches only if its recipe says so."""
    if dataset and dataset.batches is not None and not getattr(step.settings, "by_batch", None):
        dataset = replace(dataset, batches=None)
    return step.settings.select(dataset, upstream, context.within(step.key()))


def _run(
    recipe: Recipe, dataset: Any, upstream: Sequence[Selection], context: Context
) -> Selection:
    runs = recipe.runs if context.only_run is None else 1
    with context.progress.track(recipe.step, runs * recipe.settings.rounds):
        selection = _select(recipe, dataset, upstream, context)
    if not any(len(run.markers) for run in selection.runs) and context.only_run is None:
        reason = selection.runs[0].details.get("why_empty", "no marker is left.")
        source = upstream[0].name if upstream else dataset and dataset.name
        raise SnpselectError(f"{recipe.step} of {source}: {reason}")
    return replace(selection, recipe=recipe)


def _origin(source: Selection, dataset: Dataset) -> Origin:
    if source.choosers.among(dataset).any():
        return Origin.HERE
    return Origin.ELSEWHERE if source.choosers.complete else Origin.UNKNOWN


def _as_input(source: Selection, dataset: Dataset, sources: dict[str, str]) -> Recipe:
    """A list that can't be made again from this data is embedded as a constant."""
    recipe = source.recipe
    if recipe and (recipe.runs > 1 or recipe.made_from(sources)):
        return recipe
    markers = tuple(source.markers["marker"].take(source.runs[0].markers).to_pylist())
    origins = {"markers": _origin(source, dataset)}
    return Recipe(LIST, ListSettings(markers=markers), origins=origins, code=code_digest())


def _with_samples(
    selection: Selection,
    dataset: Dataset,
    upstream: Sequence[Selection],
    lists: Iterable[Selection],
) -> Selection:
    """Remember the given groups, and every sample that had a part, here or through a list."""
    outside = Choosers.together(
        [*(each.choosers for each in lists), *filter(None, [dataset.chosen_by])]
    )
    # A step that doesn't say which samples it used is taken to have used them all.
    everyone = dataset.sample_hashes[dataset.labelled]
    seen = [run.seen if len(run.seen) else everyone for run in selection.runs]
    runs = tuple(
        replace(run, seen=np.union1d(own, outside.ids))
        for run, own in zip(selection.runs, seen, strict=True)
    )
    used = np.flatnonzero(np.isin(dataset.sample_hashes, np.concatenate(seen)))
    prints = (
        *SamplePrints.of(dataset, used, runs[0].markers),
        *outside.prints,
        *(prints for each in upstream for prints in each.prints),
    )
    grouped = dataset.groups != ""
    groups = zip(dataset.sample_hashes[grouped].tolist(), dataset.groups[grouped], strict=True)
    return replace(selection, runs=runs, prints=tuple(dict.fromkeys(prints)), groups=dict(groups))


def _require_one_split(source: Selection, settings: RunSettings) -> None:
    runs = source.recipe.runs if source.recipe else len(source.runs)
    if settings.starts_runs and runs > 1:
        raise SnpselectError(
            f"{source.name} already has {runs} runs, and later steps keep them. "
            "Leave out --runs and --subsample."
        )


def generations_in(recipes: Sequence[Recipe]) -> int:
    """How far a replay advances the progress display."""
    steps = {step.key(): step for recipe in recipes for step in recipe.walk()}
    return sum(step.runs * step.settings.rounds for step in steps.values())


def replay(recipes: Sequence[Recipe], dataset: Dataset, context: Context) -> list[Selection]:
    """Run recipes on the labelled samples of `dataset`. A step that several share runs once."""
    done: dict[str, Selection] = {}
    waiting = {step.key(): step for recipe in recipes for step in recipe.walk()}

    def run(key: str) -> Selection:
        step = waiting[key]
        upstream = [done[source.key()] for source in step.inputs]
        return replace(_select(step, dataset, upstream, context), recipe=step)

    while ready := [
        key
        for key, step in waiting.items()
        if key not in done and all(source.key() in done for source in step.inputs)
    ]:
        done.update(zip(ready, context.map(run, ready), strict=True))
    return [done[recipe.key()] for recipe in recipes]


def candidates_of(recipe: Recipe, dataset: Dataset, context: Context) -> Selection | None:
    """What the recipe chose from, unless that was all markers, or was made from other data."""
    source = recipe.candidates()
    if not source or source.runs > 1 or not source.made_from(dataset.fingerprints(context)):
        return None
    with unheard():
        return replay([source], dataset.all_labelled(), context)[0]
