"""Joining linked samples into groups, without chaining a whole class into one.

Groups are given as each sample's leader: the position of its group's first sample.
"""

import heapq
from collections import Counter, defaultdict

import numpy as np

from snpselect.core.arrays import Array, Bools, ClassCodes, Floats, Ints

# A usual fold holds this share of each class, so a group no larger costs the folds nothing.
FOLD_SHARE = 0.2


def leaders_of(names: Array) -> Ints:
    """Samples with the same name are a group. An empty name is no group."""
    _, first, inverse = np.unique(names.astype(str), return_index=True, return_inverse=True)
    return np.where(names == "", np.arange(len(names)), first[inverse])


def joined(leaders: Ints, first: Ints, second: Ints) -> Ints:
    """The groups merged along every link. SciPy's components would add 0.15 s of imports."""
    leaders = leaders.copy()
    while (leaders[first] != leaders[second]).any():
        ends = leaders[first], leaders[second]
        np.minimum.at(leaders, np.maximum(*ends), np.minimum(*ends))
        while (leaders[leaders] != leaders).any():
            leaders = leaders[leaders]
    return leaders


def classmates(leaders: Ints, classes: ClassCodes) -> Ints:
    """For each sample, how many of its class are in its group, itself included."""
    cells = leaders * (classes.max() + 1) + classes
    _, inverse, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return counts[inverse]


def fold_sizes(classes: ClassCodes) -> Ints:
    """By class: its samples in one fold."""
    return np.ceil(np.bincount(classes) * FOLD_SHARE - 1e-9).astype(int)


def in_group_with(leaders: Ints, flagged: Bools) -> Bools:
    return np.isin(leaders, leaders[flagged])


def families(
    leaders: Ints, classes: ClassCodes, first: Ints, second: Ints, kinship: Floats
) -> Ints:
    """The groups merged along links of kinship, as far as leaves every class able to be split."""
    chains = joined(leaders, first, second)
    too_long = in_group_with(chains, classmates(chains, classes) > fold_sizes(classes)[classes])
    doubtful = too_long[first] & (leaders[first] != leaders[second])
    leaders = np.where(too_long, leaders, chains)
    linkage = _AverageLinkage(leaders, classes)
    merges = linkage.merges(leaders[first[doubtful]], leaders[second[doubtful]], kinship[doubtful])
    return joined(leaders, *merges)


class _AverageLinkage:
    """Merges the two most related groups again and again, so litters form before their chains.

    A group may grow to a fold's share of each class. Beyond that it must be a true family, in
    which most pairs are linked, and leave a fold's share of each class outside.
    """

    def __init__(self, leaders: Ints, classes: ClassCodes) -> None:
        self.loose_limit = fold_sizes(classes).tolist()
        self.family_limit = (np.bincount(classes) - fold_sizes(classes)).tolist()
        self.sizes = Counter(leaders.tolist())
        self.members: dict[int, Counter[int]] = defaultdict(Counter)
        for leader, code in zip(leaders.tolist(), classes.tolist(), strict=True):
            self.members[leader][code] += 1
        # Group -> linked group -> the links' summed kinship, and their number.
        self.ties: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)

    def merges(self, first: Ints, second: Ints, kinship: Floats) -> tuple[Ints, Ints]:
        for one, other, value in zip(
            first.tolist(), second.tolist(), kinship.tolist(), strict=True
        ):
            self._tie(one, other, value, 1)
        queue = [self._entry(one, other) for one in self.ties for other in self.ties[one]]
        heapq.heapify(queue)
        done = []
        while queue:
            entry = heapq.heappop(queue)
            _, one, other = entry
            current = other in self.ties[one] and entry == self._entry(one, other)
            if current and self._may_merge(one, other):
                self._merge(one, other)
                done.append((one, other))
                for neighbour in self.ties[one]:
                    heapq.heappush(queue, self._entry(one, neighbour))
        pairs = np.array(done, int).reshape(-1, 2)
        return pairs[:, 0], pairs[:, 1]

    def _tie(self, one: int, other: int, kinship: float, links: int) -> None:
        summed, count = self.ties[one].get(other, (0.0, 0))
        self.ties[one][other] = self.ties[other][one] = summed + kinship, count + links

    def _entry(self, one: int, other: int) -> tuple[float, int, int]:
        mean = self.ties[one][other][0] / (self.sizes[one] * self.sizes[other])
        return -mean, min(one, other), max(one, other)

    def _may_merge(self, one: int, other: int) -> bool:
        is_family = 2 * self.ties[one][other][1] > self.sizes[one] * self.sizes[other]
        limits = self.family_limit if is_family else self.loose_limit
        both = self.members[one].keys() & self.members[other].keys()
        together = self.members[one] + self.members[other]
        return all(together[code] <= limits[code] for code in both)

    def _merge(self, one: int, other: int) -> None:
        self.sizes[one] += self.sizes.pop(other)
        self.members[one] += self.members.pop(other)
        for neighbour, tie in self.ties.pop(other).items():
            del self.ties[neighbour][other]
            if neighbour != one:
                self._tie(one, neighbour, *tie)
