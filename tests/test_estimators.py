"""The scikit-learn classes."""

import numpy as np
import pandas as pd
import pytest
from helpers import expression, matrix, names
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import snpselect
from snpselect.estimators import (
    PanelClassifier,
    PanelSelector,
    RankSelector,
    RecipeSelector,
    SearchSelector,
)

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
TINY = {"population": 4, "generations": 1}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        RankSelector(),
        PanelSelector(),
        SearchSelector(options=TINY),
        SearchSelector("bbo", options=TINY),
        RecipeSelector(PanelSelector(2).to_recipe()),
        PanelClassifier(),
        PanelClassifier("svm", selector=RankSelector()),
        PanelClassifier("knn"),
        PanelClassifier("ann"),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.slow
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40 and not [
        (each["check_name"], each["exception"]) for each in results if each["status"] == "failed"
    ]


def by_fold(result):
    return result.extras["calls"].to_pandas().groupby("fold").correct.mean().tolist()


def frame(data):
    return pd.DataFrame(matrix(data), data.samples, names(data))


@pytest.mark.slow
def test_any_recipe_scores_the_same_in_cross_val_score_and_evaluate(herd):
    cut = snpselect.cutoff(snpselect.rank(herd, runs=3), size=40)
    for selection in (
        snpselect.panel(herd, size=15),
        snpselect.ffs(snpselect.ga(herd, cut, **TINY), min_frequency=0.6),
    ):
        estimator = PanelClassifier(selector=RecipeSelector(selection.recipe))
        assert cross_val_score(estimator, frame(herd), herd.labels, cv=FOLDS) == pytest.approx(
            by_fold(snpselect.evaluate(herd, selection))
        )


def test_a_pipeline_scores_the_same_and_can_be_tuned(herd):
    for data in (herd, expression(missing=0.05)):
        pipeline = make_pipeline(RankSelector(size=12), PanelClassifier("logistic"))
        result = snpselect.evaluate(
            data,
            snpselect.cutoff(snpselect.rank(data, method="ig"), size=12),
            classifier="logistic",
        )
        assert cross_val_score(pipeline, matrix(data), data.labels, cv=FOLDS) == pytest.approx(
            by_fold(result)
        )
    search = GridSearchCV(
        make_pipeline(PanelSelector(), PanelClassifier()),
        {"panelselector__size": [2, 40]},
        cv=FOLDS,
    ).fit(frame(herd), herd.labels)
    assert sorted(search.best_estimator_[0].get_feature_names_out()) == sorted(
        snpselect.panel(herd, size=40).marker_ids()
    )


def test_a_series_of_labels_is_joined_by_id(herd):
    data = snpselect.dataset(frame(herd), pd.Series(herd.labels, herd.samples)[::-1][1:])
    assert data.labels.tolist() == [*herd.labels[:-1], ""] and np.array_equal(
        matrix(data), matrix(herd), equal_nan=True
    )
