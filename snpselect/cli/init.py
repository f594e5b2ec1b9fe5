from pathlib import Path

import click

from snpselect.cli.console import console
from snpselect.cli.options import FILE


@click.command(no_args_is_help=True)
@click.argument("folder", type=FILE, metavar="DIR")
@click.option("-q", "--quiet", is_flag=True, help="Print nothing on success.")
def init(folder: Path, quiet: bool) -> None:
    """Copy the sample data, starter configs and batch examples into DIR.

    \b
    Example:
      snpselect init study && snpselect run study/configs/panel.yaml
    """
    import shlex

    from snpselect.pipeline.starter import copy_starter

    with console(quiet) as out:
        copied = copy_starter(folder)
        first = shlex.quote(str(folder / "configs" / "panel.yaml"))
        out.say([f"Wrote {len(copied)} files in {folder}. Try: snpselect run {first}"])
