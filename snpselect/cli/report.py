from pathlib import Path

import click

from snpselect.cli.console import console, keep_pandas_out
from snpselect.cli.options import FILE


@click.command(no_args_is_help=True)
@click.argument("folder", type=FILE, metavar="DIR")
@click.option(
    "-o", "--output", type=FILE, metavar="FILE", help="The page [default: DIR/report.html]."
)
@click.option("--plots", type=FILE, metavar="DIR", help="Also write each plot as a file, here.")
@click.option(
    "--plot-format",
    type=click.Choice(["png", "svg", "pdf"], case_sensitive=False),
    default="png",
    show_default=True,
    help="Of the files in --plots.",
)
@click.option("-q", "--quiet", is_flag=True, help="Print nothing on success.")
def report(
    folder: Path, output: Path | None, plots: Path | None, plot_format: str, quiet: bool
) -> None:
    """Make one self-contained HTML page from whatever results DIR holds.

    \b
    Example:
      snpselect report results -o report.html --plots figures --plot-format pdf
    """
    keep_pandas_out()
    with console(quiet) as out:
        from snpselect.report.contents import require_own_report
        from snpselect.report.page import write_report

        if output is None:
            output = folder / "report.html"
            require_own_report(output)
        write_report(folder, output, plots, plot_format)
        out.say([f"Wrote {output}"])
