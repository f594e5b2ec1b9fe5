"""Parts whose loss would leave most results looking sound, each on data with a known answer."""

import numpy as np
import pytest
from helpers import expression, matrix, names

import snpselect
from snpselect.core.context import Context
from snpselect.estimators import PanelClassifier
from snpselect.evaluation.protocols import make_plan
from snpselect.evaluation.settings import FoldSettings


def test_panel_finds_the_best_markers_wherever_they_are():
    random = np.random.default_rng(0)
    classes = np.arange(90) % 3
    values = random.binomial(2, 0.5, (90, 12_000))
    telling = [5_001, 8_500, 11_999]
    for code, marker in enumerate(telling):
        values[:, marker] = 2 * (classes == code)
    chosen = snpselect.panel(snpselect.dataset(values, classes), size=3).marker_ids()
    assert set(chosen) == {f"x{marker}" for marker in telling}


def test_a_haploid_marker_counts_as_one_allele_not_two():
    """At frequencies of 0.8 and 0.2 a call gives odds of 4, which two alleles would make 16."""
    random = np.random.default_rng(0)
    classes = np.arange(600) % 2
    frequencies = np.clip(random.normal(0.5, 0.2, (2, 300)), 0.05, 0.95)
    values = random.binomial(2, frequencies[classes]).astype(float)
    common = np.arange(600) // 2 % 5 > 0
    values[:, 0] = 2 * (common == classes)
    classifier = PanelClassifier("bayes").fit(values, classes)
    only_that_marker = np.full((1, 300), np.nan)
    only_that_marker[0, 0] = 2
    assert np.exp(classifier.decision_function(only_that_marker)) == pytest.approx([4], rel=0.15)
    assert np.median(classifier.classifier_.engine.likelihoods.marker_inbreeding) == 0


@pytest.mark.parametrize(("priors", "odds"), [("equal", 1), ("sample", 9)])
def test_with_no_calls_bayes_gives_the_priors(priors, odds):
    values = np.random.default_rng(0).binomial(2, 0.5, (100, 20))
    classifier = PanelClassifier("bayes", options={"priors": priors})
    classifier.fit(values, ["rare"] * 10 + ["usual"] * 90)
    assert np.exp(classifier.decision_function(np.full((1, 20), np.nan))) == pytest.approx([odds])


def test_an_expression_sample_like_no_class_is_unknown():
    data = expression(samples=120, genes=20)
    training = snpselect.dataset(matrix(data)[:90], data.labels[:90])
    model = snpselect.fit(training, snpselect.marker_list(names(data)))
    values = matrix(data)[90:]
    values[:3] += np.random.default_rng(0).choice([-5, 5], (3, 20))
    statuses = snpselect.predict(snpselect.dataset(values), model).table["status"].to_pylist()
    assert statuses[:3] == ["unknown"] * 3 and statuses[3:].count("unknown") <= 2


@pytest.mark.parametrize("known_by", ["groups", "genotypes"])
def test_holdout_scores_no_relative_of_a_training_sample(herd, known_by):
    """The runs are drawn knowing nothing of the pairs, so some of those are split."""
    values = matrix(herd)
    pairs = np.arange(len(values)) // 2
    labels = herd.labels[2 * pairs]
    if known_by == "genotypes":
        values = values[2 * pairs]
    runs = snpselect.rank(
        snpselect.dataset(values, labels), runs=3, subsample=0.5, group_twins=False
    )
    data = snpselect.dataset(values, labels, groups=pairs if known_by == "groups" else None)
    splits = make_plan(data, [runs], "holdout", 1, FoldSettings(), Context()).splits
    assert len(splits) == 3
    for split in splits:
        assert set(pairs[split.test]) == set(pairs) - set(pairs[split.train])
        assert len(split.train) + len(split.test) < len(values)
