"""AnnData's .h5ad."""

import warnings
from contextlib import closing
from typing import Any

import numpy as np

from snpselect.core.arrays import Array
from snpselect.core.dataset import Dataset
from snpselect.core.limits import check_shape
from snpselect.core.messages import SnpselectError
from snpselect.io.arrays import from_array
from snpselect.io.format import Format
from snpselect.io.isolation import isolated
from snpselect.io.request import Request

# HDF5 loops for ever on some damage. A sound file, however compressed, is read well within this.
_H5AD_SECONDS = 5.0
_H5AD_BYTES_A_SECOND = 2**20


def read_h5ad(request: Request) -> Dataset:
    path = request.path
    try:
        import anndata
    except ImportError:
        raise SnpselectError(
            f"{path}: reading .h5ad needs anndata. Install snpselect's h5ad extra."
        ) from None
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


H5AD = Format("AnnData", read_h5ad, suffixes=(".h5ad",), streamed=False)
