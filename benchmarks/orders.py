"""The accuracy of a panel after assays fail."""

from dataclasses import replace

import numpy as np

import snpselect
from benchmarks import chains
from benchmarks.harness import percents, row, table

SIZE = 96
FAILED = 12


def genotype_sets(bench):
    return [(name, data) for name, data in chains.sets(bench) if data.kind == "genotypes"]


def nested(data, panel):
    result = snpselect.evaluate(data, panel, baselines="none", **chains.splitting(data))
    return result.rows(markers="selected", metric="balanced_accuracy")[0]


def refilled(data, panel, ranks):
    old = np.array(panel.marker_ids())
    new = snpselect.panel(data, refill=panel, failed=old[ranks].tolist())
    return new, len(set(old) & set(new.marker_ids()))


def refills(bench):
    table(
        f"Nested balanced accuracy (%) after {FAILED} of {SIZE} assays fail",
        "Set",
        "First panel",
        "Its interval",
        "Kept",
        "Any fail",
        "The best fail",
        "Shuffled labels",
        "Chance",
    )
    random = np.random.default_rng(bench.seed)
    for name, data in genotype_sets(bench):
        panel = snpselect.panel(data, size=SIZE)
        first = nested(data, panel)
        any_ranks = random.choice(SIZE, FAILED, replace=False)
        second, kept = refilled(data, panel, any_ranks)
        unlucky, _ = refilled(data, panel, np.arange(FAILED))
        labels = data.labels.copy()
        labels[data.labelled] = random.permutation(labels[data.labelled])
        noise = replace(data, labels=labels)
        on_noise, _ = refilled(noise, snpselect.panel(noise, size=SIZE), any_ranks)
        figures = [nested(data, second), nested(data, unlucky), nested(noise, on_noise)]
        row(
            name,
            *percents([first["value"]]),
            " to ".join(percents([first["low"], first["high"]])),
            kept,
            *percents([*(each["value"] for each in figures), 1 / len(data.cohort().names)]),
        )
