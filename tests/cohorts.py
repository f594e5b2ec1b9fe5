"""Simulated expression studies, with a known truth: classes, platforms and batches."""

import numpy as np

import snpselect

NAMES = np.array(["a", "b", "c"])


class Study:
    """Genes have their own levels, on a log2 scale. The first 30 carry the classes."""

    def __init__(self, seed=0, classes=2, genes=200, effect=1.2):
        self.random = np.random.default_rng(seed)
        self.means = np.tile(self.random.normal(8, 1.5, genes), (classes, 1))
        self.means[:, :30] += self.random.normal(0, effect / np.sqrt(2), (classes, 30))
        self.drawn = 0

    def values(self, sizes):
        codes = np.repeat(np.arange(len(sizes)), sizes)
        return self.means[codes] + self.random.normal(0, 0.7, self.means[codes].shape), NAMES[codes]

    def data(self, values, labels=None, **more):
        samples = [f"s{self.drawn + at}" for at in range(len(values))]
        self.drawn += len(values)
        return snpselect.dataset(values, labels, samples=samples, kind="expression", **more)

    def model(self, sizes=(40, 40), size=20, prepare=lambda values: values, **settings):
        values, labels = self.values(sizes)
        data = self.data(prepare(values), labels)
        return snpselect.fit(data, snpselect.panel(data, size=size), **settings)

    def shifts(self, size):
        return self.random.normal(0, size, self.means.shape[1])


def column(result, name):
    return np.array(result.table[name].to_pylist())


def in_batches(counts, kind, seed=0, effect=0.0, markers=600):
    """`counts` is batches × classes. A batch shifts most genes, or a tenth of the SNPs.

    The first 20 markers carry `effect`, in both directions.
    """
    random = np.random.default_rng(seed)
    counts = np.array(counts)
    cells = random.permutation(np.repeat(np.arange(counts.size), counts.ravel()))
    batches, classes = np.divmod(cells, counts.shape[1])
    signal = np.zeros((counts.shape[1], markers))
    signal[1, :20] = effect * np.resize([1, -1], 20)
    shifts = random.normal(0, 1, (len(counts), markers))
    if kind == "expression":
        values = random.normal(8, 1, (len(cells), markers)) + shifts[batches] + signal[classes]
    else:
        logits = 1.5 * (shifts * (random.random(markers) < 0.1))[batches] + 1.5 * signal[classes]
        values = random.binomial(2, 1 / (1 + np.exp(-logits)))
    return values, NAMES[classes], np.char.add("p", batches.astype(str))
