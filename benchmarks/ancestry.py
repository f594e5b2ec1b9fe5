"""`ancestry` beside supervised maximum likelihood and fastmixture."""

import numpy as np

import snpselect
from benchmarks.crosses import fitted
from benchmarks.harness import percents, row, table
from benchmarks.herds import herds, parents_of

KINDS = ("F1", "backcross", "three-way", "two classes", "Dirichlet(0.3)", "Dirichlet(1)")
PER_FOLD = 100
SIZE = 192


def maximum_likelihood(alt, dosages):
    """ADMIXTURE's supervised model by EM. It errs less on our shrunk frequencies than on counts."""
    copies, others = np.nan_to_num(dosages), np.nan_to_num(2 - dosages)
    fractions = np.full((len(dosages), len(alt)), 1 / len(alt))
    for _ in range(1000):
        own = fractions @ alt
        fractions *= (copies / own) @ alt.T + (others / (1 - own)) @ (1 - alt).T
        fractions /= fractions.sum(axis=1, keepdims=True)
    return fractions


def estimated(herd, model):
    """Fractions, lows and highs, each samples × classes."""
    found = snpselect.ancestry(herd.dataset(), model, check_batch=False).table
    return [
        found[key].to_numpy().reshape(len(herd.labels), -1) for key in ("fraction", "low", "high")
    ]


def misplaced(fractions, truth):
    return np.abs(fractions - truth).sum(axis=1).mean() / 2


def trials(held_out, random):
    """Each kind's samples, and their true fractions."""
    names = np.unique(held_out.labels)
    yield held_out, (held_out.labels[:, None] == names).astype(float)
    for kind in KINDS:
        sire, dam = parents_of(kind, len(names), PER_FOLD, random)
        yield held_out.offspring(sire, dam, random), (sire + dam) / 2


def scores(herd, seed, size=SIZE):
    """Kinds × the peer's error, ours, and the coverage of all fractions and of those over 5%."""
    random = np.random.default_rng(seed)
    found = []
    for training, held_out in herd.folds(seed):
        model = fitted(training, size)
        for samples, truth in trials(held_out.at(model), random):
            fractions, low, high = estimated(samples, model)
            peer = maximum_likelihood(model.profile.frequencies, samples.dosages)
            covered = (low - 1e-3 <= truth) & (truth <= high + 1e-3)
            errors = [misplaced(each, truth) for each in (peer, fractions)]
            found.append([*errors, covered.mean(), covered[truth > 0.05].mean()])
    return np.reshape(found, (-1, len(KINDS) + 1, 4)).mean(axis=0)


def ancestry(bench):
    found = {name: scores(herd, bench.seed) for name, herd in herds(bench).items()}
    titles = (
        f"Ancestry misplaced (%) at {SIZE} SNPs: maximum likelihood → `ancestry`",
        "Intervals that hold the truth (%): of all fractions / of those over 5%",
    )
    for title, columns, sign in zip(titles, ([0, 1], [2, 3]), (" → ", " / "), strict=True):
        table(title, "Set", "Purebreds", *KINDS)
        for name, figures in found.items():
            row(name, *(sign.join(percents(pair)) for pair in figures[:, columns]))
