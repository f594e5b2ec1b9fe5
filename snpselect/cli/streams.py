"""Standard streams that can't stop the work: the results are in files, whoever is listening."""

import io
import os
import select
import sys
from typing import Any, TextIO

_STDIN, _STDOUT, _STDERR = range(3)


class _Forgiving(io.FileIO):
    """Drops what a broken pipe or a full disk won't take."""

    def write(self, content: Any) -> int:
        try:
            while (written := super().write(content)) is None:  # A full pipe that doesn't block.
                select.select([], [self], [])
        except OSError:
            return len(content)
        return written


def _forgiving(descriptor: int, original: TextIO | None) -> TextIO:
    return io.TextIOWrapper(
        io.BufferedWriter(_Forgiving(descriptor, "w", closefd=False)),
        encoding=original.encoding if original else "utf-8",
        errors="backslashreplace",
        line_buffering=True,
    )


def protect_streams() -> None:
    # A closed stream's number would go to the next file opened, and messages would land in that.
    for descriptor in (_STDIN, _STDOUT, _STDERR):
        try:
            os.fstat(descriptor)
        except OSError:
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    sys.stdout = _forgiving(_STDOUT, sys.stdout)
    sys.stderr = _forgiving(_STDERR, sys.stderr)
