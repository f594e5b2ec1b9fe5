"""From scores to probabilities, and the bar for `unknown`, both learned from held-out samples."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from snpselect.data.arrays import Floats, Ints, softmax

_GRID_POINTS, _GRID_ROUNDS = 7, 6
_MOST_SCORES = 2**18


@dataclass(frozen=True)
class Calibration:
    """A class's probability falls as exp(-sharpness × gap ^ power), with its gap to the best."""

    sharpness: float
    power: float
    # A sample is unknown when it is stranger than this, for the class that it is nearest.
    unknown_above: tuple[float, ...]
    # The protocol that gave the held-out scores.
    protocol: str

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(-self.sharpness * _gaps(scores) ** self.power)

    @classmethod
    def learn(
        cls,
        scores: Floats,
        classes: Ints,
        weights: Floats,
        strangeness: Floats,
        unknown_rate: float,
        protocol: str,
    ) -> Self:
        bars = _unknown_bars(strangeness, scores.argmax(axis=1), scores.shape[1], unknown_rate)
        step = -(-scores.size // _MOST_SCORES)
        return cls(
            *_fit_curve(_gaps(scores)[::step], classes[::step], weights[::step]),
            tuple(bars.tolist()),
            protocol,
        )


def _gaps(scores: Floats) -> Floats:
    return np.asarray(scores.max(axis=1, keepdims=True) - scores)


def _fit_curve(gaps: Floats, classes: Ints, weights: Floats) -> tuple[float, float]:
    """Minimise the log loss on a grid that closes in."""
    rivals = np.where(np.eye(gaps.shape[1], dtype=bool)[classes], np.inf, gaps).argmin(axis=1)
    finite = gaps[np.isfinite(gaps) & (gaps > 0)]
    unit = float(np.median(finite)) if len(finite) else 1.0
    gaps, rows = np.minimum(gaps / unit, 1e6), np.arange(len(gaps))
    # As in Platt's method: a run of right calls is not proof that none can be wrong.
    doubt = 1 / (len(gaps) + 2)

    def loss(log_sharpness: float, log_power: float) -> float:
        logits = -np.exp(log_sharpness) * gaps ** np.exp(log_power)
        logs = np.maximum(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)), -30)
        return float(
            log_power**2
            - weights @ ((1 - doubt) * logs[rows, classes] + doubt * logs[rows, rivals])
        )

    best, reach = (1.0, 0.0), np.array([6.0, 0.9])
    for _ in range(_GRID_ROUNDS):
        steps = np.linspace(-1, 1, _GRID_POINTS)[:, None] * reach
        best = min(
            ((best[0] + a, best[1] + b) for a in steps[:, 0] for b in steps[:, 1]),
            key=lambda point: loss(*point),
        )
        reach /= 2.5
    power = float(np.exp(best[1]))
    return float(np.exp(best[0]) / unit**power), power


def _unknown_bars(strangeness: Floats, called: Ints, n_classes: int, rate: float) -> Floats:
    """Each class's own usual level, plus one margin that the wanted share of samples exceeds."""
    if rate == 0:
        return np.full(n_classes, 1e30)
    middle, levels = np.median(strangeness), np.empty(n_classes)
    for code in range(n_classes):
        own = strangeness[called == code]
        levels[code] = (
            middle + (np.median(own) - middle) * len(own) / (len(own) + 5) if len(own) else middle
        )
    excess = strangeness - levels[called]
    # With too few samples to see so far into the tail, a normal curve stands in for it.
    normal = NormalDist().inv_cdf(1 - rate) * (np.quantile(excess, 0.8413) - np.median(excess))
    return np.asarray(levels + max(normal, np.quantile(excess, 1 - rate, method="higher")))
