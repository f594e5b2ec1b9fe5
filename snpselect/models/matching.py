"""Finding a model's markers in a new file."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Ints, SampleRows
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import FEWEST_IN_A_BATCH, Alignment, type_for, with_genotypes
from snpselect.core.markers import (
    allele_lists,
    column_or_none,
    haploid,
    plain_chromosome,
    positions_by_alias,
)
from snpselect.core.messages import SnpselectError, counted, listing, notice, unheard, warn
from snpselect.core.reads import FOR_MODEL, READS
from snpselect.io.request import KnownNames
from snpselect.loci.biallelic.packing import MISSING
from snpselect.models.model import Model
from snpselect.models.reference_calls import with_reference_calls
from snpselect.models.settings import MatchSettings

# Named markers whose positions must agree, in number and share, to show that two builds are one.
_FEWEST_TO_SHOW_BUILD = 10
_AGREEING_SHARE = 0.95
# Unnamed ones show it by having the same two alleles at the same place.
_FEWEST_ALIKE = 3
_ALIKE_SHARE = 0.8


class _Site(NamedTuple):
    name: str
    place: tuple[str, int] | None
    alleles: set[str]

    @property
    def is_unnamed(self) -> bool:
        """Or named after its place."""
        return self.name in ("", ".") or bool(
            self.place and self.name.endswith(f":{self.place[1]}")
        )


def known_names(model: Model) -> KnownNames:
    """With the markers by which it knows its own training samples."""
    keys = {*model.markers["marker"].to_pylist()}
    keys.update(key for prints in model.prints for key in prints.markers)
    kind = None if type_for(model.kind).inherited else model.kind
    return KnownNames(markers=keys, sites=model.markers, kind=kind)


def align(
    dataset: Dataset, model: Model, settings: MatchSettings, batches: Mapping[str, SampleRows]
) -> tuple[Dataset, bool]:
    """One file on the model's markers, and whether allele letters vouch for its coding."""
    if dataset.kind != model.kind:
        raise SnpselectError(
            f"{dataset.name} holds {dataset.kind}, and the model is for {model.kind}. "
            "If it was misread, use --kind."
        )
    dataset = _as_read_for(dataset, model)
    rows, same_build = _match_markers(dataset, model, settings.build)
    if READS in dataset.memo:
        dataset = _without_third_alleles(dataset, rows)
    if READS in dataset.memo and settings.absent != "missing":
        vouched = settings.absent == "ref"
        dataset, rows = with_reference_calls(dataset, model, rows, same_build, vouched)
    rows = _without_half_calls(dataset, model, rows)
    lacking = rows < 0
    alignment = Alignment(
        model.markers,
        np.maximum(rows, 0),
        ~lacking,
        model.classifier.transform,
        model.about.markers_in_data,
        model.profile if settings.check_batch else None,
        batches,
        settings.any_scale or model.transfer is not None,
    )
    alignment.require_enough(
        f"{dataset.name} has",
        "Are the markers named as in the training data? With the same --build in `fit` and here, "
        "positions match too.",
    )
    if lacking.any():
        warn(
            f"{dataset.name} lacks {lacking.sum():,} of the model's {len(rows):,} markers "
            f"({listing(model.markers['marker'].filter(lacking).to_pylist())}); "
            "they count as missing."
        )
    return type_for(model.kind, model.markers, dataset.markers).align(dataset, alignment)


def _as_read_for(dataset: Dataset, model: Model) -> Dataset:
    """A VCF that was read with no model in mind left its likelihoods and other alleles behind."""
    if FOR_MODEL not in dataset.memo:
        return dataset
    with unheard():
        labelled = frozenset(dataset.samples[dataset.labelled])
        again = dataset.memo[FOR_MODEL](replace(known_names(model), samples=labelled))
    if again is None:
        warn(f"{dataset.name} has changed since it was read, so only its plain calls are used.")
        return dataset
    return replace(
        dataset, loci=again.loci, markers=again.markers, matrix=again.matrix, memo=again.memo
    )


def _without_half_calls(dataset: Dataset, model: Model, rows: Ints) -> Ints:
    """A few samples with one allele each make a diploid locus look haploid."""
    theirs = haploid(dataset.markers)
    doubtful = np.flatnonzero(theirs[rows] & ~haploid(model.markers) & (rows >= 0))
    if not len(doubtful) or theirs.all():
        return rows
    calls = (dataset.genotypes(rows[doubtful]) >= 0).sum(axis=1)
    rows = rows.copy()
    rows[doubtful[calls < FEWEST_IN_A_BATCH]] = -1
    return rows


