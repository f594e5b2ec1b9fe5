"""Logistic regression with a ridge penalty, as scikit-learn fits it by default.

Importing scikit-learn takes longer than a panel's whole evaluation, so SciPy's L-BFGS is called
directly.
"""

import numpy as np
from scipy.optimize import minimize

from snpselect.core.arrays import ClassCodes, Floats

_OPTIONS = {"maxiter": 1000, "maxls": 50, "gtol": 1e-4, "ftol": 64 * np.finfo(float).eps}


def fit_logistic(inputs: Floats, classes: ClassCodes, weights: Floats) -> tuple[Floats, Floats]:
    """Coefficients (classes × inputs) and intercepts. `inputs` has a column for each sample."""
    count = int(classes.max()) + 1
    # Two classes share one row of coefficients, half each way.
    to_classes = np.array([[-0.5], [0.5]]) if count == 2 else np.eye(count)
    design = np.vstack([inputs, np.ones(len(classes))])
    shares = weights / weights.sum()
    penalty = np.append(np.full(len(inputs), 1 / weights.sum()), 0)
    own = classes, np.arange(len(classes))

    def loss_and_slope(flat: Floats) -> tuple[float, Floats]:
        rows = flat.reshape(-1, len(design))
        logits = to_classes @ rows @ design
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        totals = odds.sum(axis=0)
        loss = shares @ (np.log(totals) - logits[own]) + (penalty * rows**2).sum() / 2
        errors = odds * (shares / totals)
        errors[own] -= shares
        slope = to_classes.T @ (errors @ design.T) + penalty * rows
        return float(loss), slope.ravel()

    start = np.zeros(to_classes.shape[1] * len(design))
    found = minimize(loss_and_slope, start, method="L-BFGS-B", jac=True, options=_OPTIONS)
    rows = to_classes @ found.x.reshape(-1, len(design))
    return rows[:, :-1], rows[:, -1]
