"""The decorator for compiled kernels, with a cache that is safe on shared machines.

numba's own cache fails when no folder is writable, trusts damaged files, races when many jobs
start at once, and overlooks changes in the modules that a kernel calls.
"""

import hashlib
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba

from snpselect.core.atomic import replacing
from snpselect.kernels.numba_internals import BARE, cache_in, serialised

_CHECKSUM_BYTES = 32
_IMPORTED = re.compile(rb"^from snpselect\.kernels\.(\w+) import", re.MULTILINE)


@cache
def _source_digest(module: Path) -> str:
    """Of the module, and of those from which it takes helpers and constants."""
    source = module.read_bytes()
    imported = (Path(__file__).with_stem(name.decode()) for name in _IMPORTED.findall(source))
    return hashlib.sha256(source + "".join(map(_source_digest, imported)).encode()).hexdigest()


class _CacheFiles:
    """One checksummed file per signature, written whole or not at all."""

    def __init__(self, folder: str, function: Callable[..., Any]) -> None:
        self.stem = Path(folder) / function.__name__
        self.module = Path(function.__code__.co_filename)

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
    """Compile a function that only kernels call."""
    compiler = numba.njit(error_model="numpy", no_cpython_wrapper=True, forceinline=True, **BARE)
    return cast(Function, compiler(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and may not allocate."""
    compiled = numba.njit(error_model="numpy", nogil=True, **BARE)(function)
    cache_in(compiled, lambda folder: _CacheFiles(folder, function))
    return cast(Function, compiled)
