"""What a format declares."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from snpselect.core.arrays import MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.io.request import Request
from snpselect.io.tables.column_names import column_keys
from snpselect.io.tables.lines import Text


@dataclass(frozen=True)
class Format:
    # For the methods paragraph, after "read as".
    wording: str
    read: Callable[[Request], Dataset] | None = None
    # A file is known by its suffix; or else by a pattern in its opening lines, in any case, or by
    # one of them that has all of `header` as column keys; or else by a closer look.
    suffixes: tuple[str, ...] = ()
    signature: str = ""
    header: tuple[str, ...] = ()
    recognises: Callable[[list[str], Text], bool] | None = None
    # The suffixes of other files that share its stem, and belong to it.
    siblings: tuple[str, ...] = ()
    # False if it can't come from a pipe.
    streamed: bool = True
    # Writes some markers of a dataset, for `export`.
    write: Callable[[Outputs, Path, Dataset, MarkerRows], None] | None = None
    # The files that writing to a path makes, the main one first.
    files: Callable[[Path], list[Path]] = lambda path: [path]
    # For a run, which names the file itself.
    export_suffix: str = ""

    def is_shown_by(self, opening: list[str]) -> bool:
        """By its signature or its header."""
        if self.signature and re.search(self.signature, "\n".join(opening), re.I | re.M):
            return True
        return bool(self.header) and any(
            all(not keys.isdisjoint(name.split("|")) for name in self.header)
            for keys in map(_keys_in, opening)
        )


@lru_cache(256)
def _keys_in(line: str) -> frozenset[str]:
    """Whatever separates its cells."""
    return frozenset(column_keys(re.split(r"[,;\t|\x1f]", line) + line.split()))
