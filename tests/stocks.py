"""Simulated microsatellites of classes within parents, and plain writers of them."""

from typing import NamedTuple

import numpy as np
from helpers import write_csv

import snpselect


class Fish(NamedTuple):
    # Samples × loci × 2 allele sizes. Zero is no allele, so a haploid call is (size, 0).
    sizes: np.ndarray
    labels: np.ndarray
    prefix: str = "s"

    @property
    def samples(self):
        return [f"{self.prefix}{at}" for at in range(len(self.sizes))]

    @property
    def loci(self):
        return [f"L{at}" for at in range(self.sizes.shape[1])]

    @property
    def parents(self):
        return [label[:1] for label in self.labels]

    def take(self, rows):
        return self._replace(sizes=self.sizes[rows], labels=self.labels[rows])

    def calls(self):
        """As `helpers.allele_pairs` gives them."""
        return [[sorted(str(a) for a in call if a) for call in row] for row in self.sizes.tolist()]

    def read(self, folder, **settings):
        return snpselect.read(paired(self, folder), **settings)


class Stocks:
    """Classes A1, A2, … B1, …, each under the parent that its letter names."""

    def __init__(self, seed, parents=3, each=2, loci=30, between=0.1, within=0.02, alleles=8):
        self.random = np.random.default_rng(seed)
        ancestor = self.random.dirichlet(np.full(alleles, 1.5), loci)
        self.frequencies = {}
        for letter in "ABCDEFGH"[:parents]:
            parent = self.drifted(ancestor, between)
            for number in range(1, each + 1):
                self.frequencies[f"{letter}{number}"] = self.drifted(parent, within)

    def drifted(self, source, fst):
        if not fst:
            return source
        return np.array([self.random.dirichlet(row * (1 - fst) / fst + 1e-3) for row in source])

    def gametes(self, labels):
        bounds = np.array([self.frequencies[label] for label in labels]).cumsum(axis=2)[:, :, :-1]
        return 100 + 2 * (self.random.random((*bounds.shape[:2], 1)) > bounds).sum(axis=2)

    def fish(self, labels, dams=None, prefix="new"):
        halves = [self.gametes(labels), self.gametes(labels if dams is None else dams)]
        return Fish(np.stack(halves, axis=2), np.array(labels), prefix)

    def sibs(self, label, size):
        """Samples × loci × 2, with the smaller allele first."""
        parents = self.fish([label] * 2).sizes.swapaxes(0, 1)
        picks = self.random.integers(2, size=(size, *parents.shape[:2], 1))
        return np.sort(np.take_along_axis(parents[None], picks, axis=3)[..., 0])

    def baseline(self, size=30):
        return self.fish(np.repeat(list(self.frequencies), size), prefix="s")


def unlabelled(fish, folder, model, **columns):
    rows = zip(fish.samples, *columns.values(), _cells(fish), strict=True)
    header = ["sample", *columns, *_headers(fish)]
    path = write_csv(folder / "new.csv", [header, *([*lead, *cells] for *lead, cells in rows)])
    return snpselect.read(path, model=model)


def _headers(fish):
    return [name for locus in fish.loci for name in (locus, f"{locus}.1")]


def _cells(fish, missing=""):
    return [[size or missing for size in row.ravel().tolist()] for row in fish.sizes]


def _rows(fish):
    return zip(fish.samples, fish.labels, fish.parents, fish.sizes.tolist(), strict=True)


def _lines(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def paired(fish, folder):
    rows = zip(fish.samples, fish.labels, fish.parents, _cells(fish), strict=True)
    header = ["sample", "label", "parent", *_headers(fish)]
    return write_csv(folder / "paired.csv", [header, *([*lead, *cells] for *lead, cells in rows)])


def rubias(fish, folder):
    rows = zip(fish.parents, fish.labels, fish.samples, _cells(fish, "NA"), strict=True)
    header = ["sample_type", "repunit", "collection", "indiv", *_headers(fish)]
    body = (["reference", *lead, *cells] for *lead, cells in rows)
    return write_csv(folder / "rubias.csv", [header, *body])


def genepop(fish, folder):
    haploid = ~fish.sizes[:, :, 1].any(axis=0)
    lines = ["Simulated", *fish.loci]
    for at, (sample, label, _, calls) in enumerate(_rows(fish)):
        lines += ["Pop"] * (at == 0 or label != fish.labels[at - 1])
        codes = (f"{a:03}{b:03}"[: 6 - 3 * one] for (a, b), one in zip(calls, haploid, strict=True))
        lines.append(f"{sample} , {' '.join(codes)}")
    return _lines(folder / "fish.gen", lines)


def structure(fish, folder):
    lines = ["\t".join(fish.loci)]
    for sample, label, _, calls in _rows(fish):
        for half in (0, 1):
            lines.append("\t".join([sample, label, *(str(call[half] or -9) for call in calls)]))
    return _lines(folder / "fish.str", lines)


def repeats(size):
    """An allele as a sequence."""
    return "G" + "CA" * ((int(size) - 100) // 2)


def vcf(fish, folder):
    lines = [
        "##fileformat=VCFv4.2",
        "##contig=<ID=1>",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *fish.samples]),
    ]
    for at, locus in enumerate(fish.loci):
        calls = fish.sizes[:, at].tolist()
        alleles = sorted({size for call in calls for size in call if size})
        ref, *alts = map(repeats, alleles)
        cells = ("/".join(str(alleles.index(a)) for a in call if a) or "." for call in calls)
        lead = f"1\t{1000 * at + 1}\t{locus}\t{ref}\t{','.join(alts)}\t.\t.\t.\tGT"
        lines.append("\t".join([lead, *cells]))
    return _lines(folder / "fish.vcf", lines)
