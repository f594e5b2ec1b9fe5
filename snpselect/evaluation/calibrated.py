"""A classifier trained on all labelled samples, and calibrated on held-out ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Bools, Floats, MarkerRows, joined
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.locus_type import Profile
from snpselect.core.view import View, view_of
from snpselect.evaluation.bred import bred
from snpselect.evaluation.metrics import Calls
from snpselect.evaluation.platform_trials import learn_transfer
from snpselect.evaluation.probabilities import calibration_weights
from snpselect.evaluation.trials import Arm, Trial
from snpselect.models.assigner import Assigner
from snpselect.models.calibration import Calibration
from snpselect.models.classifier import TrainingSet
from snpselect.models.inheritance import Inheritance, find_hybrids
from snpselect.models.judgement import call_rates
from snpselect.models.purity import Purity
from snpselect.models.settings import USUAL_CROSS_PRIOR, USUAL_MIN_CALL_RATE, ClassifierSettings
from snpselect.models.training import train_classifier
from snpselect.popgen.breeding import random_pedigrees
from snpselect.popgen.pedigrees import (
    NO_HYBRIDS,
    Cross,
    Hybrids,
    is_a_class,
    kind_shares,
    may_be_inbred,
)

# Crosses to breed over all folds: enough for two parameters. Large panels get fewer.
_MOST_CROSSES = 1500
_FEWEST_CROSSES = 200
_CROSS_VALUES = 2**22


class _HeldOut(NamedTuple):
    # By held-out sample.
    atypicality: Floats
    call_rate: Floats
    # `Origins.evidence` of the held-out samples, and of crosses bred from them.
    evidence: Floats
    of_crosses: Floats
    # `Inheritance.errors` of even mixes of two classes.
    errors: Floats


def calibrated(
    dataset: Dataset,
    markers: MarkerRows,
    arm: Arm,
    trials: Sequence[Trial],
    unknown_rate: float,
    protocol: str,
    context: Context,
) -> Assigner:
    """`trials` are those of `arm`, on splits of `dataset` by `protocol`."""
    settings = arm.settings
    calls = Calls.on(dataset, trials, arm.classifier)
    folds = context.map(lambda trial: _held_out(dataset, trial, settings, len(trials)), trials)
    held_out = joined(folds)
    sound = _sound(held_out.call_rate)
    truth = calls.truth[sound]
    scores = calls.scores[sound]
    all_weights = calibration_weights(calls, settings.priors)
    weights = all_weights[sound]

    def curve(weights: Floats) -> Calibration:
        atypicality = held_out.atypicality[sound]
        return Calibration.learn(scores, truth, weights, atypicality, unknown_rate, protocol)

    calibration = curve(weights)
    if dataset.loci.inherited:
        calibration = calibration.no_stricter_than_the_model(unknown_rate)
    among_purebreds = calibration
    purity = Purity.usual(len(markers))
    if len(held_out.of_crosses):
        evidence = held_out.evidence[sound]
        purity = _fitted(purity, evidence, weights, held_out)
        sharper = curve(weights * purity.probabilities(evidence, USUAL_CROSS_PRIOR)[:, 0])
        among_purebreds = replace(sharper, unknown_above=calibration.unknown_above)
    trained = train_classifier(arm.classifier, dataset, markers, settings, context)
    profile, hybrids, _ = _profile(dataset, markers, settings)
    cohort = calls.cohort
    parents = (
        {name: dataset.parents[name] for name in cohort.names} if dataset.parents_of(cohort) else {}
    )
    by_class = parents, cohort.sizes, cohort.priors(settings.priors)
    transfer = None
    if trained.engine.reads_order:
        of_calls = calls.truth, all_weights * sound
        transfer = learn_transfer(dataset, trials, *of_calls, settings, protocol, context)
    return Assigner(
        trained, profile, calibration, among_purebreds, purity, hybrids, *by_class, transfer
    )


def _sound(call_rate: Floats) -> Bools:
    """Failed samples are set aside at prediction, so they don't set the bars."""
    return call_rate >= min(USUAL_MIN_CALL_RATE, float(np.median(call_rate)))


