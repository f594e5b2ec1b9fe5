"""The record of how a selection was made."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from snpselect.catalogue import COMMANDS
from snpselect.core.context import digest_of
from snpselect.core.messages import SnpselectError, counted
from snpselect.core.settings.steps import MARKER_LIST_FIELDS, RunSettings, StepSettings

if TYPE_CHECKING:
    from snpselect.core.context import Context
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Selection

LIST = "list"
# How format 1 marked, among a step's sources, the list that the recipe's own samples chose.
_CIRCULAR = "circular"
# A list that keeps this share of its markers has lost too few to have been picked over.
_MOSTLY_WORKING = 0.75


class ListSettings(StepSettings):
    """A list that came from outside, which a replay holds constant."""

    markers: tuple[str, ...]

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        import numpy as np

        from snpselect.core.markers import positions_in
        from snpselect.core.selection import Run, Selection

        rows = positions_in(dataset.markers, self.markers)
        rows = rows[rows >= 0]
        return Selection(dataset.markers, (Run(1, rows, np.full(len(rows), np.nan)),))

    def sentence(self) -> str:
        return f"Selection started from a given list of {counted(len(self.markers), 'marker')}."


class Origin(StrEnum):
    """Which samples chose a list, as its record showed when a step took it."""

    HERE = "these samples"
    ELSEWHERE = "other samples"
    UNKNOWN = "unknown"


class OutsideList(NamedTuple):
    # The setting that holds it.
    role: str
    markers: tuple[str, ...]
    origin: Origin


@dataclass(frozen=True)
class Recipe:
    """A step, its settings and the recipes of its inputs."""

    step: str
    settings: StepSettings
    inputs: tuple[Recipe, ...] = ()
    # Fingerprints of what the step read; empty for a step that reads no data.
    sources: dict[str, str] = field(default_factory=dict)
    # Of the lists in its settings, where they had a record.
    origins: dict[str, Origin] = field(default_factory=dict)
    # A digest of the code that ran it.
    code: str = field(default="", compare=False)

    def walk(self) -> Iterator[Recipe]:
        """Every step, inputs first."""
        for upstream in self.inputs:
            yield from upstream.walk()
        yield self

    def settled(self, dataset: Dataset) -> Self:
        """With the defaults of every step settled for this data."""
        inputs = tuple(upstream.settled(dataset) for upstream in self.inputs)
        return replace(self, settings=self.settings.settled(dataset), inputs=inputs)

    def outside_lists(self) -> Iterator[OutsideList]:
        """The lists that a replay holds constant."""
        for step in self.walk():
            for role in ("markers", *MARKER_LIST_FIELDS):
                if markers := getattr(step.settings, role, ()):
                    yield OutsideList(role, markers, step.origins.get(role, Origin.UNKNOWN))
            if survivors := step._survivors():
                yield OutsideList("failed", survivors, Origin.UNKNOWN)

    def _survivors(self) -> tuple[str, ...]:
        """What a refill keeps of a list that lost many: naming the failures chooses the rest."""
        if not (old := getattr(self.settings, "refill", ())):
            return ()
        constant = self.inputs[-1]._held_constant(set(old))
        kept = constant.difference(getattr(self.settings, "failed", ()))
        return tuple(sorted(kept)) if len(kept) < _MOSTLY_WORKING * len(constant) else ()

    def _held_constant(self, markers: set[str]) -> set[str]:
        """Those of its `markers` that it has in every fold, whatever the labels."""
        if isinstance(self.settings, RunSettings) and self.settings.needs_labels:
            included = markers.intersection(getattr(self.settings, "include", ()))
            refills = getattr(self.settings, "refill", ())
            return included | self.inputs[-1]._held_constant(markers) if refills else included
        return self.inputs[0]._held_constant(markers) if self.inputs else markers

    def key(self, *, seeds: bool = True) -> str:
        """Equal for recipes that do the same thing, whatever data they were run on."""
        settings = self.settings.model_dump(exclude=None if seeds else {"seed"})
        return digest_of([self.step, settings, [each.key(seeds=seeds) for each in self.inputs]])

    def made_from(self, sources: dict[str, str]) -> bool:
        """Whether every step read this data and these labels, if it read any."""
        return all(step.sources.items() <= sources.items() for step in self.walk())

    @property
    def runs(self) -> int:
        """How many runs the whole result has."""
        if isinstance(self.settings, RunSettings) and self.settings.starts_runs:
            return self.settings.runs
        return self.inputs[0].runs if self.inputs and not self.settings.merges_runs else 1

    @property
    def holds_out(self) -> bool:
        """Whether its runs each have a part of the samples, which later steps must keep to."""
        if isinstance(self.settings, RunSettings) and self.settings.share < 1:
            return True
        return not self.settings.merges_runs and any(upstream.holds_out for upstream in self.inputs)

    @property
    def ordered(self) -> bool:
        """Whether the first so many markers are a panel too."""
        own = self.settings.ordered
        return self.inputs[0].ordered if own is None else own

    @property
    def conditional(self) -> bool:
        """Whether its markers are still in the order of a step that aimed each at what was left."""
        if self.settings.ordered or self.settings.merges_runs or not self.inputs:
            return self.settings.conditional
        return self.inputs[0].conditional

    def candidates(self) -> Recipe | None:
        """The `qc` or the given list that it chose from, if any."""
        if not self.inputs:
            return None
        source = self.inputs[0]
        if getattr(self.settings, "refill", ()):  # Its last input is the old panel.
            return source if len(self.inputs) > 1 else None
        return (
            source
            if source.step == LIST or not source.settings.needs_labels
            else source.candidates()
        )

    def last_searches(self) -> list[StepSettings]:
        """The searches whose choice this is; several after `ffs` over kernels."""
        if self.settings.classifier_name:
            return [self.settings]
        return [search for upstream in self.inputs for search in upstream.last_searches()]

    def to_json(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "settings": self.settings.model_dump(mode="json"),
            "inputs": [upstream.to_json() for upstream in self.inputs],
            "sources": self.sources,
            "origins": self.origins,
            "code": self.code,
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        step = record["step"]
        model = _settings_of(step)
        if not record["inputs"] and not issubclass(model, RunSettings | ListSettings):
            raise SnpselectError(f"the recipe's step {step!r} has no input.")
        inputs = tuple(cls.from_json(upstream) for upstream in record["inputs"])
        sources = dict(record["sources"])
        origins = {role: Origin(origin) for role, origin in record.get("origins", {}).items()}
        if role := sources.pop(_CIRCULAR, None):
            origins["markers" if role == LIST else role] = Origin.HERE
        settings = model.parse({**model.formerly, **record["settings"]})
        return cls(step, settings, inputs, sources, origins, record.get("code", ""))


def _settings_of(step: str) -> type[StepSettings]:
    if step == LIST:
        return ListSettings
    if step not in COMMANDS or not issubclass(COMMANDS[step].settings, StepSettings):
        raise SnpselectError(f"the recipe has a step {step!r} unknown here.")
    return COMMANDS[step].settings
