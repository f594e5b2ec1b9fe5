"""Whether a sample's values are on the scale of the training samples', judged from it alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.core.arrays import Bools, Floats, ratio
from snpselect.core.locus_type import TOO_FEW_FOR_ORDER
from snpselect.core.moments import row_means
from snpselect.core.stored import Plain, Section, arrays_to_json
from snpselect.core.view import View
from snpselect.loci.expression.profile import ExpressionProfile
from snpselect.models.classifier import StoredShape, TrainingSet

# Training samples come within so many of their standard deviations, all but about 1 in 100.
_DEVIATIONS = 2.5
_OFFSET_DEVIATIONS = 3.0


@dataclass(frozen=True, eq=False)
class TrainingScale:
    profile: ExpressionProfile
    # The highest misfit to the nearest class, and the largest offset of all genes together.
    most_misfit: float
    most_offset: float

    @classmethod
    def train(cls, training: TrainingSet, sampled: View) -> Self:
        """`sampled` has enough of the training samples to set the bars."""
        view, cohort, settings, context = training
        profile = ExpressionProfile.train(view, cohort, cohort.priors(settings.priors), context)
        misfit, offset = _departures(profile, sampled)
        # New samples lie further from the classes' means than those that gave the means.
        freedom = max(len(cohort) - len(cohort.names), 1)
        wider = (len(cohort) + len(cohort.names)) / freedom * (1 + 2 / freedom)
        # A very small panel has little order to fall back on.
        wider *= 1 + (TOO_FEW_FOR_ORDER / len(view.markers)) ** 2
        # At least what independent normal genes would show: Wilson and Hilferty's cube root.
        least = np.sqrt(2 / (9 * len(view.markers)))
        roots = np.cbrt(misfit[~np.isnan(misfit)])
        usual = float(np.median(roots)) if len(roots) else 0.0
        highest = usual + _DEVIATIONS * max(roots.std() if len(roots) else 0.0, least)
        squares = max(row_means(offset[None] ** 2)[0], 1 / len(view.markers))
        return cls(profile, highest**3 * wider, _OFFSET_DEVIATIONS * np.sqrt(squares * wider))

    def compare(self, view: View) -> tuple[Bools, Bools]:
        """By sample: whether it is on this scale; and whether, at least, its overall level is."""
        misfit, offset = _departures(self.profile, view)
        on_scale = (misfit <= self.most_misfit) & (np.abs(offset) <= self.most_offset)
        scatter = (misfit - offset**2) / len(view.markers)
        return on_scale, offset**2 <= _OFFSET_DEVIATIONS**2 * scatter

    def to_json(self) -> Plain:
        bars = {"most_misfit": float(self.most_misfit), "most_offset": float(self.most_offset)}
        return arrays_to_json(**vars(self.profile)) | bars

    @classmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self:
        return cls(
            ExpressionProfile.from_json(stored, shape.classes, shape.markers),
            float(stored.numbers("most_misfit", (), low=0)),
            float(stored.numbers("most_offset", (), low=0)),
        )


def _departures(profile: ExpressionProfile, view: View) -> tuple[Floats, Floats]:
    """By sample, from its nearest class: the mean squared and the mean standardised residual.

    NaN for a sample with no value.
    """
    factors = ratio(1, profile.spread)
    centre = profile.means.mean(axis=0)
    places = (profile.means - centre) * factors
    squares = np.zeros((len(view.rows), len(places)))
    sums = np.zeros_like(squares)
    counts = np.zeros(len(view.rows))
    for part in view.blocks():
        values = (view.values(part).T - centre[part]) * factors[part]
        present = ~np.isnan(values) & (factors[part] > 0)
        values = np.where(present, values, 0)
        own = places[:, part].T
        squares += (values**2).sum(axis=1, keepdims=True) - 2 * values @ own + present @ own**2
        sums += values.sum(axis=1, keepdims=True) - present @ own
        counts += present.sum(axis=1)
    nearest = np.arange(len(counts)), squares.argmin(axis=1)
    return ratio(squares[nearest], counts, np.nan), ratio(sums[nearest], counts, np.nan)
