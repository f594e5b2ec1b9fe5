"""Finding the results in a folder, and which of them a report should lead with."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from snpselect.data.result import Result
from snpselect.data.selection import Selection
from snpselect.formats.records import TABLE_SUFFIXES, Record, read_record, record_kind
from snpselect.formats.results import read_result
from snpselect.formats.selections import read_selection
from snpselect.messages import SnpselectError, warn
from snpselect.settings.recipe import Recipe

_RESULT_KINDS = ("metrics", "comparison", "pca", "calls", "samples")


@dataclass(frozen=True)
class Contents:
    results: dict[Path, Result]
    # Only their records: a whole ranking is large, and its rows are not needed.
    selections: dict[Path, Record]

    @classmethod
    def of(cls, folder: Path, only: Iterable[Path] | None = None) -> Self:
        if not folder.is_dir():
            raise SnpselectError(f"{folder} is not a folder.")
        files = (
            sorted(path for path in folder.iterdir() if path.is_file())
            if only is None
            else list(only)
        )
        results, selections = {}, {}
        for path in files:
            try:
                record = read_record(path) if path.suffix.lower() in TABLE_SUFFIXES else None
                if record and record_kind(record) == "selection":
                    selections[path] = record
                elif record_kind(record) in _RESULT_KINDS:
                    results[path] = read_result(path)
            except SnpselectError as error:
                warn(f"Left out of the report: {error}")
        if not results and not selections:
            raise SnpselectError(
                f"{folder} holds no results of snpselect. "
                "Is it the folder that they were written to?"
            )
        return cls(results, selections)

    def of_kind(self, kind: str) -> dict[str, Result]:
        return {path.stem: result for path, result in self.results.items() if result.kind == kind}

    def details(self, key: str) -> dict[str, list[dict[str, Any]]]:
        """Each run's details, for the selections whose step recorded `key`."""
        found = {
            path.stem: [run["details"] for run in record["runs"]]
            for path, record in self.selections.items()
        }
        return {name: runs for name, runs in found.items() if any(key in run for run in runs)}

    def lead(self) -> tuple[str | None, Result | None]:
        """Of the unbiased evaluations, that of the longest recipe. Never the highest score."""

        def merit(item: tuple[str, Result]) -> tuple[bool, int]:
            about = item[1].about
            return about["protocol"] in ("nested", "fixed", "holdout"), _depth(about["recipe"])

        return max(self.of_kind("metrics").items(), key=merit, default=(None, None))

    def panel(self) -> Selection | None:
        """The selection that the leading evaluation scored or, with none, the furthest along."""
        _, metrics = self.lead()
        matching = {
            path: record
            for path, record in self.selections.items()
            if not metrics or record["recipe"] == metrics.about["recipe"]
        }
        if not matching or (not metrics and self.of_kind("comparison")):
            return None
        return read_selection(max(matching, key=lambda path: _depth(matching[path]["recipe"])))


def _depth(recipe: dict[str, Any] | None) -> int:
    return len(list(Recipe.from_json(recipe).walk())) if recipe else 0
