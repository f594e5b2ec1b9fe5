"""Names for the array types in use, and small helpers on them."""

import base64
import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Texts = NDArray[np.object_]

# What integer arrays mean where they cross a module. All have one dimension, but for the last.
# Positions among a dataset's samples.
SampleRows = Ints
# Positions among a dataset's markers.
MarkerRows = Ints
# For each sample, its class's position among the sorted class names.
ClassCodes = Ints
# Genotypes × classes × markers. A SNP's genotypes are 0, 1 and 2 copies of `alt`.
GenotypeCounts = Ints


_STRIP = 512


def texts(values: Iterable[object]) -> Texts:
    return np.array([str(value) for value in values], dtype=object)


def hash_texts(values: Iterable[str]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2b(value.encode(), digest_size=8).digest() for value in values)
    return np.frombuffer(b"".join(digests), "<u8")


def hashes_to_text(hashes: Array) -> str:
    return base64.b64encode(hashes.astype("<u8").tobytes()).decode()


def hashes_from_text(text: str) -> Array:
    return np.frombuffer(base64.b64decode(text), "<u8")


def spans(total: int, step: int) -> Iterator[slice]:
    """Consecutive slices that cover `total` items."""
    step = max(step, 1)
    return (slice(start, min(start + step, total)) for start in range(0, total, step))


def spread(total: int, most: int) -> Ints:
    """At most `most` indices, evenly spaced over `total`."""
    count = min(total, most)
    return np.arange(count) * total // max(count, 1)


def joined[Columns: tuple[Any, ...]](parts: Sequence[Columns]) -> Columns:
    """Named tuples of arrays, as one: each field's arrays end to end."""
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def codes_of(values: Array) -> Ints:
    """Number the distinct values in order of first appearance."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def best_first(scores: Floats) -> Ints:
    """Indices by falling score; equal scores keep their order."""
    # Two unstable sorts, which are vectorised, beat one stable sort several times over.
    order = np.argsort(-scores)
    ordered = scores[order]
    tier = np.zeros(len(order), np.int64)
    np.cumsum(ordered[1:] != ordered[:-1], out=tier[1:])
    return np.sort(tier << 32 | order) & 0xFFFFFFFF


def ratio(top: Any, bottom: Any, otherwise: float = 0.0) -> Floats:
    """`top / bottom`, or `otherwise` where the bottom is not positive."""
    out = np.full(np.broadcast(top, bottom).shape, otherwise, np.result_type(top, bottom, 1.0))
    return np.divide(top, bottom, out=out, where=np.greater(bottom, 0))


def softmax(scores: Floats) -> Floats:
    """Along the last axis."""
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def log_sum_exp(logs: Floats) -> Floats:
    """Along the last axis."""
    highest = logs.max(axis=-1)
    return np.asarray(highest + np.log(np.exp(logs - highest[..., None]).sum(axis=-1)))


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
    """Zeros that start on a cache line: a vector that straddles two costs two loads."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.__array_interface__["data"][0] % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def flagged(flags: Bools) -> tuple[Ints, Ints]:
    """Rows and columns. Several times quicker than `np.nonzero`, or than a masked copy."""
    return np.divmod(np.flatnonzero(flags), flags.shape[1])


def transposed(block: Array) -> Array:
    """In strips, which stay in the processor's cache."""
    out = np.empty(block.shape[::-1], block.dtype)
    for start in range(0, len(block), _STRIP):
        out[:, start : start + _STRIP] = block[start : start + _STRIP].T
    return out
