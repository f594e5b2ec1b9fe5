"""`panel`: add, one at a time, the marker that most lowers the expected error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.messages import (
    Caveats,
    SnpselectError,
    collecting,
    counted,
    listing,
    remark,
    warn,
)
from snpselect.core.settings.base import AnyCase, BasePairs
from snpselect.core.settings.steps import MAX_PANEL, RunSettings
from snpselect.core.settings.values import TransformSettings
from snpselect.runtime.command import Inputs, Step

if TYPE_CHECKING:
    from snpselect.core.arrays import Bools, MarkerRows
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Run, Selection
    from snpselect.selection.panel.greedy import Goal
    from snpselect.selection.runs import RunInput


_RIVALS = {
    "label": "classes",
    "parent": "classes of different parents",
    "crosses": "purebreds and their backcrosses",
}


class PanelSettings(TransformSettings, RunSettings):
    ordered = True

    size: int = Field(default=96, ge=1, le=MAX_PANEL, description="Markers in the panel.")
    aim: Annotated[Literal["label", "parent", "crosses"], AnyCase] = Field(
        default="label",
        description="Tell the classes apart, or only their parents, or each from its crosses.",
    )
    include: tuple[str, ...] = Field(
        default=(), description="List of markers that must come first."
    )
    exclude: tuple[str, ...] = Field(
        default=(), description="List of markers that may not be chosen."
    )
    exclude_ambiguous: bool = Field(
        default=False, description="Leave out A/T and C/G SNPs, whose strand can't be told."
    )
    min_distance: BasePairs = Field(
        default=0, description="Least distance between two markers, such as 500kb."
    )
    clear_flank: BasePairs = Field(
        default=0,
        description="Leave out markers with another variant of DATA within this distance.",
    )
    refill: tuple[str, ...] = Field(
        default=(), description="A panel whose working markers stay; its settings are the defaults."
    )
    failed: tuple[str, ...] = Field(
        default=(), description="With --refill: list of the markers whose assays failed."
    )
    stand_ins: int = Field(
        default=0,
        ge=0,
        le=20,
        description="With --refill: choose only among the stand-ins of an order with so many each.",
    )
    portable: bool | None = Field(
        default=None,
        description="Expression: choose genes whose order within a sample tells the classes apart, "
        "on any platform [default: on].",
    )

    def settled(self, dataset: Dataset) -> Self:
        wanted = self.portable is None and not dataset.loci.inherited
        return super().settled(dataset).model_copy(update={"portable": True} if wanted else {})

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        import numpy as np

        from snpselect.core.selection import NO_SAMPLES
        from snpselect.selection.panel.greedy import NO_DIFFERENCE, greedy_order, space_of
        from snpselect.selection.panel.refill import gaps_in
        from snpselect.selection.runs import each_run

        if self.aim == "crosses":
            dataset.loci.require_alleles(dataset, "--aim crosses")
        if self.uses_parents and not dataset.parents:
            raise SnpselectError(
                f"{dataset.name} gives its classes no parents, which --aim parent needs. Add a "
                "column named parent to the labels, or name one with --parent-column."
            )
        required = self._required(dataset)
        allowed = self.fit_for_stand_ins(dataset)
        goal = self.goal(dataset)
        details = {}
        seen = NO_SAMPLES
        if self.refill:
            *upstream, old = upstream
            kept, lost = gaps_in(old, dataset, self.refill, self.failed)
            _require_none_excluded(self.exclude, set(self.refill) - set(self.failed))
            required = np.append(kept, required[~np.isin(required, kept)])[: self.size]
            allowed[lost] = False
            if self.stand_ins:
                allowed &= _stand_ins_of(old, dataset, self.stand_ins, context)
            details["lost"] = dataset.markers["marker"].take(lost).to_pylist()
            seen = old.seen
        if goal.spacing and (goal.spacing.crowding(required, required) > 1).any():
            remark("Some markers that had to stay are closer together than --min-distance.")

        def choose(start: RunInput) -> Run:
            space = space_of(dataset, start.cohort, self)
            candidates = start.candidates[allowed[start.candidates]]
            order = greedy_order(space, candidates, self.size, context, required, goal)
            if not len(order.chosen):
                return start.with_markers(order.chosen, order.gains, why_empty=NO_DIFFERENCE)
            if len(order.chosen) < self.size:
                apart = " and are far enough apart" * bool(goal.spacing)
                remark(
                    f"Fewer than {self.size:,} candidates differ between the classes{apart}, so "
                    "the panel is smaller."
                )
            run = start.with_markers(order.chosen, order.gains.round(9), **details)
            return replace(run, seen=np.union1d(run.seen, seen))

        return each_run(choose, dataset, upstream, self, context)

    def goal(self, dataset: Dataset) -> Goal:
        from snpselect.core.places import Spacing, places_for
        from snpselect.selection.panel.greedy import Goal

        spacing = None
        if self.min_distance:
            spacing = Spacing(places_for(dataset, "--min-distance"), self.min_distance)
        return Goal(self.aim, bool(self.portable), spacing)

    @property
    def conditional(self) -> bool:
        return True

    @property
    def uses_parents(self) -> bool:
        return self.aim == "parent"

    @property
    def weighs_families(self) -> bool:
        return True

    def _required(self, dataset: Dataset) -> MarkerRows:
        from snpselect.core.markers import positions_in

        rows = positions_in(dataset.markers, self.include)
        if absent := [name for name, row in zip(self.include, rows, strict=True) if row < 0]:
            raise SnpselectError(
                f"--include names markers that {dataset.name} lacks: {listing(absent)}."
            )
        if both := sorted(set(self.include) & set(self.exclude)):
            raise SnpselectError(
                f"{listing(both)}: in both --include and --exclude. Take each out of one."
            )
        if len(rows) > self.size:
            raise SnpselectError(
                f"--include has {len(rows):,} markers, more than --size {self.size:,}."
            )
        return rows

    def fit_for_stand_ins(self, dataset: Dataset) -> Bools:
        import numpy as np

        from snpselect.core.markers import positions_in, strand_ambiguous

        allowed = np.ones(dataset.n_markers, bool)
        rows = positions_in(dataset.markers, self.exclude)
        allowed[rows[rows >= 0]] = False
        if absent := [name for name, row in zip(self.exclude, rows, strict=True) if row < 0]:
            warn(
                f"--exclude names {counted(len(absent), 'marker')} that {dataset.name} lacks "
                f"({listing(absent)})."
            )
        if self.exclude_ambiguous:
            if "ref" not in dataset.markers.column_names:
                raise SnpselectError(
                    f"{dataset.name} has no allele letters, which --exclude-ambiguous needs."
                )
            allowed &= ~strand_ambiguous(dataset.markers)
        return allowed & self._well_placed(dataset)

    def _well_placed(self, dataset: Dataset) -> Bools | bool:
        from snpselect.core.places import neighbour_counts, places_for

        if not self.min_distance and not self.clear_flank:
            return True
        flag = "--min-distance" if self.min_distance else "--clear-flank"
        places = places_for(dataset, flag)
        if unplaced := int((~places.known).sum()):
            remark(f"{counted(unplaced, 'marker')} with no position were left out, for {flag}.")
        if not self.clear_flank:
            return places.known
        return places.known & (neighbour_counts(dataset.markers, places, self.clear_flank) == 0)

    def sentence(self) -> str:
        rivals = _RIVALS[self.aim] + (
            ", as other platforms would measure them" * bool(self.portable)
        )
        if self.refill:
            return (
                f"Markers whose assays failed ({len(set(self.failed) & set(self.refill)):,}) were "
                f"taken out, and the panel was filled to {self.size} again, given those that "
                "stayed."
            )
        return (
            f"A panel of up to {self.size} was built by adding, one at a time, the marker that "
            f"most lowered the expected confusion between {rivals}{self.runs_in_words()}."
        )


def _require_none_excluded(excluded: Sequence[str], working: set[str]) -> None:
    if both := sorted(working.intersection(excluded)):
        raise SnpselectError(
            f"--exclude names markers of the old panel ({listing(both)}), which a refill keeps. "
            "To replace them, name them in --failed."
        )


def _stand_ins_of(old: Selection, dataset: Dataset, count: int, context: Context) -> Bools:
    """By marker. A fold finds those of its own old panel."""
    import numpy as np

    from snpselect.explore.stand_ins import StandInSearch

    search = StandInSearch(dataset, old.on(dataset.markers, dataset.name), count, context)
    return np.isin(np.arange(dataset.n_markers), [each.markers for each in search.best([])])


class Panel(Step):
    """Choose a panel of markers from DATA, best first.

    Each marker is aimed at the classes still confused, so the first 24 or 48 are a panel too. When
    some assays fail, --refill keeps the others and fills the gaps.

    \b
    Example:
      snpselect panel herd.bed --labels breeds.csv --size 96 --exclude-ambiguous -o panel.csv
      snpselect panel herd.bed --labels breeds.csv --refill old.csv --failed lost.txt -o new.csv
    """

    settings = PanelSettings

    def compute(self, inputs: Inputs, settings: PanelSettings, context: Context) -> Selection:
        from snpselect.core.selection import marker_list
        from snpselect.selection.panel.refill import refill_request

        lists = dict(inputs.lists or {})
        old = lists.pop("refill", None) or (
            marker_list(settings.refill) if settings.refill else None
        )
        failed = lists.pop("failed").marker_ids() if "failed" in lists else settings.failed
        if not old:
            if failed or settings.stand_ins:
                flag = "--failed" if failed else "--stand-ins"
                raise SnpselectError(f"{flag} needs --refill, with the panel that was ordered.")
            return super().compute(inputs, settings, context)
        if settings.starts_runs:
            raise SnpselectError("--refill makes one panel. Leave out --runs and --subsample.")
        with collecting() as caveats:
            request = refill_request(
                inputs.data, inputs.sources, old, failed, settings.given(), context
            )
        inputs = inputs._replace(sources=request.sources, lists=lists)
        made = super().compute(inputs, PanelSettings.parse(request.settings), context)
        return replace(made, caveats=Caveats({*made.caveats, *caveats}).ordered())
