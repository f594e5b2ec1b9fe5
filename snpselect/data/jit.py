"""The decorator for compiled kernels, with a cache that is safe on shared machines.

numba's own cache fails when no folder is writable, trusts damaged files, races when many jobs
start at once, and overlooks changes in the modules that a kernel calls.
"""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, serialize

Function = TypeVar("Function", bound=Callable[..., Any])
_CHECKSUM_BYTES = 32
_VECTOR_SOURCE = Path(__file__).with_name("vectors.py")


@cache
def _source_digest(module: str) -> str:
    return hashlib.sha256(Path(module).read_bytes() + _VECTOR_SOURCE.read_bytes()).hexdigest()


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
            checksum, body = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(body).digest() == checksum:
                return pickle.loads(body)
        return None

    def save(self, key: object, compiled: object) -> None:
        body = serialize.dumps(compiled)
        draft = self._path(key).with_suffix(f".{os.urandom(6).hex()}.tmp")
        with suppress(OSError):
            try:
                draft.write_bytes(hashlib.sha256(body).digest() + body)
                draft.replace(self._path(key))
            finally:
                draft.unlink(missing_ok=True)


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CacheFiles(self.cache_path, function)  # type: ignore[assignment]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class first sets up the whole compiler, which takes longer than most commands.
        # Kernels allocate nothing, so they need none of it to run.
        return self._load_overload(sig, target_context)


def helper(function: Function) -> Function:
    """Compile a function that only kernels of the same module call."""
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(no_cfunc_wrapper=True, forceinline=True, **options)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and may not allocate."""
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # Nowhere to write: compile in each process.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)
