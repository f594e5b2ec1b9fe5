"""The entry point, and the one place where errors become messages and exit codes."""

import gc
import os
import signal
import sys
from typing import Any

import click

from snpselect.catalogue import COMMANDS, command_named
from snpselect.cli.streams import protect_streams
from snpselect.core.memory import ran_out_of_memory
from snpselect.core.messages import SnpselectError
from snpselect.core.version import VERSION

BAD_INPUT = 2
OUT_OF_MEMORY = 3
BUG = 1


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        from snpselect.cli.commands import click_command

        return click_command(command_named(cmd_name)) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.notes.items()))


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(VERSION, prog_name="snpselect")
def cli() -> None:
    """Small SNP and gene panels that tell classes apart, with an accuracy you can trust.

    \b
    Example:
      snpselect panel herd.bed --labels breeds.csv --size 96 -o panel.csv
      snpselect evaluate herd.bed --labels breeds.csv --from panel.csv -o metrics.csv
    """


class Terminated(BaseException):
    """SIGTERM, raised like KeyboardInterrupt so that drafts and clusters are cleaned up."""


def invoke(arguments: list[str] | None = None) -> int:
    """Run a command line, and return its exit code."""
    try:
        return cli.main(arguments, "snpselect", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        return _fail(error.format_message(), BAD_INPUT, prefix="")
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        return _fail(
            f"{error.format_message()} See "
            f"'{context.command_path if context else 'snpselect'} --help'.",
            BAD_INPUT,
        )
    except (click.Abort, Terminated) as error:
        stopped_by = signal.SIGTERM if isinstance(error, Terminated) else signal.SIGINT
        return _fail(
            "The same command takes up the work again.", 128 + stopped_by, prefix="Stopped. "
        )
    except Exception as error:
        return _explain(error)


def _explain(error: Exception) -> int:
    if ran_out_of_memory(error):
        return _fail("out of memory. Ask for more, or use fewer --threads.", OUT_OF_MEMORY)
    if isinstance(error, SnpselectError):
        return _fail(str(error), BAD_INPUT)
    if isinstance(error, OSError):
        return _fail(f"{error.filename or 'a file'}: {error.strerror or error}.", BAD_INPUT)
    import traceback

    return _fail(
        f"{traceback.format_exc()}This is a bug in snpselect. Please report it.", BUG, prefix=""
    )


def _fail(message: str, code: int, prefix: str = "Error: ") -> int:
    from snpselect.report.terminal import printable

    print(prefix + printable(message), file=sys.stderr)
    return code


def _terminate(number: int, frame: object) -> None:
    raise Terminated


def main() -> None:
    # Before numpy loads, or BLAS would start a thread for every core of the node.
    os.environ.update(
        dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    )
    gc.set_threshold(200_000, 50, 100)  # Imports make many objects and little garbage.
    signal.signal(signal.SIGTERM, _terminate)
    protect_streams()
    code = invoke()
    if code:  # Other threads may be deep in a kernel; nothing that they do is wanted now.
        sys.stderr.flush()
        os._exit(code)
    gc.freeze()  # So that the interpreter doesn't sweep every object on its way out.
