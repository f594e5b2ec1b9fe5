"""Several files, each with its own samples, as one dataset."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from snpselect.core.arrays import texts
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.markers import marker_table, numbers, positions_in
from snpselect.core.messages import SnpselectError, counted, listing, notice
from snpselect.core.reads import READS
from snpselect.io.assembly import sample_of
from snpselect.io.request import KnownNames
from snpselect.io.wanted import Wanted


def trimmed_for(file: Dataset, known: KnownNames) -> Dataset:
    """Without the SNPs that a model has no use for. Every gene counts toward a library's size."""
    if not known.sites or not file.loci.inherited or READS in file.memo:
        return file
    markers = file.markers
    has_places = "position" in markers.column_names
    places = (
        numbers(markers["position"].fill_null(0)) if has_places else np.zeros(len(markers), int)
    )
    kept = Wanted(known).among(markers["marker"], places, places)
    kept[0] = True  # With no marker of the model, it is still a file of markers.
    return file.of_markers(np.flatnonzero(kept))


def together(files: Iterable[Dataset], known: KnownNames) -> Dataset:
    """For a model, each file stays a part, to be matched to it alone. Otherwise they are joined."""
    parts: list[Dataset] = []
    samples = 0
    for file in files:
        if parts and file.markers.equals(parts[0].markers):
            file = replace(file, markers=parts[0].markers)  # Held once.
        if not known.sites and file.loci.inherited:
            raise SnpselectError(
                f"{file.name} holds genotypes, and only a command with a model takes several files "
                "of those. Merge them with plink or bcftools."
            )
        parts.append(file)
        samples += len(file.samples)
        check_shape(0, samples)
    parts = _with_distinct_samples(parts)
    names = dict.fromkeys(name for part in parts for name in part.columns)
    formats = {part.format for part in parts}
    whole = Dataset(
        parts[0].loci,
        np.concatenate([part.samples for part in parts]),
        marker_table([]),
        np.empty((0, 0)),
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.groups for part in parts]),
        f"{parts[0].name} and {counted(len(parts) - 1, 'more file')}",
        {
            name: np.concatenate(
                [part.columns.get(name, texts([""] * len(part.samples))) for part in parts]
            )
            for name in names
        },
        caveats=tuple(caveat for part in parts for caveat in part.caveats),
        cts=all(part.cts for part in parts),
        format=formats.pop() if len(formats) == 1 else None,
    )
    if known.sites:
        return replace(whole, parts=tuple(parts))
    check_shape(parts[0].n_markers, len(whole.samples), 8 * parts[0].n_markers * len(whole.samples))
    matrix = np.hstack([_in_order_of(parts[0], part) for part in parts])
    return replace(whole, markers=parts[0].markers, matrix=matrix)


def _in_order_of(first: Dataset, other: Dataset) -> np.ndarray:
    if other.markers is first.markers:
        return other.matrix[:]
    rows = positions_in(other.markers, first.markers["marker"])
    if (rows < 0).any() or other.n_markers != first.n_markers:
        raise SnpselectError(
            f"{other.name} has {other.n_markers:,} genes, and lacks {(rows < 0).sum():,} of the "
            f"{first.n_markers:,} in {first.name}. Files to be joined need the same genes."
        )
    return other.matrix[rows]


def _with_distinct_samples(parts: list[Dataset]) -> list[Dataset]:
    """Pipelines give every file's one sample the same name, or every sample's folder one file."""
    for rename in (sample_of, lambda path: path.absolute().parent.name):
        names = [part.samples[0] for part in parts]
        others = [rename(Path(part.name)) for part in parts]
        if all(len(part.samples) == 1 for part in parts) and len(set(names)) == 1 < len(
            set(others)
        ):
            notice(
                f"Every file calls its sample {names[0]!r}, so they are named after their paths."
            )
            parts = [
                replace(part, samples=texts([name]))
                for part, name in zip(parts, others, strict=True)
            ]
    times = Counter(sample for part in parts for sample in part.samples)
    if repeated := [sample for sample in times if times[sample] > 1]:
        files = (part.name for part in parts if repeated[0] in part.samples)
        raise SnpselectError(
            f"{counted(len(repeated), 'sample')} in more than one file ({listing(repeated)}), the "
            f"first in {listing(files)}. Give each its own ID, or take those files separately."
        )
    return parts
