"""Chosen markers, run by run, with the record of how they were chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Floats, Ints, MarkerRows, texts
from snpselect.core.dataset import Dataset
from snpselect.core.markers import marker_table, positions_by_alias
from snpselect.core.messages import Caveat, SnpselectError, counted, listing, warn
from snpselect.core.recipe import Origin, Recipe
from snpselect.core.sample_prints import Choosers, SamplePrints

NO_SAMPLES = np.empty(0, np.uint64)


@dataclass(frozen=True, eq=False)
class Run:
    number: int
    # Rows of the selection's marker table, best first.
    markers: MarkerRows
    scores: Floats
    # Hashes of the samples that later steps use, and of all that had a part in the choice.
    samples: Array = field(default_factory=lambda: NO_SAMPLES)
    seen: Array = field(default_factory=lambda: NO_SAMPLES)
    # After `ffs`: the samples of each run that was merged.
    merged: tuple[Array, ...] = ()
    # Plain data for plots and summaries: a search's history, where a cut fell.
    details: dict[str, Any] = field(default_factory=dict)

    def keeping(self, positions: Ints | slice, **details: Any) -> Self:
        return replace(
            self, markers=self.markers[positions], scores=self.scores[positions], details=details
        )


@dataclass(frozen=True, eq=False)
class Selection:
    """What every step returns. `recipe` is None for a list that was typed or edited."""

    markers: pa.Table
    runs: tuple[Run, ...]
    recipe: Recipe | None = None
    # The group of each grouped sample, by its hash. Later steps keep these groups whole.
    groups: dict[int, str] = field(default_factory=dict)
    name: str = "the selection"
    edited: bool = False
    # Of the samples that its runs saw.
    prints: tuple[SamplePrints, ...] = ()
    # For a list with no recipe: whether its runs name every sample that had a part in it.
    traced: bool = False
    caveats: tuple[Caveat, ...] = ()
    # Of the data that it was chosen from: each chromosome's last position, for drawing it whole.
    chromosomes: dict[str, int] = field(default_factory=dict)

    @property
    def seen(self) -> Array:
        return np.unique(np.concatenate([run.seen for run in self.runs]))

    @property
    def choosers(self) -> Choosers:
        complete = self.traced
        if self.recipe:
            complete = all(each.origin != Origin.UNKNOWN for each in self.recipe.outside_lists())
        return Choosers(self.seen, self.prints, complete)

    def single_run(self) -> Run:
        if len(self.runs) > 1:
            raise SnpselectError(
                f"{self.name} holds {len(self.runs)} runs. Merge them with `ffs`, or pick one "
                "with --run N."
            )
        return self.runs[0]

    def only(self, number: int) -> Self:
        runs = tuple(run for run in self.runs if run.number == number)
        if not runs:
            held = listing(run.number for run in self.runs)
            raise SnpselectError(f"{self.name} has no run {number}. It holds {held}.")
        return replace(self, runs=runs)

    def marker_ids(self) -> list[str]:
        """The markers of a selection with one run, best first."""
        return list(self.markers["marker"].take(self.single_run().markers).to_pylist())

    def on(self, markers: pa.Table, name: str = "the data") -> Self:
        """The same choice as rows of another marker table, matched by key."""
        if markers is self.markers:
            return self
        rows = positions_by_alias(markers, self.markers["marker"])
        used = np.zeros(len(rows), bool)
        for run in self.runs:
            used[run.markers] = True
        if absent := int((used & (rows < 0)).sum()):
            examples = listing(self.markers["marker"].filter(used & (rows < 0))[:6].to_pylist())
            message = f"{self.name}: {counted(absent, 'marker')} not in {name} ({examples})."
            if absent > used.sum() / 2:
                raise SnpselectError(f"{message} Do the two files name markers the same way?")
            warn(f"{message} Going on with the other {used.sum() - absent:,}.")
        found = (
            run.keeping(np.flatnonzero(rows[run.markers] >= 0), **run.details) for run in self.runs
        )
        runs = tuple(replace(run, markers=rows[run.markers]) for run in found)
        return replace(self, markers=markers, runs=runs)

    def grouping(self, dataset: Dataset) -> Dataset:
        """`dataset` with the groups that made this selection, unless it has its own."""
        if not self.groups or (dataset.groups != "").any():
            return dataset
        groups = texts(self.groups.get(sample, "") for sample in dataset.sample_hashes.tolist())
        return replace(dataset, groups=groups)

    def run_table(self, run: Run, markers: pa.Table | None = None) -> pa.Table:
        """One run in the columns of a selection file."""
        chosen = (self.markers if markers is None else markers).take(run.markers)
        return pa.table(
            {
                "run": np.full(len(chosen), run.number, np.int32),
                "marker": chosen["marker"],
                "rank": np.arange(1, len(chosen) + 1, dtype=np.int32),
                "score": pa.array(run.scores, pa.float64(), mask=np.isnan(run.scores)),
                **{column: chosen[column] for column in chosen.column_names[1:]},
            }
        )

    @property
    def table(self) -> pa.Table:
        """A row per run and marker. Call `.to_pandas()` on it for a data frame."""
        return pa.concat_tables(self.run_table(run) for run in self.runs)

    @property
    def history(self) -> pa.Table:
        """A search's progress: a row per run and generation."""
        return pa.Table.from_pylist(
            [
                {"run": run.number, **dict(zip(history, row, strict=True))}
                for run in self.runs
                for history in [run.details.get("history", {})]
                for row in zip(*history.values(), strict=True)
            ]
        )


def marker_list(markers: Sequence[str]) -> Selection:
    """A selection with no recipe."""
    names = list(dict.fromkeys(markers))
    return Selection(
        marker_table(names),
        (Run(1, np.arange(len(names)), np.full(len(names), np.nan)),),
        name="the list",
    )
