"""Pipes and FIFOs, which give their contents only once, as files that can be opened again."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from snpselect.core.limits import check_small_file

_CHUNK_BYTES = 2**20
# Where a shell puts `<(command)` and standard input. Such a name says nothing of a file's place.
_DESCRIPTOR_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")
# By device and inode, since one pipe can have several names.
_kept: ContextVar[dict[tuple[int, int], bytes]] = ContextVar("pipes")


def is_pipe(path: Path) -> bool:
    """Or a terminal, which is read the same way."""
    return path.is_fifo() or path.is_char_device()


def folder_of(path: Path) -> Path:
    """What the paths in a config start from: its own folder, or the current one if it has none."""
    return Path() if str(path.parent) in _DESCRIPTOR_FOLDERS else path.parent


@contextmanager
def keeping_pipes() -> Iterator[None]:
    """Until the outermost of these ends, a pipe gives the same contents each time it is opened."""
    token = _kept.set(_kept.get({}))
    try:
        yield
    finally:
        _kept.reset(token)


def open_file(path: Path) -> IO[bytes]:
    """A stream that can seek. A pipe is read whole, so it is held to the limit of a small file."""
    if not is_pipe(path):
        return path.open("rb")
    facts = path.stat()
    key = (facts.st_dev, facts.st_ino)
    kept = _kept.get({})
    if key not in kept:
        kept[key] = _drained(path)
    return io.BytesIO(kept[key])


def _drained(path: Path) -> bytes:
    content = io.BytesIO()
    with path.open("rb") as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            content.write(chunk)
            check_small_file(content.tell(), path)
    return content.getvalue()
