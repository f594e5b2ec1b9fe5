"""`report`: one HTML page on the results in a folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from snpselect.core.settings.base import AnyCase
from snpselect.core.settings.execution import QuietSettings
from snpselect.report.console import Console
from snpselect.runtime.command import File, Options, Utility


class ReportFlags(QuietSettings):
    output: Path | None = Field(
        default=None,
        description="The page [default: DIR/report.html].",
        json_schema_extra={"flags": "-o --output"},
    )
    plots: Path | None = Field(
        default=None,
        description="Also write each plot as a file, here.",
        json_schema_extra={"metavar": "DIR"},
    )
    plot_format: Annotated[Literal["png", "svg", "pdf"], AnyCase] = Field(
        default="png", description="Of the files in --plots."
    )


def write_report(
    folder: File, output: File | None = None, *, plots: File | None = None, plot_format: str = "png"
) -> Path:
    """`report`: write one HTML page on the results in `folder`, and return its path."""
    from snpselect.report.contents import require_own_report
    from snpselect.report.page import write_page

    path = Path(output or Path(folder) / "report.html")
    if output is None:
        require_own_report(path)
    write_page(Path(folder), path, Path(plots) if plots else None, plot_format)
    return path


class Report(Utility):
    """Make one self-contained HTML page from whatever results DIR holds.

    \b
    Example:
      snpselect report results -o report.html --plots figures --plot-format pdf
    """

    argument = "DIR"
    flags = (("Settings", ReportFlags),)

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {"write_report": write_report}

    def main(self, path: Path, options: Options, console: Console) -> None:
        flags = ReportFlags.parse(options)
        page = write_report(path, flags.output, plots=flags.plots, plot_format=flags.plot_format)
        console.say([f"Wrote {page}"])
