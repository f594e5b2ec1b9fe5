"""Covariates alone and with the markers, on the same folds, and what each adds to the other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Floats
from snpselect.core.context import Context, Progress
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import features_of
from snpselect.core.markers import marker_table, positions_in
from snpselect.core.messages import listing, remark, unheard
from snpselect.core.moments import row_means
from snpselect.core.view import View
from snpselect.evaluation.metrics import Calls
from snpselect.evaluation.probabilities import held_out_probabilities
from snpselect.evaluation.protocols import Plan, Split, fold_splits
from snpselect.evaluation.settings import EvaluateSettings
from snpselect.evaluation.significance import paired_gain
from snpselect.evaluation.trials import NEVER, Arm, Trial, run_trials
from snpselect.io.covariates import covariate_features
from snpselect.io.labels import column_of
from snpselect.io.tables.column_names import find_column
from snpselect.loci.expression.genes import GENES
from snpselect.models.settings import ClassifierSettings
from snpselect.models.training import train_classifier

_LEARNER = "logistic"
# One sure and wrong call is not to outweigh all the rest.
_LEAST_PROBABILITY = 0.001


class Covariates(NamedTuple):
    # Features × samples.
    values: Floats
    # Those that are markers of the data too.
    markers: tuple[int, ...]

    @classmethod
    def of(cls, dataset: Dataset, names: Sequence[str]) -> Self:
        features = []
        markers = {}
        for name in dict.fromkeys(names):
            [row] = positions_in(dataset.markers, [name])
            if row >= 0 and find_column(list(dataset.columns), [name]) is None:
                markers[name] = int(row)
                features.append(
                    features_of(
                        View(dataset, np.array([row]), np.arange(len(dataset.samples)))
                    ).view.values()
                )
            else:
                features.append(covariate_features(name, column_of(dataset, name)))
        if markers:
            remark(f"{listing(markers)}: taken as covariates, and so left out of every marker set.")
        return cls(np.vstack(features).astype(float), tuple(markers.values()))


def with_covariates(
    plan: Plan,
    arm: Arm,
    trials: Sequence[Trial],
    covariates: Covariates,
    settings: EvaluateSettings,
    context: Context,
) -> list[tuple[Arm, list[Trial]]]:
    """The trials of the covariates alone, and of both. `trials` are those of `arm`."""
    plain = ClassifierSettings(normalize="none", log="none", priors=settings.priors)

    def on_split(split: Split) -> list[tuple[Trial, Trial]]:
        here = replace(context.within("covariates", split.repeat, split.fold), progress=Progress())
        training = plan.dataset.restricted_to(split.train)
        with unheard():
            inner = replace(plan, dataset=training, splits=fold_splits(training, 1, settings))
            inner_trials = run_trials(inner, [arm], "covariates", here)[arm]
        names = plan.dataset.cohort().names
        alone = _scores(training, covariates.values, split, names, plain, here)
        found = []
        for trial in (each for each in trials if each.split is split):
            own = [each for each in inner_trials if each.run == trial.run]
            features = np.vstack([covariates.values, _marker_scores(training, own, trial, names)])
            both = _scores(training, features, split, names, plain, here)
            found.append(
                (
                    replace(trial, markers=trial.markers[:0], scores=alone),
                    replace(trial, scores=both),
                )
            )
        context.progress.advance(1)
        return found

    with context.progress.track("covariates", len(plan.splits)):
        pairs = [pair for found in context.map(on_split, plan.splits) for pair in found]
    return [
        (Arm(name, _LEARNER, plain), list(own))
        for name, own in zip(("covariates", "combined"), zip(*pairs, strict=True), strict=True)
    ]


def _marker_scores(
    training: Dataset, inner: Sequence[Trial], outer: Trial, names: Sequence[str]
) -> Floats:
    """Classes × samples, each from a model that had not seen it.

    Markers that were chosen on a sample look better there than they are, and would crowd out the
    covariates. That is Tibshirani and Efron's pre-validation.
    """
    known = np.isin(names, training.cohort().names)
    scores = np.full((len(training.samples), known.sum()), np.nan)
    for trial in inner:
        scores[trial.split.test] = trial.scores
    scores[outer.split.test] = outer.scores[:, known]
    scores[scores == NEVER] = np.nan
    centred = scores.T - row_means(scores)
    return centred[1:] if len(centred) == 2 else centred


def _scores(
    training: Dataset,
    features: Floats,
    split: Split,
    names: Sequence[str],
    settings: ClassifierSettings,
    context: Context,
) -> Floats:
    """Held-out samples × all classes."""
    rows = np.arange(len(features))
    markers = marker_table(list(map(str, rows)))
    numbers = replace(training, loci=GENES, markers=markers, matrix=features, memo={})
    trained = train_classifier(_LEARNER, numbers, rows, settings, context)
    scores = np.full((len(split.test), len(names)), NEVER)
    scores[:, np.isin(names, trained.classes)] = trained.scores(numbers, rows, split.test)
    return scores


def gain_rows(alone: Calls, markers: Calls, both: Calls, context: Context) -> list[dict[str, Any]]:
    """The test is of the log loss, which sees a gain long before the calls change."""

    def losses(calls: Calls) -> Floats:
        own = held_out_probabilities(calls, "equal", context)[
            np.arange(len(calls.truth)), calls.truth
        ]
        return -np.log(np.maximum(own, _LEAST_PROBABILITY))

    together = losses(both)
    rows = []
    for added, to, base in (("markers", "covariates", alone), ("covariates", "markers", markers)):
        accuracy = paired_gain(both, both.right.astype(float) - base.right)
        loss = paired_gain(both, losses(base) - together)
        row = {"added": added, "to": to, "balanced_accuracy_gain": accuracy.value}
        row |= {"low": accuracy.low, "high": accuracy.high}
        rows.append(row | {"log_loss_gain": loss.value, "p": loss.p})
    return rows
