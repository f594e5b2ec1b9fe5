"""The names that numba does not promise to keep. pyproject.toml bounds it to tested versions."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core import caching, cgutils, serialize

# No reference counts and no wrappers: a kernel allocates nothing, and so needs none.
BARE: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
declare_function = cgutils.get_or_insert_function
serialised = serialize.dumps


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any], files: Callable[[str], object]) -> None:
        super().__init__(function)
        self._cache_file = files(self.cache_path)  # type: ignore[assignment]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class first sets up the whole compiler, which takes longer than most commands.
        return self._load_overload(sig, target_context)


def cache_in(compiled: Any, files: Callable[[str], object]) -> None:
    """`files(folder)` is to `load(key)` and `save(key, code)` for a compiled function."""
    with suppress(RuntimeError):  # Nowhere to write: compile in each process.
        compiled._cache = _Cache(compiled.py_func, files)
