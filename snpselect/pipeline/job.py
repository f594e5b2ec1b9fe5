"""One command on files: what it reads and what it writes."""

from collections.abc import Set
from dataclasses import dataclass, field
from pathlib import Path

from snpselect.formats.datasets import data_files
from snpselect.formats.ownership import (
    require_own_companions,
    require_own_records,
    require_unclaimed,
)
from snpselect.formats.records import sidecar, table_files
from snpselect.formats.results import COMPANIONS, companion, companion_kinds
from snpselect.messages import SnpselectError
from snpselect.pipeline.storage import data_file, export_files, model_file, require_own_export
from snpselect.settings.analyses import ExportSettings
from snpselect.settings.base import Settings
from snpselect.settings.inputs import InputSettings

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_RESULT_KINDS = {"evaluate": "metrics", "compare": "comparison", "predict": "calls"}


@dataclass(frozen=True)
class Job:
    command: str
    settings: Settings
    output: Path
    data: Path | None = None
    reading: InputSettings = field(default_factory=InputSettings)
    sources: tuple[Path, ...] = ()
    # Files of markers, by the setting that they fill.
    lists: dict[str, Path] = field(default_factory=dict)
    model: Path | None = None
    plot: Path | None = None
    history: Path | None = None
    run: int | None = None
    config: Path | None = None

    def inputs(self) -> list[Path]:
        selections = [*self.sources, *self.lists.values()]
        return [
            *(data_files(self.data, self.reading) if self.data else ()),
            *selections,
            *filter(Path.exists, map(sidecar, selections)),
            *filter(None, [self.model]),
        ]

    def outputs(self) -> list[Path]:
        """Every file that it may write."""
        if isinstance(self.settings, ExportSettings):
            return export_files(self.output, self.settings)
        if self.command in ("convert", "fit"):
            return [(data_file if self.command == "convert" else model_file)(self.output)]
        return [
            *(file for path in (self.output, *self.companions()) for file in table_files(path)),
            *(table_files(self.history) if self.history else ()),
            *([plot_file(self.plot)] if self.plot else ()),
        ]

    @property
    def main_file(self) -> Path:
        return self.outputs()[0]

    def companions(self) -> dict[Path, str]:
        """The tables that it may write beside its output, and the kind of each."""
        if self.command == "qc":
            return {companion(self.output, "samples"): "samples"}
        kind = _RESULT_KINDS.get(self.command, "")
        return companion_kinds(self.output, kind, COMPANIONS.get(kind, ()))

    def require_own_files(self, own: Set[Path], scored: bool) -> None:
        """`own` are files that a run wrote earlier. `predict` has companions only if `scored`."""
        if isinstance(self.settings, ExportSettings):
            require_own_export(self.output, self.settings)
            return
        companions = self.companions() if scored or self.command != "predict" else {}
        tables = [self.output, *companions, *filter(None, [self.history])]
        files = {file for path in tables for file in (path, sidecar(path))} & set(self.outputs())
        require_unclaimed(filter(None, [self.output, self.history]))
        require_own_records([file for file in files if file.resolve() not in own])
        require_own_companions(
            {path: kind for path, kind in companions.items() if path.resolve() not in own}
        )


def plot_file(path: Path) -> Path:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise SnpselectError(f"{path}: end a plot's name in .png, .svg or .pdf.")
    return path
