"""Rates with 95% intervals, from held-out calls.

A sample that is called in several runs or repeats is still one sample, and a group is fewer
than its members, and folds share training samples: intervals are Wilson's, on the effective number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from snpselect.catalogue import CLASSIFIERS
from snpselect.core.arrays import Bools, Floats, Ints, ratio
from snpselect.core.batches import BatchLayout, Design, cell_counts
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.messages import SnpselectError, suggestion
from snpselect.core.parents import Parents
from snpselect.evaluation.batches import independent_cohort
from snpselect.evaluation.trials import Trial

# The normal quantile of a 95% interval.
_Z = 1.959964
_DECIMALS = 10
# Each fold's samples train the other folds' models, so their errors are correlated. For a linear
# rule on noise that adds 2/π of the variance; with more signal it adds less.
_SHARED_TRAINING = 1 + 2 / np.pi
AT_CHANCE = "This is not clearly better than chance: the balanced accuracy's interval reaches it."


class Estimate(NamedTuple):
    """All None where a rate is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def at_chance(balanced_accuracy: Estimate, chance: float) -> bool:
    """Plain accuracy would not do: calling every sample the largest class can score 90%."""
    return (balanced_accuracy.low or 0) <= chance


def _student(samples: int) -> float:
    """Student's t in place of `_Z`, by Cornish and Fisher's series."""
    freedom = max(samples - 1, 1)
    first = (_Z**3 + _Z) / 4
    second = (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    return _Z + first / freedom + second / freedom**2


def wilson(rate: float, samples: float) -> Estimate:
    middle = (rate + _Z**2 / (2 * samples)) / (1 + _Z**2 / samples)
    half = (
        _Z
        * np.sqrt(max(rate * (1 - rate), 0) / samples + _Z**2 / (4 * samples**2))
        / (1 + _Z**2 / samples)
    )
    return Estimate(
        *(
            round(float(each), _DECIMALS) + 0.0
            for each in (rate, max(middle - half, 0), min(middle + half, 1))
        )
    )


@dataclass(frozen=True, eq=False)
class Calls:
    """A row per call. `members` are positions in the cohort; `parts` number the trials."""

    cohort: Cohort
    members: Ints
    scores: Floats
    parts: Ints
    # How many times the variance of independent calls these have.
    inflation: float = 1.0
    # The same calls, made among the classes' parents.
    by_parent: Calls | None = None
    # Where batches follow the labels: how the rates allow for them.
    layout: BatchLayout | None = None

    @classmethod
    def of(cls, trials: Sequence[Trial], cohort: Cohort) -> Self:
        members = np.searchsorted(
            cohort.rows, np.concatenate([trial.split.test for trial in trials])
        )
        parts = np.repeat(np.arange(len(trials)), [len(trial.scores) for trial in trials])
        scores = np.concatenate([trial.scores for trial in trials])
        crossed = len({trial.split for trial in trials}) > 1
        return cls(cohort, members, scores, parts, _SHARED_TRAINING if crossed else 1.0)

    @classmethod
    def on(cls, dataset: Dataset, trials: Sequence[Trial], classifier: str) -> Self:
        """Allowing for the dataset's batches, and with its parents."""
        cohort = independent_cohort(dataset)
        layout = dataset.layout(cohort)
        related = layout if layout and layout.design != Design.UNRELATED else None
        calls = replace(cls.of(trials, cohort), layout=related)
        return calls.with_parents(dataset.parents_of(cohort), classifier)

    def unadjusted(self) -> Self:
        return replace(self, layout=None, by_parent=self.by_parent and self.by_parent.unadjusted())

    @cached_property
    def weights(self) -> Floats:
        """By call: how much it counts."""
        return self.layout.weights[self.members] if self.layout else np.ones(len(self.members))

    @property
    def balanced(self) -> Floats:
        """By call: the further factor under which all classes count equally."""
        return ratio(1, np.bincount(self.truth, self.weights))[self.truth]

    @property
    def chance(self) -> float:
        """The balanced accuracy that needs no marker."""
        return (
            self.layout.chance(self.cohort.classes) if self.layout else 1 / len(self.cohort.names)
        )

    @property
    def plain_chance(self) -> float:
        """The accuracy that needs none: that of always calling the largest class."""
        within = self.layout and self.layout.design == Design.WITHIN
        strata = self.layout.batches[self.members] if self.layout and within else 0 * self.truth
        counts = cell_counts(self.truth, strata, self.weights)
        return float(ratio(counts.max(axis=1).sum(), counts.sum(), self.chance))

    @property
    def is_guessing(self) -> bool:
        return at_chance(self.rate(self.right, self.balanced), self.chance)

    @property
    def is_confounded(self) -> bool:
        return not self.weights.any()

    def with_parents(self, parents: Parents | None, classifier: str) -> Self:
        if not parents:
            return self
        cohort = replace(
            self.cohort, classes=parents.codes[self.cohort.classes], names=parents.names
        )
        scores = parent_scores(self.scores, parents, classifier)
        return replace(self, by_parent=replace(self, cohort=cohort, scores=scores))

    @cached_property
    def truth(self) -> Ints:
        return self.cohort.classes[self.members]

    @cached_property
    def called(self) -> Ints:
        return self.scores.argmax(axis=1)

    @property
    def first_parts(self) -> Ints:
        """By call: the first trial that held its sample out, which makes folds of any protocol."""
        first = np.full(len(self.cohort), self.parts.max())
        np.minimum.at(first, self.members, self.parts)
        return first[self.members]

    @property
    def right(self) -> Bools:
        return np.asarray(self.truth == self.called)

    def rate(self, hits: Bools, weights: Floats | Bools) -> Estimate:
        weights = weights * self.weights
        if not weights.any():
            return Estimate()
        weights = weights / weights.sum()
        value = float(weights @ hits)
        samples = 1 / (np.bincount(self.members, weights) ** 2).sum()
        groups = self.cohort.groups[self.members]
        by_sample, by_group = (
            (np.bincount(unit, weights * (hits - value)) ** 2).sum()
            for unit in (self.members, groups)
        )
        whole_groups = 1 / (np.bincount(groups, weights) ** 2).sum()
        if by_sample < 1e-12:  # All alike: nothing shows that a group's members are independent.
            return wilson(value, whole_groups / self.inflation)
        effective = samples / max(1, by_group / by_sample)
        # Few groups show their likeness only roughly (Korn and Graubard's correction).
        counts = [np.count_nonzero(np.bincount(unit, weights)) for unit in (self.members, groups)]
        doubt = (_student(int(counts[0])) / _student(int(counts[1]))) ** 2
        return wilson(value, max(effective * doubt, min(effective, whole_groups)) / self.inflation)

    def overall(self) -> dict[str, Estimate]:
        of_parents = self.by_parent.overall() if self.by_parent else {}
        return {
            "accuracy": self.rate(self.right, np.ones(len(self.truth))),
            "balanced_accuracy": self.rate(self.right, self.balanced),
            **{f"parent_{metric}": estimate for metric, estimate in of_parents.items()},
        }

    def sensitivity(self, code: int) -> Estimate:
        return self.rate(self.right, self.truth == code)

    def _rates_of(self, code: int) -> dict[str, tuple[Bools, Bools]]:
        """This class against the rest: each rate's hits, and the calls that it is among."""
        actual = self.truth == code
        called = self.called == code
        return {
            "sensitivity": (called, actual),
            "specificity": (~called, ~actual),
            "ppv": (actual, called),
            "npv": (~actual, ~called),
        }

    def of_class(self, code: int) -> dict[str, Estimate]:
        rates = {metric: self.rate(*calls) for metric, calls in self._rates_of(code).items()}
        return rates | {"roc_auc": self.area(code)}

    @cached_property
    def _two_best(self) -> Floats:
        return np.partition(self.scores, -2, axis=1)[:, -2:]

    @cached_property
    def _strata(self) -> list[Ints]:
        """Calls that can be compared: those of one trial, and of one batch if that matters."""
        keys = self.parts
        if self.layout and self.layout.design == Design.WITHIN:
            keys = keys * (self.layout.batches.max() + 1) + self.layout.batches[self.members]
        counted = np.flatnonzero(self.weights)
        order = counted[np.argsort(keys[counted], kind="stable")]
        return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)

    def _area_under_roc(self, code: int) -> float | None:
        actual = self.truth == code
        wins = 0.0
        pairs = 0
        margins = self.scores[:, code] - np.where(self.called == code, *self._two_best.T)
        for stratum in self._strata:
            margin = margins[stratum]
            own = actual[stratum]
            others = np.sort(margin[~own])
            wins += (
                np.searchsorted(others, margin[own]) + np.searchsorted(others, margin[own], "right")
            ).sum() / 2
            pairs += own.sum() * len(others)
        return round(float(wins / pairs), _DECIMALS) if pairs else None

    def area(self, code: int) -> Estimate:
        area = self._area_under_roc(code)
        if area is None:
            return Estimate()
        actual = self.truth == code
        positives, negatives = (self._independent(side) for side in (actual, ~actual))
        # Hanley and McNeil's variance, with Newcombe's symmetric sample size.
        inflation = 1 + ((positives + negatives) / 2 - 1) * (
            (1 - area) / (2 - area) + area / (1 + area)
        )
        return wilson(area, positives * negatives / inflation / self.inflation)

    def _independent(self, among: Bools) -> float:
        """How many independent samples these calls are worth."""
        weights = self.weights * among
        kept = weights.sum() ** 2 / (weights**2).sum() / np.count_nonzero(weights)
        return float(kept * len(np.unique(self.cohort.groups[self.members[weights > 0]])))

    def figures(self, positive: str | None) -> dict[str, Estimate]:
        figures = self.overall()
        if self.layout and self.layout.design != Design.ACROSS:
            figures["unadjusted_accuracy"] = self.unadjusted().overall()["accuracy"]
        return figures | (self.of_class(self.cohort.names.index(positive)) if positive else {})

    def tables(self, parents: Mapping[str, str]) -> dict[str, list[dict[str, Any]]]:
        """The rows of the companions that are by class and, if it has them, by parent."""
        tables = {"classes": self.class_rows(), "confusion": self.confusion_rows()}
        if self.by_parent:
            for row in tables["classes"]:
                row["parent"] = parents.get(row["class"], row["class"])
            tables["parents"] = self.by_parent.class_rows()
            tables["parent_confusion"] = self.by_parent.confusion_rows()
        return tables

    def class_rows(self) -> list[dict[str, Any]]:
        """A row per class: its rates, and the interval of its sensitivity."""
        rows = []
        for code, name in enumerate(self.cohort.names):
            value, low, high = self.sensitivity(code)
            row: dict[str, Any] = {"class": name, "samples": int(self.cohort.sizes[code])}
            row |= {"sensitivity": value, "low": low, "high": high}
            for metric, (hits, among) in self._rates_of(code).items():
                if metric not in row:
                    weights = self.weights[among]
                    share = ratio(weights @ hits[among], weights.sum())
                    row[metric] = round(float(share), _DECIMALS) if weights.any() else None
            rows.append(row | {"roc_auc": self._area_under_roc(code)})
        return rows

    def confusion_rows(self) -> list[dict[str, Any]]:
        names = self.cohort.names
        counts = np.bincount(
            self.truth * len(names) + self.called, minlength=len(names) ** 2
        ).tolist()
        return [
            {"label": names[at // len(names)], "call": names[at % len(names)], "count": count}
            for at, count in enumerate(counts)
        ]


def parent_scores(scores: Floats, parents: Parents, classifier: str) -> Floats:
    """A parent has its classes' summed probability or, where scores are none, its best score."""
    best = parents.reduce(np.maximum, scores)
    if not CLASSIFIERS[classifier].gives_log_odds:
        return best
    return best + np.log(parents.sum(np.exp(scores - best[:, parents.codes])))


def positive_class(wanted: str | None, names: Sequence[str]) -> str | None:
    if wanted is None:
        return None
    for name in names:
        if name.casefold() == wanted.strip().casefold():
            return name
    raise SnpselectError(f"--positive {wanted!r} is not a class. {suggestion(wanted, names)}")
