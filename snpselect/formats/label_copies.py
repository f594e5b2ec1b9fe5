"""Columns of a table that hold the label, or the row's number, and so are no markers."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from snpselect.data.arrays import Bools, Floats, Ints, spread
from snpselect.data.dataset import Cohort, Dataset
from snpselect.formats.tables.sheet import column_keys
from snpselect.messages import SnpselectError, listing, warn

# Samples beyond one a class. With fewer, a real marker is often constant within classes.
_FEWEST_SPARE_SAMPLES = 6
# A table with more SNPs that follow the class than this holds hybrids and their parents.
_MOST_COPIES_AMONG_SNPS = 3
_FEWEST_NAMESAKES = 10
_SCREENING_SAMPLES = 24


def without_label_copies(
    dataset: Dataset, label_name: str | None, kept: Collection[str]
) -> Dataset:
    """`label_name` heads the labels' column. `kept` are markers that the user vouches for."""
    if "ref" in dataset.markers.column_names:  # Markers with alleles are no one's annotations.
        return dataset
    names = dataset.markers["marker"].to_pylist()
    cohort = dataset.cohort()
    copies = np.zeros(len(names), bool)
    if label_name:
        copies |= np.array(column_keys(names)) == column_keys([label_name])
    if len(cohort.names) > 1 and len(cohort) - len(cohort.names) >= _FEWEST_SPARE_SAMPLES:
        following = _following_the_class(dataset, cohort)
        if dataset.is_genotypes:
            following = _unlike_snps(dataset, cohort, following, names)
        copies[following] = True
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
    rest = np.flatnonzero(~copies)
    return replace(
        dataset, markers=dataset.markers.take(rest), matrix=dataset.matrix[rest], memo={}
    )


def _following_the_class(dataset: Dataset, cohort: Cohort) -> Ints:
    """Markers with one value in each class, and not the same in all."""
    by_class = np.argsort(cohort.classes, kind="stable")
    few = by_class[spread(len(cohort), _SCREENING_SAMPLES)]
    found = []
    for part in dataset.blocks():
        values = dataset.values(part)
        likely = np.flatnonzero(_constant_within(values[:, cohort.rows[few]], cohort.classes[few]))
        values = values[likely][:, cohort.rows[by_class]]
        varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
        mostly_there = np.isnan(values).mean(axis=1) < 0.5
        constant = _constant_within(values, cohort.classes[by_class])
        found.append(part.start + likely[constant & varies & mostly_there])
    return np.concatenate(found)


def _constant_within(values: Floats, classes: Ints) -> Bools:
    """`values` is markers × samples, sorted by class."""
    starts = np.flatnonzero(np.diff(classes, prepend=-1))
    differs = np.fmax.reduceat(values, starts, axis=1) > np.fmin.reduceat(values, starts, axis=1)
    return np.asarray(~differs.any(axis=1))


def _unlike_snps(dataset: Dataset, cohort: Cohort, markers: Ints, names: list[str]) -> Ints:
    """A fixed difference follows the class too, and is the best marker that there is.

    But it is 0 against 2, where a coded label leaves a whole class heterozygous.
    """
    values = dataset.values(markers, cohort.rows)
    coded = (values == 1).any(axis=1)
    if not 0 < coded.sum() <= _MOST_COPIES_AMONG_SNPS:
        return markers[:0]
    shapes = re.sub(r"\d+", "0", "\n".join(name.replace("\n", " ") for name in names)).split("\n")
    namesakes = Counter(shapes)
    usual = min(_FEWEST_NAMESAKES, len(names) / 2)
    oddly_named = np.array([namesakes[shapes[at]] < usual for at in markers])
    digits = np.array([{"0": 0, "1": 1, "2": 2}.get(name, -1) for name in cohort.names])
    literal = ((values == digits[cohort.classes]) | np.isnan(values)).all(axis=1)
    return np.asarray(markers[coded & (oddly_named | literal)])
