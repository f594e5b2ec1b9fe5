"""A classifier's scores on held-out samples, from which a model is calibrated."""

from dataclasses import dataclass
from typing import Any

from snpselect.catalogue import CLASSIFIERS
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, remark, warn
from snpselect.core.selection import Selection
from snpselect.evaluation.exposure import Exposure, Level
from snpselect.evaluation.metrics import AT_CHANCE, Calls
from snpselect.evaluation.protocols import make_plan, why_not_replayed
from snpselect.evaluation.settings import FoldSettings
from snpselect.evaluation.trials import Arm, Trial, run_trials


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    # With the groups that the folds kept whole.
    dataset: Dataset
    exposure: Exposure
    arm: Arm
    trials: list[Trial]
    calls: Calls

    def facts(self) -> dict[str, Any]:
        calls = self.calls
        cohort = calls.cohort
        return {
            "class_sizes": dict(zip(cohort.names, cohort.sizes.tolist(), strict=True)),
            "held_out": (calls.unadjusted() if calls.is_confounded else calls).overall(),
            "chance": calls.chance if calls.layout else None,
            "confounded": calls.is_confounded,
            "doubtful_markers": self.exposure.level == Level.SUSPECTED,
        }


def score_held_out(
    dataset: Dataset,
    selection: Selection | None,
    classifier: str,
    settings: FoldSettings,
    replayed: bool,
    context: Context,
) -> HeldOutScores:
    """Nested if `replayed` and that can be done; or else on the list as it stands.

    With no selection, all markers are scored.
    """
    dataset.require_classes()
    obstacle: str | None = "--calibration fixed was given"
    if replayed:
        obstacle = (selection and why_not_replayed(selection, dataset, context)) or (
            Exposure(selection, dataset, "nested", settings.chosen_elsewhere, context).obstacle
        )
    if obstacle:
        remark(f"Calibrated on the list as it stands, since {obstacle}.")
    selections = [selection] if selection else []
    protocol = "fixed" if obstacle else "nested"
    small_classes = CLASSIFIERS[classifier].leaves_one_out
    plan = make_plan(dataset, selections, protocol, 1, settings, context, small_classes)
    dataset.loci.state_preparation(dataset, settings)
    arm = Arm("selected", classifier, settings)
    trials = [trial for trial in run_trials(plan, [arm], "fit", context)[arm] if len(trial.markers)]
    if not trials:
        raise SnpselectError(
            f"{selections[0].name}: its recipe selects nothing in any fold, so it can't calibrate "
            "a model. Use --calibration fixed."
        )
    calls = Calls.on(plan.dataset, trials, classifier)
    if calls.is_guessing and not calls.is_confounded:
        warn(AT_CHANCE)
    return HeldOutScores(plan.dataset, plan.exposures[0], arm, trials, calls)
