"""`ga`: a genetic search with tournaments, uniform crossover and either mutation."""

from collections.abc import Sequence

import numpy as np

from snpselect.data.arrays import Bools
from snpselect.data.dataset import Dataset
from snpselect.data.selection import Selection
from snpselect.settings.context import Context
from snpselect.settings.steps import GaSettings
from snpselect.steps.search import Strategy, flip_bits, pick_bits, search


def ga(
    dataset: Dataset, upstream: Sequence[Selection], settings: GaSettings, context: Context
) -> Selection:
    density = settings.pm if settings.mutation == "biased" else 0.5
    return search(dataset, upstream, settings, Strategy("ga", density, breed), context)


def breed(
    ranked: Bools, settings: GaSettings, density: float, random: np.random.Generator
) -> Bools:
    count = len(ranked)
    # Of two entrants the better ranked wins.
    mothers, fathers = random.integers(count, size=(2, 2, count)).min(axis=0)
    from_father = random.integers(2, size=ranked.shape, dtype=bool)
    from_father[random.random(count) >= settings.crossover] = False
    children = ranked[fathers] & from_father | ranked[mothers] & ~from_father
    if settings.mutation == "flip":
        flip_bits(children, settings.mutation_rate, density, random)
    else:
        picked = pick_bits(children, settings.mutation_rate, random)
        children.flat[picked] = random.random(len(picked)) < density
    return children
