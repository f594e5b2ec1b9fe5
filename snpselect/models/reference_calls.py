"""Homozygous REF calls that a VCF implies: by a gVCF's blocks, or by listing variants only."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, Ints
from snpselect.core.dataset import Dataset
from snpselect.core.genotypes import alleles_of
from snpselect.core.locus_type import with_genotypes
from snpselect.core.markers import column_or_none, numbers, plain_chromosome
from snpselect.core.messages import SnpselectError, counted, notice, warn
from snpselect.core.reads import READS, Reads
from snpselect.loci.biallelic.packing import MISSING, mirrored
from snpselect.models.model import Model
from snpselect.popgen.likelihoods import sum_by_dosage

if TYPE_CHECKING:
    from snpselect.core.locus_type import Likelihoods

# Records whose REF must be the model's, to show that the model counts against the same genome.
_FEWEST_AGREEING = 3
# With so many sites expected to be all REF, a file that lists them would hardly have none.
_FEWEST_EXPECTED = 3
_MOST_DEVIATIONS = 4


def with_reference_calls(
    dataset: Dataset, model: Model, rows: Ints, same_build: bool, vouched: bool
) -> tuple[Dataset, Ints]:
    """A row is added for each implied marker. `vouched` says that all absent ones are REF."""
    reads: Reads = dataset.memo[READS]
    absent = rows < 0
    if not absent.any() or absent.all():
        return dataset, rows
    is_block = numbers(dataset.markers["alt"].is_null())
    blocks = _covering(dataset, reads, is_block, model.markers)
    in_block = absent & (blocks >= 0) & (same_build or vouched)
    agreeing, swapped = _references_compared(dataset, model.markers, rows)
    # Within a deletion, or a longer variant, a site has no record and is not REF either.
    unlisted = absent & ~in_block & (_covering(dataset, reads, ~is_block, model.markers) < 0)
    if not vouched and (
        reads.lists_reference or not _lists_variants_only(dataset, model, rows, swapped)
    ):
        unlisted[:] = False
    implied = in_block | unlisted
    if not implied.any():
        return dataset, rows
    if swapped.any() or (agreeing < _FEWEST_AGREEING and not vouched):
        raise SnpselectError(
            f"{dataset.name} has no record at {counted(int(implied.sum()), 'marker')} of the "
            "model, which are probably homozygous REF. But the model's `ref` alleles are not shown "
            "to be this genome's. Call genotypes at all of its sites or, at some risk of bias, add "
            "--absent missing."
        )
    if in_block.any():
        notice(f"{dataset.name}: {counted(int(in_block.sum()), 'marker')} in blocks of REF calls.")
    if unlisted.any() and not vouched:
        warn(
            f"{dataset.name} lists only variants, so the model's markers that it lacks "
            f"({unlisted.sum():,}) are taken for homozygous REF. If they were not sequenced, add "
            "--absent missing."
        )
    rows = rows.copy()
    rows[implied] = dataset.n_markers + np.arange(implied.sum())
    return _extended(dataset, reads, model.markers.filter(implied), blocks[implied]), rows


def _covering(dataset: Dataset, reads: Reads, among: Bools, sites: pa.Table) -> Ints:
    """For each site: the row of the last such record before it, if that covers it, or -1."""
    covering = np.full(len(sites), -1)
    rows = np.flatnonzero(among)
    blocks = dataset.markers.take(rows)
    starts = np.array(blocks["position"].to_pylist(), int)
    places = np.array([place or -1 for place in column_or_none(sites, "position")])
    theirs, own = (
        np.array([plain_chromosome(name) for name in column_or_none(table, "chromosome")], str)
        for table in (blocks, sites)
    )
    for chromosome in set(theirs) & set(own):
        order = np.flatnonzero(theirs == chromosome)
        order = order[np.argsort(starts[order], kind="stable")]
        asked = np.flatnonzero(own == chromosome)
        before = np.searchsorted(starts[order], places[asked], "right") - 1
        found = rows[order[before]]
        covering[asked] = np.where((before >= 0) & (reads.ends[found] >= places[asked]), found, -1)
    return covering


def _references_compared(dataset: Dataset, sites: pa.Table, rows: Ints) -> tuple[int, Bools]:
    """How many of its records have the model's `ref` as REF, and which have its `alt`."""
    theirs = np.array(dataset.markers["ref"].take(np.maximum(rows, 0)).to_pylist(), object)
    ref, alt = (np.array(column_or_none(sites, name), object) for name in ("ref", "alt"))
    return int(((theirs == ref) & (rows >= 0)).sum()), (theirs == alt) & (rows >= 0)


def _lists_variants_only(dataset: Dataset, model: Model, rows: Ints, swapped: Bools) -> bool:
    """It has no site where every sample is REF, though their classes should have several."""
    absent = rows < 0
    low, high = alleles_of(dataset.genotypes(np.maximum(rows, 0)))
    dosages = np.where(low < 0, MISSING, np.add(low > 0, high > 0, dtype=np.int8))
    if ((dosages <= 0).all(axis=1) & (dosages == 0).any(axis=1) & ~absent).any():
        return False
    dosages = mirrored(dosages, swapped[:, None])
    dosages[absent] = 0
    logs = cast("Likelihoods", model.profile).log_probabilities()
    classes = sum_by_dosage(dosages, logs).argmax(axis=1)
    reference = np.where(swapped, logs[2], logs[0])
    all_ref = np.exp(np.bincount(classes, minlength=len(reference)) @ reference)
    expected = all_ref.sum()
    if expected < _FEWEST_EXPECTED:
        return False
    if absent.sum() > expected + _MOST_DEVIATIONS * np.sqrt((all_ref * (1 - all_ref)).sum() + 1):
        raise SnpselectError(
            f"{dataset.name} lists only variants, and lacks {absent.sum():,} of the model's "
            f"markers, where about {expected:.0f} would be homozygous REF. So some were not "
            "sequenced, and nothing says which. Call genotypes at all of the model's sites, or "
            "choose with --absent ref or --absent missing."
        )
    return True


def _extended(dataset: Dataset, reads: Reads, sites: pa.Table, blocks: Ints) -> Dataset:
    """With these sites, whose calls are their blocks' or, without one, REF."""
    in_block = blocks[:, None] >= 0
    dosages = np.where(in_block, dataset.genotypes(np.maximum(blocks, 0)), 0)
    dosages[dosages > 0] = MISSING
    phred = reads.phred
    if phred is not None:
        phred = np.concatenate([phred, phred[np.maximum(blocks, 0)] * in_block[..., None]])
    markers = pa.concat_tables([dataset.markers, sites], promote_options="default")
    extended = with_genotypes(
        dataset, markers, np.vstack([dataset.genotypes(slice(None)), dosages])
    )
    return replace(extended, memo={READS: replace(reads, phred=phred)})
