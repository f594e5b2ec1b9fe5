"""Bringing a new file's markers and alleles into a model's order and coding."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.classify.model import Model
from snpselect.data.arrays import Bools, Ints
from snpselect.data.dataset import Dataset
from snpselect.data.markers import COMPLEMENT, column_or_none, plain_chromosome, positions_in
from snpselect.data.packing import MISSING, pack
from snpselect.data.preparation import HIGHEST_LOGGED
from snpselect.messages import SnpselectError, counted, listing, notice, warn

Alleles = tuple[str | None, str | None]
NUCLEOTIDES, NO_ALLELES = "nucleotides", "dosages without alleles"
_FEWEST_USABLE = 0.5


def align(dataset: Dataset, model: Model, build: str | None) -> tuple[Dataset, bool]:
    """`dataset` on the model's markers, and whether nucleotides vouch for its coding."""
    if dataset.kind != model.kind:
        raise SnpselectError(
            f"{dataset.name} holds {dataset.kind}, and the model is for {model.kind}. "
            "If it was misread, use --kind."
        )
    rows = _match_markers(dataset, model, build)
    usable, keys = rows >= 0, np.array(model.markers["marker"].to_pylist(), object)
    _require_enough(
        usable,
        f"{dataset.name} has",
        "Are the markers named as in the training data? With the same --build in `fit` and here, "
        "positions match too.",
    )
    if not usable.all():
        warn(
            f"{dataset.name} lacks {(~usable).sum():,} of the model's {len(rows):,} markers "
            f"({listing(keys[~usable])}); they count as missing."
        )
    rows = np.maximum(rows, 0)
    if not dataset.is_genotypes:
        return _aligned_expression(dataset, model, rows, usable), False

    coding, own_coding = _coding(dataset.markers), _coding(model.markers)
    swapped = np.zeros(len(rows), bool)
    if NO_ALLELES not in (coding, own_coding):
        if coding != own_coding:
            raise SnpselectError(
                f"{dataset.name} has {coding}, and the model has {own_coding}: "
                f"one can't be turned into the other. Export the file with {own_coding}."
            )
        swapped = _match_alleles(dataset, model, rows, usable, keys)
        _require_enough(
            usable,
            f"{dataset.name} has fitting alleles at",
            "Is it from the same chip or genome build?",
        )
    dosages = dataset.dosages(rows)
    dosages = np.where(swapped[:, None] & (dosages >= 0), 2 - dosages, dosages)
    dosages[~usable] = MISSING
    return replace(
        dataset, markers=model.markers, matrix=pack(dosages), memo={}
    ), coding == own_coding == NUCLEOTIDES


def _require_enough(usable: Bools, subject: str, advice: str) -> None:
    if usable.mean() < _FEWEST_USABLE:
        raise SnpselectError(
            f"{subject} only {usable.sum():,} of the model's {len(usable):,} markers; "
            f"at least half are needed. {advice}"
        )


def _aligned_expression(dataset: Dataset, model: Model, rows: Ints, usable: Bools) -> Dataset:
    memo: dict[object, object] = {}
    if model.classifier.transform.cpm:
        genes = model.about.markers_in_data
        if dataset.n_markers < genes / 2:
            raise SnpselectError(
                f"{dataset.name} has {dataset.n_markers:,} genes, and the model's library sizes "
                f"were over {genes:,}. Give the whole count table."
            )
        extremes = np.array(
            [
                [bound.reduce(dataset.matrix[part], axis=None) for bound in (np.fmin, np.fmax)]
                for part in dataset.blocks()
            ]
        )
        if (extremes < 0).any() or not (extremes >= HIGHEST_LOGGED).any():
            raise SnpselectError(
                f"{dataset.name} is on another scale than the counts that the model was fitted on: "
                "its values look logged. Give raw counts."
            )
        memo["library_sizes"] = dataset.library_sizes
    return replace(
        dataset,
        markers=model.markers,
        matrix=np.where(usable[:, None], dataset.values(rows), np.nan),
        memo=memo,
    )


def _places(markers: pa.Table) -> list[tuple[str, int] | None]:
    pairs = zip(
        column_or_none(markers, "chromosome"), column_or_none(markers, "position"), strict=True
    )
    return [
        (plain_chromosome(chromosome), position) if position else None
        for chromosome, position in pairs
    ]


def _names(markers: pa.Table) -> list[str]:
    return list(markers["name" if "name" in markers.column_names else "marker"].to_pylist())


