"""Stratified folds and subsamples that keep groups whole."""

from dataclasses import replace

import numpy as np

from snpselect.core.arrays import Bools, Ints, codes_of, ratio
from snpselect.core.dataset import Cohort


def assign_folds(cohort: Cohort, folds: int, seed: int) -> Ints:
    """Each sample's fold. With no groups, that of scikit-learn's shuffled StratifiedKFold.

    Importing that would add 0.8 s to a command that takes 0.7 s.
    """
    random = np.random.RandomState(seed % 2**32)
    if _has_groups(cohort):
        return _deal_groups(cohort, np.full(folds, 1 / folds), random)
    classes = codes_of(cohort.classes)
    dealt = np.arange(len(classes)) % folds
    dealt_classes = np.sort(classes)
    fold_of = np.empty(len(classes), np.int64)
    for code in range(classes.max() + 1):
        fold_of[classes == code] = random.permutation(np.sort(dealt[dealt_classes == code]))
    return fold_of


def assign_by_leaders(cohort: Cohort, folds: int, seed: int) -> Ints:
    """Each group goes where its first sample would. That is quicker, and the folds less even."""
    leaders = np.unique(cohort.groups, return_index=True)[1]
    alone = replace(
        cohort,
        rows=cohort.rows[leaders],
        classes=cohort.classes[leaders],
        groups=np.arange(len(leaders)),
        hashes=cohort.hashes[leaders],
    )
    return assign_folds(alone, folds, seed)[cohort.groups]


def subsample(cohort: Cohort, share: float, seed: int) -> Bools:
    """About `share` of each class."""
    random = np.random.RandomState(seed % 2**32)
    if share == 1:
        return np.ones(len(cohort), bool)
    if _has_groups(cohort):
        return _deal_groups(cohort, np.array([share, 1 - share]), random) == 0
    kept = np.zeros(len(cohort), bool)
    for code, size in enumerate(cohort.sizes):
        members = random.permutation(np.flatnonzero(cohort.classes == code))
        kept[members[: subsample_size(size, share)]] = True
    return kept


def subsample_size(size: int, share: float) -> int:
    return max(1, round(size * share))


def _has_groups(cohort: Cohort) -> bool:
    return bool(cohort.groups.max() + 1 < len(cohort))


def _deal_groups(cohort: Cohort, shares: np.ndarray, random: np.random.RandomState) -> Ints:
    """Give each group, larger ones first, to the part that most lacks its classes."""
    members = np.zeros((cohort.groups.max() + 1, len(cohort.names)))
    np.add.at(members, (cohort.groups, cohort.classes), 1)
    portions = ratio(members, cohort.sizes)
    held = np.zeros((len(shares), len(cohort.names)))
    part_of = np.empty(len(members), np.int64)
    # The jitter lets groups of like size swap places, so that seeds give different splits.
    for group in np.argsort(-members.sum(axis=1) * random.uniform(0.5, 1.5, len(members))):
        fullness = (held + portions[group] / 2) @ portions[group] / shares
        part = np.lexsort((held @ cohort.sizes / shares, fullness.round(12)))[0]
        held[part] += portions[group]
        part_of[group] = part
    return part_of[cohort.groups]
