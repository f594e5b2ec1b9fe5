"""scikit-learn selectors and a classifier, over the same steps as the commands.

Random steps draw their seeds from the sample IDs. Given data frames indexed by ID, a recipe
therefore does in `cross_val_score` exactly what it does in `evaluate`.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from snpselect import api
from snpselect.catalogue import CLASSIFIERS, COMMANDS
from snpselect.commands.fit import FitSettings
from snpselect.core.arrays import Array, Bools
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.core.recipe import Recipe
from snpselect.core.selection import Selection
from snpselect.core.settings.execution import ExecutionSettings
from snpselect.core.settings.inputs import Kind
from snpselect.core.settings.steps import RunSettings
from snpselect.io.arrays import holds_dosages
from snpselect.io.frames import row_names
from snpselect.models.training import (
    default_classifier,
    inherit_settings,
    train_classifier,
)
from snpselect.runtime.session import session
from snpselect.selection.dependence import grouped_for, with_dependents_grouped, with_families_known
from snpselect.selection.execute import replay

Options = dict[str, Any] | None


class _Estimator(BaseEstimator):
    """`kind` overrules the rule that values of only 0, 1, 2 and missing are genotypes."""

    kind: Kind | None
    threads: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _training_data(self, X: Any, y: Any, groups: Any) -> Dataset:
        values, y = validate_data(self, X, y, ensure_all_finite="allow-nan", ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise SnpselectError("y has only one class. Two are needed.")
        self.kind_: Kind = self.kind or ("genotypes" if holds_dosages(values) else "expression")
        index = row_names(X)
        return api.dataset(
            values,
            [f"{code:04}" for code in codes],
            samples=index if index is not None and index.is_unique else None,
            markers=getattr(self, "feature_names_in_", None),
            groups=None if groups is None else list(groups),
            kind=self.kind_,
            keep_columns=True,
        )


def _recipe(step: str, settings: dict[str, Any], *inputs: Recipe) -> Recipe:
    return Recipe(step, COMMANDS[step].settings.parse(settings), inputs)


class _Selector(SelectorMixin, _Estimator):
    """After `fit`, `selection_` is the Selection, with its scores and any history."""

    def to_recipe(self) -> Recipe:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        return self._select(self._training_data(X, y, groups))

    def _select(self, data: Dataset) -> Self:
        with session(ExecutionSettings(threads=self.threads)) as context:
            recipe = self.to_recipe().settled(data)
            steps = [each.settings for each in recipe.walk()]
            on_data = [each for each in steps if isinstance(each, RunSettings)]
            data = grouped_for(data, on_data, context)
            self.selection_: Selection = replay([recipe], data, context)[0]
        self.selection_.single_run()
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "selection_")
        mask = np.zeros(len(self.selection_.markers), bool)
        mask[self.selection_.single_run().markers] = True
        return mask


class RecipeSelector(_Selector):
    """Any recipe that ends in one run, such as `snpselect.load("ffs.csv").recipe`."""

    def __init__(
        self, recipe: Recipe, *, kind: Kind | None = None, threads: int | None = None
    ) -> None:
        self.recipe = recipe
        self.kind = kind
        self.threads = threads

    def to_recipe(self) -> Recipe:
        return self.recipe


class RankSelector(_Selector):
    """`rank`, then `cutoff`. `options` are more of `rank`'s settings."""

    def __init__(
        self,
        method: str = "ig",
        cutoff: str = "top",
        size: int | None = 96,
        *,
        options: Options = None,
        kind: Kind | None = None,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.cutoff = cutoff
        self.size = size
        self.options = options
        self.kind = kind
        self.threads = threads

    def to_recipe(self) -> Recipe:
        ranking = _recipe("rank", {"method": self.method, **(self.options or {})})
        return _recipe("cutoff", {"method": self.cutoff, "size": self.size}, ranking)


class PanelSelector(_Selector):
    """`panel`. `options` are more of its settings."""

    def __init__(
        self,
        size: int = 96,
        *,
        options: Options = None,
        kind: Kind | None = None,
        threads: int | None = None,
    ) -> None:
        self.size = size
        self.options = options
        self.kind = kind
        self.threads = threads

    def to_recipe(self) -> Recipe:
        return _recipe("panel", {"size": self.size, **(self.options or {})})


class SearchSelector(_Selector):
    """`ga` or `bbo`, with `options` as its settings."""

    def __init__(
        self,
        search: str = "ga",
        *,
        options: Options = None,
        kind: Kind | None = None,
        threads: int | None = None,
    ) -> None:
        self.search = search
        self.options = options
        self.kind = kind
        self.threads = threads

    def to_recipe(self) -> Recipe:
        if self.search not in ("ga", "bbo"):
            raise SnpselectError(f"search is {self.search!r}. Choose 'ga' or 'bbo'.")
        return _recipe(self.search, self.options or {})


class PanelClassifier(ClassifierMixin, _Estimator):
    """Any of `evaluate`'s classifiers, with `options` as its settings.

    Give it the `selector`, rather than putting one before it in a Pipeline, for it to see what
    `evaluate` shows it: `bayes` learns how classes are related, and expression values their
    transform, from all markers.
    """

    def __init__(
        self,
        classifier: str | None = None,
        *,
        selector: _Selector | None = None,
        options: Options = None,
        kind: Kind | None = None,
        threads: int | None = None,
    ) -> None:
        self.classifier = classifier
        self.selector = selector
        self.options = options
        self.kind = kind
        self.threads = threads

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        data = self._training_data(X, y, groups)
        recipe = None
        self.markers_ = np.arange(data.n_markers)
        if self.selector is not None:
            selection = (
                clone(self.selector).set_params(threads=self.threads)._select(data).selection_
            )
            recipe = selection.recipe
            self.markers_ = np.sort(selection.single_run().markers)
        if not len(self.markers_):
            raise SnpselectError("the selector kept no marker.")
        settings = FitSettings.parse({"classifier": self.classifier, **(self.options or {})})
        name = settings.classifier or default_classifier(recipe, data)
        with session(ExecutionSettings(threads=self.threads)) as context:
            if CLASSIFIERS[name].tunes:
                data = with_dependents_grouped(data, settings, context)
            elif CLASSIFIERS[name].weighs_families:
                data = with_families_known(data, settings, context)
            self.classifier_ = train_classifier(
                name, data, self.markers_, inherit_settings(settings, name, recipe), context
            )
        return self

    def _scores(self, X: Any) -> Array:
        check_is_fitted(self, "classifier_")
        values = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        with session(ExecutionSettings(threads=self.threads)):
            return self.classifier_.scores(
                api.dataset(values, kind=self.kind_), self.markers_, np.arange(len(values))
            )

    def decision_function(self, X: Any) -> Array:
        """Uncalibrated. For probabilities use `snpselect.fit`, or CalibratedClassifierCV."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Array:
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