def _match_markers(dataset: Dataset, model: Model, build: str | None) -> Ints:
    """By key; failing that by position, where the name agrees or the build is known to."""
    rows, places = (
        positions_in(dataset.markers, model.markers["marker"]).copy(),
        _places(model.markers),
    )
    declared = build and model.about.build
    if declared and str(build).casefold() != declared.casefold():
        warn(
            f"{dataset.name} is on build {build} and the model on {declared}, so positions are "
            "not used."
        )
        return rows
    if (rows >= 0).all() or "position" not in dataset.markers.column_names:
        return rows
    found = np.flatnonzero(rows >= 0)
    agree = [
        place == places[at]
        for at, place in zip(found, _places(dataset.markers.take(rows[found])), strict=True)
        if place and places[at]
    ]
    same_build = declared or (len(agree) >= 10 and np.mean(agree) >= 0.95)

    wanted = pa.array([place[1] for place in places if place], pa.int64())
    near = pc.indices_nonzero(pc.is_in(dataset.markers["position"], wanted))
    nearby, own_names, before = dataset.markers.take(near), _names(model.markers), (rows >= 0).sum()
    spots = _places(nearby)
    uses = Counter(spots)
    at_place = {
        spot: (row, name)
        for spot, row, name in zip(spots, near.to_pylist(), _names(nearby), strict=True)
        if uses[spot] == 1
    }
    for at in np.flatnonzero(rows < 0):
        row, name = at_place.get(places[at], (-1, None))
        if row >= 0 and (same_build or name == own_names[at]):
            rows[at] = row
    if by_position := int((rows >= 0).sum() - before):
        notice(f"{dataset.name}: {counted(by_position, 'marker')} matched by position.")
    return rows


def _coding(markers: pa.Table) -> str:
    columns = [name for name in ("ref", "alt") if name in markers.column_names]
    symbols = {
        symbol for name in columns for symbol in pc.unique(markers[name]).to_pylist() if symbol
    }
    if not symbols:
        return NO_ALLELES
    if all(symbol.isdecimal() for symbol in symbols):
        return "numbered alleles"
    return "A/B alleles" if "B" in symbols and symbols <= {"A", "B"} else NUCLEOTIDES


def _alleles(markers: pa.Table) -> list[Alleles]:
    return list(zip(column_or_none(markers, "ref"), column_or_none(markers, "alt"), strict=True))


def _other_strand(pair: Alleles) -> Alleles:
    return COMPLEMENT.get(pair[0] or "", pair[0]), COMPLEMENT.get(pair[1] or "", pair[1])


def _fits(pair: Alleles, own: Alleles) -> bool:
    """Either side may know one allele only, or none."""
    return any(pair) and any(own) and len({*pair, *own} - {None}) <= 2


def _is_swapped(pair: Alleles, own: Alleles) -> bool:
    for side in (1, 0):
        if pair[side] and own[side]:
            return pair[side] != own[side]
    return set(pair) == set(own)


def _match_alleles(
    dataset: Dataset, model: Model, rows: Ints, usable: Bools, keys: np.ndarray
) -> Bools:
    """Which markers count the other allele. Those that can't be trusted stop being `usable`."""
    swapped, flipped, misfit, ambiguous = np.zeros((4, len(rows)), bool)
    for at, (pair, own) in enumerate(
        zip(_alleles(dataset.markers.take(rows)), _alleles(model.markers), strict=True)
    ):
        if not usable[at]:
            continue
        ambiguous[at] = (
            _fits(pair, own) and _fits(_other_strand(pair), own) and _other_strand(pair) != pair
        )
        flipped[at] = not _fits(pair, own) and _fits(_other_strand(pair), own)
        pair = _other_strand(pair) if flipped[at] else pair
        misfit[at], swapped[at] = any(pair) and not _fits(pair, own), _is_swapped(pair, own)
    if flipped.any():
        notice(
            f"{dataset.name}: "
            f"{counted(int(flipped.sum()), 'marker')} on the other strand, complemented."
        )
        if ambiguous.any():
            warn(
                f"{dataset.name}: with strands in doubt, A/T and C/G markers count as missing: "
                f"{ambiguous.sum():,} ({listing(keys[ambiguous])})."
            )
            usable &= ~ambiguous
    if misfit.any():
        warn(
            f"{dataset.name}: alleles fit the model on neither strand at "
            f"{counted(int(misfit.sum()), 'marker')} ({listing(keys[misfit], 20)}); "
            "they count as missing."
        )
        usable &= ~misfit
    return swapped
