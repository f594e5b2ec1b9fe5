"""Refilling a panel whose assays have failed in part, so that a replay loses as many."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from snpselect.core.arrays import MarkerRows
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.markers import marker_table, positions_by_alias, positions_in
from snpselect.core.messages import SnpselectError, counted, listing, remark, warn
from snpselect.core.recipe import Recipe
from snpselect.core.selection import Selection
from snpselect.selection.execute import candidates_of

# What a refill takes from the old panel's recipe, unless it is given.
_INHERITED = (
    "aim",
    "exclude_ambiguous",
    "min_distance",
    "clear_flank",
    "portable",
    "normalize",
    "log",
)
# For each marker of the panel: how many others, such as its stand-ins, may have failed. A longer
# list needs the checks that --exclude gets.
_MOST_OTHERS = 3


class Request(NamedTuple):
    sources: list[Selection]
    settings: dict[str, Any]


def refill_request(
    dataset: Dataset,
    sources: Sequence[Selection],
    old: Selection,
    failed: Sequence[str],
    given: Mapping[str, Any],
    context: Context,
) -> Request:
    """The step's inputs, of which the old panel is the last, and the settings that follow."""
    names = old.on(dataset.markers, dataset.name).marker_ids()
    if len(names) < len(old.marker_ids()):
        raise SnpselectError(
            f"{dataset.name} lacks markers of {old.name}, so it can't refill that."
        )
    rows = positions_by_alias(dataset.markers, marker_table(list(failed))["marker"])
    if (rows < 0).any():
        absent = listing(np.array(failed, object)[rows < 0])
        raise SnpselectError(f"--failed names markers that {dataset.name} lacks: {absent}.")
    failed = dataset.markers["marker"].take(rows).to_pylist()
    lost = len(set(failed) & set(names))
    size = given.get("size", len(names))
    if size <= len(names) - lost:
        raise SnpselectError(
            f"{old.name} still has {counted(len(names) - lost, 'working marker')}, so a panel of "
            f"{size:,} has no gap to fill. Name some of its markers in --failed, or raise --size."
        )
    remark(f"{counted(len(names) - lost, 'marker')} of the old panel stay, and {lost:,} failed.")
    if not old.recipe:
        warn(
            f"{old.name} is a plain or edited list, so its qc, its flags such as --min-distance "
            "and any earlier failures are not known. Give them again, or refill the file that "
            "`panel` wrote, with its .json beside it."
        )
    if len(failed) - lost > _MOST_OTHERS * size:
        raise SnpselectError(
            f"--failed names {len(failed) - lost:,} markers that are not in {old.name}. Give so "
            "many to --exclude."
        )
    if not sources and old.recipe and (pool := candidates_of(old.recipe, dataset, context)):
        sources = [replace(pool, groups=old.groups)]
    own = {"size": size, "refill": tuple(names), "failed": tuple(failed)}
    return Request([*sources, old], _inherited(old.recipe) | dict(given) | own)


def _inherited(recipe: Recipe | None) -> dict[str, Any]:
    panels = [step for step in recipe.walk() if step.step == "panel"] if recipe else []
    return panels[-1].settings.model_dump(include=set(_INHERITED)) if panels else {}


class Gaps(NamedTuple):
    kept: MarkerRows
    # All that have failed, now or in an earlier round, or were excluded.
    lost: MarkerRows


def gaps_in(
    old: Selection, dataset: Dataset, refilled: Sequence[str], failed: Sequence[str]
) -> Gaps:
    """`old` may be a fold's own panel. It loses the places that the real one lost.

    The failed markers' names were chosen on all samples, so a fold is not told them.
    """
    run = old.on(dataset.markers, dataset.name).single_run()
    places = np.flatnonzero(np.isin(refilled, failed))
    places = places[places < len(run.markers)]
    earlier = list(run.details.get("lost", ()))
    if old.recipe and old.marker_ids() == list(refilled):
        earlier += [
            name for step in old.recipe.walk() for name in getattr(step.settings, "failed", ())
        ]
    for step in old.recipe.walk() if old.recipe else ():
        earlier += getattr(step.settings, "exclude", ())
    others = positions_in(dataset.markers, [*earlier, *sorted(set(failed) - set(refilled))])
    return Gaps(
        np.delete(run.markers, places), np.union1d(run.markers[places], others[others >= 0])
    )
