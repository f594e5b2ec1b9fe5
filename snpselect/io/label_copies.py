"""Columns of a table that hold the label, or the row's number, and so are no markers."""

from collections.abc import Collection

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints, spread
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.messages import SnpselectError, listing, warn
from snpselect.core.moments import row_varies
from snpselect.io.tables.column_names import column_keys

# Samples beyond one a class. With fewer, a real marker is often constant within classes.
_FEWEST_SPARE_SAMPLES = 6
_SCREENING_SAMPLES = 24


def without_label_copies(
    dataset: Dataset, label_name: str | None, kept: Collection[str]
) -> Dataset:
    """`label_name` heads the labels' column. `kept` are markers that the user vouches for."""
    # Markers with alleles are no one's annotations.
    if "ref" in dataset.markers.column_names or dataset.parts:
        return dataset
    names = dataset.markers["marker"].to_pylist()
    cohort = dataset.cohort()
    copies = np.zeros(len(names), bool)
    if label_name:
        copies |= np.array(column_keys(names)) == column_keys([label_name])
    if len(cohort.names) > 1 and len(cohort) - len(cohort.names) >= _FEWEST_SPARE_SAMPLES:
        following = _following_the_class(dataset, cohort)
        copies[following[~dataset.loci.real_markers(dataset, following)]] = True
    copies[[at for at in np.flatnonzero(copies) if names[at] in kept]] = False
    if not copies.any():
        return dataset

    found = listing(names[at] for at in np.flatnonzero(copies))
    if copies.all():
        raise SnpselectError(f"{dataset.name} has no marker but {found}, which is the label.")
    warn(
        f"Left out as the label itself, by name or by values: {found}. "
        "If that is a real marker, name it in --keep-columns."
    )
    return dataset.of_markers(np.flatnonzero(~copies))


def _following_the_class(dataset: Dataset, cohort: Cohort) -> Ints:
    """Markers with one value in each class, and not the same in all."""
    by_class = np.argsort(cohort.classes, kind="stable")
    few = by_class[spread(len(cohort), _SCREENING_SAMPLES)]
    found = []
    for part in dataset.blocks():
        values = dataset.values(part)
        likely = np.flatnonzero(_constant_within(values[:, cohort.rows[few]], cohort.classes[few]))
        values = values[likely][:, cohort.rows[by_class]]
        varies = row_varies(values)
        mostly_there = np.isnan(values).mean(axis=1) < 0.5
        constant = _constant_within(values, cohort.classes[by_class])
        found.append(part.start + likely[constant & varies & mostly_there])
    return np.concatenate(found)


def _constant_within(values: Floats, classes: ClassCodes) -> Bools:
    """`values` is markers × samples, sorted by class."""
    starts = np.flatnonzero(np.diff(classes, prepend=-1))
    differs = np.fmax.reduceat(values, starts, axis=1) > np.fmin.reduceat(values, starts, axis=1)
    return np.asarray(~differs.any(axis=1))
