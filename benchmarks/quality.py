"""Calibration of probabilities, and the microarray paper's fitness."""

import numpy as np
import pandas as pd

import snpselect
from benchmarks.harness import ROOT, percents, row, table
from benchmarks.searches import PAPERS, genotype_sets
from snpselect.core.splits import assign_folds

# What is left out of training, and what is left out altogether. ADMIX is rice's catch-all.
STRANGERS = [
    ("human_hapmap3", "CHB CHD JPT", ""),
    ("human_hapmap3", "GIH", ""),
    ("rice_44k", "AROMATIC", "ADMIX"),
    ("rice_44k", "AUS", "ADMIX"),
    ("rice_44k", "AUS", ""),
    ("cattle_6pops_chr7", "00YAK", ""),
    ("chinook_gsi", "CohoSp", ""),
]


def held_out_calls(data, rows, size, **settings):
    """Calls for all samples, from models that were fitted on other folds of `rows`."""
    cohort = data.cohort(rows)
    fold_of, frames = assign_folds(cohort, 5, 0), []
    for fold in range(5):
        training = data.restricted_to(cohort.rows[fold_of != fold])
        calls = snpselect.predict(
            data, snpselect.fit(training, snpselect.panel(training, size=size)), **settings
        ).table.to_pandas()
        frames.append(calls.assign(label=data.labels)[training.labels == ""])
    calls = pd.concat(frames)
    return calls[calls.status != "low_call_rate"]


def calibration(bench):
    sets = {
        name: snpselect.read(path, labels=labels)
        for name, (path, labels) in genotype_sets(bench).items()
    }
    for name in ("cattle_6pops_chr7", "chinook_gsi") if bench.public else ():
        folder = bench.public / "genotypes" / name
        sets[name] = snpselect.read(next(folder.glob("data.*")), labels=folder / "labels.csv")
    table(
        "Held-out calls with a probability of 0.85 to 0.95",
        "Set",
        "SNPs",
        "Calls",
        "Right (%)",
        "Known samples called `unknown` (%)",
    )
    for name, data in sets.items():
        for size in (24, 96):
            calls = held_out_calls(data, data.labelled, min(size, data.n_markers), cross_prior=0)
            near = calls[calls.probability.between(0.85, 0.95)]
            row(
                name,
                min(size, data.n_markers),
                len(near),
                *percents([(near.best == near.label).mean(), (calls.status == "unknown").mean()]),
            )
    table(
        "A class left out of training: its samples called `unknown` (%), and the known classes'",
        "Set",
        "Class",
        "96 SNPs",
        "Known",
        "384 SNPs",
        "Known",
    )
    for name, strangers, ignored in STRANGERS if bench.public else ():
        data, shares = sets[name], []
        for size in (96, 384):
            known = np.flatnonzero(~np.isin(data.labels, [*strangers.split(), ignored]))
            calls = held_out_calls(data, known, min(size, data.n_markers))
            calls = calls[calls.label != ignored]
            strange = calls.label.isin(strangers.split())
            shares += [(calls.status == "unknown")[side].mean() for side in (strange, ~strange)]
        row(name + f" without {ignored}" * bool(ignored), strangers, *percents(shares))


def papers(bench):
    table(
        "IG-BBO-KNN, mean of ten runs on all samples",
        "Set",
        "Values",
        "Fitness folds",
        "Fitness",
        "Nested accuracy",
    )
    paths = {"colon": ROOT / "sample_data/colon.csv.gz"} | (
        {"prostate": bench.public / "expression/prostate/data.csv.gz"} if bench.public else {}
    )
    choices = {
        "as they are": {"log": "none", "scale": "none"},
        "scaled": {"log": "none"},
        "logged and scaled": {},
    }
    for name, path in paths.items():
        data = snpselect.read(path)
        cut = snpselect.cutoff(snpselect.rank(data), method="nonzero")
        for values, folds in [*((each, 2) for each in choices), ("as they are", 10)]:
            found = snpselect.bbo(
                data, cut, runs=10, subsample=1, folds=folds, **PAPERS, **choices[values]
            )
            nested = snpselect.evaluate(data, found, baselines="none").rows()[0]["value"]
            row(
                name,
                values,
                folds,
                f"{np.mean([run.details['fitness'] for run in found.runs]):.3f}",
                f"{nested:.3f}",
            )
