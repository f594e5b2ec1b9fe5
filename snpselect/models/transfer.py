"""Probabilities for samples that are not on the training scale, and so are read by their order."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints
from snpselect.core.stored import Plain, Section
from snpselect.models.calibration import Calibration
from snpselect.models.gene_order import Reading
from snpselect.models.model_checks import check_calibration

# How a sample's values were taken.
SCALES = ("training", "same_order", "other_platform", "reversed", "adjusted")
# Before a sample's order is seen: that it is the training platform's, and that it says nothing.
_SAME_ORDER = 0.2
_NO_ORDER = 0.3
# Between the classes and a random order: odds that settle which explains a sample.
_CLEAR_ODDS = 3
_HIGHEST_LIKENESS = 0.999
_LEAST_SPREAD = 0.05


def fisher_z(likeness: Floats) -> Floats:
    return np.arctanh(np.clip(likeness, -_HIGHEST_LIKENESS, _HIGHEST_LIKENESS))


@dataclass(frozen=True)
class Transfer:
    # Of held-out samples' order as it is, and on simulated other platforms.
    same_order: Calibration
    other_platform: Calibration
    # The log odds of the first against the second, as a line in Fisher's z of the likeness.
    slope: float
    offset: float

    @classmethod
    def of(cls, curves: list[Calibration], same: Floats, other: Floats) -> Self:
        """`same` and `other` are the likenesses of the samples that gave each curve."""
        high, low = fisher_z(same), fisher_z(other)
        variance = max(float(high.var() + low.var()) / 2, _LEAST_SPREAD**2)
        slope = max(float(high.mean() - low.mean()), 0) / variance
        return cls(curves[0], curves[1], slope, float(-slope * (high.mean() + low.mean()) / 2))

    def same_order_chance(self, reading: Reading) -> Floats:
        """Samples × directions."""
        odds = self.slope * fisher_z(reading.likeness) + self.offset
        return _chance(odds + np.log(_SAME_ORDER / (1 - _SAME_ORDER)))

    def probabilities(self, reading: Reading, priors: Floats) -> Floats:
        """Samples × classes."""
        same = self.same_order_chance(reading)
        informative = _chance(reading.evidence + np.log((1 - _NO_ORDER) / _NO_ORDER))[:, None]
        total = np.zeros_like(reading.same_order[:, 0])
        for way in range(2):
            kept = self.same_order.probabilities(reading.same_order[:, way])
            other = self.other_platform.probabilities(reading.other_platform[:, way])
            other = informative * other + (1 - informative) * priors
            either = other + same[:, way, None] * (kept - other)
            total += reading.direction[:, way, None] * either
        return total

    def scales(self, reading: Reading) -> Ints:
        """By sample: the position in SCALES of the likeliest."""
        cases = {
            "reversed": reading.direction[:, 1] > 0.5,
            "same_order": self.same_order_chance(reading)[:, 0] > 0.5,
        }
        codes = [SCALES.index(name) for name in cases]
        return np.select(list(cases.values()), codes, SCALES.index("other_platform"))

    @staticmethod
    def fits(reading: Reading, at_level: Bools) -> Bools:
        """A sample at the training level is likelier a stranger than of another platform."""
        return reading.evidence > np.where(at_level, 1, -1) * np.log(_CLEAR_ODDS)

    def to_json(self) -> Plain:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Section, classes: int) -> Self:
        curves = []
        for key in ("same_order", "other_platform"):
            check_calibration(stored.section(key), classes)
            curves.append(Calibration(**stored.value(key)))
        slope = float(stored.numbers("slope", (), low=0))
        return cls(curves[0], curves[1], slope, float(stored.numbers("offset", ())))


def _chance(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))
