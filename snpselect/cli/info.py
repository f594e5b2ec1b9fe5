from pathlib import Path
from typing import Any

import click

from snpselect.cli.console import console, keep_pandas_out
from snpselect.cli.options import FILE, SectionedCommand, flags_of, given
from snpselect.settings.execution import ExecutionSettings
from snpselect.settings.inputs import InputSettings


@click.command(
    cls=SectionedCommand, params=flags_of(InputSettings, "Reading the data"), no_args_is_help=True
)
@click.argument("file", type=FILE)
def info(file: Path, **values: Any) -> None:
    """Say what FILE holds, and how it was made: data, a selection, a model or a result.

    \b
    Example:
      snpselect info herd.bed --labels breeds.csv
    """
    keep_pandas_out()
    from snpselect.cli.thread_notice import note_threads
    from snpselect.pipeline.inspection import open_any
    from snpselect.pipeline.session import session
    from snpselect.report.summaries import summarise

    with console() as out, session(ExecutionSettings()):
        note_threads(ExecutionSettings(), long=False)
        out.say(summarise(open_any(file, InputSettings.parse(given(values))), details=True))
