"""The decorator that makes a command of an entry in `settings.commands`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from snpselect.cli.console import console, keep_pandas_out
from snpselect.cli.options import FILE, Flag, SectionedCommand, flags_of, given
from snpselect.settings.commands import COMMANDS
from snpselect.settings.execution import ExecutionSettings, LocalSettings
from snpselect.settings.inputs import InputSettings

_FILE_OPTIONS = ("data", "output", "model", "plot", "history", "run", "config")


def job_command(described: Callable[[], None]) -> click.Command:
    """The function gives the command its name and its help."""
    name = described.__name__
    return SectionedCommand(
        name,
        help=described.__doc__,
        params=_parameters(name),
        callback=lambda **values: _do(name, values),
        no_args_is_help=True,
    )


def _execution(name: str) -> type[LocalSettings]:
    return ExecutionSettings if COMMANDS[name].long else LocalSettings


def _parameters(name: str) -> list[click.Parameter]:
    spec, file = COMMANDS[name], dict[str, Any](type=FILE, metavar="FILE")
    parameters: list[click.Parameter] = []
    if spec.reads_data:
        parameters.append(
            click.Argument(["data"], type=FILE, metavar="NEW" if name == "predict" else "DATA")
        )
    if spec.sources == "many" or not spec.reads_data:
        parameters.append(
            click.Argument(
                ["sources"],
                type=FILE,
                required=True,
                nargs=-1 if spec.sources == "many" else 1,
                metavar="SEL" + "..." * (spec.sources == "many"),
            )
        )
    elif spec.sources != "none":
        parameters.append(
            Flag(
                "--from",
                "sources",
                required=spec.sources == "one",
                help="A selection, or a list of markers.",
                type=FILE,
                metavar="SEL",
            )
        )
    if name == "predict":
        parameters.append(Flag("--model", required=True, help="A model from `fit`.", **file))
    parameters.append(
        Flag(
            "-o",
            "--output",
            required=True,
            help="The file to write; its suffix picks the format.",
            **file,
        )
    )
    if spec.plots:
        parameters.append(Flag("--plot", help="Also draw a plot: .png, .svg or .pdf.", **file))
    if spec.searches:
        parameters.append(
            Flag("--history", help="Also write a row per run and generation.", **file)
        )
    if spec.by_run:
        parameters.append(
            Flag(
                "--run", type=click.IntRange(1), metavar="N", help="Only the run with this number."
            )
        )
    parameters.append(Flag("--config", help="YAML file of settings; flags win over it.", **file))
    reading = flags_of(InputSettings, "Reading the data") if spec.reads_data else []
    return [
        *parameters,
        *flags_of(spec.settings, "Settings"),
        *reading,
        *flags_of(_execution(name), "Running"),
    ]


def _do(name: str, values: dict[str, Any]) -> None:
    keep_pandas_out()
    from snpselect.cli.thread_notice import note_threads
    from snpselect.pipeline.options import make_job, step_config, take
    from snpselect.pipeline.perform import perform
    from snpselect.pipeline.session import session

    sources = values.pop("sources", None) or ()
    options = given(values)
    files = take(options, _FILE_OPTIONS)
    if config := files.get("config"):
        options = (
            step_config(
                config, name, [InputSettings] * COMMANDS[name].reads_data + [ExecutionSettings]
            )
            | options
        )
    place = f"{config} and the flags" if config else ""
    execution = ExecutionSettings.parse(take(options, ExecutionSettings.model_fields), place)
    if not COMMANDS[name].long:
        execution = execution.model_copy(update={"scheduler": None})
    job = make_job(
        name, options, place, sources=(sources,) if isinstance(sources, Path) else sources, **files
    )
    with console(execution.quiet) as out:
        note_threads(execution, COMMANDS[name].long)
        with session(execution, out.progress) as context:
            outcome = perform(job, context, execution.checkpoint)
        out.tell(outcome)
