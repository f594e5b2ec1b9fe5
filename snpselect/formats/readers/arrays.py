"""Values that are numbers already: AnnData files, and arrays given to the Python API."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from snpselect.data.arrays import Array, spans
from snpselect.data.dataset import BLOCK_VALUES, Dataset
from snpselect.data.limits import check_shape
from snpselect.data.markers import marker_table
from snpselect.data.packing import MISSING, pack
from snpselect.formats.assembly import Request, assemble
from snpselect.formats.tables.grid import require_clearly_expression
from snpselect.formats.tables.matrices import MISSING_DOSAGES
from snpselect.messages import SnpselectError
from snpselect.settings.inputs import Kind


def from_array(
    values: Array,
    samples: Iterable[str],
    markers: Iterable[str],
    kind: Kind | None = None,
    name: str = "the data",
    columns: Mapping[str, Iterable[str]] | None = None,
) -> Dataset:
    """`values` is samples × markers."""
    by_marker = values.T
    parts = list(spans(len(by_marker), BLOCK_VALUES // max(len(values), 1)))
    dosages = kind != "expression" and holds_dosages(values)
    if kind == "genotypes" and not dosages:
        raise SnpselectError(
            f"{name} has other values than 0, 1, 2 and missing, so it can't be read as genotypes."
        )
    if dosages and parts:
        matrix = np.concatenate(
            [
                pack(np.where(by_marker[part] >= 0, by_marker[part], MISSING).astype(np.int8))
                for part in parts
            ]
        )
    else:
        matrix = np.ascontiguousarray(by_marker, float)
        if np.isinf(matrix).any():
            raise SnpselectError(f"{name} has infinite values. Replace them with NaN.")
        if kind is None:
            require_clearly_expression(matrix, name)
    table = marker_table([str(marker) for marker in markers])
    return assemble(
        name, "genotypes" if dosages else "expression", map(str, samples), table, matrix, columns
    )


def holds_dosages(values: Array) -> bool:
    blocks = (values[part] for part in spans(len(values), 2**16 // max(values.shape[1], 1)))
    return all(
        (np.isin(block, (0, 1, 2, *MISSING_DOSAGES)) | np.isnan(block)).all() for block in blocks
    )


def read_h5ad(request: Request) -> Dataset:
    import warnings

    path = request.path
    try:
        import anndata
    except ImportError:
        raise SnpselectError(
            f"{path}: reading .h5ad needs anndata. Install snpselect's h5ad extra."
        ) from None
    path.stat()
    try:
        with warnings.catch_warnings(action="ignore"):
            stored: Any = anndata.read_h5ad(path, backed="r")
            check_shape(stored.n_vars, stored.n_obs, 8 * stored.n_vars * stored.n_obs)
            values = stored.X[:]
            stored.file.close()
    except (KeyError, TypeError, AttributeError) as error:
        raise SnpselectError(f"{path} is not an AnnData file with an X matrix ({error}).") from None
    columns = {
        str(name): column.astype(object).where(column.notna(), "").map(str)
        for name, column in stored.obs.items()
    }
    dense = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
    return from_array(
        dense,
        stored.obs_names,
        stored.var_names,
        request.settings.kind or "expression",
        str(path),
        columns,
    )
