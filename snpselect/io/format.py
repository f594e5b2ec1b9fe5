"""What a format declares."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from snpselect.core.arrays import MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.io.assembly import Request
from snpselect.io.tables.lines import Text


@dataclass(frozen=True)
class Format:
    # For the methods paragraph, after "read as".
    wording: str
    read: Callable[[Request], Dataset] | None = None
    # A file is known by its suffix; or else by how its first line starts, in any case; or else by
    # a look further in.
    suffixes: tuple[str, ...] = ()
    first_line: str = ""
    recognises: Callable[[Text], bool] | None = None
    # The suffixes of other files that share its stem, and belong to it.
    siblings: tuple[str, ...] = ()
    # Writes some markers of a dataset, for `export`.
    write: Callable[[Outputs, Path, Dataset, MarkerRows], None] | None = None
    # The files that writing to a path makes, the main one first.
    files: Callable[[Path], list[Path]] = lambda path: [path]
    # For a run, which names the file itself.
    export_suffix: str = ""
