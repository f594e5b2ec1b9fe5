"""What each class looks like on the panel: to notice a stranger, or a wrongly coded batch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.classify.bayes import Bayes, sum_by_dosage
from snpselect.classify.engine import Lesson, Plain, arrays_from_json, arrays_to_json
from snpselect.data.arrays import Bools, Floats, Ints, ratio, softmax
from snpselect.data.preparation import View, class_moments, row_means

FEWEST_IN_A_BATCH = 5
# Log-likelihood ratios for "this marker counts the other allele": suspect, and beyond doubt.
_SUSPECT, _CERTAIN = 7.0, 25.0
_SUSPECT_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class GenotypeProfile(Bayes):
    def strangeness(self, view: View, classes: Ints) -> Floats:
        """By how many standard deviations each sample is less likely than its class expects."""
        probabilities = self.genotype_probabilities()
        logs = np.log(probabilities)
        surprise = (probabilities * logs).sum(axis=0) - logs
        variance = np.broadcast_to((probabilities * surprise**2).sum(axis=0), surprise.shape)
        dosages, own = (
            view.dataset.dosages(view.markers, view.rows),
            (np.arange(len(classes)), classes),
        )
        return ratio(
            sum_by_dosage(dosages, surprise)[own], np.sqrt(sum_by_dosage(dosages, variance)[own])
        )

    def reversed_markers(self, view: View) -> Bools:
        """Markers that this batch seems to count by the other allele; none unless that is clear."""
        dosages, logs = (
            view.dataset.dosages(view.markers, view.rows),
            np.log(self.genotype_probabilities()),
        )
        # Classes are judged with either coding allowed, or reversed markers would mislead them.
        flipped = np.full(len(dosages), 0.1)
        for _ in range(5):
            blended = np.logaddexp(logs + np.log1p(-flipped), logs[::-1] + np.log(flipped))
            membership = softmax(sum_by_dosage(dosages, blended))
            evidence = sum(
                ((dosages == dosage) @ membership * (logs[2 - dosage] - logs[dosage]).T).sum(axis=1)
                for dosage in (0, 2)
            )
            flipped = 1 / (1 + 9 * np.exp(-np.clip(evidence, -20, 20)))
        suspect = np.asarray(evidence > _SUSPECT)
        clear = (
            suspect.sum() >= max(2, _SUSPECT_SHARE * len(suspect)) or np.max(evidence) > _CERTAIN
        )
        return suspect & clear


@dataclass(frozen=True, eq=False)
class ExpressionProfile:
    # Classes × genes, and the spread within classes.
    means: Floats
    spread: Floats

    @classmethod
    def train(cls, lesson: Lesson) -> Self:
        values = lesson.view.values()
        counts, means, residuals = class_moments(
            values, lesson.cohort.classes, len(lesson.cohort.names)
        )
        variance = ratio(
            (residuals**2).sum(axis=1), counts.sum(axis=0) - np.count_nonzero(counts, axis=0)
        )
        means = np.where(counts > 0, means, row_means(values))
        return cls(means, np.sqrt(variance + 0.01 * means.var(axis=0)))

    def _residuals(self, view: View, classes: Ints) -> Floats:
        return ratio(view.values() - self.means[classes].T, self.spread[:, None])

    def strangeness(self, view: View, classes: Ints) -> Floats:
        """The logarithm of the mean squared standardised residual."""
        return np.log(row_means(self._residuals(view, classes).T ** 2) + 0.1)

    def scale_fault(self, view: View, classes: Ints) -> str | None:
        """How this batch shows that it is not on the training samples' scale, if it does."""
        values = view.values()
        usable = ~np.isnan(values).all(axis=1) & (self.spread > 0)
        if not usable.any():
            return None
        values, means, spread = values[usable], self.means[:, usable], self.spread[usable]
        middle, margin = np.nanmedian(values, axis=1), spread * (2 + 2 / np.sqrt(values.shape[1]))
        outside = (middle < means.min(axis=0) - margin) | (middle > means.max(axis=0) + margin)
        if outside.mean() > 0.5 and (len(classes) >= FEWEST_IN_A_BATCH or outside.mean() > 0.75):
            return f"{outside.sum()} of {len(outside)} genes lie outside the range of every class"
        if len(classes) < FEWEST_IN_A_BATCH:
            return None
        widths = np.median(np.nanstd(values, axis=1) / spread)
        if (
            not 0.15
            < widths
            < 4 * np.median(np.sqrt(1 + np.ptp(means, axis=0) ** 2 / (4 * spread**2)))
        ):
            return f"its genes vary {widths:.2g} times as much as in training"
        shifts = row_means(self._residuals(view, classes)[usable])
        if (
            len(shifts) >= 6
            and abs(np.median(shifts)) > 0.6 + 1.5 / np.sqrt(len(classes))
            and abs(np.sign(shifts).mean()) > 0.7
        ):
            return (
                f"its genes are shifted together, by {np.median(shifts):+.1f} standard deviations"
            )
        return None

    def to_json(self) -> Plain:
        return arrays_to_json(**vars(self))

    @classmethod
    def from_json(cls, stored: Plain) -> Self:
        return cls(*arrays_from_json(stored, "means", "spread"))


Profile = GenotypeProfile | ExpressionProfile


def profile_type(genotypes: bool) -> type[GenotypeProfile] | type[ExpressionProfile]:
    return GenotypeProfile if genotypes else ExpressionProfile
