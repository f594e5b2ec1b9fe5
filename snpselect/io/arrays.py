"""A dataset from values that are numbers already."""

from collections.abc import Iterable, Mapping

import numpy as np

from snpselect.core.arrays import Array, spans, spread
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.markers import marker_table
from snpselect.core.messages import SnpselectError, listing
from snpselect.core.settings.inputs import Kind
from snpselect.io.assembly import assemble
from snpselect.io.tables.codings import MISSING_DOSAGES
from snpselect.io.tables.kinds import nearly_dosages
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
            _require_clearly_expression(matrix, name)
    table = marker_table([str(marker) for marker in markers])
    return assemble(
        name, "genotypes" if dosages else "expression", map(str, samples), table, matrix, columns
    )


def _require_clearly_expression(matrix: Array, name: str) -> None:
    some = matrix[spread(len(matrix), max(1, 2**18 // max(matrix.shape[1], 1)))]
    if some.size and nearly_dosages(some):
        others = np.unique(matrix[~np.isin(matrix, (0, 1, 2)) & ~np.isnan(matrix)])
        raise SnpselectError(
            f"{name} looks like genotypes, but also holds "
            f"{listing((f'{value:g}' for value in others), 3)}. "
            "Make those NaN if they are missing calls, or else pass kind='expression'."
        )


def _packed(values: Array) -> Array:
    # A typed MISSING widens an unsigned array, which has no room for it.
    return pack(np.where(values >= 0, values, np.int8(MISSING)).astype(np.int8))


def holds_dosages(values: Array) -> bool:
    blocks = (values[part] for part in spans(len(values), 2**16 // max(values.shape[1], 1)))
    return all(
        (np.isin(block, (0, 1, 2, *MISSING_DOSAGES)) | np.isnan(block)).all() for block in blocks
    )
