"""Which classes are taken for which: the plot, the table and the sentence."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from snpselect.core.arrays import Floats, Ints, ratio
from snpselect.core.messages import counted
from snpselect.core.parents import Parents
from snpselect.core.result import Result
from snpselect.report.figures import BLACK, short, styled
from snpselect.report.grids import Summary, TextTable, percent

_MOST_NUMBERED_CLASSES = 45
_GUIDE_EVERY = 5
# Two classes are named if one of them gives the other a call in twenty.
_CONFUSED_SHARE = 0.05
_PAIRS_NAMED = 4


class Confusion(NamedTuple):
    names: list[str]
    # True classes × calls.
    counts: Ints

    @classmethod
    def of(cls, result: Result, table: str) -> Confusion:
        """Of the first classifier."""
        rows = result.rows(table, classifier=result.rows()[0]["classifier"])
        names = list(dict.fromkeys(row["label"] for row in rows))
        return cls(names, np.array([row["count"] for row in rows]).reshape(len(names), -1))

    @property
    def shares(self) -> Floats:
        """Of each true class's calls."""
        return ratio(self.counts, self.counts.sum(axis=1, keepdims=True))

    def confused_pairs(self) -> list[tuple[int, int]]:
        """The worst first, each with the class that is more often taken for the other first."""
        shares = self.shares
        ahead = (shares > shares.T) | np.triu(shares == shares.T, 1)
        pairs = [(int(a), int(b)) for a, b in np.argwhere(ahead & (shares >= _CONFUSED_SHARE))]
        return sorted(pairs, key=lambda pair: -shares[pair] - shares.T[pair])


def confused_sentence(result: Result, table: str, plural: str) -> str:
    confusion = Confusion.of(result, table)
    names = confusion.names
    shares = confusion.shares
    pairs = confusion.confused_pairs()
    if not pairs:
        return f"None of the {plural} is taken for another in {_CONFUSED_SHARE:.0%} of its calls."
    named = "; ".join(
        f"{shares[a, b]:.0%} of {names[a]} are called {names[b]}, and "
        f"{shares[b, a]:.0%} the other way"
        for a, b in pairs[:_PAIRS_NAMED]
    )
    more = len(pairs) - _PAIRS_NAMED
    lead = "Still confused" if table == "confusion" else "Parents still confused"
    return f"{lead}: {named}." + f" The table below has {counted(more, 'more pair')}." * (more > 0)


def confusion_table(result: Result, table: str) -> Summary:
    confusion = Confusion.of(result, table)
    names = confusion.names
    shares = confusion.shares
    rows = [
        [names[a], names[b], percent(shares[a, b]), percent(shares[b, a])]
        for a, b in confusion.confused_pairs()
    ]
    header = ["first", "second", "first called second", "second called first"]
    return [TextTable(header, rows)] if rows else []


def side_by_side(swaps: Floats) -> Ints:
    """An order in which those that swap most are neighbours. `swaps` is symmetric."""
    from scipy.cluster import hierarchy

    apart = (swaps.max() - swaps)[np.triu_indices(len(swaps), 1)]
    if len(swaps) < 3 or not np.ptp(apart):
        return np.arange(len(swaps))
    tree = hierarchy.linkage(apart, "average", optimal_ordering=True)
    return np.asarray(hierarchy.leaves_list(tree))


def _by_parent(swaps: Floats, parents: Parents) -> tuple[Ints, list[int]]:
    """The classes' order, and where each parent but the last ends in it."""
    members = [np.flatnonzero(parents.codes == code) for code in range(len(parents.names))]
    between = parents.reduce(np.maximum, parents.reduce(np.maximum, swaps).T)
    ordered = [members[code] for code in side_by_side(between)]
    order = np.concatenate([own[side_by_side(swaps[np.ix_(own, own)])] for own in ordered])
    return order, np.cumsum(list(map(len, ordered)))[:-1].tolist()


@styled
def confusion_plot(result: Result, table: str = "confusion") -> Figure:
    """Confused classes are side by side, and those of one parent between lines."""
    confusion = Confusion.of(result, table)
    names = confusion.names
    swaps = confusion.shares + confusion.shares.T
    np.fill_diagonal(swaps, 0)
    if table == "confusion" and "parents" in result.about:
        parent_of = {row["class"]: row["parent"] for row in result.rows("classes")}
        order, edges = _by_parent(swaps, Parents.named([parent_of[name] for name in names]))
    else:
        order = side_by_side(swaps)
        edges = list(range(_GUIDE_EVERY, len(names), _GUIDE_EVERY)) if len(names) > 15 else []
    counts = confusion.counts[np.ix_(order, order)]
    shares = confusion.shares[np.ix_(order, order)]
    labels = [short(names[code]) for code in order]

    side = min(3 + 0.17 * len(names), 20) + 0.07 * max(map(len, labels))
    figure = Figure(figsize=(side + 1.2, side), layout="compressed")
    size = 9 if len(names) <= 15 else 8 if len(names) <= 100 else 3
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts * (len(names) <= _MOST_NUMBERED_CLASSES)):
        count = counts[row, column]
        colour = "white" if shares[row, column] > 0.55 else BLACK
        own_size = size - (len(names) > 15) - 1.5 * (count > 99)
        axes.text(column, row, count, ha="center", va="center", size=own_size, color=colour)
    axes.set_xticks(range(len(names)), labels, rotation=90, size=size)
    axes.set_yticks(range(len(names)), labels, size=size)
    for edge in edges:
        axes.axhline(edge - 0.5, color="#cccccc", lw=0.5)
        axes.axvline(edge - 0.5, color="#cccccc", lw=0.5)
    several = ", over all runs and repeats" if counts.sum() > result.about["samples"] else ""
    truth = "true class" if table == "confusion" else "true parent"
    axes.set(xlabel="called", ylabel=truth)
    figure.suptitle(f"Held-out calls{several}", size=10.5)
    figure.colorbar(image, shrink=0.6, format=PercentFormatter(1), label=f"share of the {truth}")
    return figure
