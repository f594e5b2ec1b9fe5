"""From a sample's judgement to its status, and to a verdict on what it is claimed to be."""

import numpy as np

from snpselect.core.arrays import Array, Bools, Floats, Ints, Texts
from snpselect.core.parents import Parents
from snpselect.models.assigner import Assigner
from snpselect.models.cross_names import pedigree_named
from snpselect.models.judgement import Judgement, too_few_calls
from snpselect.models.settings import CallSettings
from snpselect.popgen.pedigrees import Cross, Pedigrees, in_order, kinds_of

STATUSES = ("assigned", "assigned_parent", "uncertain", "crossbred", "unknown", "low_call_rate")
NO_CLAIM = -1
# A claim is rejected only below this probability, or this share of its odds before the test.
_REJECTED_BELOW = 0.05
# In odds against a stranger.
_SURELY_A_CROSS = 19


def statuses_of(judgement: Judgement, parents: Parents | None, settings: CallSettings) -> Array:
    pure, cross, stranger = judgement.sorts.T
    failed = too_few_calls(judgement.call_rate, settings.min_call_rate)
    # A cross within one parent counts as that parent.
    within = judgement.within_parents.sum(axis=1)
    fits = judgement.fits_class | ((pure < 0.5) & (within > 0.5) & judgement.fits_cross)
    pure = pure + cross * within
    cross = cross * (1 - within)
    impure = (pure < 0.5) & ((1 - pure >= settings.min_probability) | ~fits)
    # A stranger among the classes is much like a cross of them, so a sample that fits no class is
    # unknown unless it is surely a cross. An F2 never is: a stranger may lie just where it does.
    by_posterior = fits | (kinds_of(judgement.cross) == Cross.F2)
    odds = np.where(by_posterior, 1, _SURELY_A_CROSS)
    sure = judgement.probabilities.max(axis=1) >= settings.min_probability
    cases = {
        "low_call_rate": failed,
        "crossbred": impure & (cross > odds * stranger) & judgement.fits_cross & (within <= 0.5),
        "unknown": impure | ~fits,
        "assigned": sure & judgement.fits_class,
    }
    if parents:
        cases["assigned_parent"] = (
            judgement.of_parents(parents).max(axis=1) >= settings.min_probability
        )
    return np.select(list(cases.values()), list(cases), "uncertain")


def parent_claims_of(labels: Texts, model: Assigner) -> Ints:
    """By sample: the parent that its label names, in any letter case, or NO_CLAIM.

    A name of both a class and a parent is the class's, unless no label is only a class's.
    """
    classes = {name.casefold() for name in model.classifier.classes}
    names = model.parents.names if model.parents else ()
    codes = {name.casefold(): code for code, name in enumerate(names)}
    given = {label.casefold() for label in labels}
    if given & (classes - codes.keys()) or not given & (codes.keys() - classes):
        codes = {name: code for name, code in codes.items() if name not in classes}
    return np.array([codes.get(label.casefold(), NO_CLAIM) for label in labels], int)


def parent_verdicts_on(
    claims: Ints, judgement: Judgement, statuses: Array, model: Assigner, settings: CallSettings
) -> Array:
    parents = model.parents
    assert parents
    probability = judgement.of_parents(parents)[np.arange(len(claims)), claims]
    prior = (1 - settings.cross_prior) * parents.sum(model.class_priors[None])[0, claims]
    fits = np.isin(statuses, ("assigned", "assigned_parent"))
    untested = statuses == "low_call_rate"
    return _verdicts(probability, prior, fits, statuses != "uncertain", untested, settings)


def _verdicts(
    probability: Floats,
    prior: Floats,
    fits: Bools,
    outdone: Bools,
    untested: Bools,
    settings: CallSettings,
) -> Array:
    confirmed = fits & (probability >= settings.min_probability) & (probability > 0.5)
    # Among many classes or crosses any one is improbable, even where nothing speaks against it.
    refuted = probability * (1 - prior) < _REJECTED_BELOW * prior * (1 - probability)
    rejected = (probability < _REJECTED_BELOW) & (refuted | outdone)
    cases = [untested, confirmed, rejected]
    return np.select(cases, ["inconclusive", "confirmed", "rejected"], "inconclusive")


def claims_of(labels: Texts, model: Assigner) -> Pedigrees:
    """Samples × 4, with NO_CLAIM for a label that is neither a class nor a cross of classes."""
    classes = model.classifier.classes
    named = {label: pedigree_named(label, classes) or (NO_CLAIM,) * 4 for label in set(labels)}
    claims = np.array([named[label] for label in labels])
    for code, *pedigree in model.hybrids.tolist():
        # As a parent it is the F1 of its own parents.
        parents = claims.reshape(-1, 2, 2)
        is_parent = (parents == code).all(axis=2) & (np.ptp(claims, axis=1) > 0)[:, None]
        parents[is_parent] = pedigree[::3]
        claims[(in_order(claims) == pedigree).all(axis=1)] = code
    return claims


def verdicts_on(
    claims: Pedigrees,
    judgement: Judgement,
    statuses: Array,
    model: Assigner,
    settings: CallSettings,
) -> Array:
    crossed = np.ptp(claims, axis=1) > 0
    as_pure = judgement.probabilities[np.arange(len(claims)), claims.min(axis=1)]
    probability = np.where(crossed, judgement.sorts[:, 1] * judgement.claim_share, as_pure)
    fits = np.where(crossed, judgement.fits_cross, judgement.fits_class)
    untested = (claims[:, 0] == NO_CLAIM) | (statuses == "low_call_rate")
    if not settings.cross_prior:
        untested |= crossed

    prior = _claim_priors(claims, crossed & ~untested, model, settings.cross_prior)
    outdone = ~crossed & ~np.isin(statuses, ("uncertain", "assigned_parent"))
    return _verdicts(probability, prior, fits, outdone, untested, settings)


def _claim_priors(claims: Pedigrees, crossed: Array, model: Assigner, cross_prior: float) -> Floats:
    priors = (1 - cross_prior) * model.class_priors[claims[:, 0]]
    if crossed.any():
        distinct, places = np.unique(claims[crossed], axis=0, return_inverse=True)
        logs = np.array([model.inheritance.pool.log_prior(cross) for cross in distinct])
        priors[crossed] = cross_prior * np.exp(logs[places.ravel()])
    return priors
