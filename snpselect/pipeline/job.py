"""One command on files: what it reads and what it writes."""

from dataclasses import dataclass, field
from pathlib import Path

from snpselect.formats.datasets import data_files
from snpselect.formats.records import sidecar, table_files
from snpselect.formats.results import companion, result_files
from snpselect.messages import SnpselectError
from snpselect.pipeline.storage import data_file, export_files, model_file
from snpselect.settings.analyses import ExportSettings
from snpselect.settings.base import Settings
from snpselect.settings.inputs import InputSettings

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
# The tables that a command may write beside its output, as NAME.KEY.csv.
COMPANIONS = {
    "qc": ("samples",),
    "evaluate": ("classes", "confusion", "calls", "stability", "curve"),
    "compare": ("folds", "anova", "tests"),
    "predict": ("metrics", "classes", "confusion"),
}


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
            *result_files(self.output, COMPANIONS.get(self.command, ())),
            *(table_files(self.history) if self.history else ()),
            *([plot_file(self.plot)] if self.plot else ()),
        ]

    def companions(self) -> list[Path]:
        return [companion(self.output, key) for key in COMPANIONS.get(self.command, ())]


def plot_file(path: Path) -> Path:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise SnpselectError(f"{path}: end a plot's name in .png, .svg or .pdf.")
    return path
