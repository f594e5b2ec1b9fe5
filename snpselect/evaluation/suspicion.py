"""Whether markers of unknown origin look chosen on the samples in hand."""

from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Floats, Ints, MarkerRows, ratio, spread
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import features_of, leading_features
from snpselect.core.moments import class_moments, unit_rows
from snpselect.core.segments import Segments
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import View, view_of

# These bound the time and memory that a check takes.
_BACKGROUND_MARKERS = 50_000
_BACKGROUND_MEANS = 2**21
# Markers are compared with those of like frequency, since chips favour common SNPs.
_STRATUM_MARKERS = 250
_MOST_STRATA = 10
# One listed marker counts in each such part of the file, since neighbours share their luck.
_STRETCHES = 2000
# About the chance of suspecting a list that was drawn at random.
_FALSE_ALARM = 0.003
# Where classes truly differ, an honest list can hold this many times its share of the best.
_CLEARLY_MORE = 5
# Pruning for linkage favours them further, since the classes make them correlated.
_CLEARLY_MORE_EXCLUDED = 200
# Where classes don't differ, even this much is enough to make an accuracy out of noise.
_BARELY_MORE = 1.05
# Leaving out a few good markers costs little: others take their place.
_EXCLUDED_SHARE = 0.25
# A handful may be among the best by chance.
_FEWEST_EXCLUDED = 5

# A file with more markers than this is a chip or a genome, and not a panel.
MOST_IN_A_PANEL = 2000
# Fewer markers give too little evidence either way.
_FEWEST_TO_JUDGE = 12
_CORRELATION_SAMPLES = 500
# Weak real differences among many classes spread their roots by as little as √(1/2).
_MOST_SPREAD = 0.7


class _Moments(NamedTuple):
    """As `Moments`, by feature. A marker's sums of squares are those of its features together."""

    called: Floats
    means: Floats
    within: Floats
    markers: Segments

    @classmethod
    def of(cls, dataset: Dataset, markers: MarkerRows, context: Context) -> Self:
        cohort = dataset.cohort()
        view, layout = features_of(view_of(dataset, markers, cohort.rows, TransformSettings()))
        return cls(*view.dataset.loci.moments(view, cohort, context), layout)

    @property
    def overall(self) -> Floats:
        return ratio((self.called * self.means).sum(axis=0), self.called.sum(axis=0))

    @property
    def between(self) -> Floats:
        return (self.called * (self.means - self.overall) ** 2).sum(axis=0).round(9)

    def f_statistic(self) -> Floats:
        called = self.called[:, self.markers.starts]
        classes = np.count_nonzero(called, axis=0)
        between = self.markers.sum(self.between)
        within = np.maximum(self.markers.sum(self.within), between * 1e-12)
        return ratio(between * (called.sum(axis=0) - classes), within * (classes - 1))

    def contrasts(self, first: Ints, second: Ints) -> Floats:
        """Pairs × markers: the share of a marker's sum of squares between two classes."""
        sizes = self.called[first], self.called[second]
        squares = (self.means[first] - self.means[second]) ** 2 * ratio(
            sizes[0] * sizes[1], sum(sizes)
        )
        return ratio(self.markers.sum(squares), self.markers.sum(self.within + self.between))


