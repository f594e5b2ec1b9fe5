"""Which markers may stand in for a panel's, and the best of them for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Floats, Ints, MarkerRows, best_first, spread
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import leading_features
from snpselect.core.markers import positions_in
from snpselect.core.messages import remark, unheard
from snpselect.core.moments import unit_rows
from snpselect.core.selection import Selection
from snpselect.core.settings.values import GroupingSettings, TransformSettings
from snpselect.core.view import View, view_of
from snpselect.selection.dependence import with_families_known
from snpselect.selection.execute import candidates_of
from snpselect.selection.panel.greedy import Goal, space_of
from snpselect.selection.panel.growing import targets_of
from snpselect.selection.panel.shortlist import shortlist
from snpselect.selection.panel.stand_ins import Options, each_once, replacements

# For each stand-in that is wanted: how many of the original's closest correlates are weighed.
_CORRELATES = 5
_CORRELATION_SAMPLES = 1000
_NONE = np.empty(0, int)


class StandIns(NamedTuple):
    """One for each marker of the panel, or -1."""

    markers: MarkerRows
    r2: Floats
    # What it adds to the rest of the panel, over what the original does. None without classes.
    gains: Floats | None


class StandInSearch:
    """In two stages, so that the candidates can be looked up in a genome in between."""

    def __init__(
        self, dataset: Dataset, selection: Selection, count: int, context: Context
    ) -> None:
        rows = dataset.cohort().rows
        self.view = view_of(dataset, selection.single_run().markers, rows, TransformSettings())
        self.panel = panel = self.view.of_rows(rows[spread(len(rows), _CORRELATION_SAMPLES)])
        self._count = count
        self.allowed, self._goal = _allowed(dataset, selection, context)
        self._correlates = _correlates(panel, self.allowed, _CORRELATES * count, context)
        self.candidates = np.unique(
            np.concatenate([_NONE, *(each.markers for each in self._correlates)])
        )
        self._space = None
        if len(dataset.cohort().names) > 1 and len(self.candidates):
            with unheard():
                known = with_families_known(
                    selection.grouping(dataset), GroupingSettings(), context
                )
            space = space_of(known, known.cohort(), TransformSettings())
            self._space = self._goal.space_for(space, len(panel.markers))
            targets = targets_of(space, self._goal.aim)
            rivals = targets[:, None] != targets
            listed, _ = shortlist(self._space, self.allowed, len(panel.markers), rivals, context)
            self.candidates = np.union1d(self.candidates, listed)
        elif len(self.candidates):
            remark("With no classes to go by, a stand-in is the marker that correlates best.")

    def best(self, unfit: Sequence[int]) -> list[StandIns]:
        """The first stand-ins, then the second, and so on. No marker is used twice."""
        panel = self.panel
        if self._space:
            candidates = np.setdiff1d(self.candidates, unfit)
            options = replacements(self._space, panel.markers, candidates, self._goal, self._count)
        else:
            kept = (~np.isin(each.markers, unfit) for each in self._correlates)
            options = [
                Options(each.markers[own], each.merits[own])
                for each, own in zip(self._correlates, kept, strict=True)
            ]
        unit = unit_rows(leading_features(panel).values())
        found = []
        for markers, merits in zip(*each_once(options, self._count), strict=True):
            others = unit_rows(leading_features(panel.of_markers(np.maximum(markers, 0))).values())
            r2 = np.einsum("ij,ij->i", unit, others, dtype=float) ** 2
            found.append(StandIns(markers, r2, merits if self._space else None))
        return found


def _allowed(dataset: Dataset, selection: Selection, context: Context) -> tuple[MarkerRows, Goal]:
    """Those outside the panel that its recipe could have chosen, and what it was chosen for."""
    allowed = np.ones(dataset.n_markers, bool)
    goal = Goal()
    recipe = selection.recipe
    if recipe and (pool := candidates_of(recipe, dataset, context)):
        allowed = np.isin(np.arange(dataset.n_markers), pool.runs[0].markers)
    for step in recipe.walk() if recipe else ():
        if step.sources.get("data") == dataset.fingerprints(context)["data"]:
            with unheard():
                allowed &= step.settings.fit_for_stand_ins(dataset)
            goal = step.settings.goal(dataset) or goal
        failed = positions_in(dataset.markers, getattr(step.settings, "failed", ()))
        allowed[failed[failed >= 0]] = False
    allowed[selection.single_run().markers] = False
    if not dataset.parents_of(dataset.cohort()):
        goal = goal._replace(aim="label")
    return np.flatnonzero(allowed), goal


def _correlates(panel: View, candidates: MarkerRows, count: int, context: Context) -> list[Options]:
    """Correlation over all samples covers both linkage and a like pattern across classes."""
    if not count or not len(candidates):
        return [Options(_NONE, np.empty(0))] * len(panel.markers)
    unit = unit_rows(leading_features(panel).values())
    others = leading_features(panel.of_markers(candidates))

    def best_in(part: slice) -> tuple[Ints, Floats]:
        squares = (unit @ unit_rows(others.values(part)).T) ** 2
        best = np.argpartition(-squares, min(count, squares.shape[1]) - 1, axis=1)[:, :count]
        return candidates[part][best], np.take_along_axis(squares, best, axis=1)

    parts = zip(*context.map(best_in, others.blocks()), strict=True)
    options = []
    for markers, squares in zip(*map(np.hstack, parts), strict=True):
        best = best_first(squares)[:count]
        best = best[squares[best] > 0]
        options.append(Options(markers[best], squares[best]))
    return options
