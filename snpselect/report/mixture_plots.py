"""Mixtures' proportions, and the bias and error of those made from held-out samples."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from snpselect.core.messages import counted
from snpselect.report.figures import BLUE, GREY, ORANGE, class_style, short, styled
from snpselect.report.mixture_words import (
    LEVELS,
    WORTH_NAMING,
    Rows,
    by_key,
    coarsest_trials,
    largest,
)

_MOST_CLASSES = 25
# More mixtures than this are shown as a grid of shades.
_MOST_SIDE_BY_SIDE = 6
_MOST_NAMED = 80
_ROW_INCHES = 0.2


@styled
def mixture_plot(rows: Rows) -> Figure:
    """A panel for each level, with its largest classes."""
    rows = [row for row in rows if row["proportion"] is not None]
    levels = by_key(rows, "level")
    mixtures = list(by_key(rows, "mixture"))
    shown = {level: largest(own, _MOST_CLASSES) for level, own in levels.items()}
    tallest = max(map(len, shown.values()), default=1)
    if len(mixtures) > _MOST_SIDE_BY_SIDE:
        heights = [len(names) + 2 for names in shown.values()]
        width = 4 + 0.17 * min(len(mixtures), _MOST_NAMED)
        figure = Figure(figsize=(max(width, 7), 1.5 + _ROW_INCHES * sum(heights)))
        panels = figure.subplots(len(levels), sharex=True, squeeze=False, height_ratios=heights)
        draw = _shades
    else:
        height = 1.6 + tallest * (_ROW_INCHES + 0.06 * len(mixtures))
        figure = Figure(figsize=(1 + 5 * max(len(levels), 1.3), height))
        panels = figure.subplots(1, max(len(levels), 1), squeeze=False)
        draw = _intervals
    for axes, (level, own) in zip(panels.flat, levels.items(), strict=False):
        by_class = by_key(own, "class")
        figures = [
            [[row[key] for key in ("proportion", "low", "high")] for row in by_class[name]]
            for name in shown[level]
        ]
        draw(axes, np.array(figures).reshape(-1, len(mixtures), 3), mixtures)
        others = len(by_class) - len(shown[level])
        smaller = f"under {WORTH_NAMING:.0%}" if len(shown[level]) < _MOST_CLASSES else "smaller"
        axes.set_title(f"By {LEVELS[level]}" + f" ({others:,} more are {smaller})" * (others > 0))
        axes.set_yticks(range(len(shown[level])), map(short, shown[level]))
    if not rows:
        panels[0, 0].set_title("No sample fits the model's classes")
    elif draw is _intervals:
        sizes = {row["mixture"]: row["samples"] for row in rows}
        names = [f"{short(name)} ({counted(sizes[name], 'sample')})" for name in mixtures]
        handles = panels[0, 0].get_lines()[: len(names)]
        figure.legend(handles, names, loc="outside lower center", ncols=min(len(names), 3))
    return figure


def _intervals(axes: Axes, figures: np.ndarray, mixtures: list[str]) -> None:
    """`figures` are classes × mixtures × (proportion, low, high)."""
    for at in range(len(mixtures)):
        places = np.arange(len(figures)) + 0.7 * (at - (len(mixtures) - 1) / 2) / len(mixtures)
        proportion, low, high = figures[:, at].T
        style = class_style(at)
        axes.hlines(places, low, high, color=style["color"], lw=1.5)
        axes.plot(proportion, places, ls="", ms=4.5, clip_on=False, **style)
    axes.set_xlim(left=0)
    axes.set(ylim=(len(figures) - 0.5, -0.5), xlabel="proportion, with its 95% interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", color="#eeeeee")


def _shades(axes: Axes, figures: np.ndarray, mixtures: list[str]) -> None:
    image = axes.imshow(
        figures[:, :, 0], cmap="Blues", vmin=0, aspect="auto", interpolation="nearest"
    )
    step = -(-len(mixtures) // _MOST_NAMED)
    axes.set_xticks(
        range(0, len(mixtures), step), map(short, mixtures[::step]), rotation=90, size=8
    )
    axes.figure.colorbar(image, ax=axes, format=PercentFormatter(1), label="proportion")


@styled
def trials_plot(rows: Rows) -> Figure:
    level, kinds = coarsest_trials(rows)
    classes = [row["class"] for row in kinds["mixed"]]
    figure = Figure(figsize=(8.5, 1.7 + _ROW_INCHES * len(classes)))
    alone, mixed = figure.subplots(1, 2, sharey=True)
    pure = kinds["pure"]
    places = [classes.index(row["class"]) for row in pure]
    alone.barh(places, [row["estimate"] for row in pure], color=BLUE, height=0.7)
    alone.set(title=f"A batch of one {LEVELS[level]} alone", xlabel="its estimate", xlim=(0, 1))
    bias, error = (np.array([row[key] for row in kinds["mixed"]]) for key in ("bias", "error"))
    mixed.hlines(
        range(len(classes)), -error, error, color="#cccccc", lw=5, label="root mean square error"
    )
    mixed.plot(bias, range(len(classes)), "o", color=ORANGE, ms=4.5, label="bias")
    mixed.axvline(0, color=GREY, lw=0.8)
    mixed.set(title="Mixed batches", xlabel="estimate less truth")
    for axes in (alone, mixed):
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(axis="y", length=0)
    alone.set_yticks(range(len(classes)), map(short, classes))
    alone.set_ylim(len(classes) - 0.5, -0.5)
    figure.legend(loc="outside lower right", ncols=2)
    return figure
