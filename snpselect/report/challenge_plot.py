"""Each class's statuses under each challenge."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from snpselect.report.challenge_words import NAMES, Rows, by_challenge
from snpselect.report.figures import BLACK, BLUE, GREEN, RED, SKY, short, styled

_COLOURS = {
    "wrongly assigned": RED,
    "rightly assigned": GREEN,
    "right parent only": "#9fdcc8",
    "uncertain": "#d5d5d5",
    "crossbred": BLUE,
    "unknown": SKY,
    "low call rate": BLACK,
}


@styled
def challenge_plot(rows: Rows) -> Figure:
    groups = by_challenge(rows)
    classes = sorted({row["class"] for row in rows})
    figure = Figure(figsize=(2.2 + 1.8 * max(len(groups), 2), 1.6 + 0.19 * len(classes)))
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, (kind, own) in zip(panels, groups.items(), strict=True):
        places = [classes.index(row["class"]) for row in own]
        left = np.zeros(len(own))
        for shares, colour in zip(
            np.array(list(map(_shares, own))).T, _COLOURS.values(), strict=True
        ):
            axes.barh(places, shares, left=left, color=colour, height=0.8)
            left += shares
        axes.set(title=NAMES[kind], xlim=(0, 1), xticks=[0, 0.5, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(classes)), map(short, classes))
    panels[0].set_ylim(len(classes) - 0.5, -0.5)
    has_parents = any(row["assigned_parent"] for row in rows)
    named = [name for name in _COLOURS if has_parents or "parent" not in name]
    swatches = [Patch(color=_COLOURS[name], label=name) for name in named]
    figure.legend(handles=swatches, loc="outside lower center", ncols=3)
    return figure


def _shares(row: dict[str, Any]) -> list[float]:
    """In the order of the colours."""
    return [
        row["wrongly_assigned"] + row["wrong_parent"],
        row["assigned"] - row["wrongly_assigned"],
        row["assigned_parent"] - row["wrong_parent"],
        *(row[key] for key in ("uncertain", "crossbred", "unknown", "low_call_rate")),
    ]
