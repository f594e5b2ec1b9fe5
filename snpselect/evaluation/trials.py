"""Training on each split and scoring its held-out samples, for selections and their baselines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xxhash

from snpselect.catalogue import CLASSIFIERS
from snpselect.core.arrays import Floats, Ints, MarkerRows, spread
from snpselect.core.context import Context, State
from snpselect.core.dataset import Dataset
from snpselect.core.limits import MAX_DENSE_VALUES
from snpselect.core.locus_type import features_of
from snpselect.core.messages import SnpselectError, listing, remark, warn
from snpselect.core.recipe import Recipe
from snpselect.core.selection import Run
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import View
from snpselect.evaluation.protocols import Plan, Split
from snpselect.models.classifier import TrainingSet
from snpselect.models.settings import ClassifierSettings
from snpselect.models.training import train_classifier
from snpselect.selection.rank import ordered
from snpselect.selection.rankings.ig import InformationGain

# The score of a class that a fold's training samples lack.
NEVER = -1e30


class Arm(NamedTuple):
    """One figure to measure: a set of markers under a classifier."""

    # `selected`, `all`, `random` or `top`.
    markers: str
    classifier: str
    settings: ClassifierSettings
    # Which of the plan's selections gives the markers, or the baseline's size.
    source: int = 0
    # Only the first so many, for a point on the size curve.
    limit: int | None = None


@dataclass(frozen=True, eq=False)
class Trial:
    split: Split
    run: int
    markers: MarkerRows
    # Held-out samples × all classes of the dataset.
    scores: Floats


class _Task(NamedTuple):
    classifier: str
    settings: ClassifierSettings
    markers: MarkerRows
    split: Split
    # All classes of the dataset.
    names: tuple[str, ...]
    left_out: bool


def _require_leaving_one_out(dataset: Dataset, arms: Sequence[Arm]) -> None:
    dataset.loci.require_alleles(dataset, "--protocol loo", "Use --protocol nested or fixed.")
    if others := {arm.classifier for arm in arms if not CLASSIFIERS[arm.classifier].leaves_one_out}:
        raise SnpselectError(
            f"--protocol loo is for bayes, and not {listing(sorted(others))}. Use --protocol fixed."
        )


def run_trials(
    plan: Plan, arms: Sequence[Arm], description: str, context: Context
) -> dict[Arm, list[Trial]]:
    arms = list(dict.fromkeys(arms))
    names = plan.dataset.cohort().names
    left_out = plan.protocol == "loo"
    if left_out:
        _require_leaving_one_out(plan.dataset, arms)
    pools = [_baseline_pool(plan.dataset, each.recipe) for each in plan.selections]

    def on_split(split: Split) -> list[tuple[Arm, Trial]]:
        here = context.within(split.repeat, split.fold)
        training = plan.dataset.restricted_to(split.train)
        sets = _marker_sets(arms, plan.runs_in(split, here), pools, training, here)
        wanted = [(arm, run, rows[~np.isin(rows, plan.barred)]) for arm, run, rows in sets]
        # Arms that come to the same markers are trained once.
        keys = [
            (xxhash.xxh3_128_hexdigest(np.sort(markers).data), arm.classifier, arm.settings)
            for arm, _, markers in wanted
        ]
        distinct = {
            key: np.sort(markers) for key, (_, _, markers) in zip(keys, wanted, strict=True)
        }

        def score(key: tuple[str, str, ClassifierSettings]) -> Floats:
            task = _Task(key[1], key[2], distinct[key], split, names, left_out)
            place = here.within(key[0], key[1], key[2].model_dump())
            scores: Floats = place.remember(lambda: place.run(_score, plan.dataset, task))["scores"]
            context.progress.advance(len(arms) / len(distinct))
            return scores

        scores = dict(zip(distinct, context.map(score, distinct), strict=True))
        return [
            (arm, Trial(split, run, markers, scores[key]))
            for key, (arm, run, markers) in zip(keys, wanted, strict=True)
        ]

    trials = defaultdict(list)
    with context.progress.track(description, plan.generations + len(arms) * len(plan.splits)):
        for found in context.map(on_split, plan.splits):
            for arm, trial in found:
                trials[arm].append(trial)
    whole = {
        (arm.source, trial.split, trial.run): len(trial.markers)
        for arm in arms
        if arm.markers == "selected"
        for trial in trials[arm]
    }
    if empty := list(whole.values()).count(0):
        warn(
            f"Nothing was selected in {empty} of {len(whole)} folds and runs. "
            "Those predict their largest training class, and are counted."
        )
    return trials


def _marker_sets(
    arms: Sequence[Arm],
    runs: list[Sequence[Run]],
    pools: list[Ints],
    training: Dataset,
    context: Context,
) -> Iterator[tuple[Arm, int, Ints]]:
    """`pools` are the markers that each selection's baselines may draw on."""
    ranking: Ints | None = None
    for arm in arms:
        pool = pools[arm.source] if runs else np.arange(training.n_markers)
        if arm.markers == "all" or not runs:
            yield arm, 1, _all_markers(pool, training, arm.classifier)
            continue
        for run in runs[arm.source]:
            markers = run.markers
            if arm.markers == "random":
                seed = training.cohort().seed(arm.settings.seed, "random", run.number)
                size = min(len(markers), len(pool))
                markers = pool[np.random.default_rng(seed).choice(len(pool), size, replace=False)]
            elif arm.markers == "top":
                if ranking is None:
                    ranking = _by_gain(training, pool, arm.settings, context)
                markers = ranking[: len(markers)]
            yield arm, run.number, markers[: arm.limit]


