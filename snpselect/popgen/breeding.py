"""Crosses bred from the gametes of real samples. Genotypes are markers × samples."""

from dataclasses import dataclass

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints, MarkerRows
from snpselect.core.genotypes import alleles_of, genotypes_of
from snpselect.popgen.pedigrees import EXAMPLES, Pedigrees

# A centimorgan to the megabase, as in most livestock.
_MORGANS_PER_BASE = 1e-8
_NONE = np.empty(0, int)


@dataclass(frozen=True, eq=False)
class LinkageMap:
    # The markers along the genome, and the chance of a change of strand before each.
    order: Ints
    switches: Floats
    # The markers that only a dam passes on.
    haploid: MarkerRows

    @classmethod
    def of(cls, chromosomes: Ints, positions: Ints, haploid: MarkerRows = _NONE) -> LinkageMap:
        """By Haldane's function. A marker at position 0 is unplaced, and linked to nothing."""
        order = np.lexsort((positions, chromosomes))
        chromosomes = chromosomes[order]
        positions = positions[order]
        linked = (np.diff(chromosomes) == 0) & (positions[:-1] > 0)
        morgans = np.where(linked, np.diff(positions) * _MORGANS_PER_BASE, np.inf)
        return cls(order, np.append(0.5, -np.expm1(-2 * morgans) / 2), haploid)

    def strands(self, gametes: int, random: np.random.Generator) -> Bools:
        """Markers × gametes: which of its two parents an F1 passes on."""
        switched = random.random((len(self.order), gametes), np.float32) < self.switches[:, None]
        strands = np.empty_like(switched)
        strands[self.order] = np.logical_xor.accumulate(switched, axis=0)
        return strands


def random_pedigrees(
    kinds: Ints, first: ClassCodes, classes: int, random: np.random.Generator
) -> Pedigrees:
    """One cross of each of `kinds`: of its `first` class, with others at random."""
    keys = random.random((len(kinds), classes))
    keys[np.arange(len(kinds)), first] = -1
    return np.take_along_axis(np.argsort(keys, axis=1), EXAMPLES[kinds], axis=1)


def breed(
    genotypes: Ints,
    classes: ClassCodes,
    pedigrees: Pedigrees,
    inbred: Bools,
    linkage: LinkageMap,
    random: np.random.Generator,
) -> Ints:
    """An offspring for each pedigree. `classes` are the samples', and none of them is empty.

    An `inbred` one is a line that was selfed from it. It lacks the calls that one of its
    ancestors lacks, so it is called as often as they are.
    """
    ancestors = _ancestors(classes, pedigrees, random)
    stand_ins = _ancestors(classes, pedigrees, random)
    gametes = []
    failed = genotypes[:, ancestors[:, 0]] < 0
    for first, second in ((0, 1), (2, 3)):
        is_f1 = pedigrees[:, first] != pedigrees[:, second]
        from_second = linkage.strands(len(pedigrees), random) & is_f1
        calls, spares = (
            np.where(from_second, genotypes[:, each[:, second]], genotypes[:, each[:, first]])
            for each in (ancestors, stand_ins)
        )
        calls = np.where(calls < 0, spares, calls)
        failed |= calls < 0
        low, high = alleles_of(calls)
        gametes.append(low + (high - low) * random.integers(2, size=calls.shape, dtype=np.int8))
    sire, dam = gametes
    sire[linkage.haploid] = dam[linkage.haploid]
    strands = linkage.strands(int(inbred.sum()), random)
    sire[:, inbred] = dam[:, inbred] = np.where(strands, sire[:, inbred], dam[:, inbred])
    offspring = genotypes_of(sire, dam)
    offspring[failed] = -1
    return offspring


def _ancestors(classes: ClassCodes, pedigrees: Pedigrees, random: np.random.Generator) -> Ints:
    """A sample for each grandparent. The two sides get different ones, where the class has two."""
    shuffled = random.permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    sizes = np.bincount(classes)
    starts = sizes.cumsum() - sizes
    draws = random.integers(sizes, size=(len(pedigrees), len(sizes)))
    places = np.take_along_axis(draws, pedigrees, axis=1) + np.array([0, 0, 1, 1])
    return by_class[starts[pedigrees] + places % sizes[pedigrees]]
