"""Calling a sample by the order of its genes alone: which of each pair is the higher."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Floats, Ints, best_first, joined, log_sum_exp, spans
from snpselect.core.moments import class_moments, unit_rows
from snpselect.core.stored import Plain, Section, arrays_to_json
from snpselect.core.view import Transform, View
from snpselect.loci.expression.cts import are_cts, oriented
from snpselect.loci.expression.patterns import (
    direction_and_evidence,
    log_bayes_factors,
    pattern_correlations,
)
from snpselect.loci.expression.platforms import Platforms
from snpselect.loci.features import Scaling
from snpselect.models.classifier import StoredShape, TrainingSet
from snpselect.models.pair_rule import PairRule, pair_signs, pairs_near_in_level

# More genes add nothing to the order.
_MOST_GENES = 128
_SIMULATED_SAMPLES = 1000
_FEWEST_OF_A_CLASS = 100
# In shifts of another platform: the jitter that smooths the training samples' own order.
_JITTER = 0.25
_BLOCK_SAMPLES = 4096
_CORRELATION_DECIMALS = 4


class Reading(NamedTuple):
    """What the order of each sample's genes says. The second axis: as given, and reversed."""

    # Samples × 2 × classes: scores, if the training platform's order is kept, and if it is not.
    same_order: Floats
    other_platform: Floats
    # Samples × 2: the probability of each direction.
    direction: Floats
    # Samples × 2: the rank correlation with the nearest class, levels and all.
    likeness: Floats
    # By sample: the log odds that it is of some class, against a random order.
    evidence: Floats
    # By sample: the log odds of the given direction against the reverse, from its order alone.
    forward: Floats


@dataclass(frozen=True, eq=False)
class GeneOrder:
    # Positions in the panel of the genes that it uses.
    genes: Ints
    # Classes × those genes.
    means: Floats
    # Genes × genes, within classes.
    correlations: Floats
    # The standard deviation of a gene's shift on another platform.
    shift: float
    # Pairs × 2: positions among those genes.
    pairs: Ints
    same_order: PairRule
    other_platform: PairRule
    log_priors: Floats
    trained_on_cts: bool

    @classmethod
    def train(cls, training: TrainingSet, scaling: Scaling) -> Self:
        """On training samples as they are, and as other platforms would measure them."""
        view, cohort, settings, _ = training
        n_classes = len(cohort.names)
        values = scaling.filled(view)
        balance = view.dataset.balance(cohort)
        _, means, residuals = class_moments(values, cohort.classes, n_classes, balance)
        variances = (residuals**2).sum(axis=1) / max(len(cohort) - n_classes, 1)
        typical = float(np.median(variances[variances > 0])) if variances.any() else 1.0
        platforms = Platforms.like(means.mean(axis=0), typical)
        merit = means.var(axis=0) / (variances + platforms.shift**2)
        usable = np.flatnonzero(scaling.factor > 0) if scaling.factor.any() else np.arange(1)
        genes = np.sort(usable[best_first(merit[usable])[:_MOST_GENES]])
        means = means[:, genes]
        levels = means.mean(axis=0)

        each = max(_SIMULATED_SAMPLES // n_classes, _FEWEST_OF_A_CLASS)
        drawn = cohort.evenly_drawn(each, balance)
        random = np.random.default_rng(cohort.seed(settings.seed, "platforms"))
        samples = values[genes].T.astype(np.float32)[drawn]
        pairs = pairs_near_in_level(levels)
        simulated = (
            platforms.measured(samples, np.zeros_like(levels), _JITTER, random),
            platforms.measured(samples, levels, 1.0, random),
        )
        same, other = (PairRule.train(pair_signs(each, pairs), n_classes) for each in simulated)
        log_priors = np.log(cohort.priors(settings.priors))
        of_cts = bool(are_cts(view.of_markers(view.markers[genes])).mean() > 0.5)
        unit = unit_rows(residuals[genes])
        correlations = (unit @ unit.T).round(_CORRELATION_DECIMALS)
        rule = pairs, same, other, log_priors
        return cls(genes, means, correlations, platforms.shift, *rule, of_cts)

    def read(self, view: View) -> Reading:
        """`view` has the panel's genes. Nothing here depends on another sample."""
        plain = View(view.dataset, view.markers[self.genes], view.rows, Transform())
        parts = spans(len(view.rows), _BLOCK_SAMPLES)
        return joined([self._read(plain.of_rows(view.rows[part])) for part in parts])

    def plain_scores(self, view: View) -> Floats:
        """Samples × classes, of samples that are known to be of the training platform."""
        values = view.of_markers(view.markers[self.genes]).values().T
        return self.same_order.scores(pair_signs(values, self.pairs))[:, 0]

    def _read(self, view: View) -> Reading:
        return self._reading(*oriented(view, self.trained_on_cts))

    def read_simulated(self, view: View, roughness: Floats, random: np.random.Generator) -> Reading:
        """Of each sample on another platform, whose shifts are so many times the usual."""
        levels = self.means.mean(axis=0)
        values = view.of_markers(view.markers[self.genes]).values().T
        platforms = Platforms(float(levels.mean()), self.shift)
        simulated = platforms.measured(values, levels, roughness[:, None], random)
        return self._reading(simulated, np.zeros(len(values)))

    def _reading(self, values: Floats, reversed_prior: Floats) -> Reading:
        """`values` is samples × genes."""
        signs = pair_signs(values, self.pairs)
        same = self.same_order.scores(signs) + self.log_priors
        other = self.other_platform.scores(signs) + self.log_priors
        correlations = pattern_correlations(values, self.means)
        factors = log_bayes_factors(values, correlations)
        direction, evidence = direction_and_evidence(factors, reversed_prior)
        each_way = log_sum_exp(factors.reshape(len(values), 2, -1))
        likeness = correlations[:, :, 0].max(axis=2)
        return Reading(same, other, direction, likeness, evidence, each_way[:, 0] - each_way[:, 1])

    def to_json(self) -> Plain:
        rules = {"same_order": self.same_order, "other_platform": self.other_platform}
        arrays = {name: value for name, value in vars(self).items() if name not in rules}
        stored = {name: arrays_to_json(**rule._asdict()) for name, rule in rules.items()}
        return arrays_to_json(**arrays) | stored

    @classmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self:
        genes = stored.numbers("genes", (None,), 0, len(shape.sizes) - 1, whole=True).astype(int)
        stored.require("genes", (np.diff(genes) > 0).all(), "in order")
        pairs = stored.numbers("pairs", (None, 2), 0, len(genes) - 1, whole=True).astype(int)
        return cls(
            genes,
            stored.numbers("means", (shape.classes, len(genes))),
            stored.numbers("correlations", (len(genes), len(genes)), -1, 1),
            float(stored.numbers("shift", (), low=0)),
            pairs,
            PairRule.from_json(stored.section("same_order"), shape.classes, len(pairs)),
            PairRule.from_json(stored.section("other_platform"), shape.classes, len(pairs)),
            stored.numbers("log_priors", (shape.classes,), high=0),
            stored.typed("trained_on_cts", "true or false", bool),
        )
