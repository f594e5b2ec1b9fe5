"""One `run` at a time in a folder."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from snpselect.core.messages import SnpselectError

LOCK_FILE = ".snpselect-run.lock"


@contextmanager
def run_lock(folder: Path) -> Iterator[None]:
    """The system drops the lock with its process, so a killed job leaves none."""
    with ExitStack() as stack:
        for absent in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
            stack.callback(_remove_if_empty, absent)
        # A folder that can't be written has nothing to guard, and its outputs will say so.
        with suppress(OSError):
            stream = _acquire(folder / LOCK_FILE)
            stack.callback(stream.close)
            stack.callback((folder / LOCK_FILE).unlink, missing_ok=True)
        yield


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _acquire(path: Path) -> IO[bytes]:
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as failing:
            stream = failing.enter_context(path.open("a+b", buffering=0))
            try:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                holder = os.pread(stream.fileno(), 200, 0).decode(errors="replace")
                raise SnpselectError(
                    f"another run ({holder or 'just started'}) is using {path.parent}. "
                    "Wait for it to end, or choose another --out."
                ) from None
            except OSError:  # The file system has no locks.
                pass
            # The last holder removes the file, and a lock on a removed file guards nothing.
            if os.fstat(stream.fileno()).st_nlink:
                stream.truncate(0)
                stream.write(f"process {os.getpid()} on {socket.gethostname()}".encode())
                failing.pop_all()
                return stream
