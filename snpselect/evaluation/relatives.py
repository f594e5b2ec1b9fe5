"""Finding near-identical samples and close relatives."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from snpselect.data.arrays import Floats, Ints, Texts, ratio, spans, spread, texts
from snpselect.data.dataset import Dataset
from snpselect.data.packing import bit_planes
from snpselect.data.preparation import unit_rows, view_of
from snpselect.messages import counted, notice
from snpselect.settings.context import Context
from snpselect.settings.learning import TransformSettings

TWIN_MARKERS, KINSHIP_MARKERS = 2048, 8192
# Twins differ by under this share of what is usual within their class.
_TWIN_SHARE = 0.1
_FEWEST_FOR_TWINS, _FEWEST_FOR_KINSHIP = 50, 1000
_FEWEST_HETEROZYGOTES = 200
_CLASS_SAMPLE, _FEWEST_PAIRS = 40, 20
_BLOCK_PAIRS = 2**18

# A slice of samples -> their difference from, and kinship with, the samples before its end.
Comparison = Callable[[slice], tuple[Floats, Callable[[], Floats]]]


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of sample rows."""

    first: Ints
    second: Ints
    twins: np.ndarray
    kinship: Floats


def find_links(dataset: Dataset, rows: Ints, min_kinship: float | None, context: Context) -> Links:
    """Twins among `rows`, and relatives too if `min_kinship` is given."""
    markers = spread(dataset.n_markers, KINSHIP_MARKERS if min_kinship else TWIN_MARKERS)
    comparer = (
        _genotype_comparer(dataset, markers, rows)
        if dataset.is_genotypes
        else _expression_comparer(dataset, markers, rows)
    )
    bars, background = _usual_likeness(comparer, dataset.labels[rows])
    compare = comparer(np.arange(len(rows)))

    def links_from(part: slice) -> tuple[Ints, Ints, np.ndarray, Floats]:
        difference, kinship_of = compare(part)
        twins = difference < np.minimum(bars[part, None], bars[: part.stop])
        kinship = (
            (kinship_of() - background) / (1 - 2 * background)
            if min_kinship
            else np.broadcast_to(np.nan, twins.shape)
        )
        later, earlier = np.nonzero(twins | (kinship >= min_kinship) if min_kinship else twins)
        later, earlier = (side[later + part.start > earlier] for side in (later, earlier))
        return (
            rows[earlier],
            rows[later + part.start],
            twins[later, earlier],
            kinship[later, earlier],
        )

    found = context.map(links_from, spans(len(rows), max(16, _BLOCK_PAIRS // len(rows))))
    return Links(*map(np.concatenate, zip(*found, strict=True)))


def _usual_likeness(comparer: Callable[[Ints], Comparison], labels: Texts) -> tuple[Floats, float]:
    """Each sample's bar for a twin, and the kinship that unrelated samples show.

    A class may be so uniform that any fixed bar would make twins of all its members. And
    markers with too many heterozygotes, such as paralogues, make everyone look related.
    """
    bars, kinships = np.zeros(len(labels), np.float32), []
    for label in dict.fromkeys(labels):
        members = np.flatnonzero(labels == label)
        sample = (
            members[spread(len(members), _CLASS_SAMPLE)]
            if len(members) > 3
            else spread(len(labels), _CLASS_SAMPLE)
        )
        difference, kinship_of = comparer(sample)(slice(0, len(sample)))
        differences, related = (
            each[np.tril_indices(len(sample), -1)] for each in (difference, kinship_of())
        )
        if np.isfinite(differences).any():
            bars[members] = _TWIN_SHARE * np.median(differences[np.isfinite(differences)])
        if np.isfinite(related).sum() >= _FEWEST_PAIRS:
            kinships.append(np.nanmedian(related))
    return bars, float(np.clip(np.quantile(kinships, 0.25), 0, 0.4)) if kinships else 0.0


def _genotype_comparer(dataset: Dataset, markers: Ints, rows: Ints) -> Callable[[Ints], Comparison]:
    """The share of differing calls, and KING's robust kinship (Manichaikul et al. 2010)."""
    from snpselect.data.count_kernels import compare_samples
    from snpselect.data.vectors import WORD_LANES, padded

    blocks = (
        np.ascontiguousarray(dataset.dosages(markers[part], rows).T)
        for part in spans(len(markers), 256)
    )
    every = np.concatenate(
        [bit_planes(d >= 0, d == 1, (d == 0) | (d == 2), d == 2) for d in blocks], axis=2
    ).transpose(0, 2, 1)

    def among(members: Ints) -> Comparison:
        planes = np.ascontiguousarray(
            np.pad(every[members], ((0, -len(members) % WORD_LANES), (0, 0), (0, 0)))
        )
        lanes = np.ascontiguousarray(
            planes.reshape(-1, WORD_LANES, *planes.shape[1:]).transpose(0, 2, 3, 1)
        )

        def compare(part: slice) -> tuple[Floats, Callable[[], Floats]]:
            out = np.empty((4, part.stop - part.start, padded(part.stop, WORD_LANES)), np.float32)
            compare_samples(planes, lanes, part.start, np.empty((4, WORD_LANES), np.uint64), out)
            shared, one, both, opposite = out[..., : part.stop]
            difference = ratio(one + opposite, shared * (shared >= _FEWEST_FOR_TWINS), np.inf)

            def kinship() -> Floats:
                mixed = one + 2 * both
                enough = (shared >= _FEWEST_FOR_KINSHIP) & (mixed >= _FEWEST_HETEROZYGOTES)
                return ratio(both - 2 * opposite, mixed * enough, np.nan)

            return difference, kinship

        return compare

    return among


def _expression_comparer(
    dataset: Dataset, markers: Ints, rows: Ints
) -> Callable[[Ints], Comparison]:
    """One less the correlation between samples, over standardised genes."""
    values = view_of(dataset, markers, rows, TransformSettings()).values()
    every = unit_rows(np.ascontiguousarray(unit_rows(values).T)).astype(np.float32)
    every[(~np.isnan(values)).sum(axis=0) < _FEWEST_FOR_TWINS] = np.nan

    def among(members: Ints) -> Comparison:
        unit = every[members]

        def compare(part: slice) -> tuple[Floats, Callable[[], Floats]]:
            difference = 1 - unit[part] @ unit[: part.stop].T
            return difference, lambda: np.full_like(difference, np.nan)

        return compare

    return among


def joined_groups(dataset: Dataset, links: Links) -> np.ndarray:
    """The dataset's groups merged along the links; each takes its first sample's name."""
    first_in: dict[str, int] = {}
    leader = np.array(
        [
            first_in.setdefault(group, row) if group else row
            for row, group in enumerate(dataset.groups)
        ]
    )
    while (leader[links.first] != leader[links.second]).any():
        ends = leader[links.first], leader[links.second]
        np.minimum.at(leader, np.maximum(*ends), np.minimum(*ends))
        while (leader[leader] != leader).any():
            leader = leader[leader]
    return texts(dataset.samples[leader])


def with_twins_grouped(dataset: Dataset, context: Context) -> Dataset:
    links = find_links(dataset, dataset.labelled, None, context)
    if not len(links.first):
        return dataset
    count = len(np.union1d(links.first, links.second))
    notice(
        f"{counted(count, 'sample')} have a near-identical twin, and stay in one fold with it "
        "(--no-group-twins to part them)."
    )
    return replace(dataset, groups=joined_groups(dataset, links))
