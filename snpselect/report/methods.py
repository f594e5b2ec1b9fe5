"""A recipe in words, and as the commands that make it again."""

import shlex
from collections import Counter
from typing import Any

from snpselect.catalogue import CLASSIFIERS, FORMATS
from snpselect.core.messages import counted, listing
from snpselect.core.recipe import ListSettings, Recipe
from snpselect.core.result import Result
from snpselect.core.settings.base import Settings
from snpselect.core.settings.steps import SELECTION_FIELDS, RunSettings
from snpselect.report.batch_words import batch_clause

_PROTOCOLS = {
    "nested": (
        "Accuracy is from {folds}-fold cross-validation in which the whole selection was repeated "
        "inside each training fold"
    ),
    "fixed": (
        "Accuracy is from {folds}-fold cross-validation of the classifier alone, on a fixed list"
    ),
    "holdout": "Accuracy is that of each run on the samples that it left out",
    "loo": (
        "Accuracy is from leaving out each sample in turn, on a fixed list; how far classes borrow "
        "from each other was learned without the sample's fold, of {folds}"
    ),
}


def _distinct_steps(recipe: Recipe) -> dict[str, Recipe]:
    return {step.key(): step for step in recipe.walk()}


def flags(values: dict[str, Any]) -> list[str]:
    words = []
    for key, value in values.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif key in SELECTION_FIELDS:
            words += [f"--{flag}", f"{key}.txt"]
        else:
            words += [
                f"--{flag}",
                ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value),
            ]
    return words


def commands(recipe: Recipe, evaluation: dict[str, Any] | None = None) -> list[str]:
    """DATA stands for the data file with its --labels. `evaluation` is evaluate's settings."""
    files = {}
    lines = []
    uses = Counter[str]()
    for key, step in _distinct_steps(recipe).items():
        uses[step.step] += 1
        stem = f"{step.step}{uses[step.step] if uses[step.step] > 1 else ''}"
        files[key] = f"{stem}.txt" if isinstance(step.settings, ListSettings) else f"{stem}.csv"
        if isinstance(step.settings, ListSettings):
            lines.append(
                f"# {files[key]}: a given list of {counted(len(step.settings.markers), 'marker')}"
            )
            continue
        sources = [files[source.key()] for source in step.inputs]
        settings = step.settings.model_dump(exclude_defaults=True)
        refilled = ["--refill", sources.pop()] if settings.pop("refill", None) else []
        if isinstance(step.settings, RunSettings):
            sources = ["DATA", *(["--from", *sources] if sources else []), *refilled]
        if hasattr(step.settings, "method"):
            settings = {"method": step.settings.method, **settings}
        lines.append(
            shlex.join(["snpselect", step.step, *sources, *flags(settings), "-o", files[key]])
        )
    if evaluation is not None:
        lines.append(
            shlex.join(
                [
                    "snpselect",
                    "evaluate",
                    "DATA",
                    "--from",
                    files[recipe.key()],
                    *flags(evaluation),
                    "-o",
                    "metrics.csv",
                ]
            )
        )
    return lines


def paragraph(recipe: Recipe | None, metrics: Result | None) -> str:
    sentences = (
        [
            step.settings.sentence() + _off_default(step.settings)
            for step in _distinct_steps(recipe).values()
        ]
        if recipe
        else []
    )
    if metrics:
        about = metrics.about
        classifier = metrics.rows()[0]["classifier"]
        if about.get("format") in FORMATS:
            sentences.append(f"The data was read as {FORMATS[about['format']].wording}.")
        if about["transform"]:
            sentences.append(f"Values were taken as {about['transform']}.")
        protocol = _PROTOCOLS[about["protocol"].split("-")[0]].format(
            folds=about.get("folds") or about["settings"].get("folds", 5)
        )
        protocol += batch_clause(about)
        groups = (
            "; related or near-identical samples were kept in one fold" if about["grouped"] else ""
        )
        sentences.append(
            f"{protocol}, with {CLASSIFIERS[classifier].wording}{groups}. "
            "Intervals are 95% Wilson intervals on the effective number of samples."
        )
        for role, key in (
            ("The evaluation used", "settings"),
            ("The reader used", "read_with"),
        ):
            if about.get(key):
                sentences.append(f"{role} {shlex.join(flags(about[key]))}.")
    return " ".join(sentences)


def _off_default(settings: Settings) -> str:
    """Every setting that was changed, whether or not the step's sentence has words for it."""
    changed = (
        {} if isinstance(settings, ListSettings) else settings.model_dump(exclude_defaults=True)
    )
    words = [
        f"--{key} with {counted(len(value), 'given marker')} ({listing(value, 3)})"
        if key in SELECTION_FIELDS
        else shlex.join(flags({key: value}))
        for key, value in changed.items()
    ]
    return f" That step used {', '.join(words)}." if words else ""
