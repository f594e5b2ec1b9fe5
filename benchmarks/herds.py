"""Reference herds with held-out parents, and crosses of those, bred without the product's code."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

import snpselect
from benchmarks.harness import ROOT

DISTINCT_BREEDS = ["DU", "LR", "LW", "PI", "MS", "BMX"]
SIMULATED_PER_BREED = 36


class Herd(NamedTuple):
    # Samples × markers, with NaN for missing.
    dosages: np.ndarray
    labels: np.ndarray
    markers: np.ndarray

    def dataset(self):
        return snpselect.dataset(self.dosages, self.labels, markers=self.markers)

    def of(self, rows):
        return Herd(self.dosages[rows], self.labels[rows], self.markers)

    def at(self, model):
        columns = pd.Index(self.markers).get_indexer(model.markers["marker"].to_pylist())
        return Herd(self.dosages[:, columns], self.labels, self.markers[columns])

    def folds(self, seed):
        splitter = StratifiedKFold(5, shuffle=True, random_state=seed)
        return [(self.of(a), self.of(b)) for a, b in splitter.split(self.labels, self.labels)]

    def offspring(self, sire, dam, random):
        """Each parent is samples × classes: the chance that its gamete is of each, at a marker."""
        names = np.unique(self.labels)
        picks = random.integers(len(self.labels) ** 2, size=(len(sire), len(names)))
        gametes = []
        for side, shares in enumerate((sire, dam)):
            draws = random.random((len(shares), len(self.markers)), np.float32)
            origins = sum(draws > edge[:, None] for edge in shares.cumsum(axis=1).T[:-1])
            genotypes = np.empty(draws.shape, np.float32)
            for code, name in enumerate(names):
                members = np.flatnonzero(self.labels == name)
                animals = members[(picks[:, code] + side) % len(members)]
                np.copyto(genotypes, self.dosages[animals], where=origins == code)
            gametes.append(np.floor((genotypes + random.integers(2, size=draws.shape)) / 2))
        return Herd(sum(gametes), np.full(len(sire), ""), self.markers)


def parents_of(kind, classes, count, random):
    """Two arrays for `Herd.offspring`."""
    a, b, c = np.eye(classes)[np.argsort(random.random((count, classes)), axis=1).T[[0, 1, -1]]]
    share = random.random((count, 1))
    even, uneven = (random.dirichlet(np.full(classes, alpha), count) for alpha in (1, 0.3))
    return {
        "F1": (a, b),
        "backcross": (a, (a + b) / 2),
        "F2": ((a + b) / 2,) * 2,
        "three-way": (a, (b + c) / 2),
        "two classes": (share * a + (1 - share) * b,) * 2,
        "Dirichlet(0.3)": (uneven, uneven),
        "Dirichlet(1)": (even, even),
    }[kind]


def read_herd(path, labels):
    data = snpselect.read(path, labels=labels)
    names = np.array(data.markers["marker"].to_pylist())
    return Herd(data.values(slice(None)).T, data.labels.astype(str), names)


def public_herd(bench, name):
    folder = bench.public / "genotypes" / name
    return read_herd(folder / "data.bed", folder / "labels.csv")


def herds(bench):
    """The real sets, the sample pigs, and pigs simulated from real breeds' frequencies."""
    stem = ROOT / "sample_data" / "simulated_pigs"
    found = {"sample pigs": read_herd(f"{stem}.bed", f"{stem}_labels.csv")}
    if not bench.public:
        return found
    found |= {name: public_herd(bench, name) for name in ("goat_4breeds", "human_hapmap3")}
    known = pd.read_csv(bench.public / "genotypes/pig_breed_freqs/freqs.csv.gz", index_col=0)[::3]
    random = np.random.default_rng(bench.seed)
    for breeds in (list(known), DISTINCT_BREEDS):
        labels = np.repeat(breeds, SIMULATED_PER_BREED)
        dosages = random.binomial(2, known[labels].T).astype(np.float32)
        found[f"{len(breeds)} pig breeds"] = Herd(dosages, labels, np.array(known.index, str))
    return found
