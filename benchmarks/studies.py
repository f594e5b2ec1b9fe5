"""The studies that selectors are compared on: a grid of simulations, and the public sets."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.model_selection import StratifiedKFold

import snpselect
from benchmarks.harness import ROOT
from snpselect.core.view import view_of

MARKERS = 10_000
REPLICATES = 3
FRESH_SAMPLES = 1200
FSTS = (0.002, 0.01, 0.05, 0.2)
CLASS_SIZES = (8, 25, 100)
CLASS_COUNTS = (2, 8, 50)
# Whether there is linkage, and whether there are outlier loci.
TRAITS = ((False, False), (True, False), (False, True), (True, True))
# Linked markers come in blocks, within which their drift and their haplotypes are correlated.
BLOCK = 10
BLOCK_CORRELATION = 0.85
# An outlier locus has drifted by so much more in a quarter of the classes.
OUTLIER_SHARE = 0.005
OUTLIER_FST = 0.3
# Close breeds with few animals.
CLOSE_SIZES = (24, 28, 12, 8, 15, 25, 28, 16)
CLOSE_FSTS = (0.008, 0.002, 0.002, 0.002, 0.007, 0.008, 0.010, 0.012)
CLOSE_MARKERS = 60_000
GENOTYPE_SETS = (
    "human_hapmap3",
    "rice_44k",
    "goat_4breeds",
    "cattle_6pops_chr7",
    "capelin_12sites",
    "cattle_73pops_192",
    "chinook_gsi",
    "rainbowfish_14pops",
    "sparrow_hybrids",
)


class Split(NamedTuple):
    """Values are samples × markers, with NaN for missing."""

    train: np.ndarray
    classes: np.ndarray
    test: np.ndarray
    truth: np.ndarray


class Study(NamedTuple):
    name: str
    kind: str
    splits: Callable[[], Iterator[Split]]


def _correlated(shape, random):
    """Standard normals that are correlated within blocks along the last axis."""
    *rows, markers = shape
    common = random.standard_normal((*rows, markers // BLOCK), np.float32).repeat(BLOCK, axis=-1)
    own = random.standard_normal(shape, np.float32)
    return BLOCK_CORRELATION**0.5 * common + (1 - BLOCK_CORRELATION) ** 0.5 * own


def _drifted(ancestral, fsts, random):
    """Classes × markers, by Balding and Nichols' model."""
    scale = (1 - fsts) / fsts
    return random.beta(ancestral * scale, (1 - ancestral) * scale).clip(1e-6, 1 - 1e-6)


def class_frequencies(fsts, markers, random, linked=False, outliers=False):
    fsts = np.array(fsts)[:, None]
    founders = markers // BLOCK if linked else markers
    frequencies = _drifted(random.beta(0.7, 1.4, founders).clip(0.02, 0.98), fsts, random)
    if outliers:
        swept = (random.random(founders) < OUTLIER_SHARE) & (
            random.random(frequencies.shape) < 0.25
        )
        frequencies = np.where(swept, _drifted(frequencies, OUTLIER_FST, random), frequencies)
    if linked:
        # Each marker of a block also drifts a little by itself.
        frequencies = _drifted(frequencies.repeat(BLOCK, axis=1), fsts / 4, random)
    return frequencies


def animals(frequencies, sizes, random, linked=False):
    """Dosages and classes."""
    classes = np.repeat(np.arange(len(sizes)), sizes)
    shape = (len(classes), frequencies.shape[1])
    limits = (ndtri(frequencies) if linked else frequencies).astype(np.float32)[classes]
    draw = partial(_correlated, random=random) if linked else partial(random.random, dtype="f4")
    return (draw(shape) < limits).astype(np.float32) + (draw(shape) < limits), classes


def _replicates(frequencies_of, sizes, seed, linked=False):
    """Each has its own frequencies, and is scored on fresh samples."""
    for replicate in range(REPLICATES):
        random = np.random.default_rng([seed, replicate, *sizes])
        frequencies = frequencies_of(random)
        fresh = [FRESH_SAMPLES // len(sizes)] * len(sizes)
        train = animals(frequencies, sizes, random, linked)
        yield Split(*train, *animals(frequencies, fresh, random, linked))


def simulations(seed):
    """Every Fst, class size and number of classes. The traits rotate, so each meets every level."""
    levels = product(enumerate(FSTS), enumerate(CLASS_SIZES), enumerate(CLASS_COUNTS))
    for (row, fst), (column, size), (layer, count) in levels:
        linked, outliers = TRAITS[(row + column + layer) % len(TRAITS)]
        name = f"Fst {fst}, {count} × {size}" + ", linkage" * linked + ", outliers" * outliers
        draw = partial(class_frequencies, [fst] * count, MARKERS, linked=linked, outliers=outliers)
        yield Study(name, "genotypes", partial(_replicates, draw, [size] * count, seed, linked))
    draw = partial(class_frequencies, CLOSE_FSTS, CLOSE_MARKERS)
    yield Study("close classes", "genotypes", partial(_replicates, draw, CLOSE_SIZES, seed))


def drawn_pigs(public, seed):
    """Simulated pigs, from the real allele frequencies of 17 breeds."""
    table = pd.read_csv(public / "genotypes/pig_breed_freqs/freqs.csv.gz", index_col=0)
    frequencies = table.dropna().to_numpy().T

    def draw(random):
        return frequencies[:, np.sort(random.choice(frequencies.shape[1], MARKERS, replace=False))]

    for size in CLASS_SIZES[:2]:
        sizes = [size] * len(frequencies)
        name = f"pig breeds, {len(sizes)} × {size}"
        yield Study(name, "genotypes", partial(_replicates, draw, sizes, seed))


def _folds(path, labels, seeds):
    """Expression values are transformed as ours would be."""
    data = snpselect.read(path, labels=labels, min_class_size=5)
    cohort = data.cohort()
    view = view_of(data, np.arange(data.n_markers), cohort.rows, snpselect.PanelSettings())
    values = view.values().T
    for seed in seeds:
        folds = StratifiedKFold(5, shuffle=True, random_state=seed)
        for train, test in folds.split(values, cohort.classes):
            yield Split(values[train], cohort.classes[train], values[test], cohort.classes[test])


def genotype_files(public):
    """By name: the data and its labels."""
    stem = ROOT / "sample_data/simulated_pigs"
    files = {"sample pigs": (f"{stem}.bed", f"{stem}_labels.csv")}
    for name in GENOTYPE_SETS if public else ():
        folder = public / "genotypes" / name
        files[name] = (min(folder.glob("data.*")), folder / "labels.csv")
    return files


def expression_files(public):
    if not public:
        return {"colon": ROOT / "sample_data/colon.csv.gz"}
    return {path.parent.name: path for path in sorted(public.glob("expression/*/data.csv.gz"))}


def genotype_sets(public):
    for name, (path, labels) in genotype_files(public).items():
        yield Study(name, "genotypes", partial(_folds, path, labels, [0]))


def expression_sets(public):
    for name, path in expression_files(public).items():
        yield Study(name, "expression", partial(_folds, path, None, range(4)))
