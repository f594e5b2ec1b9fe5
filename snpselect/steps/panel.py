"""`panel`: add, one at a time, the marker that most lowers the expected error."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from snpselect.data.arrays import Floats, Ints, best_first, ratio, spans, spread
from snpselect.data.dataset import Dataset
from snpselect.data.markers import positions_in, strand_ambiguous
from snpselect.data.preparation import class_moments, unit_rows
from snpselect.data.selection import Run, Selection
from snpselect.messages import SnpselectError, counted, listing, remark, warn
from snpselect.settings.context import Context
from snpselect.settings.steps import PanelSettings
from snpselect.steps.panel_space import Points, Space
from snpselect.steps.runs import Start, gather, start_runs

_POOL, _POOL_PER_SLOT = 5000, 10
_NEAREST_CLASSES = 6
_THRESHOLD_MARKERS = 4000
_LINKAGE_SAMPLES = 1500
# Unlinked markers show an r² of about 1 / n by chance; this many times that is forgiven.
_CHANCE_R2 = 3
# The error of a pair falls a little faster than its Bhattacharyya distance says.
_STEEPNESS = 1.2


def panel(
    dataset: Dataset, upstream: Sequence[Selection], settings: PanelSettings, context: Context
) -> Selection:
    required, allowed = _required(dataset, settings), allowed_markers(dataset, settings)

    def one_run(start: Start) -> Run:
        space = Space(dataset, start.cohort, settings)
        candidates = np.setdiff1d(
            start.candidates[allowed[start.candidates]], required, assume_unique=True
        )
        pool = np.concatenate([required, _shortlist(space, candidates, settings.size, context)])
        chosen, gains = _choose(space, pool, len(required), settings.size)
        if 0 < len(chosen) < settings.size:
            remark(
                f"Fewer than {settings.size:,} candidates differ between the classes, so the panel "
                "is smaller."
            )
        details = (
            {} if len(chosen) else {"why_empty": "no allowed marker differs between the classes."}
        )
        return replace(start, candidates=pool).finish(chosen, gains, **details)

    return gather(dataset, context.map(one_run, start_runs(dataset, upstream, settings, context)))


def _required(dataset: Dataset, settings: PanelSettings) -> Ints:
    rows = positions_in(dataset.markers, settings.include)
    if absent := [name for name, row in zip(settings.include, rows, strict=True) if row < 0]:
        raise SnpselectError(
            f"--include names markers that {dataset.name} lacks: {listing(absent)}."
        )
    if both := sorted(set(settings.include) & set(settings.exclude)):
        raise SnpselectError(
            f"{listing(both)}: in both --include and --exclude. Take each out of one."
        )
    if len(rows) > settings.size:
        raise SnpselectError(
            f"--include has {len(rows):,} markers, more than --size {settings.size:,}."
        )
    return rows


def allowed_markers(dataset: Dataset, settings: PanelSettings) -> np.ndarray:
    allowed, rows = (
        np.ones(dataset.n_markers, bool),
        positions_in(dataset.markers, settings.exclude),
    )
    allowed[rows[rows >= 0]] = False
    if absent := [name for name, row in zip(settings.exclude, rows, strict=True) if row < 0]:
        warn(
            f"--exclude names {counted(len(absent), 'marker')} that {dataset.name} lacks "
            f"({listing(absent)})."
        )
    if settings.exclude_ambiguous:
        if "ref" not in dataset.markers.column_names:
            raise SnpselectError(
                f"{dataset.name} has no allele letters, which --exclude-ambiguous needs."
            )
        allowed &= ~strand_ambiguous(dataset.markers)
    return allowed


def _shortlist(space: Space, candidates: Ints, size: int, context: Context) -> Ints:
    """One pass keeps the markers that are best for some close pair, or good for many pairs."""
    wanted = max(_POOL, _POOL_PER_SLOT * size)
    if len(candidates) <= wanted:
        return candidates
    sample, classes = (
        space.points(candidates[spread(len(candidates), _THRESHOLD_MARKERS)]),
        len(space.efficiency),
    )
    typical = np.array(
        [
            sample.separation(np.full(classes, code), np.arange(classes)).mean(axis=1)
            for code in range(classes)
        ]
    )
    nearest = np.argsort(typical, axis=1)[:, : 1 + _NEAREST_CLASSES]
    pairs = np.unique(
        np.sort([np.repeat(np.arange(classes), nearest.shape[1]), nearest.ravel()], axis=0), axis=1
    )
    first, second = pairs[:, pairs[0] != pairs[1]]
    bars = ratio(
        1, np.quantile(sample.separation(first, second), 0.995, axis=1, keepdims=True)
    ).astype(np.float32)
    weights = ratio(1, np.sqrt(typical))

    def merits(part: slice) -> Floats:
        points = space.points(candidates[part])
        return np.array(
            [
                (points.separation(first, second) * bars).max(axis=0),
                points.weighted_separation()(weights),
            ]
        )

    special, general = np.concatenate(
        context.map(merits, spans(len(candidates), space.block)), axis=1
    )
    special[best_first(general)[: wanted // 3]] = np.inf
    return candidates[np.sort(best_first(special)[:wanted])]


def _choose(space: Space, pool: Ints, required: int, size: int) -> tuple[Ints, Floats]:
    """Positions in `pool`, of which the first `required` come first, and each one's gain."""
    if not len(pool):
        return pool, np.empty(0)
    points, residuals = space.points(pool), _residuals(space, pool)
    gain_under, classes = points.weighted_separation(), len(space.efficiency)
    chance = _CHANCE_R2 / max(residuals.shape[1] - classes, _CHANCE_R2 + 1)
    # The share of each marker's evidence that the chosen ones don't already give.
    novelty, taken = np.ones(len(pool), np.float32), np.zeros(len(pool), bool)
    distance, chosen, gains = np.zeros((classes, classes)), [], []
    for turn in range(min(size, len(pool))):
        gain = gain_under(_pair_weights(distance) * space.efficiency) * novelty
        gain[taken] = -1
        best = turn if turn < required else int(gain.argmax())
        if gain[best] <= 1e-15 and turn >= required:
            break
        chosen.append(best)
        gains.append(max(float(gain[best]), 0))
        taken[best] = True
        distance += space.evidence(_pairwise(points, best)) * novelty[best]
        repeated = np.clip((residuals @ residuals[best]) ** 2 - chance, 0, 1)
        novelty = np.maximum(novelty * (1 - repeated), 1e-6)
    return np.array(chosen, int), np.array(gains).round(9)


