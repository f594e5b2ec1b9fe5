"""Simulated samples whose truth is known: families, crosses, counts and merged chips."""

from string import ascii_uppercase

import numpy as np

import snpselect


def frequencies(markers, random, classes=1, fst=0.0):
    """Classes × markers, by Balding and Nichols' model."""
    ancestral = random.uniform(0.1, 0.9, markers)
    if not fst:
        return np.tile(ancestral, (classes, 1))
    scale = (1 - fst) / fst
    return random.beta(ancestral * scale, (1 - ancestral) * scale, (classes, markers))


def child(father, mother, random):
    return random.binomial(1, father / 2) + random.binomial(1, mother / 2)


def litters(seed, count=20, size=8, markers=3000, fst=0.0, half_sibs=False):
    """Dosages, labels and litters. Each litter is in one of two classes."""
    random = np.random.default_rng(seed)
    by_class = frequencies(markers, random, 2, fst)
    rows = []
    for litter in range(count):
        sire, dam = random.binomial(2, by_class[litter % 2], (2, markers))
        for _ in range(size):
            dam = random.binomial(2, by_class[litter % 2]) if half_sibs else dam
            rows.append(child(sire, dam, random))
    litter_of = np.repeat(np.arange(count), size)
    return np.array(rows), np.array(["A", "B"])[litter_of % 2], litter_of


def chained_litters(seed, count=20, size=6, markers=4000):
    """In each of two classes, every litter shares a parent with the next."""
    random = np.random.default_rng(seed)
    parents = random.binomial(2, frequencies(markers, random), (2, count + 1, markers))
    rows = [
        child(line[at], line[at + 1], random)
        for line in parents
        for at in range(count)
        for _ in range(size)
    ]
    litter_of = np.repeat(np.arange(2 * count), size)
    return np.array(rows), np.array(["A", "B"])[litter_of // count], litter_of


def unrelated(seed, samples=60, markers=3000, classes=2, fst=0.0):
    random = np.random.default_rng(seed)
    codes = np.arange(samples) % classes
    return random.binomial(2, frequencies(markers, random, classes, fst)[codes]), codes


def estimated_counts(seed, samples=60, genes=2000, level=4.0, changed=0):
    """As salmon gives them. The second class is sequenced twice as deep."""
    random = np.random.default_rng(seed)
    codes = np.arange(samples) % 2
    means = np.tile(random.lognormal(level, 1.5, genes), (samples, 1))
    means[codes == 1, :changed] *= 3
    depth = (1 + codes) * random.lognormal(0, 0.1, samples)
    reads = random.poisson(random.gamma(10, means * depth[:, None] / 10))
    return (reads * random.uniform(0.9, 1.1, reads.shape)).round(3), codes


def two_chips(seed, fst=0.0, scattered=False):
    """Each class lacks a third of the markers or, if `scattered`, one lacks calls at random."""
    dosages, codes = unrelated(seed, fst=fst)
    values = dosages.astype(float)
    if scattered:
        failed = np.random.default_rng(seed + 1000).random(values.shape) < 0.15
        values[failed & (codes == 0)[:, None]] = np.nan
    else:
        values[codes == 0, :1500] = np.nan
        values[codes == 1, 2500:] = np.nan
    return values, codes


def nested(data, size=48, **settings):
    """The top of a ranking, evaluated."""
    top = snpselect.cutoff(snpselect.rank(data, method="ftest"), size=size)
    return snpselect.evaluate(data, top, baselines="none", sizes=[size], **settings)


class Breeds:
    """Breeds A, B and so on. In a pedigree, `a` is a sister of A, and `?` an unrelated stranger."""

    def __init__(self, count, markers, fst):
        random = np.random.default_rng(count)
        self.names = ascii_uppercase[:count]
        *lines, stranger = frequencies(markers, random, count + 1, fst / 2).clip(1e-3, 1 - 1e-3)
        scale = (1 - fst / 2) / (fst / 2)
        ancestors = np.array([*lines, *lines, stranger])
        self.frequencies = random.beta(ancestors * scale, (1 - ancestors) * scale)
        self.codes = f"{self.names}{self.names.lower()}?"

    def animals(self, pedigree, count, inbreeding=0.0, seed=1):
        """Samples × markers. `pedigree` is the four grandparents, such as "AAAB"."""
        random = np.random.default_rng([seed, *map(ord, pedigree)])
        grandparents = self.frequencies[[self.codes.index(each) for each in pedigree]]
        shape = (count, grandparents.shape[1])
        sire, dam = (random.random(shape) < two.mean(axis=0) for two in np.split(grandparents, 2))
        doubled = 2 * np.where(random.random(shape) < 0.5, sire, dam)
        return np.where(random.random(shape) < inbreeding, doubled, sire.astype(int) + dam)

    def herd(self, size, inbreeding=0.0):
        dosages = [self.animals(name * 4, size, inbreeding, seed=10**6) for name in self.names]
        return np.vstack(dosages), np.repeat(list(self.names), size)

    def reference(self, size, inbreeding=0.0):
        return snpselect.dataset(*self.herd(size, inbreeding))