def _without_third_alleles(dataset: Dataset, rows: Ints) -> Dataset:
    """Where a site is split into a record for each ALT, 0/0 may mean another allele."""
    rows = rows[rows >= 0]
    own = _sites(dataset.markers.take(rows))
    splits = [
        (row, other)
        for row, site, there in zip(rows, own, _sites_at(dataset.markers, own), strict=True)
        for other, sibling in there
        if sibling.alleles - site.alleles
        and len(set(map(len, sibling.alleles | site.alleles))) == 1
    ]
    if not splits:
        return dataset
    genotypes = dataset.genotypes(slice(None))
    for row, other in splits:
        genotypes[row, dataset.genotypes(np.array([other]))[0] > 0] = MISSING
    masked = with_genotypes(dataset, dataset.markers, genotypes)
    return replace(masked, memo={READS: dataset.memo[READS]})


def _sites(markers: pa.Table) -> list[_Site]:
    name = "name" if "name" in markers.column_names else "marker"
    columns = (column_or_none(markers, column) for column in (name, "chromosome", "position"))
    return [
        _Site(
            name,
            (plain_chromosome(chromosome), position) if position else None,
            {*filter(None, alleles)},
        )
        for name, chromosome, position, alleles in zip(*columns, allele_lists(markers), strict=True)
    ]


def _match_markers(dataset: Dataset, model: Model, build: str | None) -> tuple[Ints, bool]:
    """By key; failing that by position, where the name agrees or the build is known to.

    Returns their rows, and whether the two are known to be on one build.
    """
    rows = positions_by_alias(dataset.markers, model.markers["marker"])
    declared = build and model.about.build
    if declared and str(build).casefold() != declared.casefold():
        warn(
            f"{dataset.name} is on build {build} and the model on {declared}, so positions are "
            "not used."
        )
        return rows, False
    if (rows >= 0).all() or "position" not in dataset.markers.column_names:
        return rows, False
    own = _sites(model.markers)
    found = np.flatnonzero(rows >= 0)
    agree = [
        site.place == own[at].place
        for at, site in zip(found, _sites(dataset.markers.take(rows[found])), strict=True)
        if site.place and own[at].place
    ]
    there = _sites_at(dataset.markers, own)
    # A record with no ALT says nothing either way, nor does a longer variant.
    alike = [
        any(len(site.alleles & own[at].alleles) > 1 for _, site in candidates)
        for at, candidates in enumerate(there)
        if any(
            list(map(len, site.alleles)) == [1, 1] and (site.is_unnamed or row == rows[at])
            for row, site in candidates
        )
    ]
    same_build = bool(declared) or _shown(agree, _FEWEST_TO_SHOW_BUILD, _AGREEING_SHARE)
    same_site = _shown(alike, _FEWEST_ALIKE, _ALIKE_SHARE) and _shown(
        [True, *agree], 1, _AGREEING_SHARE
    )

    for at in np.flatnonzero(rows < 0):
        candidates = there[at]
        if len(candidates) > 1:  # Such as a SNP and an indel.
            candidates = [each for each in candidates if each[1].alleles == own[at].alleles]
        for row, site in candidates if len(candidates) == 1 else ():
            if same_build or site.name == own[at].name or (same_site and site.is_unnamed):
                rows[at] = row
    if by_position := int((rows >= 0).sum()) - len(found):
        notice(f"{dataset.name}: {counted(by_position, 'marker')} matched by position.")
    return rows, same_build or same_site


def _shown(agree: list[bool], fewest: int, share: float) -> bool:
    return sum(agree) >= fewest and sum(agree) >= share * len(agree)


def _sites_at(markers: pa.Table, own: list[_Site]) -> list[list[tuple[int, _Site]]]:
    """For each of `own`: the rows of `markers` at its place."""
    wanted = pa.array([site.place[1] for site in own if site.place], pa.int64())
    near = pc.indices_nonzero(pc.is_in(markers["position"], wanted))
    by_place = defaultdict(list)
    for row, site in zip(near.to_pylist(), _sites(markers.take(near)), strict=True):
        by_place[site.place].append((row, site))
    return [by_place[site.place] if site.place else [] for site in own]
