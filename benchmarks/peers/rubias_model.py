"""The model of rubias, so that it runs on our folds without R."""

import numba
import numpy as np


def log_likelihoods(pairs, classes, new, left_out=False):
    """New samples × classes. `pairs` and `new` are samples × loci × 2 allele numbers, or -1."""
    count = classes.max() + 1
    own = np.eye(count)[classes] if left_out else 0
    logs = np.zeros((len(new), count))
    for known, tested in zip(pairs.swapaxes(0, 1), new.swapaxes(0, 1), strict=True):
        alleles = np.setdiff1d(np.union1d(known, tested), [-1])
        copies = np.zeros((alleles.max() + 2, count))
        np.add.at(copies, (known, classes[:, None]), 1)
        first, second = tested.T
        alike = (first == second)[:, None]
        totals = copies[:-1].sum(axis=0) - 2 * own + 1
        one, other = (copies[each] - own * (1 + alike) + 1 / len(alleles) for each in tested.T)
        chances = one * (other + alike) / (totals * (totals + 1) + 1e-300)
        logs += np.log(np.where(first[:, None] < 0, 1, chances))
    return logs


@numba.njit
def draws_of_proportions(likelihoods, seed, sweeps=2000, burn_in=100):
    """Its default prior gives each of K classes a weight of 1 / K."""
    np.random.seed(seed)
    count = likelihoods.shape[1]
    draws = np.ones((sweeps, count)) / count
    for sweep in range(1, sweeps):
        weights = np.full(count, 1 / count)
        for sample in likelihoods:
            bounds = np.cumsum(sample * draws[sweep - 1])
            weights[np.searchsorted(bounds, np.random.random() * bounds[-1])] += 1
        for code in range(count):
            draws[sweep, code] = np.random.gamma(weights[code], 1.0) + 1e-300
        draws[sweep] /= draws[sweep].sum()
    return draws[burn_in:]