def _baseline_pool(dataset: Dataset, recipe: Recipe | None) -> MarkerRows:
    allowed = np.ones(dataset.n_markers, bool)
    for step in recipe.walk() if recipe else ():
        allowed &= step.settings.fit_for_baselines(dataset)
    return np.flatnonzero(allowed | ~allowed.any())


def _by_gain(
    training: Dataset, pool: MarkerRows, settings: TransformSettings, context: Context
) -> MarkerRows:
    unlogged = TransformSettings(normalize=settings.normalize, log="none")
    [gains] = InformationGain.score(training, [training.cohort()], pool, unlogged, context)
    return pool[ordered(gains)[0]]


def _all_markers(pool: Ints, training: Dataset, classifier: str) -> Ints:
    features = features_of(View(training, pool, training.labelled)).markers.total
    most = MAX_DENSE_VALUES // len(training.samples) * len(pool) // features
    if CLASSIFIERS[classifier].dense and len(pool) > most:
        remark(
            f"All markers won't fit in memory for {classifier}, so 'all' is {most:,} evenly "
            "spaced ones."
        )
        return pool[spread(len(pool), most)]
    return pool


def _score(dataset: Dataset, task: _Task, context: Context) -> State:
    name, settings, markers, split, names, left_out = task
    training = dataset.restricted_to(split.train)
    cohort = training.cohort()
    scores = np.full((len(split.test), len(names)), NEVER)
    known = np.isin(names, cohort.names)
    if not len(markers):
        scores[:, known] = cohort.sizes / len(cohort)
    elif left_out:
        # A class that lies wholly in this fold can't be called, so its samples are scored plainly.
        plain = ~np.isin(dataset.labels[split.test], cohort.names)
        whole = dataset.cohort(np.union1d(split.train, split.test[~plain]))
        both = TrainingSet(View(dataset, markers, whole.rows), whole, settings, context)
        tested = np.isin(whole.rows, split.test)
        if tested.any():
            scores[np.ix_(~plain, known)] = CLASSIFIERS[name].left_out(both, tested)
        if plain.any():
            trained = train_classifier(name, training, markers, settings, context)
            scores[np.ix_(plain, known)] = trained.scores(training, markers, split.test[plain])
    else:
        trained = train_classifier(name, training, markers, settings, context)
        scores[:, known] = trained.scores(training, markers, split.test)
    return {"scores": scores}
