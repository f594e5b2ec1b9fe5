"""Choosing and training a classifier, the same way for `evaluate` and `fit`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from snpselect.catalogue import CLASSIFIERS
from snpselect.core.arrays import Floats, MarkerRows, SampleRows
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import features_of
from snpselect.core.recipe import Recipe
from snpselect.core.settings.base import Settings
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import Transform, View, view_of
from snpselect.models.classifier import Classifier, TrainingSet
from snpselect.models.settings import ClassifierSettings, LearnerSettings


def family(name: str) -> str:
    """`svm`, for `svm-rbf`."""
    return name.split("-")[0]


def default_classifier(recipe: Recipe | None, dataset: Dataset) -> str:
    """That of the recipe's last search or, after several of one family, the family's best."""
    names = sorted({step.classifier_name for step in recipe.last_searches()}) if recipe else []
    if not names:
        return dataset.loci.default_classifier
    siblings = [name for name in names if family(name) == family(names[-1])]
    return family(names[-1]) if len(siblings) > 1 else names[-1]


def inherit_settings[Chosen: ClassifierSettings](
    settings: Chosen, name: str, recipe: Recipe | None
) -> Chosen:
    """What the user left unsaid is as in the recipe, so the scored model is the searched one."""
    if not recipe:
        return settings
    inherited: dict[str, Any] = {}
    for step in recipe.walk():
        inherited |= _off_default(step.settings, TransformSettings)
    for search in recipe.last_searches():
        if family(search.classifier_name) == family(name):
            for key, value in _off_default(search, LearnerSettings).items():
                is_grid = isinstance(value, tuple)
                inherited[key] = (
                    tuple(sorted({*value, *inherited.get(key, ())})) if is_grid else value
                )
    return settings.model_copy(update=inherited | settings.given())


def _off_default(settings: Settings, among: type[Settings]) -> dict[str, Any]:
    return settings.model_dump(include=set(among.model_fields), exclude_defaults=True)


@dataclass(frozen=True, eq=False)
class TrainedClassifier:
    name: str
    classes: tuple[str, ...]
    transform: Transform
    engine: Classifier

    def scores(self, dataset: Dataset, markers: MarkerRows, rows: SampleRows) -> Floats:
        """Samples × classes."""
        view = _as_given_to(self.name, View(dataset, markers, rows, self.transform))
        return np.asarray(self.engine.scores(view), float)


def _as_given_to(name: str, view: View) -> View:
    return view if CLASSIFIERS[name].takes_loci else features_of(view).view


def train_classifier(
    name: str, dataset: Dataset, markers: MarkerRows, settings: ClassifierSettings, context: Context
) -> TrainedClassifier:
    """On the labelled samples of `dataset`."""
    cohort = dataset.cohort()
    view = _as_given_to(name, view_of(dataset, markers, cohort.rows, settings))
    engine = CLASSIFIERS[name].train(TrainingSet(view, cohort, settings, context))
    return TrainedClassifier(name, cohort.names, view.transform, engine)
