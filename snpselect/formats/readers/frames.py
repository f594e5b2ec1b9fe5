"""Arrays and data frames (pandas, polars, pyarrow) as plain numbers, and the names they carry."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from snpselect.data.arrays import Array
from snpselect.messages import SnpselectError


class Frame(NamedTuple):
    # Samples × markers, with NaN for missing.
    values: Array
    samples: Any
    markers: Any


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
    except (TypeError, ValueError):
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
