"""Finding the results in a folder, and which of them a report should lead with."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from snpselect.catalogue import maker_of
from snpselect.core.messages import SnpselectError, warn
from snpselect.core.recipe import Recipe
from snpselect.core.result import Result
from snpselect.core.selection import Selection
from snpselect.io.ownership import own_record
from snpselect.io.records import TABLE_SUFFIXES, Record, from_record, read_record, record_kind
from snpselect.io.results import read_result
from snpselect.io.selections import read_selection
from snpselect.io.stamps import changed_inputs

UNBIASED = ("nested", "fixed", "holdout", "loo", "external")


@dataclass(frozen=True)
class Contents:
    results: dict[Path, Result]
    # Only their records: a whole ranking is large, and its rows are not needed.
    selections: dict[Path, Record]
    # Each file that is out of date, and those that changed after it. Such results are left out.
    stale: dict[Path, list[str]]
    # Whether an accuracy is among them.
    lost_a_figure: bool = False

    @classmethod
    def of(cls, folder: Path, only: Iterable[Path] | None = None) -> Self:
        if not folder.is_dir():
            raise SnpselectError(f"{folder} is not a folder.")
        files = sorted(filter(Path.is_file, folder.iterdir())) if only is None else list(only)
        results: dict[Path, Result] = {}
        selections: dict[Path, Record] = {}
        records: dict[Path, Record] = {}
        for path in files:
            try:
                record = _record_of(path, files)
                if not record:
                    continue
                if record_kind(record) == "selection":
                    from_record(path, lambda record=record: _recipe(record))  # type: ignore[misc]
                    selections[path] = record
                elif maker_of(record_kind(record)):
                    results[path] = read_result(path)
                records[path] = record
            except SnpselectError as error:
                warn(f"Left out of the report: {error}")
        if not results and not selections:
            raise SnpselectError(
                f"{folder} holds no results of snpselect. "
                "Is it the folder that they were written to?"
            )

        stale = _stale(records, selections)
        for path, changed in stale.items():
            warn(
                f"{path.name} is stale: {', '.join(changed)} changed after it was made. "
                + ("It is left out of this report." if path in results else "Make it again.")
            )
        lost = any(_is_scored(results[path]) for path in stale.keys() & results.keys())
        current = {path: result for path, result in results.items() if path not in stale}
        return cls(current, selections, stale, lost)

    def of_kind(self, kind: str) -> dict[str, Result]:
        paths = [path for path, result in self.results.items() if result.kind == kind]
        distinct = len({path.stem for path in paths}) == len(paths)
        return {path.stem if distinct else path.name: self.results[path] for path in paths}

    def details(self, key: str) -> dict[str, list[dict[str, Any]]]:
        """Each run's details, for the selections whose step recorded `key`."""
        found = {
            path.stem: [run["details"] for run in record["runs"]]
            for path, record in self.selections.items()
        }
        return {name: runs for name, runs in found.items() if any(key in run for run in runs)}

    def external_tests(self) -> dict[str, Result]:
        """A frozen model's scores on labelled samples that had no part in it."""
        return {
            name: calls
            for name, calls in self.of_kind("calls").items()
            if _is_scored(calls) and calls.rows("metrics")[0]["protocol"] == "external"
        }

    def lead(self) -> tuple[str | None, Result | None]:
        """Of the unbiased evaluations, that of the longest recipe. Never the highest score."""

        def merit(item: tuple[str, Result]) -> tuple[bool, int]:
            about = item[1].about
            return about["protocol"] in UNBIASED, _depth(about)

        return max(self.of_kind("metrics").items(), key=merit, default=(None, None))

    def panel(self) -> Selection | None:
        """The selection that the leading evaluation scored or, with none, the furthest along."""
        _, metrics = self.lead()
        matching = {
            path: record
            for path, record in self.selections.items()
            if not metrics or (record["recipe"] and _recipe(record) == _recipe(metrics.about))
        }
        if not matching or (not metrics and self.of_kind("comparison")):
            return None
        return read_selection(max(matching, key=lambda path: _depth(matching[path])))


def _record_of(path: Path, files: list[Path]) -> Record | None:
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_record(path)
    is_model = path.suffix.lower() == ".json" and path.with_suffix("") not in files
    return own_record(path) if is_model else None


def _stale(records: dict[Path, Record], selections: dict[Path, Record]) -> dict[Path, list[str]]:
    """What was made from a stale file is stale too, for the same cause."""
    stale = {}
    for path, record in records.items():
        if changed := changed_inputs(record, path) or _remade(record, selections):
            stale[path] = changed
    waiting = list(stale)
    for source in waiting:
        for path, record in records.items():
            if path not in stale and source.name in record.get("inputs", {}):
                stale[path] = stale[source]
                waiting.append(path)
    return stale


def _is_scored(result: Result) -> bool:
    return result.kind in ("metrics", "comparison") or "metrics" in result.extras


def _remade(record: Record, selections: dict[Path, Record]) -> list[str]:
    """For an evaluation that names no files: the selections that have taken its own one's place."""
    if record_kind(record) != "metrics" or record.get("inputs"):
        return []
    scored = _recipe(record["about"])
    recipes = {path.name: _recipe(each) for path, each in selections.items()}
    if not scored or scored in recipes.values():
        return []
    return [name for name, recipe in recipes.items() if recipe and recipe.step == scored.step]


def _recipe(holder: dict[str, Any]) -> Recipe | None:
    return Recipe.from_json(holder["recipe"]) if holder["recipe"] else None


def _depth(holder: dict[str, Any]) -> int:
    recipe = _recipe(holder)
    return len(list(recipe.walk())) if recipe else 0


def require_own_report(path: Path) -> None:
    """For a page whose name the user did not give."""
    if path.is_file():
        with path.open("rb") as stream:
            if b": snpselect report</title>" not in stream.read(4096):
                raise SnpselectError(
                    f"{path} would be overwritten, and snpselect did not write it. Move it away."
                )
