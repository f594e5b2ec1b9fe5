"""How batches lie across the classes, and so what an accuracy has to allow for."""

from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints, Texts, ratio
from snpselect.core.association import chi_square_deviate

# The normal deviate of p = 0.1. Imbalance that chance made confounds as well as any.
_RELATED = 1.282
# In balanced accuracy. Less is real in large studies, but harmless.
_LEAST_LEAD = 0.02
# A class can lose any one batch if its largest holds no more than this share of it.
_LARGEST_BATCH = 0.75
# Comparing within batches is preferred while it keeps this share of the samples' worth, and
# leaves the batch no more than this lead in balanced accuracy.
_ENOUGH_KEPT = 1 / 3
_LITTLE_LEFT = 0.05
# With fewer in batches that it shares, a class has no figure within batches.
_FEWEST_SHARED = 2
# How the warning begins, which `predict` repeats.
CONFOUNDED = "The classes can't be told from their batches"


class Design(StrEnum):
    UNRELATED = "unrelated"
    # Classes share batches, and are compared within them.
    WITHIN = "within"
    # Classes have several batches each, which are held out whole.
    ACROSS = "across"
    CONFOUNDED = "confounded"


class BatchLayout(NamedTuple):
    design: Design
    # By sample: its batch, whether that is known, and how much it counts in an accuracy.
    batches: Ints
    known: Bools
    weights: Floats
    # By class: whether it can be told from its batches.
    checked: Bools

    @classmethod
    def of(cls, classes: ClassCodes, names: Texts) -> Self:
        """A sample whose batch has no name may be of any, and so vouches for nothing."""
        batches = np.unique(names.astype(str), return_inverse=True)[1]
        known = np.asarray(names != "")
        counts = cell_counts(classes, batches, known.astype(float))
        if max(relatedness(counts), relatedness(cell_counts(classes, batches))) <= _RELATED:
            every = np.ones(counts.shape[1], bool)
            return cls(Design.UNRELATED, batches, known, np.ones(len(classes)), every)
        mixed = np.count_nonzero(counts, axis=1) > 1
        shared = counts[mixed].sum(axis=0) >= _FEWEST_SHARED
        weights = _balancing(counts * shared)[batches, classes]
        shared &= np.bincount(classes, weights) > 0
        kept = ratio(weights.sum() ** 2, (weights**2).sum()) / len(classes)
        spread = ratio(counts.max(axis=0), counts.sum(axis=0), 1) <= _LARGEST_BATCH
        within = cls(Design.WITHIN, batches, known, weights, shared)
        across = cls(Design.ACROSS, batches, known, 1.0 * known * spread[classes], spread)
        if max(shared.sum(), spread.sum()) < 2:
            return cls(Design.CONFOUNDED, batches, known, 0 * weights, np.zeros_like(shared))
        if shared.sum() != spread.sum():
            return within if shared.sum() > spread.sum() else across
        says_little = within.chance(classes) <= across.chance(classes) + _LITTLE_LEFT
        return within if kept >= _ENOUGH_KEPT and says_little else across

    def chance(self, classes: ClassCodes) -> float:
        """The balanced accuracy that needs no marker."""
        if self.design == Design.WITHIN:
            return best_from_batch(cell_counts(classes, self.batches, self.weights))
        return 1 / int(self.checked.sum() or len(self.checked))

    def training_weights(self, classes: ClassCodes) -> Floats:
        """By sample, with a mean of one in each class, so that the batch is no help in learning."""
        if self.design != Design.WITHIN:
            return np.ones(len(classes))
        weights = np.where(self.checked[classes], self.weights, 1)
        return np.asarray(weights / (np.bincount(classes, weights) / np.bincount(classes))[classes])


def cell_counts(classes: ClassCodes, batches: Ints, weights: Floats | None = None) -> Floats:
    """Batches × classes."""
    shape = batches.max() + 1, classes.max() + 1
    cells = np.ravel_multi_index((batches, classes), shape)
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(float)


def best_from_batch(counts: Floats) -> float:
    """The highest balanced accuracy that knowing only the batch could give."""
    totals = counts.sum(axis=0)
    return float(ratio(ratio(counts, totals).max(axis=1).sum(), np.count_nonzero(totals)))


def relatedness(counts: Floats) -> float:
    """Pearson's chi-square as a normal deviate, or zero where the batch hardly tells the class."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    total = counts.sum()
    freedom = (len(counts) - 1) * (counts.shape[1] - 1)
    if not total or not freedom or best_from_batch(counts) < 1 / counts.shape[1] + _LEAST_LEAD:
        return 0.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / total
    squares = ratio((counts - expected) ** 2, expected).sum() * (total - 1) / total
    return float(chi_square_deviate(squares, freedom))


def _balancing(counts: Floats) -> Floats:
    """Batches × classes: a sample's weight, under which a batch's classes count equally.

    Each counts as their harmonic mean size, as in Mantel and Haenszel's estimate.
    """
    present = np.count_nonzero(counts, axis=1, keepdims=True)
    harmonic = ratio(present, ratio(1, counts).sum(axis=1, keepdims=True))
    return ratio(harmonic * (present > 1), counts)


def confounded_in_words(column: str | None) -> str:
    return (
        f"{CONFOUNDED}: too few share a {column!r}, and too few have more than one. Whatever "
        f"parts them may be the {column!r}. Run samples of different classes together. If "
        f"{column!r} is not a technical batch, give --batch-column none."
    )
