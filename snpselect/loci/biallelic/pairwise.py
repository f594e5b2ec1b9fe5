"""SNPs compared bit by bit: samples with samples, and markers with their neighbours."""

import numpy as np
import pyarrow.compute as pc

from snpselect.core.arrays import Bools, Ints, MarkerRows, SampleRows, ratio, spans
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import FEWEST_FOR_TWINS, Comparer, Comparison, Pairs
from snpselect.core.markers import numbers
from snpselect.core.view import View
from snpselect.loci.biallelic.packing import bit_planes, dosages_of


def genotype_comparer(dataset: Dataset, markers: MarkerRows, rows: SampleRows) -> Comparer:
    """The difference is the share of differing calls."""
    from snpselect.kernels.counts import compare_samples
    from snpselect.kernels.vectors import WORD_LANES, padded

    blocks = (
        np.ascontiguousarray(dosages_of(dataset, markers[part], rows).T)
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
            difference = ratio(one + opposite, shared * (shared >= FEWEST_FOR_TWINS), np.inf)
            return Pairs(difference, both - 2 * opposite, one + 2 * both)

        return compare

    return among


def unlinked(view: View, chromosomes: Ints, max_r2: float, window: int, context: Context) -> Bools:
    """Walk each chromosome in order of position, dropping SNPs that repeat one just kept."""
    from snpselect.kernels.counts import prune_linked

    dataset = view.dataset
    markers = view.markers
    places = np.arange(dataset.n_markers)
    if "position" in dataset.markers.column_names:
        places = numbers(pc.fill_null(dataset.markers["position"], 0))
    order = np.lexsort((markers, places[markers], chromosomes[markers]))
    keep = np.zeros(len(markers), bool)

    def prune(stretch: Ints) -> None:
        recent = np.empty((window, 3, -(-len(view.rows) // 64)), np.uint64)
        kept_so_far = 0
        for part in dataset.blocks(len(stretch)):
            dosages = dosages_of(dataset, markers[stretch[part]], view.rows)
            planes = bit_planes(dosages >= 0, dosages >= 1, dosages == 2)
            kept = np.empty(len(dosages), bool)
            kept_so_far = prune_linked(planes, max_r2, recent, kept_so_far, kept)
            keep[stretch[part]] = kept

    context.map(prune, np.split(order, np.flatnonzero(np.diff(chromosomes[markers[order]])) + 1))
    return keep
