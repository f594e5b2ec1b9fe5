import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from snpselect.models.regression import fit_logistic


@pytest.mark.parametrize(
    ("classes", "inputs", "apart"), [(2, 1, 1), (2, 30, 9), (3, 8, 1), (12, 40, 2)]
)
def test_the_coefficients_are_scikit_learns(classes, inputs, apart):
    random = np.random.default_rng(classes)
    labels = np.append(np.arange(classes), random.integers(classes, size=90) // 2)
    values = random.normal(0, apart, (classes, inputs))[labels]
    values += random.normal(size=values.shape)
    weights = random.uniform(0.2, 3, len(labels))
    theirs = LogisticRegression(max_iter=1000).fit(values, labels, weights)
    slopes, intercepts = fit_logistic(values.T, labels, weights)
    if classes == 2:
        slopes, intercepts = np.diff(slopes, axis=0), np.diff(intercepts)
    np.testing.assert_allclose(slopes, theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(intercepts, theirs.intercept_, atol=1e-4)
