"""Finding near-identical samples and close relatives from their values."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from statistics import NormalDist

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, SampleRows, ratio, spans, spread
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import Comparison, Pairs
from snpselect.loci.circles import MOST_FOR_ALL_PAIRS, alike_circles, class_circles

# KING's lower bounds: halfway, on a log scale, to the next degree.
FIRST_DEGREE = 0.177
SECOND_DEGREE = 0.0884
_MOST_MARKERS = 8192
_FEWEST_MARKERS = 2048
# Pairs × markers. Past this, markers are thinned, so that large herds stay quick.
_MOST_COMPARISONS = 2**36
# Twins differ by under this share of what is usual within their class.
_TWIN_SHARE = 0.1
# With fewer heterozygotes in a pair, its kinship is too far from normal to be tested.
_FEWEST_HETEROZYGOTES = 50
# The share of links that may be noise, and so the chance of any among unrelated samples.
_FALSE_LINKS = 0.01
# The bar is never lower than if each sample had this many relatives.
_MOST_RELATIVES = 20
# Kinship's standard error times the root of the heterozygotes, for unlinked common SNPs.
_LEAST_NOISE = 0.7
# Unrelated samples show this kinship when half of their heterozygotes are lost to inbreeding.
_INBRED_KINSHIP = -0.5
# Each half of the genome must show this share of a link.
_SHARE_IN_EACH_HALF = 0.5
_CLASS_SAMPLE = 40
_CLASSES_FOR_NOISE = 30
# Fewer pairs do not show how a class varies.
_FEWEST_PAIRS = 20
_BLOCK_PAIRS = 2**18
# By link: its two samples, whether they are twins, their kinship and its certainty.
_Found = tuple[Ints, Ints, Bools, Floats, Floats]
_QUARTILE = NormalDist().inv_cdf(0.75)


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of sample rows."""

    first: Ints
    second: Ints
    twins: Bools
    kinship: Floats

    def __getitem__(self, kept: Bools) -> Links:
        return Links(*(column[kept] for column in vars(self).values()))

    def __add__(self, other: Links) -> Links:
        return Links(*map(np.append, vars(self).values(), vars(other).values(), strict=True))


