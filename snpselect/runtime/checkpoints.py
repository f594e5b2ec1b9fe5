"""Checkpoints in a hidden folder beside a job's output."""

import shutil
import time
import zipfile
from pathlib import Path

import numpy as np

from snpselect.core.atomic import replacing
from snpselect.core.context import Checkpoints, State
from snpselect.core.messages import alert, notice

# Work that is done sooner than this is not worth a file.
_GRACE_SECONDS = 1.0


class FolderCheckpoints(Checkpoints):
    """`identity` covers the data, settings and code, so no other job's state is ever seen."""

    def __init__(self, output: Path, identity: str) -> None:
        self.root = output.absolute().with_name(f".{output.name}.checkpoint")
        self.folder = self.root / identity
        self.started = time.time()
        if self.folder.is_dir():
            notice(f"Resuming from the checkpoint in {self.root.name}.")
        for other in set(self.root.glob("*")) - {self.folder}:
            notice(
                f"The checkpoint in {self.root.name} is from other data, settings or code, and is "
                "discarded."
            )
            shutil.rmtree(other, ignore_errors=True)

    def load(self, key: str) -> State | None:
        # The archive's checksums turn a damaged file into an error, and so into no checkpoint.
        try:
            with (self.folder / f"{key}.npz").open("rb") as stream, np.load(stream) as stored:
                return dict(stored)
        except OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile:
            return None

    def save(self, key: str, state: State) -> None:
        if time.time() - self.started < _GRACE_SECONDS:
            return
        try:
            with replacing(self.folder / f"{key}.npz") as draft, draft.open("wb") as stream:
                np.savez(stream, **state)
        except OSError as error:
            alert(
                f"Checkpoints can't be saved in {self.root} ({error.strerror}); going on without."
            )

    def remove(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
