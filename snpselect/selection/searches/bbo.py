"""How islands lend each other their bits."""

import numpy as np

from snpselect.core.arrays import Bools
from snpselect.selection.searches.search import flip_bits


def migrate(
    migration: float,
    mutation_rate: float,
    ranked: Bools,
    density: float,
    random: np.random.Generator,
) -> Bools:
    """Each bit immigrates with probability rank / n, from an island drawn by emigration rate."""
    count = len(ranked)
    immigration = np.arange(1, count + 1, dtype=np.float32) / count
    emigration = 1 - immigration
    # Drawing a donor and copying its bit is a coin toss weighted by the donors that have it.
    offered = emigration @ ranked / emigration.sum()
    rate = (immigration * (random.random(count) < migration))[:, None]
    chance = rate * offered + (1 - rate) * ranked
    islands = random.random(ranked.shape, np.float32) < chance
    flip_bits(islands, mutation_rate, density, random)
    return np.asarray(islands)
