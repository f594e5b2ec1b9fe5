"""Plots of accuracy."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from snpselect.core.result import Result
from snpselect.report.batch_words import batch_clause, is_confounded, no_headline
from snpselect.report.figures import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    short,
    styled,
)
from snpselect.report.grids import MARKER_SETS

_LOOKS = {"selected": (BLUE, "o", "-"), "top": (ORANGE, "s", "--"), "random": (GREEN, "^", ":")}
_CHANCE_LINE: dict[str, Any] = {"color": GREY, "ls": (0, (2, 3)), "lw": 1}


@styled
def accuracy_plot(result: Result) -> Figure:
    """The curve by size if there is one, or else the selection beside its baselines."""
    levels = {"accuracy": ""}
    if "parents" in result.about:
        levels = {"accuracy": ", by class", "parent_accuracy": ", by parent"}
    if is_confounded(result.about):
        return _message(no_headline(result))
    if "curve" not in result.extras:
        rows = [row for metric in levels for row in result.rows(metric=metric)]
        names = [
            f"{MARKER_SETS[row['markers']]}, {row['classifier']}{levels[row['metric']]}"
            for row in rows
        ]
        chosen = [row["markers"] == "selected" for row in rows]
        return _intervals(names, rows, "value", chosen, result.about)
    figure = Figure(figsize=(4.5 + 3 * len(levels), 4.7))
    panels = figure.subplots(1, len(levels), squeeze=False, sharey=True)[0]
    for axes, (metric, level) in zip(panels, levels.items(), strict=True):
        _curve(axes, result, metric, level)
    panels[0].set_ylim(top=min(panels[0].get_ylim()[1], 1.01))
    panels[0].set_ylabel(f"{result.about['protocol']} accuracy{batch_clause(result.about)}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _curve(axes: Axes, result: Result, metric: str, level: str) -> None:
    classifier = result.rows()[0]["classifier"]
    for markers, (colour, shape, dashes) in _LOOKS.items():
        if points := result.rows("curve", markers=markers, classifier=classifier, metric=metric):
            size, value, low, high = np.array(
                [[point[key] for point in points] for key in ("size", "value", "low", "high")]
            )
            axes.plot(
                size, value, color=colour, marker=shape, ls=dashes, ms=5, label=MARKER_SETS[markers]
            )
            if markers == "selected":
                axes.fill_between(
                    size, low, high, color=colour, alpha=0.15, lw=0, label="its 95% interval"
                )
                axes.set_xscale("log")
                axes.set_xticks(size, [f"{each:,.0f}" for each in size])
    for row in result.rows(metric=metric, markers="all", classifier=classifier):
        axes.axhline(row["value"], color=BLACK, ls="-.", lw=1, label=f"all {row['size']:,} markers")
    if metric == "accuracy":
        axes.axhline(_chance(result.about), **_CHANCE_LINE, label="chance (largest class)")
    target = result.about.get("target")
    if target and (target["for"] == "parent") == (metric == "parent_accuracy"):
        axes.axhline(target["accuracy"], color=RED, lw=0.8, label="target")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="markers", title=f"Accuracy by panel size ({classifier}){level}")


@styled
def comparison_plot(result: Result) -> Figure:
    rows = result.rows()
    names = [f"{short(row['method'])}, {row['classifier']}" for row in rows]
    return _intervals(
        names,
        rows,
        "accuracy",
        [not row["method"].endswith(" markers") for row in rows],
        result.about,
    )


def _intervals(
    names: list[str],
    rows: list[dict[str, Any]],
    key: str,
    chosen: list[bool],
    about: dict[str, Any],
) -> Figure:
    figure = Figure(figsize=(7.5, 1.2 + 0.3 * len(rows)))
    axes = figure.subplots()
    for at, (row, own) in enumerate(zip(rows, chosen, strict=True)):
        axes.plot([row["low"], row["high"]], [at, at], color=BLUE if own else GREY, lw=1.5)
        axes.plot(row[key], at, "o" if own else "s", color=BLUE if own else GREY)
    sizes = axes.secondary_yaxis("right")
    sizes.set_yticks(range(len(rows)), [f"{row[key]:.1%} with {row['size']:,}" for row in rows])
    axes.set_yticks(range(len(rows)), names)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", color="#eeeeee")
    axes.axvline(_chance(about), **_CHANCE_LINE)
    axes.annotate(
        "chance",
        (_chance(about), 1),
        xycoords=("data", "axes fraction"),
        ha="center",
        va="bottom",
        color=GREY,
    )
    label = f"{about['protocol']} accuracy{batch_clause(about)}, with its 95% interval"
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=label)
    return figure


def _chance(about: dict[str, Any]) -> float:
    """The accuracy of always calling the largest class. Older results give only their classes."""
    return float(about["chance"]["accuracy"] if "chance" in about else 1 / about["classes"])


def _message(text: str) -> Figure:
    figure = Figure(figsize=(7.5, 1))
    figure.text(0.5, 0.5, text, ha="center", va="center", wrap=True)
    return figure
