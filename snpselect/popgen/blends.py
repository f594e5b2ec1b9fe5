"""Each class as a mix of the others."""

import numpy as np

from snpselect.core.arrays import Floats, ratio


def nearest_blends(products: Floats, rounds: int) -> Floats:
    """Classes × classes: the mix of the others that is nearest to each, by Frank and Wolfe.

    `products` are those of the classes' centred frequencies. A round adds at most one class.
    """
    squares = products.diagonal()
    rows = np.arange(len(products))
    itself = np.diag(np.full(len(products), np.inf))
    nearest = (squares - 2 * products + itself).argmin(axis=1)
    weights = np.eye(len(products))[nearest]
    fitted = products[nearest]
    for _ in range(rounds):
        slopes = fitted - products
        best = (slopes + itself).argmin(axis=1)
        descent = (slopes * weights).sum(axis=1) - slopes[rows, best]
        length = squares[best] - 2 * fitted[rows, best] + (fitted * weights).sum(axis=1)
        steps = np.clip(ratio(descent, length), 0, 1)
        weights *= 1 - steps[:, None]
        weights[rows, best] += steps
        fitted += steps[:, None] * (products[best] - fitted)
    return weights
