"""Figures as text, and the small tables of a summary."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from snpselect.core.messages import Caveat

MARKER_SETS = {
    "selected": "selected",
    "all": "all markers",
    "random": "random, same size",
    "top": "top by gain, same size",
    "batch": "batch alone, unadjusted",
    "covariates": "covariates alone",
    "combined": "markers and covariates",
}
METRIC_NAMES = {
    "ppv": "PPV",
    "npv": "NPV",
    "roc_auc": "ROC AUC",
    "assigned_accuracy": "right if assigned",
}
_MERGES_NAMED = 6
_MOST_COLUMNS = 4
_TARGETS = {
    "overall": "accuracy",
    "balanced": "balanced accuracy",
    "every-class": "in every class",
    "parent": "accuracy by parent",
}


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[str]]


Summary = list[str | TextTable | Caveat]


def percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def interval(value: float | None, low: float | None, high: float | None) -> str:
    return percent(value) + (
        "" if low is None or high is None else f" ({low * 100:.1f}-{high * 100:.1f})"
    )


def with_interval(row: dict[str, Any], key: str = "value") -> str:
    return interval(row[key], row["low"], row["high"])


def span(values: list[Any], form: str = ",") -> str:
    return f"{min(values):{form}}" + (
        f" to {max(values):{form}}" if max(values) > min(values) else ""
    )


def class_table(sizes: dict[str, int]) -> TextTable:
    return TextTable(["class", "samples"], [[name, f"{size:,}"] for name, size in sizes.items()])


def metrics_table(rows: list[dict[str, Any]]) -> TextTable:
    """A row per marker set and classifier; turned round when there are many metrics."""
    arms: dict[tuple[str, ...], dict[str, str]] = {}
    for row in rows:
        if row["metric"] not in ("stability", "permutation_p"):
            arms.setdefault(
                (MARKER_SETS[row["markers"]], row["classifier"], f"{row['size']:,}"), {}
            )[row["metric"]] = with_interval(row)
    metrics = list(next(iter(arms.values())))
    cells = [
        [
            "markers",
            "classifier",
            "size",
            *(METRIC_NAMES.get(name, name.replace("_", " ")) for name in metrics),
        ],
        *([*arm, *(figures.get(name, "") for name in metrics)] for arm, figures in arms.items()),
    ]
    if len(metrics) > 2 and len(arms) <= _MOST_COLUMNS:
        cells = [list(column) for column in zip(*cells, strict=True)]
    return TextTable(cells[0], cells[1:])


def target_sentence(target: dict[str, Any]) -> str:
    wanted = f"{target['accuracy']:.1%} {_TARGETS[target['for']]}"
    if target["size"]:
        return f"The smallest size whose lower bound reaches {wanted} is {target['size']:,}."
    return (
        f"No size reaches {wanted}: the best lower bound is {target['best_low']:.1%}. "
        "More markers, or more samples, may."
    )


def merges_sentence(merged: dict[str, Any], rows: list[dict[str, Any]]) -> str:
    """`rows` give each class's suggested parent."""
    groups = [
        name
        for name, size in Counter(row["suggested_parent"] for row in rows).most_common()
        if size > 1
    ]
    more = len(groups) - _MERGES_NAMED
    named = "; ".join(groups[:_MERGES_NAMED]) + f"; and {more:,} more" * (more > 0)
    return (
        f"These classes are confused enough to report as one: {named}. That would leave "
        f"{merged['parents']:,} parents, with an accuracy of {with_interval(merged)}; "
        f"the largest has {merged['largest']:.0%} of the samples. "
        "To score and call at both levels, give the labels a column named parent."
    )
