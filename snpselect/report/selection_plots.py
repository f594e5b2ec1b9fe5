"""Plots of how markers were chosen. Most take each run's `details`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from snpselect.report.figures import BLUE, GREY, RED, class_style, short, styled
from snpselect.report.grids import span

Details = Sequence[Mapping[str, Any]]


@styled
def cut_plot(runs: Details) -> Figure:
    figure = Figure(figsize=(7.5, 3.8))
    axes = figure.subplots()
    kept = [run["kept"] for run in runs]
    for number, run in enumerate(runs):
        curve = run["curve"]
        alpha = 1 if len(runs) == 1 else 0.5
        axes.plot(
            curve["rank"],
            curve["score"],
            color=BLUE,
            alpha=alpha,
            lw=1.2,
            label=None if number else "score",
        )
        axes.axvline(
            run["kept"],
            color=RED,
            alpha=alpha,
            lw=1,
            label=None if number else f"cut: {span(kept)} kept",
        )
        if window := run.get("window"):
            ends = [curve["score"][0], np.interp(window, curve["rank"], curve["score"])]
            axes.plot(
                [1, window],
                ends,
                color=GREY,
                ls="--",
                lw=0.8,
                alpha=alpha,
                label=None if number else f"chord over the best {window:,}",
            )
    if bars := [run["bar"] for run in runs if run.get("bar")]:
        axes.axhline(np.mean(bars), color=GREY, ls="--", lw=0.8, label="mean gain in the window")
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set_ylim(bottom=min(bars) / 10)
    axes.set(
        xlabel="rank",
        ylabel="gain given those above" if bars else "score",
        title=(
            "The ranking and its cut "
            f"({runs[0]['method']}{(f', {len(runs)} runs' if len(runs) > 1 else '')})"
        ),
    )
    axes.legend()
    return figure


@styled
def history_plot(searches: Mapping[str, Details]) -> Figure:
    """Thin lines are runs, and thick ones their mean; a run that stopped keeps its last value."""
    figure = Figure(figsize=(9, 3.6 + 0.2 * (len(searches) // 4)))
    cost_axes, size_axes = figure.subplots(1, 2)
    lines = []
    for number, runs in enumerate(searches.values()):
        histories = [run["history"] for run in runs if "history" in run]
        style = class_style(number)
        length = max((len(history["size"]) for history in histories), default=1)
        for axes, curves in (
            (cost_axes, [1 - np.array(h["best_fitness"]) for h in histories]),
            (size_axes, [h["size"] for h in histories]),
        ):
            for curve in curves if len(searches) <= 2 else ():
                axes.plot(curve, color=style["color"], alpha=0.25, lw=0.8)
            padded = [np.pad(curve, (0, length - len(curve)), "edge") for curve in curves]
            mean = np.mean(padded, axis=0) if curves else np.empty(0)
            [line] = axes.plot(mean, lw=2, markevery=max(1, length // 8), ms=5, **style)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        lines.append(line)
    cost_axes.set(
        xlabel="generation",
        ylabel="lowest cost (1 − fitness)",
        title="Cost, on the search's own samples",
    )
    size_axes.set(xlabel="generation", ylabel="markers", title="Size of the best subset")
    figure.legend(lines, [short(name) for name in searches], loc="outside lower center", ncols=4)
    return figure


@styled
def frequency_plot(
    frequencies: Sequence[float],
    markers: Sequence[int],
    bar: float | None,
    among: str,
    kept: Sequence[int] | None = None,
) -> Figure:
    """`kept` is how many were kept at each frequency, if not all from the `bar` on."""
    figure = Figure(figsize=(7.5, 3.4))
    axes = figure.subplots()
    levels = np.array(frequencies)
    passing = levels >= (bar or 0) - 1e-9
    width = 0.8 * np.diff(levels).min(initial=0.1)
    bars = axes.bar(levels, markers, width, color="#c4c4c4")
    label = f"kept: {sum(kept):,}" if kept else None
    axes.bar(levels, kept or passing * markers, width, color=BLUE, label=label)
    if len(levels) <= 20:
        axes.bar_label(bars, fmt="{:,.0f}")
    if bar:
        axes.axvline(
            min(levels[passing], default=bar) - width / 1.6,
            color=RED,
            lw=1,
            label=f"kept from {bar:.0%}",
        )
    if bar or kept:
        axes.legend(loc="upper right")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.margins(y=0.2)
    axes.set_xlim(-0.06, 1.06)
    axes.set(
        xlabel=f"share of {among} that chose the marker",
        ylabel="markers",
        title="Selection frequency",
    )
    return figure
