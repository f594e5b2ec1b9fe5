"""Noticing a baseline whose classes were sized on different ladders."""

import numpy as np

from snpselect.core.arrays import ratio, spread
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.markers import allele_lists
from snpselect.loci.multiallelic.batch_checks import tenths_of
from snpselect.loci.multiallelic.counts import allele_counts, layout_of
from snpselect.popgen.dirichlet import copies_and_totals
from snpselect.popgen.shifts import SHIFTS, likeness_by_shift

_MOST_LOCI = 50
_MOST_CLASSES = 40
# With fewer copies, or fewer common alleles, two classes match at some shift by chance.
_FEWEST_COPIES = 20
_FEWEST_ALLELES = 2.5
# In cosines: two classes match after a shift, and gain so much by it, at one locus or at all.
_ALIKE = 0.8
_GAIN_AT_ONE = 0.85
_GAIN_AT_ALL = 0.2
_FEWEST_LOCI = 5


def other_ladders(dataset: Dataset, cohort: Cohort) -> str | None:
    loci = np.flatnonzero(layout_of(dataset).sizes > _FEWEST_ALLELES)
    loci = loci[spread(len(loci), _MOST_LOCI)]
    sizes = [tenths_of(names) for names in allele_lists(dataset.markers.take(loci))]
    loci = loci[[len(each) > 0 for each in sizes]]
    if not len(loci):
        return None
    classes = np.argsort(-cohort.sizes, kind="stable")[:_MOST_CLASSES]
    counts, layout, _ = allele_counts(dataset, cohort, loci)
    by_locus = np.split(copies_and_totals(counts)[0][classes], layout.starts[1:], axis=1)
    summed = np.zeros((len(SHIFTS), len(classes), len(classes)))
    compared = np.zeros(summed.shape[1:])

    def words(place: tuple[int, ...], where: str) -> str:
        shift, first, second = place
        one, other = (cohort.names[classes[at]] for at in (first, second))
        return f"{other!r} has the alleles of {one!r} shifted by {SHIFTS[shift]:+d} at {where}"

    at_one = None
    for locus, own, copies in zip(loci, filter(len, sizes), by_locus, strict=True):
        totals = copies.sum(axis=1)
        varied = ratio(totals**2, (copies**2).sum(axis=1)) >= _FEWEST_ALLELES
        telling = varied & (totals >= _FEWEST_COPIES)
        likeness = likeness_by_shift(own, copies * telling[:, None])
        summed += likeness
        compared += np.outer(telling, telling)
        # Classes that have drifted far still share some sizes. Two ladders may share none.
        apart = likeness * (likeness[SHIFTS == 0] == 0)
        if not at_one and apart.max() > _GAIN_AT_ONE:
            name = dataset.markers["marker"][int(locus)].as_py()
            at_one = words(np.unravel_index(apart.argmax(), apart.shape), repr(name))
    mean = ratio(summed, compared) * (compared >= _FEWEST_LOCI)
    gains = (mean - mean[SHIFTS == 0]) * (mean > _ALIKE)
    if gains.max() > _GAIN_AT_ALL:
        return words(np.unravel_index(gains.argmax(), gains.shape), "most loci")
    return at_one
