"""A classifier's scores on held-out samples, from which a model is calibrated."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from snpselect.core.arrays import Floats
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, remark, warn
from snpselect.core.selection import Selection
from snpselect.core.view import view_of
from snpselect.evaluation.exposure import Exposure, Level
from snpselect.evaluation.metrics import AT_CHANCE, Calls, at_chance
from snpselect.evaluation.protocols import make_plan, why_not_replayed
from snpselect.evaluation.settings import FoldSettings
from snpselect.evaluation.trials import Arm, Trial, run_trials
from snpselect.models.calibration import Calibration
from snpselect.models.settings import USUAL_MIN_CALL_RATE


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    # With the groups that the folds kept whole.
    dataset: Dataset
    exposure: Exposure
    calls: Calls
    # By call.
    atypicality: Floats
    call_rate: Floats

    def facts(self) -> dict[str, Any]:
        cohort = self.calls.cohort
        return {
            "class_sizes": dict(zip(cohort.names, cohort.sizes.tolist(), strict=True)),
            "held_out": self.calls.overall(),
            "doubtful_markers": self.exposure.level == Level.SUSPECTED,
        }

    def calibration(self, priors: str, unknown_rate: float) -> Calibration:
        # Failed samples are set aside at prediction, so they don't set the bars.
        sound = self.call_rate >= min(USUAL_MIN_CALL_RATE, float(np.median(self.call_rate)))
        truth = self.calls.truth[sound]
        weights = self.calls.cohort.weights(priors)[truth]
        scores = self.calls.scores[sound]
        verdict = self.exposure.verdict
        return Calibration.learn(
            scores, truth, weights, self.atypicality[sound], unknown_rate, verdict
        )


def score_held_out(
    dataset: Dataset,
    selection: Selection,
    classifier: str,
    settings: FoldSettings,
    replayed: bool,
    context: Context,
) -> HeldOutScores:
    """Nested if `replayed` and that can be done; or else on the list as it stands."""
    dataset.require_classes()
    obstacle: str | None = "--calibration fixed was given"
    if replayed:
        obstacle = why_not_replayed(selection, dataset, context) or (
            Exposure(selection, dataset, "nested", settings.chosen_elsewhere, context).obstacle
        )
    if obstacle:
        remark(f"Calibrated on the list as it stands, since {obstacle}.")
    plan = make_plan(dataset, [selection], "fixed" if obstacle else "nested", 1, settings, context)
    dataset.loci.state_preparation(dataset, settings)
    arm = Arm("selected", classifier, settings)
    trials = [trial for trial in run_trials(plan, [arm], "fit", context)[arm] if len(trial.markers)]
    if not trials:
        raise SnpselectError(
            f"{selection.name}: its recipe selects nothing in any fold, so it can't calibrate a "
            "model. Use --calibration fixed."
        )
    calls = Calls.of(trials, plan.dataset.cohort())
    if at_chance(calls.overall()["balanced_accuracy"], len(calls.cohort.names)):
        warn(AT_CHANCE)
    fits = context.map(lambda trial: _fit_of(plan.dataset, trial, settings), trials)
    return HeldOutScores(plan.dataset, plan.exposures[0], calls, *np.concatenate(fits, axis=1))


def _fit_of(dataset: Dataset, trial: Trial, settings: FoldSettings) -> Floats:
    """Two rows: each held-out sample's atypicality in its best class, and its call rate."""
    training = dataset.restricted_to(trial.split.train)
    cohort = training.cohort()
    view = view_of(training, trial.markers, cohort.rows, settings)
    profile = dataset.loci.profile.train(view, cohort, cohort.priors(settings.priors), Context())
    known = np.isin(dataset.cohort().names, cohort.names)
    held_out = view.of_rows(trial.split.test)
    atypicality = profile.atypicality(held_out, trial.scores[:, known].argmax(axis=1))
    return np.array([atypicality, (~np.isnan(held_out.values())).mean(axis=0)])
