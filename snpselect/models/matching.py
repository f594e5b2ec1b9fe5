"""Finding a model's markers in a new file."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Ints
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import Alignment
from snpselect.core.markers import column_or_none, plain_chromosome, positions_in
from snpselect.core.messages import SnpselectError, counted, listing, notice, warn
from snpselect.models.model import Model

# Named markers whose positions must agree, in number and share, to show that two builds are one.
_FEWEST_TO_SHOW_BUILD = 10
_AGREEING_SHARE = 0.95


def align(dataset: Dataset, model: Model, build: str | None) -> tuple[Dataset, bool]:
    """`dataset` on the model's markers, and whether allele letters vouch for its coding."""
    if dataset.kind != model.kind:
        raise SnpselectError(
            f"{dataset.name} holds {dataset.kind}, and the model is for {model.kind}. "
            "If it was misread, use --kind."
        )
    rows = _match_markers(dataset, model, build)
    absent = rows < 0
    transform = model.classifier.transform
    alignment = Alignment(
        model.markers, np.maximum(rows, 0), ~absent, transform, model.about.markers_in_data
    )
    alignment.require_enough(
        f"{dataset.name} has",
        "Are the markers named as in the training data? With the same --build in `fit` and here, "
        "positions match too.",
    )
    if absent.any():
        warn(
            f"{dataset.name} lacks {absent.sum():,} of the model's {len(rows):,} markers "
            f"({listing(model.markers['marker'].filter(absent).to_pylist())}); "
            "they count as missing."
        )
    return dataset.loci.align(dataset, alignment)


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
    rows = positions_in(dataset.markers, model.markers["marker"]).copy()
    places = _places(model.markers)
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
    same_build = declared or (
        len(agree) >= _FEWEST_TO_SHOW_BUILD and np.mean(agree) >= _AGREEING_SHARE
    )

    wanted = pa.array([place[1] for place in places if place], pa.int64())
    near = pc.indices_nonzero(pc.is_in(dataset.markers["position"], wanted))
    nearby = dataset.markers.take(near)
    own_names = _names(model.markers)
    before = (rows >= 0).sum()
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
