"""A dataset from values that are numbers already."""

from collections.abc import Iterable, Mapping

import numpy as np

from snpselect.core.arrays import Array, spans
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.markers import marker_table
from snpselect.core.messages import SnpselectError
from snpselect.core.settings.inputs import Kind
from snpselect.io.assembly import assemble
from snpselect.io.tables.grid import require_clearly_expression
from snpselect.io.tables.matrices import MISSING_DOSAGES
from snpselect.loci.biallelic.packing import MISSING, pack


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
