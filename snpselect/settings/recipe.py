"""The record of how a selection was made."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self

from snpselect.messages import SnpselectError
from snpselect.settings.base import Settings
from snpselect.settings.steps import MARKER_LIST_FIELDS, STEP_SETTINGS, RunSettings, SearchSettings

LIST = "list"
# How format 1 marked, among a step's sources, the list that the recipe's own samples chose.
_CIRCULAR = "circular"


def digest_of(value: object) -> str:
    """A short, stable digest of plain data."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


class ListSettings(Settings):
    """A list that came from outside, which a replay holds constant."""

    markers: tuple[str, ...]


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
    settings: Settings
    inputs: tuple["Recipe", ...] = ()
    # Fingerprints of what the step read; empty for a step that reads no data.
    sources: dict[str, str] = field(default_factory=dict)
    # Of the lists in its settings, where they had a record.
    origins: dict[str, Origin] = field(default_factory=dict)
    # A digest of the code that ran it.
    code: str = field(default="", compare=False)

    def walk(self) -> Iterator["Recipe"]:
        """Every step, inputs first."""
        for upstream in self.inputs:
            yield from upstream.walk()
        yield self

    def outside_lists(self) -> Iterator[OutsideList]:
        """The lists that a replay holds constant."""
        for step in self.walk():
            for role in ("markers", *MARKER_LIST_FIELDS):
                if markers := getattr(step.settings, role, ()):
                    yield OutsideList(role, markers, step.origins.get(role, Origin.UNKNOWN))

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
        return self.inputs[0].runs if self.inputs and self.step != "ffs" else 1

    @property
    def holds_out(self) -> bool:
        """Whether its runs each have a part of the samples, which later steps must keep to."""
        if isinstance(self.settings, RunSettings) and self.settings.share < 1:
            return True
        return self.step != "ffs" and any(upstream.holds_out for upstream in self.inputs)

    @property
    def ordered(self) -> bool:
        """Whether the first so many markers are a panel too."""
        if self.step == "cutoff":
            return self.inputs[0].ordered
        return self.step in ("rank", "panel")

    def last_searches(self) -> list[SearchSettings]:
        """The searches whose choice this is; several after `ffs` over kernels."""
        if isinstance(self.settings, SearchSettings):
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
        model = ListSettings if record["step"] == LIST else STEP_SETTINGS.get(record["step"])
        if model is None:
            raise SnpselectError(f"the recipe has a step {record['step']!r} unknown here.")
        inputs = tuple(cls.from_json(upstream) for upstream in record["inputs"])
        sources = dict(record["sources"])
        origins = {role: Origin(origin) for role, origin in record.get("origins", {}).items()}
        if role := sources.pop(_CIRCULAR, None):
            origins["markers" if role == LIST else role] = Origin.HERE
        settings = model.parse(record["settings"])
        return cls(record["step"], settings, inputs, sources, origins, record.get("code", ""))
