"""Putting files in place whole or not at all: outputs, checkpoints and compiled kernels."""

import fcntl
import glob
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


class Outputs:
    """Files that are written under other names, and renamed together once all are whole."""

    def __init__(self, held: ExitStack) -> None:
        self.drafts: dict[Path, Path] = {}
        self._held = held

    def draft(self, path: Path) -> Path:
        """Where to write what will become `path`."""
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        ending = f".{target.name[-100:]}.draft"
        self.drafts[target] = draft = target.with_name(f".{os.urandom(6).hex()}{ending}")
        with _folder_locked(target.parent):
            # A draft is locked while its job lives, so one that isn't was left by a killed job.
            for other in target.parent.glob(f".{'?' * 12}{glob.escape(ending)}"):
                with suppress(OSError), other.open("rb+") as stream:
                    fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    other.unlink()
            own = self._held.enter_context(draft.open("wb"))
            self._held.callback(_discard, draft)
            with suppress(OSError):
                fcntl.flock(own, fcntl.LOCK_EX)
        return draft


@contextmanager
def _folder_locked(folder: Path) -> Iterator[None]:
    """Keep two jobs from interleaving their renames, where the file system has locks."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def drafting() -> Iterator[Outputs]:
    """The drafts take their names if the block ends well, and are removed if not."""
    with ExitStack() as held:
        outputs = Outputs(held)
        yield outputs
        if outputs.drafts:
            with _folder_locked(next(iter(outputs.drafts)).parent):
                # The main output goes last, so that make never sees it without its companions.
                for path, draft in reversed(outputs.drafts.items()):
                    draft.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """The draft of a single file."""
    with drafting() as outputs:
        yield outputs.draft(path)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
