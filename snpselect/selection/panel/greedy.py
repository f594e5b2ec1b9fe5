"""Adding, one at a time, the marker that most lowers the expected error."""

from dataclasses import replace

import numpy as np

from snpselect.core.arrays import Floats, Ints, MarkerRows, spread
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import ClassSpace
from snpselect.core.messages import remark
from snpselect.core.moments import class_moments, unit_rows
from snpselect.core.selection import Run
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import view_of
from snpselect.selection.panel.separation import all_separations, weighted_separation
from snpselect.selection.panel.shortlist import shortlist
from snpselect.selection.runs import RunInput

# Markers from across the dataset, for what is usual in it.
_BACKGROUND_MARKERS = 2000
# Enough to see linkage that matters.
_LINKAGE_SAMPLES = 1500
# Unlinked markers show an r² of about 1 / n by chance; this many times that is forgiven.
_CHANCE_R2 = 3
# The error of a pair falls a little faster than its Bhattacharyya distance says.
_STEEPNESS = 1.2


def choose_panel(
    dataset: Dataset,
    start: RunInput,
    size: int,
    required: MarkerRows,
    settings: TransformSettings,
    context: Context,
) -> Run:
    """`required` markers come first, whether or not they are candidates."""
    background = spread(dataset.n_markers, _BACKGROUND_MARKERS)
    view = view_of(dataset, background, start.cohort.rows, settings)
    space = dataset.loci.class_space(view, start.cohort)
    candidates = np.setdiff1d(start.candidates, required, assume_unique=True)
    pool = np.concatenate([required, shortlist(space, candidates, size, context)])
    chosen, gains = _choose(space, pool, len(required), size)
    start = replace(start, candidates=pool)
    if not len(chosen):
        return start.finish(
            chosen, gains, why_empty="no allowed marker differs between the classes."
        )
    if len(chosen) < size:
        remark(
            f"Fewer than {size:,} candidates differ between the classes, so the panel is smaller."
        )
    return start.finish(chosen, gains)


def _choose(space: ClassSpace, pool: Ints, required: int, size: int) -> tuple[Ints, Floats]:
    """Positions in `pool`, of which the first `required` come first, and each one's gain."""
    if not len(pool):
        return pool, np.empty(0)
    points = space.points(pool)
    residuals = _residuals(space, pool)
    gain_under = weighted_separation(points)
    classes = len(space.efficiency)
    chance = _CHANCE_R2 / max(residuals.shape[1] - classes, _CHANCE_R2 + 1)
    # The share of each marker's evidence that the chosen ones don't already give.
    novelty = np.ones(len(pool), np.float32)
    taken = np.zeros(len(pool), bool)
    distance = np.zeros((classes, classes))
    chosen = []
    gains = []
    for turn in range(min(size, len(pool))):
        gain = gain_under(_pair_weights(distance) * space.efficiency) * novelty
        gain[taken] = -1
        best = turn if turn < required else int(gain.argmax())
        if gain[best] <= 1e-15 and turn >= required:
            break
        chosen.append(best)
        gains.append(max(float(gain[best]), 0))
        taken[best] = True
        distance += space.evidence(all_separations(points, best)) * novelty[best]
        repeated = np.clip((residuals @ residuals[best]) ** 2 - chance, 0, 1)
        novelty = np.maximum(novelty * (1 - repeated), 1e-6)
    return np.array(chosen, int), np.array(gains).round(9)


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


def _residuals(space: ClassSpace, pool: Ints) -> Floats:
    """Unit rows whose products are correlations within classes."""
    cohort = space.cohort
    kept = np.argsort(cohort.classes, kind="stable")[spread(len(cohort), _LINKAGE_SAMPLES)]
    view = space.view.of_markers(pool).of_rows(cohort.rows[kept])
    residuals = np.empty((len(pool), len(kept)), np.float32)
    for part in view.blocks():
        residuals[part] = unit_rows(
            class_moments(view.values(part), cohort.classes[kept], len(cohort.names))[2]
        )
    return residuals
