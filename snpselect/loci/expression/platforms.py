"""What another platform does to a sample's genes, on a log scale.

Each gene is shifted by its own amount, and the genes' usual levels are kept (as between arrays
and sequencing) or lost (as in ratios to a reference). docs/methods.md has the figures behind this.
"""

from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Floats

# A gene's shift has a part in standard deviations within classes, and one in those of the levels.
_SHIFT_BY_NOISE = 2.0
_SHIFT_BY_LEVELS = 0.5
# The standard deviation of a factor that is as often 0 as 1.
_LEVELS_LOST = 0.5
# A sample's overall level is as good as unknown: so many times a gene's shift.
_OVERALL_SHIFT = 3.0


class Platforms(NamedTuple):
    # The mean of the genes' usual levels, and the standard deviation of a gene's shift.
    level: float
    shift: float

    @classmethod
    def like(cls, levels: Floats, variance: float) -> Self:
        """From some genes' usual levels, and the typical gene's variance within classes."""
        squares = _SHIFT_BY_NOISE**2 * variance + _SHIFT_BY_LEVELS**2 * levels.var()
        return cls(float(levels.mean()), float(np.sqrt(squares)))

    def shared_shifts(self, levels: Floats) -> Floats:
        """Factors × genes: the standard deviations of what moves genes together."""
        overall = np.full(len(levels), _OVERALL_SHIFT * self.shift)
        return np.array([overall, _LEVELS_LOST * (levels - self.level)])

    def measured(
        self, values: Floats, levels: Floats, roughness: Floats | float, random: np.random.Generator
    ) -> Floats:
        """Samples × genes, each sample on a simulated platform of its own."""
        lost = random.integers(2, size=(len(values), 1))
        shifts = random.standard_normal(values.shape, np.float32) * (self.shift * roughness)
        return np.asarray(values - lost * levels + shifts, np.float32)
