"""`bbo`: biogeography-based optimisation, in which good islands lend their bits to poor ones."""

from collections.abc import Sequence

import numpy as np

from snpselect.data.arrays import Bools
from snpselect.data.dataset import Dataset
from snpselect.data.selection import Selection
from snpselect.settings.context import Context
from snpselect.settings.steps import BboSettings
from snpselect.steps.search import Strategy, flip_bits, search


def bbo(
    dataset: Dataset, upstream: Sequence[Selection], settings: BboSettings, context: Context
) -> Selection:
    return search(dataset, upstream, settings, Strategy("bbo", 0.5, migrate), context)


def migrate(
    ranked: Bools, settings: BboSettings, density: float, random: np.random.Generator
) -> Bools:
    """Each bit immigrates with probability rank / n, from an island drawn by emigration rate."""
    count = len(ranked)
    immigration = np.arange(1, count + 1, dtype=np.float32) / count
    emigration = 1 - immigration
    # Drawing a donor and copying its bit is a coin toss weighted by the donors that have it.
    offered = emigration @ ranked / emigration.sum()
    rate = (immigration * (random.random(count) < settings.migration))[:, None]
    chance = rate * offered + (1 - rate) * ranked
    islands = random.random(ranked.shape, np.float32) < chance
    flip_bits(islands, settings.mutation_rate, density, random)
    return np.asarray(islands)
