"""Mixtures of held-out samples, whose true proportions are known."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints, ratio
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort
from snpselect.core.parents import Parents
from snpselect.models.mixtures import levels_of
from snpselect.popgen.mixtures import estimate_mixture

_MIXED = 50
_MOST_SAMPLES = 200
# A mixed batch has this share of the samples at most, so that few classes run out.
_MOST_OF_THE_SAMPLES = 0.25
# Of the Dirichlet that mixed batches are drawn from, among parents and within each: rubias's.
_CONCENTRATION = 1.5


class _Trial(NamedTuple):
    # Positions among the held-out samples.
    members: Ints
    # By class.
    truth: Floats


def mixture_trials(
    likelihoods: Floats,
    classes: ClassCodes,
    cohort: Cohort,
    parents: Parents | None,
    seed: int,
    context: Context,
) -> pa.Table:
    """`likelihoods` are samples × classes, each from a model that had not seen its sample."""
    levels = levels_of(cohort.names, parents)
    random = np.random.default_rng(cohort.seed(seed, "mixtures"))
    members = [np.flatnonzero(classes == code) for code in range(len(cohort.names))]

    def estimate(trial: _Trial) -> dict[str, Floats]:
        """By level: the truth, the estimate, its low and its high × classes."""
        found = estimate_mixture(likelihoods[trial.members], levels, cohort.sizes, seed)
        by_parent = np.array([levels.sum(trial.truth), *found.parents])
        return {"label": np.array([trial.truth, *found.classes]), "parent": by_parent}

    mixed = [_mixed(members, levels, random) for _ in range(_MIXED)]
    of_mixed = context.map(estimate, mixed)
    tried = ({"parent": parents} if parents else {}) | {"label": levels_of(cohort.names, None)}
    rows = []
    for level, own in tried.items():
        present = np.unique(own.codes[classes]).tolist()
        pure = [_pure(classes, own.codes == code, random) for code in present]
        for code, trial, found in zip(present, pure, context.map(estimate, pure), strict=True):
            lead = {"mixture": "pure", "level": level, "class": own.names[code]}
            rows.append(lead | _figures(found[level][:, [code]], len(trial.members)))
    for level, own in tried.items():
        figures = np.array([each[level] for each in of_mixed]).T
        for name, of_class in zip(own.names, figures, strict=True):
            lead = {"mixture": "mixed", "level": level, "class": name}
            rows.append(lead | _figures(of_class, len(mixed[0].members)))
    return pa.Table.from_pylist(rows)


def _pure(classes: ClassCodes, wanted: Bools, random: np.random.Generator) -> _Trial:
    members = random.permutation(np.flatnonzero(wanted[classes]))[:_MOST_SAMPLES]
    return _Trial(members, np.bincount(classes[members], minlength=len(wanted)) / len(members))


def _mixed(members: Sequence[Ints], parents: Parents, random: np.random.Generator) -> _Trial:
    """A sample is drawn twice only where its class has run out."""
    held = np.array([len(own) for own in members])
    within = random.standard_gamma(_CONCENTRATION, len(held)) * (held > 0)
    among = random.standard_gamma(_CONCENTRATION, len(parents.names))
    truth = ratio(among, parents.sum(within))[parents.codes] * within
    truth /= truth.sum()
    size = int(np.clip(_MOST_OF_THE_SAMPLES * held.sum(), 1, _MOST_SAMPLES))
    counts = random.multinomial(size, truth)
    drawn = map(np.resize, map(random.permutation, members), counts, strict=True)
    return _Trial(np.concatenate(list(drawn)), truth)


def _figures(figures: Floats, samples: int) -> dict[str, Any]:
    """From the truth, the estimate, its low and its high × mixtures."""
    truth, estimate, low, high = figures
    measured = {
        "truth": truth.mean(),
        "estimate": estimate.mean(),
        "bias": (estimate - truth).mean(),
        "error": np.sqrt(((estimate - truth) ** 2).mean()),
        "coverage": ((low <= truth) & (truth <= high)).mean(),
    }
    rounded = {key: round(float(value), 6) for key, value in measured.items()}
    return {"mixtures": len(truth), "samples": samples, **rounded}
