"""Samples on two principal components, with each class told apart by its look or its name."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from snpselect.core.arrays import Floats, Texts
from snpselect.core.markers import numbers
from snpselect.core.messages import by_number, counted
from snpselect.core.result import Result
from snpselect.report.figures import BLACK, class_style, short, styled

# More looks than this can't be matched to a legend by eye.
_MOST_IN_A_LEGEND = 14
# More names than this would hide the points, so the largest classes get them.
_MOST_NAMED = 100
_NAME_POINTS = 7.5
# In sizes of the font: a letter's width, and a line's height.
_LETTER = 0.62
_LINE = 1.6
_NAME_BOX = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.85, "linewidth": 0.9}
_PLACES_TRIED = 1200
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@styled
def pca_plot(result: Result) -> Figure:
    """Many classes are shown by parent or, if there are many of those too, named in place."""
    table = result.table
    groups = numbers(table["label"].fill_null(""))
    by_parent = "parent" in table.column_names and len(set(groups)) > _MOST_IN_A_LEGEND
    if by_parent:
        groups = numbers(table["parent"].fill_null(""))
    names = sorted(set(groups), key=by_number)
    shown = [short(name) or "no label" for name in names]
    in_place = len(names) > _MOST_IN_A_LEGEND
    sets = numbers(table["markers"])
    points = np.array([numbers(table[name]) for name in ("PC1", "PC2")])

    count = len(result.about)
    width = 9.5 if in_place else 5 * count + 1
    columns = max(1, int(width / (0.7 + 0.075 * max(map(len, shown)))))
    height = 6.5 * count if in_place else 4.6 + 0.2 * (by_parent - (-len(names) // columns))
    figure = Figure(figsize=(width, height))
    panels = figure.subplots(*((count, 1) if in_place else (1, count)), squeeze=False).ravel()
    for axes, (markers, about) in zip(panels, result.about.items(), strict=True):
        size = 4.5 if (sets == markers).sum() < 1500 else 2.5
        handles = _scatter(axes, points[:, sets == markers], groups[sets == markers], names, size)
        first, second = about["explained"][:2]
        title = f"{markers.capitalize()}: {counted(about['size'], 'marker')}"
        axes.set(xlabel=f"PC1 ({first:.1%})", ylabel=f"PC2 ({second:.1%})")
        axes.set_title(title + ", by parent" * by_parent)
        axes.margins(0.12 if in_place else 0.05)
    if in_place:
        # Names are placed by their size on the page, so the layout has to be final.
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        for axes, markers in zip(panels, result.about, strict=True):
            _name_in_place(axes, points[:, sets == markers], groups[sets == markers], names)
    else:
        spacing = {"markerscale": 7 / size, "columnspacing": 1, "handletextpad": 0.2}
        figure.legend(handles, shown, loc="outside lower center", ncols=columns, **spacing)
    return figure


def _scatter(
    axes: Axes, points: Floats, groups: Texts, names: list[str], size: float
) -> list[Artist]:
    looks = [class_style(at) for at in range(len(names))]
    unlabelled = {"color": "#bbbbbb", "marker": ".", "zorder": 1}
    return [
        axes.plot(
            *points[:, groups == name],
            ls="",
            ms=size,
            alpha=0.8,
            mew=0.7,
            **(look if name else unlabelled),
        )[0]
        for name, look in zip(names, looks, strict=True)
    ]


def _name_in_place(axes: Axes, points: Floats, groups: Texts, names: list[str]) -> None:
    """Each name goes to the free place nearest its class's middle, with a line back to that."""
    to_points = 72 / axes.figure.dpi
    frame = axes.get_window_extent().get_points() * to_points
    turns = np.arange(_PLACES_TRIED)
    directions = np.column_stack([np.cos(turns * _GOLDEN_ANGLE), np.sin(turns * _GOLDEN_ANGLE)])
    offsets = _NAME_POINTS * np.sqrt(turns)[:, None] * directions
    taken = np.empty((0, 2, 2))
    largest = sorted(filter(None, names), key=lambda name: -np.count_nonzero(groups == name))
    for name in largest[:_MOST_NAMED]:
        middle = np.median(points[:, groups == name], axis=1)
        half = np.array([_LETTER * len(short(name)) + 1, _LINE]) * _NAME_POINTS / 2
        centres = axes.transData.transform(middle) * to_points + offsets
        inside = ((centres - half >= frame[0]) & (centres + half <= frame[1])).all(axis=1)
        overlaps = (np.abs(centres[:, None] - taken[:, 0]) < half + taken[:, 1]).all(axis=2)
        at = int((inside & ~overlaps.any(axis=1)).argmax())
        taken = np.append(taken, [[centres[at], half]], axis=0)
        axes.annotate(
            short(name),
            tuple(middle),
            tuple(offsets[at]),
            textcoords="offset points",
            ha="center",
            va="center",
            size=_NAME_POINTS,
            color=BLACK,
            bbox=_NAME_BOX | {"edgecolor": class_style(names.index(name))["color"]},
            arrowprops={"arrowstyle": "-", "color": BLACK, "lw": 0.5, "shrinkA": 0, "shrinkB": 0},
        )
