"""Telling that memory ran out, under the many names that libraries give it."""

import errno
import re

_PHRASES = re.compile(
    "|".join(
        [
            "out of memory",
            "bad_alloc",
            "(cannot|can't|unable to|failed to) allocate",
            "allocation (failed|error)",  # HDF5, zstd
            "failed to map segment|cannot map zero-fill pages",  # Loading a library
            "can't start new thread|failed to launch worker thread",  # No room for its stack
            "error -4 while",  # zlib
        ]
    ),
    re.IGNORECASE,
)


def _says_so(error: BaseException) -> bool:
    if isinstance(error, MemoryError):
        return True
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    # These quote names and cells, which can say anything.
    return not isinstance(error, ValueError | LookupError) and bool(_PHRASES.search(str(error)))


def ran_out_of_memory(error: BaseException | None) -> bool:
    """Whether that is this error, or one in whose handling it was raised."""
    while error is not None:
        if _says_so(error):
            return True
        error = error.__context__
    return False


def raise_if_out_of_memory(error: BaseException) -> None:
    """For a handler that would otherwise blame the input."""
    if ran_out_of_memory(error):
        raise MemoryError from error
