"""What an evaluation says of batches."""

from typing import Any

from snpselect.core.result import Result
from snpselect.report.grids import Summary, TextTable, percent, with_interval

_MOST_BATCHES_SHOWN = 30
_HOW = {"within": "within each {column!r}", "across": "with each {column!r} held out whole"}


def _design(about: dict[str, Any]) -> str:
    return str(about["batches"]["design"]) if about.get("batches") else ""


def is_confounded(about: dict[str, Any]) -> bool:
    return _design(about) == "confounded"


def batch_clause(about: dict[str, Any]) -> str:
    """To follow an accuracy."""
    clauses = [_HOW.get(_design(about), "")]
    if about.get("settings", {}).get("leave_batch_out") and _design(about) != "across":
        clauses.append("leaving out one {column!r} at a time")
    return "".join(f", {each}".format(**about["batches"]) for each in clauses if each)


def no_headline(result: Result) -> str:
    return (
        f"No accuracy can be given: the {result.about['classes']} classes can't be told from "
        f"their {result.about['batches']['column']!r}."
    )


def batch_sentences(result: Result) -> list[str]:
    if _design(result.about) not in _HOW:
        return []
    column = result.about["batches"]["column"]
    [alone] = result.rows(markers="batch", metric="accuracy")
    sentence = (
        f"The labels follow {column!r}, which by itself calls {percent(alone['value'])} right."
    )
    for plain in result.rows(markers="selected", metric="unadjusted_accuracy")[:1]:
        sentence += (
            f" Without allowing for that, the markers would seem to call {percent(plain['value'])}."
        )
    return [sentence]


def batch_table(result: Result) -> TextTable:
    rows = result.rows("batches", classifier=result.rows()[0]["classifier"])
    return TextTable(
        [result.about["batches"]["column"], "samples", "classes", "accuracy", "balanced accuracy"],
        [
            [
                row["batch"] or "(none)",
                f"{row['samples']:,}",
                str(row["classes"]),
                with_interval(row, "accuracy"),
                percent(row["balanced_accuracy"]),
            ]
            for row in rows
        ],
    )


def batch_summary(result: Result) -> Summary:
    asked = result.about["settings"].get("leave_batch_out")
    shown = asked and result.about["batches"]["count"] <= _MOST_BATCHES_SHOWN
    return [*batch_sentences(result), *([batch_table(result)] if shown else [])]
