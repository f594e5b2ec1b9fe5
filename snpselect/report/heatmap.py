"""The panel's genes in the training samples, class by class."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from snpselect.core.markers import numbers
from snpselect.core.result import Result
from snpselect.report.figures import BLACK, short, styled

# In standard deviations: where the colours end.
_FULL_COLOUR = 2.5
_MOST_LEVEL_NAMES = 4


@styled
def heatmap_plot(result: Result) -> Figure:
    """Genes are in the order of the class that they are highest in, and then of their effect."""
    table = result.extras["heatmap"]
    samples = int(numbers(table["column"]).max())
    z = numbers(table["z"].fill_null(np.nan)).reshape(-1, samples)
    effects = result.extras["effects"][: len(z)].to_pylist()
    order = sorted(
        range(len(z)),
        key=lambda at: (effects[at]["higher_in"] or "", -(effects[at]["effect"] or 0)),
    )
    names, starts = np.unique(numbers(table["label"])[:samples].astype(str), return_index=True)
    ends = np.append(starts[1:], samples)

    upright = len(names) > _MOST_LEVEL_NAMES
    figure = Figure(figsize=(9, 1.3 + upright + 0.18 * len(z)))
    axes = figure.subplots()
    colours = colormaps["RdBu_r"].with_extremes(bad="#bbbbbb")
    limits = Normalize(-_FULL_COLOUR, _FULL_COLOUR)
    image = axes.imshow(z[order], colours, limits, aspect="auto", interpolation="nearest")
    for start in starts[1:]:
        axes.axvline(start - 0.5, color=BLACK, lw=1)
    axes.set_xticks((starts + ends - 1) / 2, list(map(short, names)), rotation=90 * upright)
    axes.set_yticks(range(len(z)), [short(effects[at]["marker"]) for at in order], size=8)
    axes.tick_params(length=0)
    axes.set(title="The panel's expression, a column for each sample")
    figure.colorbar(image, shrink=0.8, label="standard deviations")
    return figure
