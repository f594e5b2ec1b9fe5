"""What a format declares."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from snpselect.core.arrays import MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.io.request import Request
from snpselect.io.tables.lines import Text


@dataclass(frozen=True)
class Format:
    # For the methods paragraph, after "read as".
    wording: str
    read: Callable[[Request], Dataset] | None = None
    # A file is known by its suffix; or else by a pattern in its opening lines, in any case; or else
    # by a closer look at those and what follows.
    suffixes: tuple[str, ...] = ()
    signature: str = ""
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


def line_with(*names: str) -> str:
    """A signature: a line that has each of these patterns as a cell."""
    return "^" + "".join(rf'(?=(.*[\s,;|"#])?({name})([\s,;|"]|$))' for name in names)
