"""Finding near-identical samples and close relatives from their values."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from snpselect.data.arrays import Bools, Floats, Ints, ratio, spans, spread
from snpselect.data.dataset import Dataset
from snpselect.data.packing import bit_planes
from snpselect.data.preparation import unit_rows, view_of
from snpselect.settings.context import Context
from snpselect.settings.learning import TransformSettings

# KING's lower bounds: halfway, on a log scale, to the next degree.
FIRST_DEGREE = 0.177
SECOND_DEGREE = 0.0884
MOST_MARKERS = 8192
_FEWEST_MARKERS = 2048
# Pairs × markers. Past this, markers are thinned, so that large herds stay quick.
_MOST_COMPARISONS = 2**36
# Twins differ by under this share of what is usual within their class.
_TWIN_SHARE = 0.1
_FEWEST_FOR_TWINS = 50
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
_CLASS_SAMPLE = 40
_CLASSES_FOR_NOISE = 30
_FEWEST_PAIRS = 20
_BLOCK_PAIRS = 2**18
_QUARTILE = NormalDist().inv_cdf(0.75)


class Pairs(NamedTuple):
    """Figures of pairs of samples, in arrays of one shape. Expression values have no kinship."""

    difference: Floats
    # KING's robust kinship (Manichaikul et al. 2010) is the first of these over the second.
    sharing: Floats
    heterozygotes: Floats

    @property
    def kinship(self) -> Floats:
        return ratio(self.sharing, self.heterozygotes, np.nan)


# A slice of samples -> their pairs with all samples before its end.
Comparison = Callable[[slice], Pairs]
# Some samples, and which half of the markers if not all -> a comparison among them.
Comparer = Callable[[Ints, int | None], Comparison]


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of sample rows."""

    first: Ints
    second: Ints
    twins: Bools
    kinship: Floats

    def __getitem__(self, kept: Bools) -> "Links":
        return Links(*(column[kept] for column in vars(self).values()))


class Likeness:
    """How alike the samples in `rows` are, judged against what is usual in their classes.

    A class may be so uniform that any fixed bar would make twins of all its members. And markers
    with too many heterozygotes, such as paralogues, make everyone look related.
    """

    def __init__(self, dataset: Dataset, rows: Ints) -> None:
        self.rows = rows
        self.names, self.classes = np.unique(dataset.labels[rows].astype(str), return_inverse=True)
        if dataset.is_genotypes:
            count = np.clip(_MOST_COMPARISONS // len(rows) ** 2, _FEWEST_MARKERS, MOST_MARKERS)
            self.comparer = _genotype_comparer(dataset, spread(dataset.n_markers, count), rows)
        else:
            genes = spread(dataset.n_markers, _FEWEST_MARKERS)
            self.comparer = _expression_comparer(dataset, genes, rows)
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

    def links(self, min_kinship: float, background: Floats, context: Context) -> Links:
        """Twins, and pairs whose kinship is surely over the `background` of their classes."""
        differences = np.array([_quantile(pairs.difference, 0.5) for pairs in self.within])
        twin_bars = (_TWIN_SHARE * differences[self.classes]).astype(np.float32)
        compare = self.comparer(np.arange(len(self.rows)), None)

        most = _MOST_RELATIVES * len(self.rows)
        least_certainty = self._certainty(most)

        def links_from(part: slice) -> tuple[Ints, Ints, Bools, Floats, Floats]:
            pairs = compare(part)
            twins = pairs.difference < np.minimum(twin_bars[part, None], twin_bars[: part.stop])
            likely = twins | (pairs.sharing > np.float32(min_kinship) * pairs.heterozygotes)
            at = np.flatnonzero(likely)
            later, earlier = np.divmod(at, part.stop)
            later += part.start
            pairs = Pairs(*(figure[later - part.start, earlier] for figure in pairs))
            twins = twins.ravel()[at]

            usual = np.minimum(background[self.classes[later]], background[self.classes[earlier]])
            excess = pairs.kinship - usual
            kinship = excess / (1 - 2 * usual)
            certainty = excess * np.sqrt(pairs.heterozygotes) / self.noise
            related = (certainty >= least_certainty) & (kinship >= min_kinship)
            related &= pairs.heterozygotes >= _FEWEST_HETEROZYGOTES
            kept = (later > earlier) & (twins | related)
            ends = self.rows[earlier[kept]], self.rows[later[kept]]
            return *ends, twins[kept], kinship[kept], certainty[kept]

        blocks = spans(len(self.rows), max(16, _BLOCK_PAIRS // len(self.rows)))
        found = context.map(links_from, blocks)
        first, second, twins, kinship, certainty = map(np.concatenate, zip(*found, strict=True))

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


def _genotype_comparer(dataset: Dataset, markers: Ints, rows: Ints) -> Comparer:
    """The difference is the share of differing calls."""
    from snpselect.data.count_kernels import compare_samples
    from snpselect.data.vectors import WORD_LANES, padded

    blocks = (
        np.ascontiguousarray(dataset.dosages(markers[part], rows).T)
        for part in spans(len(markers), 256)
    )
    # Samples × words × planes.
    every = np.concatenate(
        [bit_planes(d >= 0, d == 1, (d == 0) | (d == 2), d == 2) for d in blocks], axis=2
    ).transpose(0, 2, 1)

    def among(members: Ints, half: int | None) -> Comparison:
        words = every[members] if half is None else np.array_split(every[members], 2, 1)[half]
        planes = np.zeros((padded(len(members), WORD_LANES), *words.shape[1:]), np.uint64)
        planes[: len(members)] = words
        by_lane = planes.reshape(len(planes) // WORD_LANES, WORD_LANES, *planes.shape[1:])
        lanes = np.ascontiguousarray(by_lane.transpose(0, 2, 3, 1))

        def compare(part: slice) -> Pairs:
            out = np.empty((4, part.stop - part.start, padded(part.stop, WORD_LANES)), np.float32)
            compare_samples(planes, lanes, part.start, np.empty((4, WORD_LANES), np.uint64), out)
            shared, one, both, opposite = out[..., : part.stop]
            difference = ratio(one + opposite, shared * (shared >= _FEWEST_FOR_TWINS), np.inf)
            return Pairs(difference, both - 2 * opposite, one + 2 * both)

        return compare

    return among


def _expression_comparer(dataset: Dataset, markers: Ints, rows: Ints) -> Comparer:
    """The difference is one less the correlation between samples, over standardised genes."""
    values = view_of(dataset, markers, rows, TransformSettings()).values()
    every = unit_rows(np.ascontiguousarray(unit_rows(values).T)).astype(np.float32)
    every[(~np.isnan(values)).sum(axis=0) < _FEWEST_FOR_TWINS] = np.nan

    def among(members: Ints, half: int | None) -> Comparison:
        unit = every[members]

        def compare(part: slice) -> Pairs:
            difference = 1 - unit[part] @ unit[: part.stop].T
            nothing = np.broadcast_to(np.float32(0), difference.shape)
            return Pairs(difference, nothing, nothing)

        return compare

    return among
