"""Gibbs sampling of the classes of a mixture's samples, with its proportions integrated out."""

import math

from snpselect.core.arrays import Array
from snpselect.kernels.draws import uniform
from snpselect.kernels.jit import helper, kernel

# The largest step in the logarithm of a concentration.
_STEP = 1.5


@helper
def _log_evidence(
    level: int,
    concentration: float,
    parents: Array,
    sizes: Array,
    by_class: Array,
    by_parent: Array,
) -> float:
    """Of the counts, under the Dirichlet over parents (level 0) or those within each (level 1)."""
    evidence = 0.0
    if level == 0:
        samples = 0.0
        for count in by_parent:
            samples += count
            if count > 0:
                evidence += math.lgamma(concentration + count) - math.lgamma(concentration)
        total = concentration * len(by_parent)
        return evidence + math.lgamma(total) - math.lgamma(total + samples)
    for code in range(len(by_class)):
        if by_class[code] > 0 and sizes[parents[code]] > 1:
            evidence += math.lgamma(concentration + by_class[code]) - math.lgamma(concentration)
    for parent in range(len(by_parent)):
        if by_parent[parent] > 0 and sizes[parent] > 1:
            total = concentration * sizes[parent]
            evidence += math.lgamma(total) - math.lgamma(total + by_parent[parent])
    return evidence


@helper
def _count(
    code: int,
    change: float,
    among: float,
    within: float,
    parents: Array,
    sizes: Array,
    by_class: Array,
    by_parent: Array,
    factors: Array,
) -> None:
    """A class's prior is its count plus `within`, times its parent's factor."""
    parent = parents[code]
    by_class[code] += change
    by_parent[parent] += change
    factors[parent] = (by_parent[parent] + among) / (by_parent[parent] + within * sizes[parent])


@kernel
def sample_mixture(
    starts: Array,
    candidates: Array,
    likelihoods: Array,
    parents: Array,
    sizes: Array,
    bounds: Array,
    burn_in: int,
    state: Array,
    chosen: Array,
    scratch: Array,
    posteriors: Array,
    counts: Array,
    concentrations: Array,
) -> None:
    """Fill `counts` (sweeps × classes) and `concentrations` (sweeps × 2), and add to `posteriors`.

    Sample i has the `candidates` and `likelihoods` from `starts[i]` to `starts[i + 1]`, and so do
    `posteriors`. The first row of the outputs, with `chosen`, is where the walk starts. `parents`
    is by class and `sizes` by parent. The log of a concentration is uniform within its `bounds`.
    `scratch` is 3 × classes.
    """
    by_parent = scratch[0, : len(sizes)]
    factors = scratch[1]
    weights = scratch[2]
    for parent in range(len(sizes)):
        by_parent[parent] = 0
    for code in range(len(parents)):
        by_parent[parents[code]] += counts[0, code]
    for sweep in range(1, len(counts)):
        by_class = counts[sweep]
        for code in range(len(parents)):
            by_class[code] = counts[sweep - 1, code]
        for level in range(2):
            now = concentrations[sweep - 1, level]
            tried = now * math.exp(_STEP * (2 * uniform(state) - 1))
            if bounds[level, 0] <= tried <= bounds[level, 1]:
                gain = _log_evidence(level, tried, parents, sizes, by_class, by_parent)
                gain -= _log_evidence(level, now, parents, sizes, by_class, by_parent)
                now = tried if math.log(uniform(state)) < gain else now
            concentrations[sweep, level] = now
        among = concentrations[sweep, 0]
        within = concentrations[sweep, 1]
        for code in range(len(parents)):
            _count(code, 0.0, among, within, parents, sizes, by_class, by_parent, factors)

        for sample in range(len(chosen)):
            first = starts[sample]
            options = starts[sample + 1] - first
            _count(
                chosen[sample], -1.0, among, within, parents, sizes, by_class, by_parent, factors
            )
            total = 0.0
            for at in range(options):
                code = candidates[first + at]
                prior = (by_class[code] + within) * factors[parents[code]]
                weights[at] = likelihoods[first + at] * prior
                total += weights[at]
            if sweep >= burn_in:
                share = 1 / total
                for at in range(options):
                    posteriors[first + at] += weights[at] * share
            point = total * uniform(state) - weights[0]
            at = 0
            while point > 0 and at < options - 1:
                at += 1
                point -= weights[at]
            chosen[sample] = candidates[first + at]
            _count(chosen[sample], 1.0, among, within, parents, sizes, by_class, by_parent, factors)
