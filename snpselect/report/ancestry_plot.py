"""The bar plot of ancestry fractions."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from snpselect.core.arrays import Ints, Texts, spread
from snpselect.core.messages import counted
from snpselect.core.result import Result
from snpselect.report.ancestry_view import AncestryView
from snpselect.report.figures import BLACK, COLOURS, short, styled

# More colours than this can't be told apart, so the smallest classes share one.
_MOST_COLOURS = 24
_OTHERS = "#dddddd"
_MOST_NAMED = 100
# In inches.
_WIDTH = 10
_NAME_WIDTH = 0.22
# About as many as the plot has pixels.
_MOST_BARS = 2000


@styled
def ancestry_plot(result: Result) -> Figure:
    """Samples are in order of label, and then of their main class."""
    view = AncestryView.of(result)
    figure = Figure(figsize=(_WIDTH, 4.4))
    axes = figure.subplots()
    order = _order(view)
    order = order[spread(len(order), _MOST_BARS)]
    title = f"Ancestry of {counted(len(view.samples), 'sample')}"
    axes.set(title=title + (f" ({len(order):,} shown)" if len(order) < len(view.samples) else ""))
    axes.set(xlim=(0, max(len(order), 1)), ylim=(0, 1), ylabel="fraction", xticks=[])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if not len(order):
        return figure

    fractions = view.fractions[order]
    coloured = np.sort(np.argsort(-fractions.sum(axis=0), kind="stable")[:_MOST_COLOURS])
    names = [short(view.classes[code]) for code in coloured]
    colours = _colours(len(names))
    tops = fractions[:, coloured].cumsum(axis=1)
    if others := len(view.classes) - len(names):
        names.append(counted(others, "other"))
        colours.append(_OTHERS)
        tops = np.column_stack([tops, np.ones(len(tops))])
    bottoms = np.column_stack([np.zeros(len(tops)), tops])
    edges = np.arange(len(order) + 1)
    bars = [
        axes.stairs(top, edges, baseline=bottom, fill=True, color=colour, lw=0)
        for top, bottom, colour in zip(tops.T, bottoms.T, colours, strict=False)
    ]
    if view.poor_fit.any():
        veil: Any = {"facecolor": "#ffffffbb", "edgecolor": BLACK, "hatch": "////", "lw": 0}
        bars.append(axes.stairs(view.poor_fit[order], edges, fill=True, **veil))
        names.append("poor fit")
    figure.legend(bars, names, loc="outside right upper", ncols=1 + len(names) // 16)
    _name_bars(axes, view.samples[order], None if view.labels is None else view.labels[order])
    return figure


def _order(view: AncestryView) -> Ints:
    main = view.fractions.argmax(axis=1)
    keys = [-view.fractions.max(axis=1), main, view.poor_fit]
    return np.lexsort(keys if view.labels is None else [*keys, view.labels.astype(str)])


def _colours(count: int) -> list[object]:
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    pairs = colormaps["tab20"](np.arange(20))
    return list(np.vstack([pairs[::2], pairs[1::2], colormaps["tab20b"]([0, 4, 8, 16])])[:count])


def _name_bars(axes: Axes, samples: Texts, labels: Texts | None) -> None:
    """By label if there are labels, or else by sample, where there is room."""
    keys = samples if labels is None else labels
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    if len(starts) > _MOST_NAMED:
        return
    ends = np.append(starts[1:], len(keys))
    axes.figure.set_figwidth(max(_WIDTH, _NAME_WIDTH * len(starts)))  # type: ignore[union-attr]
    axes.vlines(starts[1:], 0, 1, color="white", lw=1.2)
    axes.set_xticks((starts + ends) / 2, map(short, keys[starts]), rotation=90, fontsize=8)
    axes.tick_params(axis="x", length=0)
