"""One command on files: what it reads and what it writes."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from snpselect.core.messages import SnpselectError
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.datasets import data_files
from snpselect.io.ownership import (
    require_own_companions,
    require_own_records,
    require_unclaimed,
)
from snpselect.io.records import sidecar, table_files
from snpselect.runtime.command import Analysis

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Job:
    command: Analysis
    # The command's own.
    settings: Any
    output: Path
    data: tuple[Path, ...] = ()
    reading: InputSettings = field(default_factory=InputSettings)
    sources: tuple[Path, ...] = ()
    # Files of markers, by the setting that they fill.
    lists: dict[str, Path] = field(default_factory=dict)
    model: Path | None = None
    plot: Path | None = None
    history: Path | None = None
    run: int | None = None
    config: Path | None = None

    def data_files(self) -> list[Path]:
        return [file for path in self.data for file in data_files(path, self.reading)]

    def inputs(self) -> list[Path]:
        selections = [*self.sources, *self.lists.values()]
        return [
            *self.data_files(),
            *selections,
            *filter(Path.exists, map(sidecar, selections)),
            *filter(None, [self.model]),
            *self.setting_files(),
        ]

    def setting_files(self) -> list[Path]:
        """Those that the command's own settings name."""
        return [value for _, value in self.settings if isinstance(value, Path)]

    def outputs(self) -> list[Path]:
        """Every file that it may write."""
        named = self.command.files(self.output, self.settings)
        plots = [plot_file(self.plot)] if self.plot else []
        return [*named, *self._table_files(self.companions()), *plots]

    def _table_files(self, companions: Iterable[Path]) -> list[Path]:
        tables = [*companions, *filter(None, [self.history])]
        return [file for table in tables for file in table_files(table)]

    @property
    def main_file(self) -> Path:
        return self.outputs()[0]

    def companions(self) -> dict[Path, str]:
        """The tables that it may write beside its output, and the kind of each."""
        return self.command.companion_kinds(self.output)

    def require_own_files(self, own: Set[Path] = frozenset(), labelled: bool = False) -> None:
        """`own` are files that a run wrote earlier. `labelled` says the data has labels."""
        companions = self.command.companion_kinds(self.output, labelled)
        main, *others = self.command.files(self.output, self.settings)
        files = [main, *others, *self._table_files(companions)]
        require_unclaimed(filter(None, [main, self.history]))
        require_own_records([file for file in files if file.resolve() not in own])
        require_own_companions(
            {path: kind for path, kind in companions.items() if path.resolve() not in own}
        )
        for other in others:
            if other != sidecar(main) and other.exists() and not main.exists():
                raise SnpselectError(
                    f"{other} would be overwritten, and is no part of a {main.suffix} set. "
                    "Choose another name."
                )


def plot_file(path: Path) -> Path:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise SnpselectError(f"{path}: end a plot's name in .png, .svg or .pdf.")
    return path
