"""What each step of a run read and wrote, by digest."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from snpselect.core.context import digest_of
from snpselect.core.version import code_digest
from snpselect.io.files import writing
from snpselect.io.records import file_digest

STATE_FILE = ".snpselect-run.json"


def _signature(path: Path) -> tuple[int, int, int] | None:
    """Changes with every write, even one that puts the old bytes back."""
    if not path.is_file():
        return None
    facts = path.stat()
    return facts.st_ino, facts.st_size, facts.st_ctime_ns


class Ledger:
    """A file's digest is taken once, before it is read, since its data is kept between steps."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries: dict[str, Any] = {}
        self._digests: dict[Path, str | None] = {}
        self._signatures: dict[Path, object] = {}
        with suppress(OSError, ValueError, TypeError, KeyError):  # Then everything is redone.
            stored = dict(json.loads((folder / STATE_FILE).read_text()))
            self.entries = {
                name: {"inputs": entry["inputs"], "outputs": dict(entry["outputs"])}
                for name, entry in stored.items()
            }

    def digest(self, path: Path) -> str | None:
        if path not in self._digests:
            self._signatures[path] = _signature(path)
            self._digests[path] = file_digest(path) if path.is_file() else None
        return self._digests[path]

    def changed(self, inputs: Iterable[Path]) -> list[Path]:
        """Those that were written to since their digest was taken."""
        return [path for path in inputs if self._signatures[path] != _signature(path)]

    def stamp(self, settings: object, inputs: list[Path]) -> str | None:
        """None where an input is a pipe, whose bytes may be others each time."""
        digests = [self.digest(path) for path in inputs]
        if any(path.exists() and not path.is_file() for path in inputs):
            return None
        return digest_of([code_digest(), settings, digests])

    def is_current(self, name: str, stamp: str | None) -> bool:
        entry = self.entries.get(name)
        if not stamp or not entry or entry["inputs"] != stamp:
            return False
        return all(
            self.digest(self.folder / path) == then for path, then in entry["outputs"].items()
        )

    def written(self) -> set[Path]:
        """Every file that an earlier run made here."""
        outputs = (item for entry in self.entries.values() for item in entry["outputs"].items())
        return {(self.folder / path).resolve() for path, digest in outputs if digest}

    def record(self, name: str, stamp: str | None, touched: list[Path], made: list[Path]) -> None:
        """`touched` are the files that the step may have written or removed."""
        stale = {path.resolve() for path in touched}
        self._digests = {
            path: digest for path, digest in self._digests.items() if path.resolve() not in stale
        }
        outputs = {os.path.relpath(path, self.folder): self.digest(path) for path in made}
        self.entries[name] = {"inputs": stamp, "outputs": outputs}
        with writing() as drafts:
            drafts.draft(self.folder / STATE_FILE).write_text(json.dumps(self.entries, indent=1))