class Likeness:
    """How alike the samples in `rows` are, judged against what is usual in their classes.

    A class may be so uniform that any fixed bar would make twins of all its members. And markers
    with too many heterozygotes, such as paralogues, make everyone look related.
    """

    def __init__(self, dataset: Dataset, rows: SampleRows) -> None:
        self._dataset = dataset
        self.rows = rows
        self.names, self.classes = np.unique(dataset.labels[rows].astype(str), return_inverse=True)
        markers = np.clip(_MOST_COMPARISONS // len(rows) ** 2, _FEWEST_MARKERS, _MOST_MARKERS)
        self.comparer = dataset.loci.comparer(dataset, rows, int(markers))
        self.anyone = spread(len(rows), _CLASS_SAMPLE)
        self.within = [self._pairs(self._sample(code)) for code in range(len(self.names))]
        self.noise = self._noise()

    def _sample(self, code: int) -> Ints:
        members = np.flatnonzero(self.classes == code)
        return members[spread(len(members), _CLASS_SAMPLE)] if len(members) > 3 else self.anyone

    def _pairs(self, members: Ints, half: int | None = None) -> Pairs:
        square = self.comparer(members, half)(slice(0, len(members)))
        distinct = np.tril_indices(len(members), -1)
        return Pairs(*(figure[distinct] for figure in square))

    def _noise(self) -> float:
        """From how the two halves of the genome disagree, which linkage adds to."""
        errors = [np.empty(0)]
        for code in np.flatnonzero(~self.inbred())[:_CLASSES_FOR_NOISE]:
            halves = [self._pairs(self._sample(code), half) for half in (0, 1)]
            variance = sum(ratio(1, half.heterozygotes, np.nan) for half in halves)
            errors.append(np.abs(halves[0].kinship - halves[1].kinship) / np.sqrt(variance))
        return max(_LEAST_NOISE, _quantile(np.concatenate(errors), 0.5) / _QUARTILE)

    def _errors(self) -> Floats:
        """By class: the standard error of a usual pair's kinship."""
        heterozygotes = np.array([_quantile(pairs.heterozygotes, 0.5) for pairs in self.within])
        return ratio(self.noise, np.sqrt(heterozygotes), np.inf)

    def _certainty(self, links: int) -> float:
        """The standard errors that a link needs to be one of so many (Benjamini and Hochberg)."""
        pairs = max(len(self.rows) * (len(self.rows) - 1) / 2, links)
        return -NormalDist().inv_cdf(_FALSE_LINKS * links / pairs)

    def too_noisy(self) -> Bools:
        """By class: whether even full sibs may go unnoticed."""
        return np.asarray(self._certainty(1) * self._errors() > FIRST_DEGREE)

    def inbred(self) -> Bools:
        """By class: whether heterozygotes are too rare to show kinship."""
        gaps = (pairs.sharing - _INBRED_KINSHIP * pairs.heterozygotes for pairs in self.within)
        return np.array([_quantile(gap, 0.5) < 0 for gap in gaps])

    def class_kinship(self) -> Floats:
        """By class: that of its less related pairs, which a few large families don't raise."""
        quartiles = np.array([_quantile(pairs.kinship, 0.25) for pairs in self.within])
        centres = quartiles + _QUARTILE * np.where(self.too_noisy(), 0, self._errors())
        return np.clip(centres, 0, 0.4)

    def kinship_between_classes(self) -> float:
        first, second = self.classes[self.anyone][np.array(np.tril_indices(len(self.anyone), -1))]
        return max(_quantile(self._pairs(self.anyone).kinship[first != second], 0.5), 0)

    def usual_kinship(self) -> float:
        """What unrelated samples show, taken from the classes that are least related."""
        sampled = (pairs for pairs in self.within if len(pairs.sharing) >= _FEWEST_PAIRS)
        medians = np.array([_quantile(pairs.kinship, 0.5) for pairs in sampled])
        return float(np.clip(_quantile(medians, 0.25), 0, 0.4))

    def _kinship_by_half(self, later: Ints, earlier: Ints) -> Floats:
        """Halves of the genome × pairs."""
        members, places = np.unique([later, earlier], return_inverse=True)
        later, earlier = places.reshape(2, -1)
        part = slice(int(later.min()), len(members))
        halves = (self.comparer(members, half)(part) for half in (0, 1))
        return np.array([half.kinship[later - part.start, earlier] for half in halves])

    def _circles(self) -> list[Ints]:
        """Sets of samples, rising, within which every pair is compared."""
        if len(self.rows) <= MOST_FOR_ALL_PAIRS:
            return [np.arange(len(self.rows))]
        return class_circles(self.classes) + alike_circles(self._dataset, self.rows)

    def links(self, min_kinship: float, background: Floats, context: Context) -> Links:
        """Twins, and pairs whose kinship is surely over the `background` of their classes."""
        differences = np.array([_quantile(pairs.difference, 0.5) for pairs in self.within])
        twin_bars = (_TWIN_SHARE * differences[self.classes]).astype(np.float32)

        most = _MOST_RELATIVES * len(self.rows)
        least_certainty = self._certainty(most)

        def links_from(members: Ints, compare: Comparison, part: slice) -> _Found:
            pairs = compare(part)
            bars = twin_bars[members[: part.stop]]
            twins = pairs.difference < np.minimum(bars[part, None], bars)
            likely = twins | (pairs.sharing > np.float32(min_kinship) * pairs.heterozygotes)
            at = np.flatnonzero(likely)
            later, earlier = np.divmod(at, part.stop)
            pairs = Pairs(*(figure[later, earlier] for figure in pairs))
            later, earlier = members[part.start + later], members[earlier]
            twins = twins.ravel()[at]

            usual = np.minimum(background[self.classes[later]], background[self.classes[earlier]])
            excess = pairs.kinship - usual
            kinship = excess / (1 - 2 * usual)
            certainty = excess * np.sqrt(pairs.heterozygotes) / self.noise
            related = (certainty >= least_certainty) & (kinship >= min_kinship)
            related &= (pairs.heterozygotes >= _FEWEST_HETEROZYGOTES) & (later > earlier)
            # Relatives are alike all over the genome, and carriers of one inversion in one place.
            if len(asked := np.flatnonzero(related)):
                in_halves = self._kinship_by_half(later[asked], earlier[asked]) - usual[asked]
                related[asked] = (in_halves >= _SHARE_IN_EACH_HALF * excess[asked]).all(axis=0)
            kept = (later > earlier) & (twins | related)
            ends = self.rows[earlier[kept]], self.rows[later[kept]]
            return *ends, twins[kept], kinship[kept], certainty[kept]

        def links_among(members: Ints) -> list[_Found]:
            blocks = spans(len(members), max(16, _BLOCK_PAIRS // len(members)))
            return context.map(partial(links_from, members, self.comparer(members, None)), blocks)

        found = chain.from_iterable(context.map(links_among, self._circles()))
        columns = list(map(np.concatenate, zip(*found, strict=True)))
        _, once = np.unique(columns[1] * (self.rows.max() + 1) + columns[0], return_index=True)
        first, second, twins, kinship, certainty = (column[np.sort(once)] for column in columns)

        # The more links stand out, the less each has to.
        count = int((~twins).sum())
        while count > (standing := int((certainty[~twins] >= self._certainty(count or 1)).sum())):
            count = standing
        kept = twins | (certainty >= self._certainty(count or 1))
        return Links(first, second, twins, kinship)[kept]


def _quantile(values: Floats, share: float) -> float:
    """Of the finite values; zero if there are none."""
    finite = np.sort(values[np.isfinite(values)])
    return float(finite[int(share * len(finite))]) if len(finite) else 0.0
