"""What `predict` would make of purebreds, crosses and strangers that had no part in the model.

Each fold, and each class left out, gets a whole model of its own, made as `fit` makes one.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints, MarkerRows, joined
from snpselect.core.context import Context, Progress, State
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, listing, remark, unheard, warn
from snpselect.core.result import table_of
from snpselect.core.view import View
from snpselect.evaluation.bred import bred
from snpselect.evaluation.calibrated import calibrated
from snpselect.evaluation.faults import FAULTS, NO_FAULT, Fault, fault_row, faults_for, with_fault
from snpselect.evaluation.mixture_trials import mixture_trials
from snpselect.evaluation.protocols import Plan, Split, fold_splits
from snpselect.evaluation.settings import ScoringSettings
from snpselect.evaluation.trials import Arm, Trial, run_trials
from snpselect.models.assigner import Assigner
from snpselect.models.judgement import call_rates, judge, too_few_calls
from snpselect.models.settings import MIXTURE_MIN_CALL_RATE, USUAL_UNKNOWN_RATE, CallSettings
from snpselect.models.statuses import STATUSES, statuses_of
from snpselect.popgen.breeding import random_pedigrees
from snpselect.popgen.pedigrees import Cross, is_a_class

CHALLENGES = ("pure", "f1", "backcross", "stranger")
_CROSSES = {"f1": Cross.F1, "backcross": Cross.BACKCROSS}
# Of each kind, over all folds: for each class, and at most in all, as the panel's size allows.
_CROSSES_PER_CLASS = 200
_FEWEST_PER_CLASS = 40
_CROSS_VALUES = 2**22
_NO_PARTNER = -1
# What `_Calls.challenge` counts in.
_KINDS = (*CHALLENGES, *FAULTS)
# In each fold, samples are spoiled several times over to make so many, which steadies the figures.
_FEWEST_SPOILED = 200
_SCHEMA = pa.schema(
    {"challenge": pa.string(), "class": pa.string(), "samples": pa.int64()}
    | dict.fromkeys([*STATUSES, "wrongly_assigned", "wrong_parent"], pa.float64())
    | dict.fromkeys(["taken_for", "other_parent"], pa.string())
)


class _Calls(NamedTuple):
    """By sample. Classes are those of the whole data; the rest are places in their lists."""

    challenge: Ints
    # Its class or, for a cross, that of the parent that it might be passed off as.
    own: ClassCodes
    partner: ClassCodes
    best: ClassCodes
    status: Ints
    # Whether its likeliest parent is not that of its class, or it is a cross of two parents.
    wrong_parent: Bools
    # Samples × classes, of held-out purebreds that `mixture` would count; and else zeros.
    likelihoods: Floats


def challenge(
    plan: Plan,
    arm: Arm,
    trials: Sequence[Trial],
    settings: ScoringSettings,
    rules: CallSettings,
    context: Context,
) -> dict[str, pa.Table]:
    """`trials` are those of `arm`. Of several runs or repeats, the first is tried."""
    run = trials[0].run
    plan = replace(plan, selections=[each.only(run) for each in plan.selections])
    folds = [trial for trial in trials if trial.run == run and trial.split.repeat == 1]
    names = plan.dataset.cohort().names
    challenger = _Challenger(plan, arm, settings, rules, names, len(folds))
    left_out = range(len(names)) if len(names) > 2 else ()
    failed: list[str] = []

    def attempt(case: Trial | int) -> State | None:
        name = names[case] if isinstance(case, int) else f"fold {case.split.fold}"
        here = replace(
            context.within("challenge", isinstance(case, int), name), progress=Progress()
        )
        try:
            with unheard():
                return here.remember(lambda: challenger.calls(case, here)._asdict())
        except SnpselectError:
            failed.append(name)
            return None
        finally:
            context.progress.advance(1)

    cases: list[Trial | int] = [*folds, *left_out]
    with context.progress.track("challenges", len(cases)):
        found = [_Calls(**state) for state in context.map(attempt, cases) if state]
    if not found:
        raise SnpselectError(
            f"{plan.dataset.name} has too few independent samples for --challenges, which makes "
            "and calibrates a model inside each fold."
        )
    _state_limits(plan, sorted(failed), len(names))
    calls = joined(found)
    tables = {"challenges": pa.Table.from_pylist(list(_rows(calls, names)), _SCHEMA)}
    if faults := list(_fault_rows(calls)):
        tables["faults"] = table_of(faults)
    if (counted := calls.likelihoods.any(axis=1)).any():
        cohort = plan.dataset.cohort()
        held_out = calls.likelihoods[counted], calls.own[counted]
        parents = plan.dataset.parents_of(cohort)
        tables["mixtures"] = mixture_trials(*held_out, cohort, parents, settings.seed, context)
    return tables


def _fault_rows(calls: _Calls) -> Iterator[dict[str, Any]]:
    for fault in (NO_FAULT, *FAULTS):
        kind = "pure" if fault == NO_FAULT else fault
        if (tried := calls.challenge == _KINDS.index(kind)).any():
            yield fault_row(fault, (calls.best == calls.own)[tried], calls.status[tried])


def _state_limits(plan: Plan, failed: list[str], classes: int) -> None:
    if failed:
        warn(f"No model could be made without {listing(failed)}, so those challenges are missing.")
    if classes == 2:
        remark("With two classes none can be left out, so no stranger was tried.")
    elif plan.selections and plan.protocol != "nested":
        remark("A stranger's class was left out of the model, but the list stayed as it is.")


@dataclass(frozen=True, eq=False)
class _Challenger:
    plan: Plan
    arm: Arm
    settings: ScoringSettings
    rules: CallSettings
    names: tuple[str, ...]
    folds: int

    def calls(self, case: Trial | int, context: Context) -> _Calls:
        """On a fold's held-out samples and their crosses, or on the class with this code."""
        dataset = self.plan.dataset
        if isinstance(case, int):
            cohort = dataset.cohort()
            strange = cohort.classes == case
            split = Split(1, 0, cohort.rows[~strange], cohort.rows[strange])
            runs = self.plan.runs_in(split, context.within("whole"))
            markers = runs[0][0].markers if runs else np.arange(dataset.n_markers)
        else:
            split = case.split
            markers = case.markers
        training = dataset.restricted_to(split.train)
        model = self._model(training, markers, context)
        held_out = View(training, markers, split.test, model.classifier.transform)
        own = self._codes(dataset.labels[split.test])
        kind = "stranger" if isinstance(case, int) else "pure"
        found = [self._call(model, held_out, kind, own, np.full(len(own), _NO_PARTNER), context)]
        if kind == "pure" and dataset.loci.inherited:
            found += self._crosses(model, held_out, context)
        if kind == "pure":
            found += self._with_faults(model, held_out, own, context)
        return joined(found)

    def _model(self, training: Dataset, markers: MarkerRows, context: Context) -> Assigner:
        training.require_classes()
        inner = replace(self.plan, dataset=training, splits=fold_splits(training, 1, self.settings))
        trials = run_trials(inner, [self.arm], "fit", context)[self.arm]
        trials = [trial for trial in trials if len(trial.markers)]
        if not trials or not len(markers):
            raise SnpselectError("nothing was selected.")
        protocol = self.plan.verdicts[0]
        return calibrated(
            training, markers, self.arm, trials, USUAL_UNKNOWN_RATE, protocol, context
        )

    def _crosses(self, model: Assigner, held_out: View, context: Context) -> Iterator[_Calls]:
        dataset = self.plan.dataset
        sound = call_rates(held_out) >= self.rules.min_call_rate
        known = np.isin(dataset.labels[held_out.rows], model.classifier.classes)
        parents = dataset.cohort(held_out.rows[sound & known])
        if len(parents.names) < 2:
            return
        affordable = _CROSS_VALUES // (len(held_out.markers) * len(self.names))
        per_class = np.clip(affordable, _FEWEST_PER_CLASS, _CROSSES_PER_CLASS)
        first = np.repeat(np.arange(len(parents.names)), -(-per_class // self.folds))
        codes = self._codes(parents.names)
        for name, kind in _CROSSES.items():
            random = np.random.default_rng(parents.seed(self.settings.seed, name))
            pedigrees = random_pedigrees(np.full(len(first), kind), first, len(codes), random)
            in_model = np.searchsorted(model.classifier.classes, parents.names)[pedigrees]
            is_impostor = ~is_a_class(in_model, model.hybrids)
            if model.parents:
                is_impostor &= np.ptp(model.parents.codes[in_model], axis=1) > 0
            pedigrees = pedigrees[is_impostor]
            if not len(pedigrees):
                continue
            own, partner = codes[pedigrees[:, [0, 3]].T]
            crosses = bred(held_out.of_rows(parents.rows), parents.classes, pedigrees, random)
            yield self._call(model, crosses, name, own, partner, context)

    def _with_faults(
        self, model: Assigner, held_out: View, own: Ints, context: Context
    ) -> Iterator[_Calls]:
        seed = held_out.dataset.cohort().seed(self.settings.seed, "faults")
        again = np.tile(np.arange(len(own)), -(-_FEWEST_SPOILED // len(own)))
        held_out = held_out.of_rows(held_out.rows[again])
        own = own[again]
        for fault in faults_for(held_out):
            view = with_fault(held_out, fault, seed)
            yield self._call(model, view, fault, own, np.full(len(own), _NO_PARTNER), context)

    def _call(
        self,
        model: Assigner,
        view: View,
        kind: str | Fault,
        own: Ints,
        partner: Ints,
        context: Context,
    ) -> _Calls:
        judgement = judge(view, model, self.rules.cross_prior, None, context)
        statuses = statuses_of(judgement, model.parents, self.rules)
        best = self._codes(model.classifier.classes)[judgement.if_purebred.argmax(axis=1)]
        status = (statuses[:, None] == np.array(STATUSES)).argmax(axis=1)
        wrong_parent = np.full(len(own), kind in _CROSSES)
        if model.parents:
            called = np.array(model.parents.names)[
                judgement.of_parents(model.parents).argmax(axis=1)
            ]
            wrong_parent |= called != np.array(
                [self.plan.dataset.parents[self.names[code]] for code in own]
            )
        likelihoods = np.zeros((len(own), len(self.names)), np.float32)
        if kind == "pure":
            counted = judgement.fits_class & ~too_few_calls(
                judgement.call_rate, MIXTURE_MIN_CALL_RATE
            )
            known = self._codes(model.classifier.classes)
            likelihoods[:, known] = model.likelihoods(view, judgement.scores) * counted[:, None]
        number = np.full(len(own), _KINDS.index(kind))
        return _Calls(number, own, partner, best, status, wrong_parent, likelihoods)

    def _codes(self, labels: Any) -> ClassCodes:
        return np.searchsorted(self.names, np.array(labels, str))


def _rows(calls: _Calls, names: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    def commonest(codes: Ints) -> str | None:
        return names[Counter(np.sort(codes).tolist()).most_common()[0][0]] if len(codes) else None

    passed = calls.status == STATUSES.index("assigned")
    misplaced = (calls.status == STATUSES.index("assigned_parent")) & calls.wrong_parent
    for number, kind in enumerate(CHALLENGES):
        wrongly = passed & (calls.best != calls.own) if kind == "pure" else passed
        for code in np.unique(calls.own[calls.challenge == number]):
            members = (calls.challenge == number) & (calls.own == code)
            mistaken = members & (wrongly | misplaced)
            count = int(members.sum())
            shares = np.bincount(calls.status[members], minlength=len(STATUSES)) / count
            yield {
                "challenge": kind,
                "class": names[code],
                "samples": count,
                **dict(zip(STATUSES, shares.round(6).tolist(), strict=True)),
                "wrongly_assigned": round(float(wrongly[members].mean()), 6),
                "wrong_parent": round(float(misplaced[members].mean()), 6),
                "taken_for": commonest(calls.best[mistaken]),
                "other_parent": commonest(calls.partner[mistaken & (calls.partner >= 0)]),
            }
