"""A click command from a declaration."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from snpselect.catalogue import formats_that
from snpselect.cli.options import FILE, Flag, SectionedCommand, flags_of, given
from snpselect.core.settings.base import Settings
from snpselect.core.settings.execution import ExecutionSettings, LocalSettings
from snpselect.core.settings.inputs import InputSettings
from snpselect.report.console import Console, console
from snpselect.runtime.command import Analysis, Options, Utility

_FILE_OPTIONS = ("data", "output", "model", "plot", "history", "run", "config")
_FORMATS = f"Formats of data, and names for --input-format: {', '.join(formats_that('read'))}."


def click_command(command: Analysis | Utility) -> click.Command:
    parameters: list[click.Parameter]
    if isinstance(command, Utility):
        parameters = [click.Argument(["path"], type=FILE, metavar=command.argument)]
        parameters += (flag for title, model in command.flags for flag in flags_of(model, title))
    else:
        parameters = [*_inputs(command), *_outputs(command), *_settings(command)]
    return SectionedCommand(
        command.name,
        help=command.__doc__,
        epilog=_FORMATS if any(each.name == "labels" for each in parameters) else None,
        params=parameters,
        callback=lambda **values: _do(command, given(values)),
        no_args_is_help=True,
    )


def _file(*names: str, **details: Any) -> Flag:
    details.setdefault("metavar", "FILE")
    return Flag(*names, type=FILE, **details)


def _inputs(command: Analysis) -> Iterator[click.Parameter]:
    if command.several_files:
        name = f"{command.data_name}..."
        yield click.Argument(["data"], type=FILE, required=True, nargs=-1, metavar=name)
    elif command.reads_data:
        yield click.Argument(["data"], type=FILE, metavar=command.data_name)
    if command.sources == "many":
        yield click.Argument(["sources"], type=FILE, required=True, nargs=-1, metavar="SEL...")
    elif command.sources != "none" and not command.reads_data:
        yield click.Argument(["sources"], type=FILE, metavar="SEL")
    elif command.sources != "none":
        text = "A selection, or a list of markers."
        yield _file(
            "--from", "sources", required=command.sources == "one", help=text, metavar="SEL"
        )
    if command.takes_model:
        yield _file("--model", required=True, help="A model from `fit`.")


def _outputs(command: Analysis) -> Iterator[click.Parameter]:
    yield _file(
        "-o", "--output", required=True, help="The file to write; its suffix picks the format."
    )
    if command.plots:
        yield _file("--plot", help="Also draw a plot: .png, .svg or .pdf.")
    if command.has_history:
        yield _file("--history", help="Also write a row per run and generation.")
    if command.by_run:
        yield Flag(
            "--run", type=click.IntRange(1), metavar="N", help="Only the run with this number."
        )


def _settings(command: Analysis) -> Iterator[click.Parameter]:
    yield _file("--config", help="YAML file of settings; flags win over it.")
    yield from flags_of(command.settings, "Settings")
    if command.reads_data:
        yield from flags_of(InputSettings, "Reading the data")
    yield from flags_of(ExecutionSettings if command.long else LocalSettings, "Running")


def _do(command: Analysis | Utility, options: Options) -> None:
    _keep_pandas_out()
    with console(options.get("quiet", False)) as out:
        if isinstance(command, Utility):
            command.main(options.pop("path"), options, out)
        else:
            _do_job(command, options, out)


def _do_job(command: Analysis, options: Options, out: Console) -> None:
    from snpselect.runtime.options import make_job, step_config, take
    from snpselect.runtime.perform import perform
    from snpselect.runtime.session import note_threads, session

    sources = options.pop("sources", ())
    files = take(options, _FILE_OPTIONS)
    place = ""
    if config := files.get("config"):
        others: list[type[Settings]] = [ExecutionSettings]
        if command.reads_data:
            others.append(InputSettings)
        options = step_config(config, command.name, others) | options
        place = f"{config} and the flags"
    execution = ExecutionSettings.parse(take(options, ExecutionSettings.model_fields), place)
    if not command.long:
        execution = execution.model_copy(update={"scheduler": None})
    files["sources"] = sources
    for key in files.keys() & {"sources", "data"}:
        files[key] = (files[key],) if isinstance(files[key], Path) else files[key]
    job = make_job(command, options, place, **files)

    out.quiet = execution.quiet
    note_threads(execution, command.long)
    with session(execution, out.progress) as context:
        outcome = perform(job, context, execution.checkpoint)
    if not out.quiet:
        out.say(outcome.summary())


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ImportError(name)


def _keep_pandas_out() -> None:
    """pyarrow imports pandas at first use, just to know its types: a third of a short command."""
    import pyarrow as pa

    sys.meta_path.insert(0, _NoPandas)
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(_NoPandas)
