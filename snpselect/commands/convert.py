"""`convert`: any data file, with its labels, as Parquet."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snpselect.core.context import Context
from snpselect.core.settings.base import Settings
from snpselect.core.settings.inputs import InputSettings
from snpselect.runtime.command import Analysis, File, Inputs, Options

if TYPE_CHECKING:
    from snpselect.core.dataset import Dataset


def convert(
    path: File | Sequence[File], output: File, settings: InputSettings | None = None, **options: Any
) -> None:
    """`read`, then `save` as Parquet."""
    from snpselect.io.datasets import read_dataset
    from snpselect.io.files import check_outputs
    from snpselect.runtime.calls import calling, paths_of
    from snpselect.runtime.storage import data_file, save_alone

    paths = paths_of(path)
    check_outputs([data_file(Path(output))], paths)
    with calling(InputSettings, settings, options) as (parsed, context):
        save_alone(Path(output), read_dataset(paths, parsed), context)


class Convert(Analysis):
    """Store DATA, with its labels and groups, as Parquet.

    Every command reads every format, so this is never required. It saves parsing a large text
    file again, and repeating the flags that say how to read it. Several files of expression,
    such as one for each sample, are joined.

    \b
    Example:
      snpselect convert FinalReport.txt --labels breeds.xlsx -o herd.parquet
    """

    several_files = True
    sources = "none"
    reported = False

    def compute(self, inputs: Inputs, settings: Settings, context: Context) -> Dataset:
        return inputs.data

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {self.name: convert}

    def suffix(self, options: Options) -> str:
        return ".parquet"

    def files(self, output: Path, settings: Settings) -> list[Path]:
        from snpselect.runtime.storage import data_file

        return [data_file(output)]
