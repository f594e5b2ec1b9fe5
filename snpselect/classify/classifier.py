"""Choosing and training a classifier, the same way for `evaluate` and `fit`."""

from dataclasses import dataclass
from importlib import import_module
from typing import TypeVar

import numpy as np

from snpselect.classify.engine import Engine, Lesson
from snpselect.data.arrays import Floats, Ints
from snpselect.data.dataset import Dataset
from snpselect.data.preparation import Transform, View, view_of
from snpselect.settings.context import Context
from snpselect.settings.learning import ClassifierSettings, LearnerSettings, TransformSettings
from snpselect.settings.recipe import Recipe

Chosen = TypeVar("Chosen", bound=ClassifierSettings)

# By module and class, so that only the one in use is imported.
_ENGINES = {
    "bayes": "bayes.Bayes",
    "logistic": "dense.Logistic",
    "ann": "dense.NeuralNetwork",
    "knn": "by_distance.Neighbours",
    "svm": "by_distance.Svm",
}


def family(name: str) -> str:
    return name.split("-")[0]


def engine_type(name: str) -> type[Engine]:
    module, attribute = _ENGINES[family(name)].split(".")
    engine: type[Engine] = getattr(import_module(f"{__package__}.{module}"), attribute)
    return engine


def default_classifier(recipe: Recipe | None, dataset: Dataset) -> str:
    names = sorted({search.classifier_name for search in recipe.last_searches()}) if recipe else []
    if names[-2:] == ["svm-linear", "svm-rbf"]:
        return "svm"
    return names[-1] if names else "bayes" if dataset.is_genotypes else "logistic"


def inherit_settings(settings: Chosen, name: str, recipe: Recipe | None) -> Chosen:
    """What the user left unsaid is as in the recipe, so the scored model is the searched one."""
    inherited = {}
    for step in recipe.walk() if recipe else ():
        if isinstance(step.settings, TransformSettings):
            inherited.update(
                step.settings.model_dump(
                    include={"normalize", "log", "fill"}, exclude_defaults=True
                )
            )
    searches = [
        each
        for each in (recipe.last_searches() if recipe else ())
        if each.classifier == family(name)
    ]
    for search in searches:
        own = search.model_dump(include=set(LearnerSettings.model_fields), exclude_defaults=True)
        grids = {
            key: tuple(sorted({*own[key], *inherited.get(key, ())}))
            for key in ("c", "gamma")
            if key in own
        }
        inherited.update(own | grids)
    return settings.model_copy(update=inherited | settings.given())


@dataclass(frozen=True, eq=False)
class Classifier:
    name: str
    classes: tuple[str, ...]
    transform: Transform
    engine: Engine

    def scores(self, dataset: Dataset, markers: Ints, rows: Ints) -> Floats:
        return np.asarray(self.engine.scores(View(dataset, markers, rows, self.transform)), float)


def train_classifier(
    name: str, dataset: Dataset, markers: Ints, settings: ClassifierSettings, context: Context
) -> Classifier:
    """On the labelled samples of `dataset`."""
    cohort = dataset.cohort()
    view = view_of(dataset, markers, cohort.rows, settings)
    return Classifier(
        name,
        cohort.names,
        view.transform,
        engine_type(name).train(Lesson(name, view, cohort, settings, context)),
    )
