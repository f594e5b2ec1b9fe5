"""Holding BLAS and OpenMP to one thread, whenever they are loaded."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_OPENMP = "OMP_NUM_THREADS"
# What each library reads as it loads, by threadpoolctl's name for it. All fall back on OpenMP's.
_VARIABLES = {
    "openblas": "OPENBLAS_NUM_THREADS",
    "mkl": "MKL_NUM_THREADS",
    "blis": "BLIS_NUM_THREADS",
    "openmp": _OPENMP,
}


def usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _own_count(library: str) -> int:
    """The threads that a library gives itself in this environment."""
    for name in (_VARIABLES.get(library, _OPENMP), _OPENMP):
        value = os.environ.get(name, "")
        if value.isdecimal() and int(value):
            return int(value)
    return usable_cpus()


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """The search outlasts many a call, and libraries arrive only with more `modules`."""
    return ThreadpoolController()


@contextmanager
def _limited() -> Iterator[None]:
    """threadpoolctl reaches the libraries that are loaded, and the environment those to come."""
    loaded = _libraries(len(sys.modules))
    known = {library.filepath for library in loaded.lib_controllers}
    before = {name: os.environ.get(name) for name in _VARIABLES.values()}
    os.environ.update(dict.fromkeys(before, "1"))
    try:
        with loaded.limit(limits=1):
            yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        for library in _libraries(len(sys.modules)).lib_controllers:
            if library.filepath not in known:
                library.set_num_threads(_own_count(library.internal_api))


class _SharedLimit:
    """The limit is the whole process's: the first thread in sets it, and the last out lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._held = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._held.enter_context(_limited())
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._held.close()


one_native_thread = _SharedLimit()
