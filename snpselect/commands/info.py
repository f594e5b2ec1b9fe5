"""`info`: what a file holds, and how it was made."""

from __future__ import annotations

import io
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snpselect.core.settings.execution import ExecutionSettings
from snpselect.core.settings.inputs import InputSettings
from snpselect.report.console import Console
from snpselect.report.terminal import show
from snpselect.runtime.command import File, Options, Utility

if TYPE_CHECKING:
    from snpselect.core.dataset import Dataset
    from snpselect.core.result import Result
    from snpselect.core.selection import Selection
    from snpselect.models.model import Model


def info(made: Dataset | Selection | Result | Model | File) -> str:
    """What it holds, and how it was made."""
    from snpselect.report.summaries import summarise
    from snpselect.runtime.inspection import open_any

    if isinstance(made, str | PathLike):
        made = open_any(Path(made), InputSettings())
    text = io.StringIO()
    show(summarise(made, details=True), text)
    return text.getvalue()


class Info(Utility):
    """Say what FILE holds, and how it was made: data, a selection, a model or a result.

    \b
    Example:
      snpselect info herd.bed --labels breeds.csv
    """

    argument = "FILE"
    flags = (("Reading the data", InputSettings),)

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {"info": info}

    def main(self, path: Path, options: Options, console: Console) -> None:
        from snpselect.report.summaries import summarise
        from snpselect.runtime.inspection import open_any
        from snpselect.runtime.session import note_threads, session

        with session(ExecutionSettings()):
            note_threads(ExecutionSettings(), long=False)
            console.say(summarise(open_any(path, InputSettings.parse(options)), details=True))
