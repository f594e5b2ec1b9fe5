"""The proportions of classes in a mixture, from each sample's likelihood under each class.

The prior is a Dirichlet that is even over parents, and within each one that is even over its
classes. How sparse either is, the mixture itself says. docs/methods.md has the equations.
"""

from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Floats, Ints, ratio
from snpselect.core.parents import Parents

# A class this much less likely than a sample's best can't be raised to it by any proportion.
_NEGLIGIBLE = 1e-7
# Samples × their candidates × sweeps.
_WORK = 2**25
_SWEEPS = (1500, 4000)
_BURN_IN = 0.15
_DRAWS = 2000
# The prior's concentration for each share: from this over their number, to well past even.
_SPARSEST = 0.5
_DENSEST = 3.0
_TAILS = (0.025, 0.975)


class Proportions(NamedTuple):
    """By class, or by parent: the posterior mean, and a 95% interval."""

    mean: Floats
    low: Floats
    high: Floats


class Mixture(NamedTuple):
    classes: Proportions
    parents: Proportions
    # Samples × classes: each sample's probabilities, given the others.
    posteriors: Floats


def estimate_mixture(likelihoods: Floats, parents: Parents, baseline: Ints, seed: int) -> Mixture:
    """`likelihoods` are samples × classes, and `baseline` the classes' training samples."""
    random = np.random.default_rng(seed)
    posteriors, counts, concentrations = _walk(likelihoods, parents, random)
    kept = np.linspace(0, len(counts) - 1, _DRAWS).astype(int)
    counts = counts[kept]
    among, within = concentrations[kept].T[:, :, None]

    by_parent = parents.sum(counts) + among
    parent_means = _shares(by_parent)
    parent_draws = _shares(_gamma(by_parent, random))
    by_class = counts + within
    means, draws = (
        of_parents[:, parents.codes] * own / parents.sum(own)[:, parents.codes]
        for of_parents, own in ((parent_means, by_class), (parent_draws, _gamma(by_class, random)))
    )
    # By sample: how many in the mixture there are for each that its class was learned from.
    exposure = posteriors @ (posteriors.sum(axis=0) / baseline)
    return Mixture(
        _proportions(means, draws, posteriors, exposure),
        _proportions(parent_means, parent_draws, parents.sum(posteriors), exposure),
        posteriors,
    )


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)


def _gamma(shapes: Floats, random: np.random.Generator) -> Floats:
    """A small shape gives exactly zero too often to divide by."""
    return np.maximum(random.standard_gamma(shapes), np.finfo(float).tiny)


def _proportions(means: Floats, draws: Floats, posteriors: Floats, exposure: Floats) -> Proportions:
    """`means` and `draws` are by sweep. The interval is widened for the baseline's own error.

    That error is the same for all samples of a class, so it does not average out. It adds to the
    part of the variance that comes from doubtful samples, by their `exposure`.
    """
    mean = means.mean(axis=0)
    doubt = posteriors * (1 - posteriors)
    added = means.var(axis=0) * ratio(exposure @ doubt, doubt.sum(axis=0))
    widening = np.sqrt(1 + ratio(added, draws.var(axis=0)))
    low, high = np.clip(mean + widening * (np.quantile(draws, _TAILS, axis=0) - mean), 0, 1)
    # The prior has no mass at none or all, so a bound within half a sample of those is moved there.
    half_a_sample = 0.5 / len(posteriors)
    low[low < half_a_sample] = 0
    high[high > 1 - half_a_sample] = 1
    return Proportions(mean, np.minimum(low, mean), np.maximum(high, mean))


def _walk(
    likelihoods: Floats, parents: Parents, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """The posteriors; and after the burn-in, each sweep's counts and concentrations."""
    from snpselect.kernels.mixtures import sample_mixture

    samples, classes = likelihoods.shape
    relative = likelihoods / likelihoods.max(axis=1, keepdims=True)
    rows, candidates = (np.ascontiguousarray(each) for each in np.nonzero(relative > _NEGLIGIBLE))
    starts = np.searchsorted(rows, np.arange(samples + 1))
    sweeps = int(np.clip(_WORK // len(rows), *_SWEEPS))
    burn_in = int(_BURN_IN * sweeps)

    chosen = relative.argmax(axis=1)
    counts = np.empty((sweeps, classes))
    counts[0] = np.bincount(chosen, minlength=classes)
    shares = np.array([len(parents.names), parents.sizes.max()])
    bounds = np.column_stack([_SPARSEST / shares, np.full(2, _DENSEST)])
    concentrations = np.empty((sweeps, 2))
    concentrations[0] = 1
    summed = np.zeros(len(rows))
    sample_mixture(
        starts,
        candidates,
        relative[rows, candidates],
        parents.codes,
        parents.sizes,
        bounds,
        burn_in,
        random.integers(2**63, size=1, dtype=np.uint64),
        chosen,
        np.empty((3, classes)),
        summed,
        counts,
        concentrations,
    )
    posteriors = np.zeros_like(relative)
    posteriors[rows, candidates] = summed / (sweeps - burn_in)
    return posteriors, counts[burn_in:], concentrations[burn_in:]
