"""The decorator for compiled kernels, with a cache that is safe on shared machines.

numba's own cache fails when no folder is writable, trusts damaged files, races when many jobs
start at once, and overlooks changes in the modules that a kernel calls.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba

from snpselect.core.atomic import replacing
from snpselect.kernels.numba_internals import BARE, cache_in, serialised

_CHECKSUM_BYTES = 32
# What the kernels of any module may call.
_SHARED_SOURCES = [
    Path(__file__).with_name(name) for name in ("vectors.py", "draws.py", "vcf_calls.py")
]


@cache
def _source_digest(module: str) -> str:
    sources = (path.read_bytes() for path in [Path(module), *_SHARED_SOURCES])
    return hashlib.sha256(b"".join(sources)).hexdigest()


class _CacheFiles:
    """One checksummed file per signature, written whole or not at all."""

    def __init__(self, folder: str, function: Callable[..., Any]) -> None:
        self.stem = Path(folder) / function.__name__
        self.module = function.__code__.co_filename

    def _path(self, key: object) -> Path:
        identity = repr((key, numba.__version__, _source_digest(self.module)))
        return self.stem.with_suffix(f".{hashlib.sha256(identity.encode()).hexdigest()[:24]}.nbc")

    def load(self, key: object) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            checksum = stored[:_CHECKSUM_BYTES]
            body = stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(body).digest() == checksum:
                return pickle.loads(body)
        return None

    def save(self, key: object, compiled: object) -> None:
        body = serialised(compiled)
        with suppress(OSError), replacing(self._path(key)) as draft:
            draft.write_bytes(hashlib.sha256(body).digest() + body)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call: those of its module, unless that is shared."""
    compiler = numba.njit(error_model="numpy", no_cpython_wrapper=True, forceinline=True, **BARE)
    return cast(Function, compiler(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and may not allocate."""
    compiled = numba.njit(error_model="numpy", nogil=True, **BARE)(function)
    cache_in(compiled, lambda folder: _CacheFiles(folder, function))
    return cast(Function, compiled)