def _pairwise(points: Points, marker: int) -> Floats:
    places, rates = points.places[:, :, marker], points.call_rates[:, marker]
    return np.asarray(
        ((places[:, :, None] - places[:, None]) ** 2).sum(axis=0) * rates[:, None] * rates
    )


def _pair_weights(distance: Floats) -> Floats:
    """The slope of the expected error in each pair's distance, summing to one.

    A pair is confused with a normal tail's probability. A class that is lost among many others
    counts for less, since it can be wrong only once.
    """
    steep = distance * _STEEPNESS
    np.fill_diagonal(steep, np.inf)
    errors = np.exp(-steep) / (np.sqrt(np.pi * steep) + np.sqrt(np.pi * steep + 4))
    slopes = np.exp(np.maximum(steep.min() - steep, -30)) / np.sqrt(steep + 0.05)
    slopes /= (1 + errors.sum(axis=1, keepdims=True)) ** 2
    return np.asarray((slopes + slopes.T) / (2 * slopes.sum()))


def _residuals(space: Space, pool: Ints) -> Floats:
    """Unit rows whose products are correlations within classes."""
    cohort = space.cohort
    kept = np.argsort(cohort.classes, kind="stable")[spread(len(cohort), _LINKAGE_SAMPLES)]
    view, residuals = (
        space.view.of_markers(pool).of_rows(cohort.rows[kept]),
        np.empty((len(pool), len(kept)), np.float32),
    )
    for part in view.blocks():
        residuals[part] = unit_rows(
            class_moments(view.values(part), cohort.classes[kept], len(cohort.names))[2]
        )
    return residuals
