"""Values that are numbers already: AnnData files, and arrays given to the Python API."""

import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any

import numpy as np

from snpselect.data.arrays import Array, spans
from snpselect.data.dataset import BLOCK_VALUES, Dataset
from snpselect.data.limits import check_shape
from snpselect.data.markers import marker_table
from snpselect.data.packing import MISSING, pack
from snpselect.formats.assembly import Request, assemble
from snpselect.formats.isolation import isolated
from snpselect.formats.tables.grid import require_clearly_expression
from snpselect.formats.tables.matrices import MISSING_DOSAGES
from snpselect.messages import SnpselectError
from snpselect.settings.inputs import Kind

# HDF5 loops for ever on some damage. A sound file, however compressed, is read well within this.
_H5AD_SECONDS = 5.0
_H5AD_BYTES_A_SECOND = 2**20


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
        matrix = np.concatenate([_packed(by_marker[part]) for part in parts])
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


def _packed(values: Array) -> Array:
    # A typed MISSING widens an unsigned array, which has no room for it.
    return pack(np.where(values >= 0, values, np.int8(MISSING)).astype(np.int8))


def holds_dosages(values: Array) -> bool:
    blocks = (values[part] for part in spans(len(values), 2**16 // max(values.shape[1], 1)))
    return all(
        (np.isin(block, (0, 1, 2, *MISSING_DOSAGES)) | np.isnan(block)).all() for block in blocks
    )


def read_h5ad(request: Request) -> Dataset:
    path = request.path
    try:
        import anndata
    except ImportError:
        raise SnpselectError(
            f"{path}: reading .h5ad needs anndata. Install snpselect's h5ad extra."
        ) from None
    path.open("rb").close()  # So that a missing or forbidden file is called that.
    allowance = _H5AD_SECONDS + path.stat().st_size / _H5AD_BYTES_A_SECOND
    try:
        with warnings.catch_warnings(action="ignore"):
            dense, samples, markers, columns = isolated(
                lambda: _contents(anndata.read_h5ad(path, backed="r")), allowance
            )
    except SnpselectError:
        raise
    except Exception as error:  # HDF5 and anndata have an error of some other type for each fault.
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise SnpselectError(
            f"{path} is damaged, or is not an AnnData file with an X matrix ({reason}). "
            "Copy or export it again."
        ) from None
    kind = request.settings.kind or "expression"
    return from_array(dense, samples, markers, kind, str(path), columns)


def _contents(stored: Any) -> tuple[Array, list[str], list[str], dict[str, list[str]]]:
    """Samples × markers, the names of each, and the samples' columns."""
    with closing(stored.file):
        shape = (stored.n_obs, stored.n_vars)
        check_shape(stored.n_vars, stored.n_obs, 8 * stored.n_vars * stored.n_obs)
        if stored.X.shape != shape:
            raise ValueError("X does not match its samples and markers")
        values = stored.X.to_memory() if hasattr(stored.X, "to_memory") else stored.X[:]
    if hasattr(values, "toarray"):
        values.check_format()  # SciPy would write wherever a damaged index points.
        if (np.diff(values.indptr) < 0).any():
            raise ValueError("X's index is out of order")
        values = values.toarray()
    if values.dtype.kind not in "biuf":
        raise TypeError("X does not hold numbers")
    columns = {
        str(name): list(column.astype(object).where(column.notna(), "").map(str))
        for name, column in stored.obs.items()
    }
    return values, _names(stored.obs_names), _names(stored.var_names), columns


def _names(index: Any) -> list[str]:
    """h5py passes on bytes that are not UTF-8, in a form that nothing else can take."""
    return [str(name).encode().decode() for name in index]