def looks_chosen(
    dataset: Dataset, markers: MarkerRows, context: Context, excluded: bool = False
) -> bool:
    """Whether the list holds clearly more than its share of the best markers, at any depth."""
    if not len(markers):
        return False
    listed_share = len(markers) / dataset.n_markers
    shuffled = np.random.default_rng(0).permutation(np.sort(markers)).astype(np.int64)
    tested = shuffled[np.unique(shuffled * _STRETCHES // dataset.n_markers, return_index=True)[1]]
    most = min(_BACKGROUND_MARKERS, _BACKGROUND_MEANS // len(dataset.cohort().names))
    background = _Moments.of(dataset, spread(dataset.n_markers, most), context)
    listed = _Moments.of(dataset, tested, context)

    statistics = background.f_statistic()
    noise_share = 1 / max(float(ratio(statistics.sum(), np.count_nonzero(statistics))), 1)
    clearly = _CLEARLY_MORE_EXCLUDED if excluded else _CLEARLY_MORE
    enough = clearly ** (1 - noise_share) * _BARELY_MORE**noise_share
    counts = np.arange(1, len(tested) + 1)
    held = counts / len(tested)
    levels = [
        each.markers.sum(dataset.loci.commonness(each.overall)) for each in (listed, background)
    ]
    for scores in _scores(listed, background):
        depths = np.sort(_shares_above(*scores, *levels))
        found = _surprising(held, depths) & (held >= enough * depths)
        if excluded:
            found &= (held * listed_share >= _EXCLUDED_SHARE * depths) & (
                counts >= _FEWEST_EXCLUDED
            )
        if found.any():
            return True
    return False


def _scores(listed: _Moments, background: _Moments) -> list[tuple[Floats, Floats]]:
    """A ranking favours markers that part all classes, and a panel those that part close ones."""
    scores = [(listed.f_statistic(), background.f_statistic())]
    if len(background.means) > 2:
        centred = background.means - background.overall
        units = centred * ratio(1, np.sqrt(background.within + background.between))
        products = units @ units.T
        distances = np.diag(products)[:, None] + np.diag(products) - 2 * products
        np.fill_diagonal(distances, np.inf)
        pairs = np.arange(len(distances)), distances.argmin(axis=1)
        usual = background.contrasts(*pairs).mean(axis=1, keepdims=True)
        best = [ratio(each.contrasts(*pairs), usual).max(axis=0) for each in (listed, background)]
        scores.append((best[0].round(9), best[1].round(9)))
    return scores


def _shares_above(
    scores: Floats, background: Floats, levels: Floats, background_levels: Floats
) -> Floats:
    """For each listed marker, the share of comparable markers that score better."""
    count = int(np.clip(len(background) // _STRATUM_MARKERS, 1, _MOST_STRATA))
    edges = np.unique(np.quantile(background_levels, np.arange(1, count) / count))
    strata = np.searchsorted(edges, levels)
    background_strata = np.searchsorted(edges, background_levels)
    shares = np.empty(len(scores))
    for stratum in np.unique(strata):
        own = strata == stratum
        others = np.sort(background[background_strata == stratum])
        below = sum(np.searchsorted(others, scores[own], side) for side in ("left", "right")) / 2
        shares[own] = np.maximum(len(others) - below, 0.5) / (len(others) + 1)
    return shares


def _surprising(held: Floats, depths: Floats) -> np.ndarray:
    """Berk and Jones' statistic: a bound on the binomial tail, at each of many depths."""
    rest = 1 - held
    divergence = held * np.log(held / depths) + rest * np.log((rest + 1e-12) / (1 - depths))
    return np.asarray(len(held) * divergence > np.log((1 + np.log(len(held))) / _FALSE_ALARM))


def looks_like_winners(dataset: Dataset, context: Context) -> bool:
    """Whether the file's markers look like the best of many more, picked on these samples.

    Real differences, however alike, are spread out by sampling. Winners crowd just above a bar.
    """
    if dataset.n_markers < _FEWEST_TO_JUDGE:
        return False
    normal = NormalDist()
    cohort = dataset.cohort()
    # The theory is that of one number to a marker.
    leading = leading_features(
        View(dataset, spread(dataset.n_markers, MOST_IN_A_PANEL), cohort.rows)
    )
    dataset = leading.dataset
    markers = leading.markers
    freedom = len(cohort.names) - 1
    roots = np.sqrt(freedom * np.maximum(_Moments.of(dataset, markers, context).f_statistic(), 0))
    bottom, lower, middle, upper, top = np.quantile(roots, [0.1, 0.25, 0.5, 0.75, 0.9])
    # Fisher's approximation: the root of a chi-square is normal around this, with variance 1/2.
    by_chance = np.sqrt(freedom - 0.5)
    if bottom < by_chance and middle < by_chance + normal.inv_cdf(0.95) * np.sqrt(0.5):
        return False

    rows = spread(len(cohort), _CORRELATION_SAMPLES)
    values = view_of(dataset, markers, cohort.rows[rows], TransformSettings()).values()
    residuals = unit_rows(class_moments(values, cohort.classes[rows], len(cohort.names))[2])
    shared = np.linalg.norm(residuals.T @ residuals) / len(markers)
    # Real differences spread the roots by one, less what the markers' noise has in common.
    expected = np.sqrt(max(1 - shared, 0))
    # Each estimate of the spread has a relative standard error of about 1.2 / √markers.
    allowance = min(np.exp(-3 * 1.2 / np.sqrt(len(markers))), _MOST_SPREAD)
    centre = (upper - lower) / (2 * normal.inv_cdf(0.75))
    tail = (top - middle) / normal.inv_cdf(0.9)
    return bool(centre < allowance * expected or tail < allowance**1.5 * expected)
