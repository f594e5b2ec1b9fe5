"""The report's opening, in plain words. Its first sentence is true of the whole folder."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from snpselect.catalogue import LOCUS_TYPES
from snpselect.core.messages import Caveat, counted
from snpselect.core.result import Result
from snpselect.core.selection import Selection
from snpselect.evaluation.metrics import Estimate, at_chance
from snpselect.report.batch_words import batch_clause, batch_sentences, is_confounded, no_headline
from snpselect.report.challenge_words import challenge_sentences
from snpselect.report.confusion import confused_sentence
from snpselect.report.contents import UNBIASED, Contents
from snpselect.report.fault_words import fault_sentences
from snpselect.report.grids import merges_sentence, target_sentence, with_interval
from snpselect.report.mixture_words import trial_sentences
from snpselect.report.significance_words import significance_sentences
from snpselect.report.summaries import caveats_of, summarise

_BASELINES = {
    "all": "all {size:,} markers",
    "random": "as many markers picked at random",
    "top": "as many from the top of the information-gain ranking",
}


@dataclass(frozen=True)
class Opening:
    headline: str
    # Of the headline's figure.
    caveats: list[Caveat] = field(default_factory=list)
    explanation: list[str] = field(default_factory=list)


def opening(contents: Contents, metrics: Result | None, panel: Selection | None) -> Opening:
    comparisons = list(contents.of_kind("comparison").values())
    unbiased = metrics is not None and metrics.about["protocol"] in UNBIASED
    if tests := contents.external_tests():
        return _external(tests, metrics)
    if contents.lost_a_figure and not unbiased and not comparisons:
        name, changed = next(
            (path.name, changed)
            for path, changed in contents.stale.items()
            if path not in contents.selections and path.suffix != ".json"
        )
        return Opening(
            f"No current accuracy: {name} is stale, since {changed[0]} changed after it was made.",
            explanation=["Measure it again, and then make this report again."],
        )
    if metrics and is_confounded(metrics.about):
        return Opening(no_headline(metrics), caveats_of(metrics))
    if metrics and (unbiased or not comparisons):
        return Opening(_headline(metrics), caveats_of(metrics), _explanation(metrics))
    if comparisons:
        return _compared(comparisons)
    return Opening(
        f"Selected: {summarise(panel)[0]}" if panel else "Results",
        caveats_of(panel) if panel else [],
        ["No unbiased accuracy has been measured here: run snpselect evaluate for one."],
    )


def _figure(row: dict[str, Any]) -> str:
    return f"{row['value']:.1%} accuracy (95% interval {row['low']:.1%} to {row['high']:.1%})"


def _markers(size: int, about: dict[str, Any]) -> str:
    loci = about.get("loci") or about.get("kind")
    return counted(size, LOCUS_TYPES[loci].noun if loci else "marker")


def _is_guessing(balanced: dict[str, Any], chance: float) -> bool:
    return at_chance(Estimate(balanced["value"], balanced["low"], balanced["high"]), chance)


def _chance(about: dict[str, Any]) -> float:
    """In balanced accuracy."""
    return float(
        about["chance"]["balanced_accuracy"] if "chance" in about else 1 / about["classes"]
    )


def _headline(metrics: Result) -> str:
    about = metrics.about
    accuracy = metrics.rows(markers="selected", metric="accuracy")[0]
    balanced = metrics.rows(markers="selected", metric="balanced_accuracy")[0]
    markers = _markers(about["size"], about)
    classes = about["classes"]
    chance = _chance(about)
    if _is_guessing(balanced, chance) and balanced["value"] > (1 + chance) / 2:
        return (
            f"There are too few independent samples to show that {markers} do better than "
            f"chance, though they scored {_figure(accuracy)}."
        )
    if _is_guessing(balanced, chance):
        return (
            f"{markers} do not tell {classes} classes apart clearly better than chance"
            f"{batch_clause(about)}: "
            f"{_figure(accuracy)}."
        )
    if about["protocol"].endswith("-biased"):
        return (
            f"No unbiased accuracy has been measured: {markers} score {_figure(accuracy)} on "
            "samples that helped to choose them."
        )
    if about["protocol"] not in UNBIASED:
        return (
            f"{markers} of unknown origin score {_figure(accuracy)}, which holds only if these "
            "samples did not help to choose them."
        )
    by_parent = "".join(
        f", and their {about['parents']} parents with {_figure(row)}"
        for row in metrics.rows(markers="selected", metric="parent_accuracy")[:1]
    )
    figures = f"{_figure(accuracy)}{by_parent}{batch_clause(about)}"
    return f"{markers} tell {classes} classes apart with {figures}."


def _external(tests: dict[str, Result], metrics: Result | None) -> Opening:
    """The lowest of several leads, so that no cohort's result is hidden behind another's."""
    scores = {name: calls.rows("metrics", metric="accuracy")[0] for name, calls in tests.items()}
    name = min(scores, key=lambda name: scores[name]["value"])
    calls = tests[name]
    sizes = [row["samples"] for row in calls.rows("classes")]
    [balanced] = calls.rows("metrics", metric="balanced_accuracy")
    classes = min(calls.about.get("model_classes", len(sizes)), len(sizes))
    guessing = np.count_nonzero(sizes) > 1 and _is_guessing(balanced, 1 / classes)
    test = "an external test" if len(tests) == 1 else f"the worst of {len(tests)} external tests"
    headline = (
        f"In {test}, on {counted(sum(sizes), 'new sample')}, a model of "
        f"{_markers(scores[name]['size'], calls.about)} had {_figure(scores[name])}"
        f"{', which is not clearly better than chance' if guessing else ''}."
    )
    if calls.about.get("doubtful_markers"):
        headline = f"{headline[:-1]}, if those samples had no part in choosing its markers."
    lines = [f"That is the test named {name!r}."]
    if np.count_nonzero(sizes) > 1:
        lines[0] += f" With its classes counted equally it is {balanced['value']:.1%}."
    for row in calls.rows("metrics", metric="parent_accuracy"):
        lines[0] += f" By parent it had {_figure(row)}."
    if np.count_nonzero(sizes[:classes]) < classes:
        lines[0] += f" It covers {np.count_nonzero(sizes[:classes])} of the {classes} classes."
    lines += [f"In {other}: {_figure(row)}." for other, row in scores.items() if other != name]
    if metrics and not is_confounded(metrics.about):
        inside = metrics.rows(markers="selected", metric="accuracy")[0]
        line = (
            f"Within the training data, {_markers(metrics.about['size'], metrics.about)} "
            f"had {_figure(inside)}, by the {metrics.about['protocol']} protocol."
        )
        if guessing or inside["low"] > scores[name]["high"]:
            line += " That figure does not carry over to the new samples."
        lines += [line, *_ruled_out(metrics)]
    return Opening(headline, caveats_of(calls), lines)


def _compared(comparisons: list[Result]) -> Opening:
    every = [row for result in comparisons for row in result.rows()]
    # A flattered figure never sets the range while there is an honest one of a selection.
    honest = [row for row in every if row["protocol"] in UNBIASED]
    rows = honest if any(not row["method"].endswith(" markers") for row in honest) else every
    protocols = dict.fromkeys(row["protocol"] for row in rows)
    best = max(rows, key=lambda row: row["accuracy"])
    worst = min(rows, key=lambda row: row["accuracy"])
    headline = (
        f"{counted(len(rows), 'method')} scored from {worst['accuracy']:.1%} to "
        f"{best['accuracy']:.1%} ({' or '.join(protocols)} accuracy)"
    )
    if all(result.about.get("at_chance") for result in comparisons):
        headline += ", and none is clearly better than chance"
    elif len(rows) > len(honest):
        headline += ", on samples that may have helped to choose the markers"
    caveats = dict.fromkeys(caveat for result in comparisons for caveat in caveats_of(result))
    line = (
        f"The highest is {best['method']} with {best['classifier']}, on {best['size']:,} "
        f"markers: {with_interval(best, 'accuracy')}. The best of many is flattered by "
        "being picked; the tests below say which differences are real."
    )
    return Opening(f"{headline}.", list(caveats), [line])


def _independence(metrics: Result) -> str:
    """No more than was checked: a list from outside, or a file's markers, can't be vouched for."""
    about = metrics.about
    if about["protocol"] not in UNBIASED:
        return ""
    if about.get("choice_is_traced"):
        return (
            ", each called without having had any part in choosing the markers from those in "
            "the file, or in training the classifier"
        )
    return ", each called by a classifier that was trained without it"


def _explanation(metrics: Result) -> list[str]:
    about = metrics.about
    classifier = metrics.rows()[0]["classifier"]
    selected, *others = metrics.rows(metric="accuracy", classifier=classifier)
    baselines = [row for row in others if row["markers"] in _BASELINES]
    [balanced] = metrics.rows(markers="selected", metric="balanced_accuracy", classifier=classifier)
    lines = [
        f"That is on {counted(about['samples'], 'sample')}{_independence(metrics)}. With every "
        f"class counted equally it is {balanced['value']:.1%}; guessing would give "
        f"{_chance(about):.1%}."
    ]
    if selected["size"] != about["size"]:
        lines[0] += (
            f" Inside the folds, the same recipe chose {selected['size']:,} markers on average."
        )
    if baselines:
        figures = "; ".join(
            f"{_BASELINES[row['markers']].format(size=row['size'])}, {row['value']:.1%}"
            for row in baselines
        )
        lines.append(f"For comparison: {figures}.")
        if any(row["markers"] != "all" and row["value"] >= selected["low"] for row in baselines):
            lines[-1] += (
                " The selection is not clearly better than a plain choice of the same size."
            )
    lines += [*batch_sentences(metrics), *significance_sentences(metrics)]
    lines.append(confused_sentence(metrics, "confusion", "classes"))
    if "parent_confusion" in metrics.extras:
        lines.append(confused_sentence(metrics, "parent_confusion", "parents"))
    if "merged" in about:
        lines.append(merges_sentence(about["merged"], metrics.rows("merges")))
    if "target" in about:
        lines.append(target_sentence(about["target"]))
    return lines + _ruled_out(metrics)


def _ruled_out(metrics: Result) -> list[str]:
    words = {
        "challenges": challenge_sentences,
        "faults": fault_sentences,
        "mixtures": trial_sentences,
    }
    return [
        line for key in words if key in metrics.extras for line in words[key](metrics.rows(key))
    ]
