"""Plots of accuracy, confusion and principal components."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from snpselect.core.markers import numbers
from snpselect.core.messages import counted
from snpselect.core.parents import Parents
from snpselect.core.result import Result
from snpselect.report.batch_words import batch_clause, is_confounded, no_headline
from snpselect.report.figures import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    class_style,
    short,
    styled,
)
from snpselect.report.grids import MARKER_SETS

_LOOKS = {"selected": (BLUE, "o", "-"), "top": (ORANGE, "s", "--"), "random": (GREEN, "^", ":")}
_MOST_NUMBERED_CLASSES = 45
_GUIDE_EVERY = 5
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


def confusion_counts(result: Result, table: str = "confusion") -> tuple[list[str], np.ndarray]:
    """Of the first classifier: true classes × calls."""
    rows = result.rows(table, classifier=result.rows()[0]["classifier"])
    names = list(dict.fromkeys(row["label"] for row in rows))
    return names, np.array([row["count"] for row in rows]).reshape(len(names), -1)


@styled
def confusion_plot(result: Result, table: str = "confusion") -> Figure:
    """Classes of one parent are side by side, between lines."""
    names, counts = confusion_counts(result, table)
    edges = list(range(_GUIDE_EVERY, len(names), _GUIDE_EVERY)) if len(names) > 15 else []
    if table == "confusion" and "parents" in result.about:
        parent_of = {row["class"]: row["parent"] for row in result.rows("classes")}
        parents = Parents.named([parent_of[name] for name in names])
        order = np.argsort(parents.codes, kind="stable")
        names = [names[code] for code in order]
        counts = counts[np.ix_(order, order)]
        edges = parents.sizes.cumsum()[:-1].tolist()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    labels = [short(name) for name in names]
    side = min(2.6 + 0.19 * len(names), 20) + 0.07 * max(map(len, labels))
    figure = Figure(figsize=(side + 1.2, side))
    size = 9 if len(names) <= 15 else 7 if len(names) <= 100 else 3
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(
        *np.nonzero(counts * (len(names) <= _MOST_NUMBERED_CLASSES)), strict=True
    ):
        colour = "white" if shares[row, column] > 0.55 else BLACK
        axes.text(
            column,
            row,
            counts[row, column],
            ha="center",
            va="center",
            size=size - 1.5 * (counts[row, column] > 99),
            color=colour,
        )
    axes.set_xticks(range(len(names)), labels, rotation=90, size=size)
    axes.set_yticks(range(len(names)), labels, size=size)
    for edge in edges:
        axes.axhline(edge - 0.5, color="#cccccc", lw=0.5)
        axes.axvline(edge - 0.5, color="#cccccc", lw=0.5)
    several = ", over all runs and repeats" if counts.sum() > result.about["samples"] else ""
    truth = "true class" if table == "confusion" else "true parent"
    axes.set(xlabel="called", ylabel=truth, title=f"Held-out calls{several}")
    figure.colorbar(image, shrink=0.6, format=PercentFormatter(1), label=f"share of the {truth}")
    return figure


@styled
def pca_plot(result: Result) -> Figure:
    labels = numbers(result.table["label"].fill_null(""))
    sets = numbers(result.table["markers"])
    names = sorted(set(labels))
    points = np.array([numbers(result.table[name]) for name in ("PC1", "PC2")])
    shown = [short(name) or "no label" for name in names]
    width = 5 * len(result.about) + 1
    columns = max(1, int(width / (0.7 + 0.075 * max(map(len, shown)))))
    figure = Figure(figsize=(width, 4.6 + 0.2 * -(-len(names) // columns)))
    for axes, (markers, about) in zip(
        figure.subplots(1, len(result.about), squeeze=False)[0], result.about.items(), strict=True
    ):
        size = 4.5 if (sets == markers).sum() < 1500 else 2.5
        handles = [
            axes.plot(
                *points[:, (sets == markers) & (labels == name)],
                ls="",
                ms=size,
                alpha=0.8,
                mew=0,
                **(class_style(at) if name else {"color": "#bbbbbb", "marker": "."}),
            )[0]
            for at, name in enumerate(names)
        ]
        first, second = about["explained"][:2]
        axes.set(
            xlabel=f"PC1 ({first:.1%})",
            ylabel=f"PC2 ({second:.1%})",
            title=f"{markers.capitalize()}: {counted(about['size'], 'marker')}",
        )
    figure.legend(
        handles,
        shown,
        loc="outside lower center",
        ncols=columns,
        markerscale=7 / size,
        columnspacing=1,
        handletextpad=0.2,
    )
    return figure