def _profile(
    dataset: Dataset, markers: MarkerRows, settings: ClassifierSettings
) -> tuple[Profile, Hybrids, View]:
    cohort = dataset.cohort()
    view = view_of(dataset, markers, cohort.rows, settings)
    profile = TrainingSet(view, cohort, settings, Context()).profile()
    hybrids = find_hybrids(profile, view, cohort.classes) if dataset.loci.inherited else NO_HYBRIDS
    return profile, hybrids, view


def _held_out(dataset: Dataset, trial: Trial, settings: ClassifierSettings, folds: int) -> _HeldOut:
    training = dataset.restricted_to(trial.split.train)
    profile, hybrids, view = _profile(training, trial.markers, settings)
    names = training.cohort().names
    known = np.isin(dataset.cohort().names, names)
    view = view.of_rows(trial.split.test)
    atypicality = profile.atypicality(view, trial.scores[:, known].argmax(axis=1))
    call_rate = call_rates(view)
    none = np.empty((0, 2))
    if not dataset.loci.inherited:
        return _HeldOut(atypicality, call_rate, none, none, np.empty(0))

    inheritance = Inheritance(profile, hybrids)
    evidence = inheritance.evidence(view)
    parents = dataset.cohort(
        view.rows[_sound(call_rate) & np.isin(dataset.labels[view.rows], names)]
    )
    if len(parents.names) < 2:
        return _HeldOut(atypicality, call_rate, evidence, none, np.empty(0))
    tried = _try_crosses(inheritance, view, parents, names, settings, folds)
    return _HeldOut(atypicality, call_rate, evidence, *tried)


def _try_crosses(
    inheritance: Inheritance,
    view: View,
    parents: Cohort,
    names: tuple[str, ...],
    settings: ClassifierSettings,
    folds: int,
) -> tuple[Floats, Floats]:
    """One fold's share of `of_crosses` and of `errors`. `names` are the classes that it knows."""
    view = view.of_rows(parents.rows)
    codes = np.searchsorted(names, parents.names)
    random = np.random.default_rng(parents.seed(settings.seed, "crosses"))
    in_all = np.clip(_CROSS_VALUES // len(view.markers), _FEWEST_CROSSES, _MOST_CROSSES)
    count = -(-in_all // folds)
    first = random.choice(len(codes), count, p=parents.priors(settings.priors))

    shares = kind_shares(len(codes))
    pedigrees = random_pedigrees(
        random.choice(len(shares), count, p=shares), first, len(codes), random
    )
    # Among inbred lines, the cross that is hard to tell is an inbred line too.
    selfed = inheritance.pool.inbreeding[codes[first]] * may_be_inbred(pedigrees)
    evidence = inheritance.evidence(bred(view, parents.classes, pedigrees, random, selfed))
    evidence = evidence[~is_a_class(codes[pedigrees], inheritance.pool.hybrids)]

    # Without linkage an F2 is exactly half of each class.
    f2s = random_pedigrees(np.full(count, Cross.F2), first, len(codes), random)
    mixes = bred(view, parents.classes, f2s, random, linked=False)
    return evidence, inheritance.errors(mixes, codes[f2s[:, 0]], codes[f2s[:, 1]])


def _fitted(usual: Purity, evidence: Floats, weights: Floats, held_out: _HeldOut) -> Purity:
    """Crosses are no more evidence than their parents, however many are bred."""
    crosses = len(held_out.of_crosses)
    each_side = min(len(weights), crosses)
    return usual.fitted(
        np.vstack([evidence, held_out.of_crosses]),
        np.repeat([False, True], [len(weights), crosses]),
        each_side * np.append(weights / weights.sum(), np.full(crosses, 1 / crosses)),
        held_out.errors,
    )
