"""How a genetic search breeds."""

import numpy as np

from snpselect.core.arrays import Bools
from snpselect.selection.searches.search import flip_bits, pick_bits


def breed(
    crossover: float,
    mutation_rate: float,
    biased: bool,
    ranked: Bools,
    density: float,
    random: np.random.Generator,
) -> Bools:
    count = len(ranked)
    # Of two entrants the better ranked wins.
    mothers, fathers = random.integers(count, size=(2, 2, count)).min(axis=0)
    from_father = random.integers(2, size=ranked.shape, dtype=bool)
    from_father[random.random(count) >= crossover] = False
    children = ranked[fathers] & from_father | ranked[mothers] & ~from_father
    if not biased:
        flip_bits(children, mutation_rate, density, random)
    else:
        picked = pick_bits(children, mutation_rate, random)
        children.flat[picked] = random.random(len(picked)) < density
    return children
