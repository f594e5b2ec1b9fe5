"""Crosses of held-out samples, as data that a model can be tried on."""

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, ClassCodes, Floats, codes_of, spans, texts
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.locus_type import with_genotypes
from snpselect.core.markers import UNPLACED, column_or_none, haploid, plain_chromosome
from snpselect.core.view import View
from snpselect.popgen.breeding import LinkageMap, breed
from snpselect.popgen.pedigrees import Pedigrees


def bred(
    parents: View,
    classes: ClassCodes,
    pedigrees: Pedigrees,
    random: np.random.Generator,
    selfed: Floats | float = 0.0,
    linked: bool = True,
) -> View:
    """One unlabelled offspring for each pedigree, at the parents' markers.

    `selfed` is each one's chance of being an inbred line of its cross.
    """
    markers = parents.dataset.markers.take(parents.markers)
    linkage = _linkage_of(markers if linked else markers.select(["marker"]), haploid(markers))
    inbred = random.random(len(pedigrees)) < selfed
    genotypes = parents.dataset.genotypes(parents.markers, parents.rows)
    litters = spans(len(pedigrees), 4 * BLOCK_VALUES // len(markers))
    offspring = [
        breed(genotypes, classes, pedigrees[part], inbred[part], linkage, random)
        for part in litters
    ]
    names = texts(f"cross{number}" for number in range(len(pedigrees)))
    blank = np.full(len(names), "", object)
    litter = Dataset(parents.dataset.loci, names, markers, np.empty((0, 0)), blank, blank)
    dataset = with_genotypes(litter, markers, np.hstack(offspring))
    return View(dataset, np.arange(len(markers)), np.arange(len(names)))


def _linkage_of(markers: pa.Table, maternal: Bools) -> LinkageMap:
    chromosomes = column_or_none(markers, "chromosome")
    placed = {name for name in set(chromosomes) if name and plain_chromosome(name) not in UNPLACED}
    positions = [
        position if position and chromosome in placed else 0
        for chromosome, position in zip(
            chromosomes, column_or_none(markers, "position"), strict=True
        )
    ]
    return LinkageMap.of(
        codes_of(np.array(chromosomes, str)), np.array(positions), np.flatnonzero(maternal)
    )
