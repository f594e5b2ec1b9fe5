"""The order in which samples are taken out of their classes' counts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, GenotypeCounts, Ints
from snpselect.core.dataset import Cohort, Dataset

# From this size on, one sample less changes a class too little to show.
_LARGE_CLASS = 20


class Removal(NamedTuple):
    """A group, which goes out as a whole, or lone samples of one class, which go one at a time."""

    # Positions among the tested samples, and their classes.
    members: Ints
    classes: ClassCodes
    together: bool

    def sizes_left(self, cohort: Cohort, rivals: Cohort) -> Ints:
        gone = self.classes if self.together else self.classes[:1]
        losses = np.bincount(gone, minlength=len(cohort.names))
        return np.where(losses, cohort.sizes - losses, rivals.sizes)

    def counts_left(
        self, counts: GenotypeCounts, of_rivals: GenotypeCounts, dosages: Ints, lowest: int = 0
    ) -> tuple[GenotypeCounts, Ints, Ints]:
        """The counts for each case that a member brings; its row; and rows × members, its case.

        `dosages` are rows × members. A case is a row or, for lone samples, a row with a dosage, so
        that many samples cost no more than three. Dosages under `lowest` bring none, and get -1.
        """
        wanted = dosages >= lowest
        cases = np.arange(len(dosages))[:, None] * 3 + (0 if self.together else dosages)
        present = np.zeros(3 * len(dosages), bool)
        present[np.broadcast_to(cases, dosages.shape)[wanted]] = True
        rows, removed = np.divmod(np.flatnonzero(present), 3)
        left = of_rivals.take(rows, axis=2)
        own_classes = np.unique(self.classes)
        left[:, own_classes] = counts[:, own_classes].take(rows, axis=2)
        if self.together:
            for code, own in zip(self.classes, dosages[rows].T, strict=True):
                left[:, code] -= own == np.arange(3)[:, None]
        else:
            left[removed, self.classes[0], np.arange(len(rows))] -= 1
        return left, rows, np.where(wanted, present.cumsum()[cases] - 1, -1)


def as_rivals(dataset: Dataset, cohort: Cohort, tested: Bools) -> Cohort:
    """What each class has while another's sample is tested: a small one lacks a sample too.

    Otherwise the tested sample's class is marked out by its size, and noise is not at chance.
    """
    order = np.lexsort((cohort.hashes, ~tested, cohort.classes))
    firsts = order[cohort.sizes.cumsum() - cohort.sizes]
    return dataset.cohort(np.delete(cohort.rows, firsts[cohort.sizes < _LARGE_CLASS]))


def removals(cohort: Cohort, tested: Bools) -> Iterator[Removal]:
    classes = cohort.classes[tested]
    groups = cohort.groups[tested]
    lone = np.bincount(groups)[groups] == 1
    units = np.where(lone, -1 - classes, groups)
    order = np.argsort(units, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(units[order])) + 1):
        yield Removal(members, classes[members], not lone[members[0]])
