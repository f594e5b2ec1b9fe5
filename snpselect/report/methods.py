"""A recipe in words, and as the commands that make it again."""

import shlex
from collections import Counter
from typing import Any

from snpselect.data.result import Result
from snpselect.messages import counted, listing
from snpselect.settings import steps
from snpselect.settings.base import Settings
from snpselect.settings.recipe import ListSettings, Recipe

CLASSIFIERS = {
    "bayes": "an allele-frequency Bayes classifier",
    "logistic": "logistic regression",
    "svm": "the better of a linear and an RBF SVM",
    "svm-linear": "a linear SVM",
    "svm-rbf": "an RBF SVM",
    "knn": "nearest neighbours",
    "ann": "a network with one hidden layer",
}
_RANKINGS = {
    "ig": "information gain",
    "fst": "Weir and Cockerham's Fst",
    "pearson": "the number of markers with which they are uncorrelated",
    "ftest": "the ANOVA F statistic",
    "mrmr": "minimum redundancy and maximum relevance",
}
_PROTOCOLS = {
    "nested": (
        "Accuracy is from {folds}-fold cross-validation in which the whole selection was repeated "
        "inside each training fold"
    ),
    "fixed": (
        "Accuracy is from {folds}-fold cross-validation of the classifier alone, on a fixed list"
    ),
    "holdout": "Accuracy is that of each run on the samples that it left out",
}


def _distinct_steps(recipe: Recipe) -> dict[str, Recipe]:
    return {step.key(): step for step in recipe.walk()}


def flags(values: dict[str, Any]) -> list[str]:
    words = []
    for key, value in values.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif key in steps.MARKER_LIST_FIELDS:
            words += [f"--{flag}", f"{key}.txt"]
        else:
            words += [
                f"--{flag}",
                ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value),
            ]
    return words


def commands(recipe: Recipe, evaluation: dict[str, Any] | None = None) -> list[str]:
    """DATA stands for the data file with its --labels. `evaluation` is evaluate's settings."""
    files, lines, uses = {}, [], Counter[str]()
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
        if isinstance(step.settings, steps.RunSettings):
            sources = ["DATA", *(["--from", *sources] if sources else [])]
        settings = step.settings.model_dump(exclude_defaults=True)
        if isinstance(step.settings, steps.RankSettings | steps.CutoffSettings):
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
            _sentence(step.settings) + _off_default(step.settings)
            for step in _distinct_steps(recipe).values()
        ]
        if recipe
        else []
    )
    if metrics:
        about, classifier = metrics.about, metrics.rows()[0]["classifier"]
        if about["transform"]:
            sentences.append(f"Values were taken as {about['transform']}.")
        protocol = _PROTOCOLS[about["protocol"].split("-")[0]].format(
            folds=about.get("folds") or about["settings"].get("folds", 5)
        )
        groups = "; related or near-identical samples were kept in one fold" * about["grouped"]
        sentences.append(
            f"{protocol}, with {CLASSIFIERS[classifier]}{groups}. "
            "Intervals are 95% Wilson intervals on the effective number of samples."
        )
        for role, key in (
            ("The evaluation used", "settings"),
            ("The data was read with", "read_with"),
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
        if key in steps.MARKER_LIST_FIELDS
        else shlex.join(flags({key: value}))
        for key, value in changed.items()
    ]
    return f" That step used {', '.join(words)}." if words else ""


def _sentence(settings: Any) -> str:
    runs = ""
    if isinstance(settings, steps.RunSettings) and settings.starts_runs:
        parts = f"stratified {settings.share:.0%} parts of the" if settings.share < 1 else "all"
        runs = f", in {counted(settings.runs, 'run')} on {parts} samples"
    match settings:
        case steps.QcSettings():
            pruned = (
                f", and pruned at an r² of {settings.max_r2:g}"
                if settings.max_r2 is not None
                else ""
            )
            by_default = not settings.sex_chromosomes and not settings.chromosomes
            sexed = (
                " Any on chromosomes named X, Y, Z, W or MT were left out." if by_default else ""
            )
            return (
                f"Markers were kept with a call rate of {settings.min_call_rate:g} and, if SNPs, a "
                f"minor allele frequency of {settings.min_maf:g}{pruned}{runs}.{sexed}"
            )
        case steps.RankSettings():
            return f"Markers were ranked by {_RANKINGS[settings.method]}{runs}."
        case steps.CutoffSettings():
            cap = f", up to {settings.size:,} markers" if settings.size else ""
            return {
                "elbow": (
                    f"The ranking was cut at the elbow of its best {settings.window:,} scores{cap}."
                ),
                "nonzero": f"Markers that scored above zero were kept{cap}.",
                "zscore": (
                    f"Markers over {settings.z:g} standard deviations above the mean score "
                    f"were kept{cap}."
                ),
                "top": f"The first {settings.size} were kept.",
            }[settings.method]
        case steps.SearchSettings():
            search = (
                f"A genetic algorithm with {settings.mutation} mutation"
                if isinstance(settings, steps.GaSettings)
                else "Biogeography-based optimisation"
            )
            return (
                f"{search} ({settings.population} subsets, up to {settings.generations} "
                f"generations) sought the subset with the best {settings.folds}-fold fitness under "
                f"{CLASSIFIERS[settings.classifier_name]}{runs}."
            )
        case steps.FfsSettings():
            return (
                f"Markers chosen in at least {settings.min_frequency:.0%} of a search's runs were "
                f"kept, and the searches' lists joined by {settings.combine}."
            )
        case steps.PanelSettings():
            return (
                f"A panel of up to {settings.size} was built by adding, one at a time, the marker "
                f"that most lowered the expected confusion between classes{runs}."
            )
    return f"Selection started from a given list of {counted(len(settings.markers), 'marker')}."
