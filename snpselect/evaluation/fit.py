"""`fit`: the final classifier, calibrated on samples that had no part in its markers."""

import numpy as np

from snpselect.classify.calibration import Calibration
from snpselect.classify.classifier import default_classifier, inherit_settings, train_classifier
from snpselect.classify.engine import Lesson
from snpselect.classify.model import Facts, Model
from snpselect.classify.profiles import Profile, profile_type
from snpselect.data.arrays import Floats, Ints, hash_texts
from snpselect.data.confounds import state_preparation
from snpselect.data.dataset import Dataset
from snpselect.data.limits import MAX_DENSE_VALUES, check_limit
from snpselect.data.preparation import View, view_of
from snpselect.data.result import with_caveats
from snpselect.data.sample_prints import SamplePrints
from snpselect.data.selection import Selection
from snpselect.evaluation.exposure import Exposure, Level
from snpselect.evaluation.metrics import AT_CHANCE, Calls, at_chance
from snpselect.evaluation.protocols import make_plan, why_not_replayed
from snpselect.evaluation.trials import Arm, Trial, run_trials
from snpselect.messages import SnpselectError, remark, warn
from snpselect.settings.analyses import FitSettings, PredictSettings
from snpselect.settings.context import Context
from snpselect.settings.learning import ClassifierSettings


@with_caveats
def fit(dataset: Dataset, selection: Selection, settings: FitSettings, context: Context) -> Model:
    selection = selection.on(dataset.markers, dataset.name)
    markers = selection.single_run().markers
    if not len(markers):
        raise SnpselectError(f"{selection.name} has no markers to fit a model on.")
    check_limit(
        len(markers) * len(dataset.samples),
        MAX_DENSE_VALUES,
        "values (markers × samples) in a model's panel",
        "Cut the selection first.",
    )
    name = settings.classifier or default_classifier(selection.recipe, dataset)
    settings = inherit_settings(settings, name, selection.recipe)
    obstacle = _why_not_nested(selection, dataset, settings, context)
    if obstacle:
        remark(f"Calibrated on the list as it stands, since {obstacle}.")
    plan = make_plan(dataset, [selection], "fixed" if obstacle else "nested", 1, settings, context)
    state_preparation(dataset, settings)
    arm = Arm("selected", name, settings)
    trials = [trial for trial in run_trials(plan, [arm], "fit", context)[arm] if len(trial.markers)]
    if not trials:
        raise SnpselectError(
            f"{selection.name}: its recipe selects nothing in any fold, so it can't calibrate a "
            "model. Use --calibration fixed."
        )

    cohort = plan.dataset.cohort()
    calls = Calls.of(trials, cohort)
    strangeness, call_rate = np.concatenate(
        context.map(lambda trial: _held_out_strangeness(plan.dataset, trial, settings), trials),
        axis=1,
    )
    # Failed samples are set aside at prediction, so they don't set the bars.
    sound = call_rate >= min(PredictSettings().min_call_rate, np.median(call_rate))
    weights = (
        (cohort.sizes.mean() / cohort.sizes)[calls.truth]
        if settings.priors == "equal"
        else np.ones(len(sound))
    )
    calibration = Calibration.learn(
        calls.scores[sound],
        calls.truth[sound],
        weights[sound],
        strangeness[sound],
        settings.unknown_rate,
        plan.verdicts[0],
    )

    about = {
        "class_sizes": dict(zip(cohort.names, cohort.sizes.tolist(), strict=True)),
        "markers_in_data": dataset.n_markers,
        "build": settings.build,
        "doubtful_markers": plan.exposures[0].level == Level.SUSPECTED,
        "held_out": calls.overall(),
        "settings": settings.model_dump(mode="json", exclude_defaults=True),
    }
    classifier = train_classifier(name, plan.dataset, markers, settings, context)
    ties = [hash_texts(filter(None, keys[cohort.rows])) for keys in dataset.ties.values()]
    prints = (*SamplePrints.of(dataset, cohort.rows, markers), *selection.prints)
    model = Model(
        dataset.kind,
        dataset.markers.take(markers),
        classifier,
        _profile(plan.dataset, markers, settings)[0],
        calibration,
        selection.recipe,
        np.unique(np.concatenate([selection.seen, cohort.hashes, *ties])),
        Facts.parse(about),
        tuple(dict.fromkeys(prints)),
    )
    if at_chance(calls.overall()["balanced_accuracy"], len(cohort.names)):
        warn(AT_CHANCE)
    if model.holds_sample_values:
        warn(
            f"A model for {name} holds training samples' values at the panel's markers. "
            "Share it only as you would the data."
        )
    # Through its stored form, so that a model in memory and one from a file call alike.
    return Model.from_json(model.to_json())


def _why_not_nested(
    selection: Selection, dataset: Dataset, settings: FitSettings, context: Context
) -> str | None:
    if settings.calibration == "fixed":
        return "--calibration fixed was given"
    dataset.require_classes()
    return (
        why_not_replayed(selection, dataset, context)
        or Exposure(selection, dataset, "nested", settings.chosen_elsewhere, context).obstacle
    )


def _profile(dataset: Dataset, markers: Ints, settings: ClassifierSettings) -> tuple[Profile, View]:
    cohort = dataset.cohort()
    view = view_of(dataset, markers, cohort.rows, settings)
    return profile_type(dataset.is_genotypes).train(
        Lesson("profile", view, cohort, settings, Context())
    ), view


def _held_out_strangeness(dataset: Dataset, trial: Trial, settings: ClassifierSettings) -> Floats:
    """Two rows: each held-out sample's strangeness in its best class, and its call rate."""
    training = dataset.restricted_to(trial.split.train)
    profile, view = _profile(training, trial.markers, settings)
    known = np.isin(dataset.cohort().names, training.cohort().names)
    held_out = view.of_rows(trial.split.test)
    return np.array(
        [
            profile.strangeness(held_out, trial.scores[:, known].argmax(axis=1)),
            (~np.isnan(held_out.values())).mean(axis=0),
        ]
    )
