from pathlib import Path
from typing import Any

import click

from snpselect.cli.console import console, keep_pandas_out
from snpselect.cli.options import FILE, Flag, SectionedCommand, flags_of, given
from snpselect.settings.execution import ExecutionSettings

_FLAGS = [
    Flag(
        "--out",
        type=FILE,
        metavar="DIR",
        section="Settings",
        help="Folder for the results, in place of the config's.",
    ),
    Flag(
        "--set",
        "overrides",
        multiple=True,
        metavar="KEY=VALUE",
        section="Settings",
        help="Change a top-level key, or STEP.KEY. May be repeated.",
    ),
    Flag(
        "--seed",
        metavar="N",
        section="Settings",
        help="Seed of every step that has none of its own.",
    ),
    Flag(
        "--dry-run",
        is_flag=True,
        section="Settings",
        help="Check the config and say what would run.",
    ),
]


@click.command(
    cls=SectionedCommand,
    params=[*_FLAGS, *flags_of(ExecutionSettings, "Running")],
    no_args_is_help=True,
)
@click.argument("path", type=FILE, metavar="CONFIG")
def run(path: Path, overrides: tuple[str, ...], dry_run: bool, **values: Any) -> None:
    """Run the chain of steps in CONFIG, passing over those that are up to date.

    Paths in CONFIG are taken from its own folder, and paths typed here from the current one.
    The last step is a report.

    \b
    Example:
      snpselect run configs/panel.yaml --set data=herd.bed --set labels=breeds.csv --out results
    """
    keep_pandas_out()
    from snpselect.cli.thread_notice import note_threads
    from snpselect.pipeline.config import load_config
    from snpselect.pipeline.perform import Outcome
    from snpselect.pipeline.reruns import REPORT, run_config

    config = load_config(path, overrides, given(values))
    with console(config.execution.quiet) as out:
        note_threads(config.execution, long=True)

        def tell(name: str, state: str, outcome: Outcome | None) -> None:
            heading = f"== {config.out / name if name == REPORT else name}: {state}"
            if outcome:
                out.tell(outcome, heading)
            else:
                out.say([heading])

        run_config(config, dry_run, out.progress, tell)
