"""Where a panel's markers lie, on whole chromosomes."""

from collections import defaultdict
from collections.abc import Mapping

import pyarrow as pa
from matplotlib.figure import Figure

from snpselect.core.markers import UNPLACED, column_or_none, plain_chromosome
from snpselect.core.messages import counted
from snpselect.io.exports import chromosome_order
from snpselect.report.figures import BLUE, GREY, short, styled

_MOST_CHROMOSOMES = 45
# A sequence with no marker is a scaffold, and not drawn, if it is under this share of the longest.
_SHORTEST_EMPTY = 0.01


@styled
def genome_plot(markers: pa.Table, ends: Mapping[str, int]) -> Figure:
    """`ends` has each chromosome's last position in the data, where that is known."""
    lengths = {plain_chromosome(name): end for name, end in ends.items()}
    names = {plain_chromosome(name): name for name in ends}
    places = defaultdict(list)
    columns = (column_or_none(markers, name) for name in ("chromosome", "position"))
    for name, position in zip(*columns, strict=True):
        if position and (key := plain_chromosome(name)) not in UNPLACED:
            places[key].append(position / 1e6)
            lengths[key] = max(lengths.get(key, 0), position)
            names.setdefault(key, name)
    shortest = _SHORTEST_EMPTY * max(lengths.values(), default=0)
    keys = [key for key in lengths if key in places or lengths[key] >= shortest]
    keys.sort(key=lambda key: (-len(places.get(key, ())), -lengths[key]))
    keys = sorted(keys[:_MOST_CHROMOSOMES], key=chromosome_order)

    figure = Figure(figsize=(7.5, 1.3 + 0.19 * len(keys)))
    axes = figure.subplots()
    for row, key in enumerate(keys):
        length = lengths[key] / 1e6
        axes.plot([0, length], [row, row], color="#dddddd", lw=4, solid_capstyle="butt")
        axes.plot(places[key], [row] * len(places[key]), "|", color=BLUE, ms=8, mew=1.3)
        count = str(len(places[key]))
        axes.annotate(
            count,
            (length, row),
            (5, 0),
            textcoords="offset points",
            va="center",
            size=8,
            color=GREY,
        )
    axes.set_yticks(range(len(keys)), [short(names[key]) for key in keys])
    title = "The panel along the genome, with each chromosome's count"
    if hidden := len(markers) - sum(len(places[key]) for key in keys):
        title += f"\n{counted(hidden, 'marker')} with no position, or on small sequences, not drawn"
    axes.set(ylim=(len(keys) - 0.4, -0.6), xlabel="position (Mb)", ylabel="chromosome", title=title)
    return figure
