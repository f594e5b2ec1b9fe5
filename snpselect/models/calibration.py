"""From scores to probabilities, and the bar for `unknown`, both learned from held-out samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats, Ints, softmax, spans

# These settle the log of the sharpness to about 0.02.
_GRID_POINTS = 7
_GRID_ROUNDS = 6
# A class's own figures are averaged with this many samples' worth of everyone's.
_LEVEL_PRIOR = 2
_SPREAD_PRIOR = 10
_MEAN_OVER_MEDIAN = 1.18  # Of a normal curve's absolute values.
# The prior standard deviation of a class's own log sharpness.
_CLASS_LEEWAY = 0.3
# A gap past this marks a class that a fold lacked.
_ABSENT_CLASS = 1e20
# More than enough for two parameters.
_MOST_SCORES = 2**18
_IN_CACHE = 2**17
NO_BAR = 1e30


@dataclass(frozen=True)
class Calibration:
    """A class's probability falls as exp(-sharpness × gap ^ power), with its gap to the best."""

    # By the best class: a gap means less where its rival is a close relative.
    sharpness: tuple[float, ...]
    power: float
    # A sample is unknown when it is stranger than this, for the class that it is nearest.
    unknown_above: tuple[float, ...]
    # The protocol that gave the held-out scores.
    protocol: str

    def probabilities(self, scores: Floats) -> Floats:
        sharpness = np.array(self.sharpness)[scores.argmax(axis=1), None]
        return softmax(-sharpness * _gaps(scores) ** self.power)

    def no_stricter_than_the_model(self, unknown_rate: float) -> Self:
        """For an atypicality in standard deviations.

        Identical plants never stray from their class, and one wrong call would make one unknown.
        """
        least = NormalDist().inv_cdf(1 - unknown_rate) if unknown_rate else 0
        return replace(self, unknown_above=tuple(max(bar, least) for bar in self.unknown_above))

    @classmethod
    def learn(
        cls,
        scores: Floats,
        classes: ClassCodes,
        weights: Floats,
        atypicality: Floats,
        unknown_rate: float,
        protocol: str,
        mislabelled: float = 0.0,
    ) -> Self:
        """Allowing for a `mislabelled` share keeps wrong labels from flattening the curve."""
        bars = _unknown_bars(atypicality, scores.argmax(axis=1), scores.shape[1], unknown_rate)
        curve = cls.of_scores(scores, classes, weights, protocol, len(scores), mislabelled)
        return replace(curve, unknown_above=tuple(bars.tolist()))

    @classmethod
    def of_scores(
        cls,
        scores: Floats,
        classes: ClassCodes,
        weights: Floats,
        protocol: str,
        samples: int,
        mislabelled: float = 0.0,
        most: int = _MOST_SCORES,
    ) -> Self:
        """The curve alone, under which no sample is unknown. `scores` are of so many `samples`."""
        step = -(-scores.size // most)
        # As in Platt's method: a run of right calls is not proof that none can be wrong.
        doubt = 1 / (min(samples, len(scores[::step])) + 2)
        gaps = _gaps(scores)[::step]
        curve = _fit_curve(gaps, classes[::step], weights[::step], mislabelled, doubt)
        return cls(*curve, (NO_BAR,) * scores.shape[1], protocol)


def grid_minimum(
    loss: Callable[[Floats, float], Floats], start: tuple[float, float], reach: tuple[float, float]
) -> tuple[float, float]:
    """On a grid that closes in. `loss` takes several values of its first argument at once.

    SciPy's optimisers would add 0.23 s of imports to a `fit` that takes 0.65 s.
    """
    best = start
    steps = np.linspace(-1, 1, _GRID_POINTS)[:, None] * reach
    for _ in range(_GRID_ROUNDS):
        firsts, seconds = (best + steps).T
        losses = np.column_stack([loss(firsts, second) for second in seconds.tolist()])
        row, column = divmod(int(losses.argmin()), _GRID_POINTS)
        best = float(firsts[row]), float(seconds[column])
        steps /= 2.5
    return best


def _gaps(scores: Floats) -> Floats:
    return np.asarray(scores.max(axis=1, keepdims=True) - scores)


def _fit_curve(
    gaps: Floats, classes: ClassCodes, weights: Floats, mislabelled: float, doubt: float
) -> tuple[tuple[float, ...], float]:
    """Minimise the log loss, then let each class depart a little."""
    rivals = np.where(np.eye(gaps.shape[1], dtype=bool)[classes], np.inf, gaps).argmin(axis=1)
    usual = gaps[(gaps > 0) & (gaps < _ABSENT_CLASS)]
    unit = float(np.median(usual)) if len(usual) else 1.0
    rows = np.arange(len(gaps))
    gaps = np.minimum(gaps / unit, 1e6)

    by_class = np.ascontiguousarray(gaps.T)

    def losses(log_sharpness: Floats, log_power: float) -> Floats:
        """Sharpnesses × samples."""
        powered = np.asarray(by_class ** np.exp(log_power), np.float32)
        parts = spans(len(log_sharpness), _IN_CACHE // powered.size)
        return np.vstack([of_powered(log_sharpness[part], powered) for part in parts])

    def of_powered(log_sharpness: Floats, powered: Floats) -> Floats:
        odds = powered * -np.exp(log_sharpness).astype(np.float32)[:, None, None]
        # Short of the denormal numbers, which are slow.
        np.exp(np.maximum(odds, -50, out=odds), out=odds)
        total = odds.sum(axis=1).astype(float) / (1 - mislabelled)
        flat = odds.reshape(len(odds), -1)
        own, rival = (
            np.log(flat.take(places, axis=1) / total + (mislabelled / len(by_class) + 1e-13))
            for places in (classes * len(rows) + rows, rivals * len(rows) + rows)
        )
        return np.asarray(-weights * ((1 - doubt) * own + doubt * rival))

    best = grid_minimum(lambda a, b: losses(a, b).sum(axis=1) + b**2, (1.0, 0.0), (6.0, 0.9))
    shifts = np.linspace(-1.5, 1.5, 31)
    called = gaps.argmin(axis=1)
    shifted = losses(best[0] + shifts, best[1])
    of_classes = np.array([np.bincount(called, each, len(by_class)) for each in shifted])
    own = shifts[(of_classes + (shifts[:, None] / _CLASS_LEEWAY) ** 2 / 2).argmin(axis=0)]
    power = float(np.exp(best[1]))
    return tuple((np.exp(best[0] + own) / unit**power).tolist()), power


def _unknown_bars(atypicality: Floats, called: Ints, n_classes: int, rate: float) -> Floats:
    """Each class's own level and spread, and one multiple of it that the wanted share exceeds.

    Classes differ widely: a landrace varies far more than an inbred line.
    """
    if rate == 0:
        return np.full(n_classes, NO_BAR)
    sizes = np.bincount(called, minlength=n_classes)
    middle = np.median(atypicality)
    own = np.array(
        [
            np.median(atypicality[called == code]) if size else middle
            for code, size in enumerate(sizes)
        ]
    )
    levels = middle + (own - middle) * sizes / (sizes + _LEVEL_PRIOR)
    excess = atypicality - levels[called]
    usual = np.median(np.abs(excess)) * _MEAN_OVER_MEDIAN + 1e-9
    spreads = (np.bincount(called, np.abs(excess), n_classes) + _SPREAD_PRIOR * usual) / (
        sizes + _SPREAD_PRIOR
    )
    # With too few samples to see so far into the tail, a normal curve stands in for it.
    normal = NormalDist().inv_cdf(1 - rate) * np.sqrt(np.pi / 2) * (1 + _SPREAD_PRIOR / len(called))
    return np.asarray(
        levels
        + spreads * max(normal, np.quantile(excess / spreads[called], 1 - rate, method="higher"))
    )
