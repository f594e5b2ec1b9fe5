"""A search's first generation, and the sizes that every generation keeps to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Bools, Ints

# A shorter head is too easily the fittest by luck. A search may still go below it.
_SHORTEST_HEAD = 10


class Sizes(NamedTuple):
    least: int
    most: int


def random_start(count: int, bits: int, density: float, random: np.random.Generator) -> Bools:
    return random.random((count, bits), np.float32) < density


def heads(order: Ints, sizes: Sizes) -> list[Ints]:
    """The longest that is allowed, half of that, and so on."""
    found = [order[: sizes.most]]
    while (length := len(found[-1]) // 2) >= max(sizes.least, _SHORTEST_HEAD):
        found.append(order[:length])
    return found


def ranked_start(
    count: int, order: Ints, density: float, seeds: Sequence[Ints], random: np.random.Generator
) -> Bools:
    """The `seeds` as they are, and subsets in which the better ranked are more often found.

    `order` has every candidate's position, best first.
    """
    below = 1 - (np.argsort(order) + 0.5) / len(order)
    # The mean of this power is the density.
    chances = below ** (1 / density - 1)
    population = random.random((count, len(order)), np.float32) < chances
    for subset, seed in zip(population, seeds, strict=False):
        subset[:] = False
        subset[seed] = True
    return population


def resized(population: Bools, sizes: Sizes, random: np.random.Generator) -> Bools:
    """Random markers leave the subsets that are too large, and join those that are too small."""
    counts = np.count_nonzero(population, axis=1)
    for row in np.flatnonzero(counts > sizes.most):
        chosen = np.flatnonzero(population[row])
        population[row, random.choice(chosen, len(chosen) - sizes.most, replace=False)] = False
    for row in np.flatnonzero(counts < sizes.least):
        # Those that other subsets have are likelier to be of use.
        offered = population.sum(axis=0) + 1 / population.shape[1]
        turns = np.where(population[row], np.inf, random.exponential(1 / offered))
        wanted = sizes.least - counts[row]
        population[row, np.argpartition(turns, wanted - 1)[:wanted]] = True
    return population
