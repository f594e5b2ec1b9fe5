"""A frozen model's score on labelled samples."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Floats, Ints, hash_texts, texts
from snpselect.core.batches import CONFOUNDED
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.messages import counted, listing, remark, warn
from snpselect.core.parents import Parents
from snpselect.core.result import table_of
from snpselect.core.sample_prints import Choosers
from snpselect.evaluation.metrics import AT_CHANCE, Calls, Estimate, at_chance, parent_scores
from snpselect.evaluation.trials import NEVER
from snpselect.models.model import Model
from snpselect.models.prediction import Prediction
from snpselect.models.statuses import NO_CLAIM
from snpselect.selection.dependence import ONE_FAMILY


def state_model_doubts(model: Model) -> None:
    if narrow := [each.text for each in model.caveats if each.text.startswith(ONE_FAMILY)]:
        warn(f"When the model was made: {narrow[0]} So a true claim may be rejected.")
    if model.calibration.protocol not in ("nested", "fixed"):
        warn(
            "The model was calibrated without replaying its recipe "
            f"({model.calibration.protocol}), so its probabilities may be too sure."
        )
    chance = model.about.chance or 1 / len(model.classifier.classes)
    if model.about.confounded:
        warn(f"When the model was made: {CONFOUNDED.lower()}. So its calls may be of the batch.")
    elif at_chance(Estimate(*model.about.held_out.balanced_accuracy), chance):
        warn("The model was not clearly better than chance on its own held-out samples.")


def state_own_samples(dataset: Dataset, model: Model, rows: Ints | slice = slice(None)) -> None:
    choosers = Choosers(model.seen, model.prints)
    if own := int(np.concatenate([choosers.among(file) for file in dataset.files()])[rows].sum()):
        remark(
            f"{counted(own, 'sample')} also trained the model, going by ID or by values. Such a "
            "sample looks purer than it would to a model made without it."
        )


def external_scores(
    dataset: Dataset, prediction: Prediction, positive: str | None
) -> dict[str, pa.Table]:
    """The companions of the table of calls.

    A sample that is labelled as a cross has no class to be scored against, nor has one that is
    labelled by its parent, unless all are.
    """
    _, model, judgement, statuses, claims, parent_claims, reweighted = prediction
    scores = judgement.scores
    classes = model.classifier.classes
    parents = model.parents
    labels = np.where(claims[:, 0] == NO_CLAIM, dataset.labels, texts(classes)[claims.min(axis=1)])
    by_parent = parent_claims != NO_CLAIM
    labels[(np.ptp(claims, axis=1) > 0) | by_parent] = ""
    assigned = statuses == "assigned"
    if parents and by_parent.any() and not np.isin(labels, classes).any():
        remark("The labels name parents, so the model is scored on those.")
        labels[by_parent] = texts(parents.names)[parent_claims[by_parent]]
        scores = parent_scores(scores, parents, model.classifier.name)
        assigned |= statuses == "assigned_parent"
        classes = parents.names
        parents = None
    dataset = replace(dataset, labels=labels)
    if not len(dataset.labelled):
        return {}
    seen = _seen_before(dataset, model)
    calls = _calls_among(classes, dataset.cohort(), scores)
    cohort = calls.cohort
    if parents:
        every = Parents.of(cohort.names, model.parent_names)
        calls = calls.with_parents(every, model.classifier.name)
    figures = calls.figures(positive if positive in classes else None) | {
        "assigned": calls.rate(assigned[cohort.rows], np.ones(len(cohort))),
        "assigned_accuracy": calls.rate(calls.right, assigned[cohort.rows]),
    }
    guessing = at_chance(figures["balanced_accuracy"], 1 / len(classes))
    if guessing and np.count_nonzero(cohort.sizes) > 1 and not reweighted:
        warn(AT_CHANCE)
    lead = {
        "markers": "selected",
        "classifier": model.classifier.name,
        "protocol": "external-biased" if seen else "external",
        "size": len(model.markers),
    }
    metrics = [{**lead, "metric": name, **estimate._asdict()} for name, estimate in figures.items()]
    tables = {"metrics": metrics} | calls.tables(model.parent_names)
    return {key: table_of(rows) for key, rows in tables.items()}


def _calls_among(classes: tuple[str, ...], cohort: Cohort, scores: Floats) -> Calls:
    """A label that is none of `classes` becomes one more, which is never called."""
    if strangers := [name for name in cohort.names if name not in classes]:
        warn(
            f"The model has no class {listing(strangers)}, so those samples count as wrong, and "
            "their verdict is inconclusive."
        )
    names = (*classes, *strangers)
    codes = np.array([names.index(name) for name in cohort.names])
    cohort = replace(cohort, names=names, classes=codes[cohort.classes])
    padded = np.pad(scores[cohort.rows], ((0, 0), (0, len(strangers))), constant_values=NEVER)
    return Calls(cohort, np.arange(len(cohort)), padded, np.zeros(len(cohort), int))


def _seen_before(dataset: Dataset, model: Model) -> bool:
    """Whether any labelled sample is known to have had a part in the model."""
    choosers = Choosers(model.seen, model.prints)
    if seen := sum(int(choosers.among(file)[file.labelled].sum()) for file in dataset.files()):
        warn(
            f"{counted(seen, 'sample')} also trained the model or chose its markers, going by ID "
            "or by values. If they are the same samples, its score here flatters it."
        )
    for column, keys in dataset.ties.items():
        if tied := int(np.isin(hash_texts(keys[dataset.labelled]), model.seen).sum()):
            seen += tied
            warn(
                f"{counted(tied, 'sample')} share their {column!r} with a training sample. If "
                "that is the same one, the model's score here flatters it."
            )
    if model.about.doubtful_markers:
        warn(
            "The model's markers have no record, and look chosen for these classes. If these "
            "samples had a part in the choice, its score here flatters it."
        )
    return bool(seen)
