"""How often `evaluate`'s 95% interval holds the accuracy that its folds' models truly have."""

import numpy as np

import snpselect
from benchmarks.harness import row, table
from snpselect.core.context import Context
from snpselect.evaluation.metrics import wilson
from snpselect.models.training import train_classifier
from snpselect.selection.execute import replay

MARKERS = 500
FRESH_SAMPLES = 2000
REPEATS = 400
# The kind, the classes, and how far apart they are: Fst, or the spread of 20 genes' means.
REGIMES = [
    ("genotypes", 2, 0.0),
    ("genotypes", 2, 0.005),
    ("genotypes", 2, 0.02),
    ("genotypes", 2, 0.06),
    ("genotypes", 5, 0.03),
    ("expression", 2, 0.0),
    ("expression", 2, 0.2),
    ("expression", 2, 0.4),
    ("expression", 2, 0.7),
    ("expression", 4, 0.5),
]


def draw(kind, classes, effect, samples, random):
    codes = np.arange(samples) % classes
    if kind == "expression":
        values = random.normal(8, 1, (samples, MARKERS))
        values[:, :20] += random.normal(0, effect, (classes, 20))[codes]
        return values, codes
    ancestral = random.uniform(0.1, 0.9, MARKERS)
    scale = (1 - effect) / max(effect, 1e-9)
    frequencies = random.beta(ancestral * scale, (1 - ancestral) * scale, (classes, MARKERS))
    gametes = random.random((2, samples, MARKERS), np.float32) < frequencies[codes]
    return gametes.sum(axis=0), codes


def study(kind, classes, effect, samples, seed):
    """The accuracy's row, and the mean accuracy of the folds' models on fresh samples."""
    random = np.random.default_rng([seed, samples, classes])
    values, codes = draw(kind, classes, effect, samples + FRESH_SAMPLES, random)
    data = snpselect.dataset(values[:samples], codes[:samples])
    fresh = snpselect.dataset(values[samples:])
    size = 24 if kind == "genotypes" else 10
    top = snpselect.cutoff(snpselect.rank(data, method="ftest"), size=size)
    # Each model of `pairs` simulates other platforms, which is too slow for so many studies.
    classifier = "bayes" if kind == "genotypes" else "logistic"
    result = snpselect.evaluate(
        data, top, classifier=classifier, baselines="none", sizes=[size], threads=1
    )
    [figure] = result.rows(metric="accuracy")

    fold_of = result.extras["calls"]["fold"].to_numpy()
    truths = []
    for fold in np.unique(fold_of):
        training = data.restricted_to(np.flatnonzero(fold_of != fold))
        markers = np.sort(replay([top.recipe], training, Context())[0].runs[0].markers)
        settings = snpselect.FitSettings()
        model = train_classifier(figure["classifier"], training, markers, settings, Context())
        calls = model.scores(fresh, markers, np.arange(FRESH_SAMPLES)).argmax(axis=1)
        truths.append((calls == codes[samples:]).mean())
    return figure, np.mean(truths)


def coverage(regime, samples, seeds):
    """The true accuracy, and the share of our intervals and of plain Wilson's that hold it."""
    outcomes = []
    for seed in seeds:
        figure, truth = study(*regime, samples, seed)
        plain = wilson(figure["value"], samples)
        outcomes.append(
            [truth, figure["low"] <= truth <= figure["high"], plain.low <= truth <= plain.high]
        )
    return np.mean(outcomes, axis=0)


def intervals(bench):
    columns = [f"{name} at {n}" for n in (60, 400) for name in ("Truth", "Held", "Plain")]
    table("Intervals that hold the true accuracy (%)", "Kind", "Classes", "Effect", *columns)
    seeds = range(bench.seed, bench.seed + REPEATS)
    for regime in REGIMES:
        shares = np.concatenate([coverage(regime, samples, seeds) for samples in (60, 400)])
        row(*regime, *(f"{100 * share:.0f}" for share in shares))
