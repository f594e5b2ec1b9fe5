"""Arrays and data frames (pandas, polars, pyarrow) as plain numbers, and the names they carry."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Array, Texts, texts
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, collecting, listing
from snpselect.core.sample_columns import batch_columns, dependence_columns
from snpselect.core.settings.inputs import Kind
from snpselect.io.arrays import from_array
from snpselect.io.batch_column import with_batches, with_usual_batches
from snpselect.io.label_checks import as_labels, without_missing_words, without_small_classes
from snpselect.io.label_copies import without_label_copies
from snpselect.io.parents import parents_in
from snpselect.io.tables.sheet import clean


class Frame(NamedTuple):
    # Samples × markers, with NaN for missing.
    values: Array
    samples: Any
    markers: Any

    def renamed(self, samples: Any, markers: Any) -> Frame:
        samples = self.samples if samples is None else samples
        markers = self.markers if markers is None else markers
        if (len(samples), len(markers)) != self.values.shape:
            raise SnpselectError(
                f"{len(samples)} samples and {len(markers)} markers are named, for values of "
                f"shape {self.values.shape}."
            )
        return Frame(self.values, samples, markers)


def row_names(frame: Any) -> Any:
    """A pandas frame's index. None for anything else: no other frame has one."""
    return getattr(frame, "index", None) if hasattr(frame, "columns") else None


def as_frame(given: Any) -> Frame:
    """Rows and columns that have no names are numbered."""
    try:
        if isinstance(given, pa.Table | pa.RecordBatch):
            given = given.to_pandas()  # Which also gives a table from pandas its index back.
        values = _numbers(given)
        rows, columns = values.shape
    except TypeError, ValueError:
        raise SnpselectError("the values must be a table of numbers, samples × markers.") from None
    samples = row_names(given)
    return Frame(
        values,
        range(rows) if samples is None else samples,
        given.columns if hasattr(given, "columns") else [f"x{at}" for at in range(columns)],
    )


def _numbers(given: Any) -> Array:
    if np.ma.isMaskedArray(given):
        return np.asarray(np.ma.filled(given.astype(float), np.nan))
    values = np.asarray(given)
    if values.dtype.kind in "iuf":
        return values
    if hasattr(given, "notna"):  # pandas' own NA is no float.
        values = np.where(given.notna(), values, np.nan)
    return values.astype(float)


def from_frame(frame: Frame, kind: Kind | None, kept: Set[str] | None) -> Dataset:
    """A column that names a patient or a batch is no marker, unless it is `kept`, or all are."""
    values = frame.values
    names = list(map(str, frame.markers))
    named = [*dependence_columns(names), *batch_columns(names)]
    tied = [] if kept is None else [name for name in named if name not in kept]
    aside = [names.index(name) for name in tied]
    columns = {names[at]: list(map(_cell, values[:, at])) for at in aside}
    if aside:
        values = np.delete(values, aside, axis=1)
        names = np.delete(np.array(names, object), aside).tolist()
    return from_array(values, map(str, frame.samples), names, kind, columns=columns)


def _cell(number: float) -> str:
    return "" if np.isnan(number) else f"{number:.15g}"


def with_given_labels(
    data: Dataset, labels: Any, groups: Any, keep_labels: Sequence[str], kept: Set[str] | None
) -> Dataset:
    """A copy of the label is no marker either, unless it is `kept`, or all are."""
    with collecting() as caveats:
        checked = as_labels(_by_sample(labels, data), keep_labels, 1, "the labels")
        data = replace(data, labels=checked, groups=without_missing_words(_by_sample(groups, data)))
        if kept is not None:
            name = getattr(labels, "name", None)
            data = without_label_copies(data, name if isinstance(name, str) else None, kept)
        data = without_small_classes(data, 1)
    return replace(data, caveats=caveats.ordered())


def with_given_columns(data: Dataset, batches: Any, columns: Mapping[str, Any]) -> Dataset:
    given = {str(name): _by_sample(cells, data) for name, cells in columns.items()}
    data = replace(data, columns=data.columns | given)
    if batches is None:
        return with_usual_batches(data, None)
    cells = _by_sample(batches, data)
    return with_batches(replace(data, columns=data.columns | {"batch": cells}), "batch", cells)


def with_given_parents(data: Dataset, parents: Mapping[Any, Any], kept: Sequence[str]) -> Dataset:
    named = {clean(str(label)): clean(str(parent)) for label, parent in parents.items()}
    if named.keys().isdisjoint(data.labels):
        raise SnpselectError(f"`parents` maps classes, and names none of them: {listing(named)}.")
    cells = texts(named.get(label, "") for label in data.labels)
    with collecting(data.caveats) as caveats:
        found = parents_in(data.labels, cells, "parents", True, kept)
    return replace(data, parents=found, caveats=caveats.ordered())


def _by_sample(given: Any, data: Dataset) -> Texts:
    if given is None:
        return texts([""] * len(data.samples))
    if hasattr(given, "items"):
        by_id = {clean(str(sample)): value for sample, value in given.items()}
        given = [by_id.get(sample) for sample in data.samples]
    if len(given) != len(data.samples):
        raise SnpselectError(
            f"{len(given)} labels or other cells were given for {len(data.samples)} samples."
        )
    absent = ("None", "nan", "<NA>")
    return texts(
        "" if not isinstance(each, str) and str(each) in absent else clean(str(each))
        for each in given
    )
