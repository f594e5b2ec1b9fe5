"""What a command declares. The command line, the API and YAML runs are all made from it.

A command's file is imported for `--help`, so it imports NumPy only inside its functions. The
class's docstring is its help.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from snpselect.core.context import Context
from snpselect.core.settings.base import Settings
from snpselect.report.console import Console
from snpselect.report.grids import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from snpselect.core.atomic import Outputs
    from snpselect.core.result import Result
    from snpselect.core.selection import Selection
    from snpselect.io.stamps import Stamps
    from snpselect.runtime.job import Job

Options = dict[str, Any]
File = str | PathLike[str]


class Inputs(NamedTuple):
    """What a command was given. It has whichever of these it declares."""

    data: Any = None
    sources: Sequence[Selection] = ()
    # A name for each source.
    names: Sequence[str] = ()
    # Lists of markers, by the setting that they fill.
    lists: Mapping[str, Selection] | None = None
    model: Any = None

    @property
    def source(self) -> Any:
        return self.sources[0] if self.sources else None


class Command:
    settings: ClassVar[type[Settings]] = Settings
    # Of the Result that it makes, if it makes one.
    kind: ClassVar[str] = ""

    def __init__(self, name: str) -> None:
        self.name = name

    def functions(self) -> dict[str, Callable[..., Any]]:
        """Its functions in the Python API, by name."""
        raise NotImplementedError


class Utility(Command):
    """A command on one path, which can't be a step of a run."""

    argument: ClassVar[str]
    # Each section of its help, and the flags in it.
    flags: ClassVar[tuple[tuple[str, type[Settings]], ...]]

    def main(self, path: Path, options: Options, console: Console) -> None:
        raise NotImplementedError


class Analysis(Command):
    """A command that makes an output from data, selections or a model."""

    reads_data: ClassVar[bool] = True
    data_name: ClassVar[str] = "DATA"
    # Whether its data may be several files, each with its own samples.
    several_files: ClassVar[bool] = False
    # How many selections it starts from.
    sources: ClassVar[Literal["none", "optional", "one", "many"]] = "optional"
    takes_model: ClassVar[bool] = False
    # The keys of its result's extras, which are written as NAME.KEY.csv.
    companions: ClassVar[tuple[str, ...]] = ()
    # Those of them that are written only where the data has labels.
    labelled_companions: ClassVar[tuple[str, ...]] = ()
    # Whether it takes --plot, --history and --run.
    plots: ClassVar[bool] = False
    has_history: ClassVar[bool] = False
    by_run: ClassVar[bool] = False
    # Long enough for checkpoints and clusters.
    long: ClassVar[bool] = False
    # Whether a run of it alone is worth a report, and its sentence for that report's methods.
    reported: ClassVar[bool] = True
    wording: ClassVar[str] = ""

    def compute(self, inputs: Inputs, settings: Any, context: Context) -> Any:
        """A Result, Selection, Model or Dataset. It touches no file."""
        raise NotImplementedError

    def summary(self, result: Result) -> Summary:
        """What a person wants to know of its result. With nothing, its size is given."""
        return []

    def plot(self, result: Result) -> Figure:
        raise NotImplementedError

    def functions(self) -> dict[str, Callable[..., Any]]:
        from snpselect.runtime.calls import api_function

        return {self.name: api_function(self)}

    def for_run(
        self, number: int | None, inputs: Inputs, context: Context
    ) -> tuple[Inputs, Context]:
        """What --run does."""
        if number is None:
            return inputs, context
        return inputs._replace(sources=[source.only(number) for source in inputs.sources]), context

    def suffix(self, options: Options) -> str:
        """Of its output in a run. Empty for that of the run's tables."""
        return ""

    def files(self, output: Path, settings: Any) -> list[Path]:
        """What its output is written as, the main file first."""
        from snpselect.io.records import table_files

        return table_files(output)

    def spill(self, output: Path) -> Path | None:
        """A folder where its data may be kept while it is read, in place of memory."""
        return None

    def companion_kinds(self, output: Path, labelled: bool = True) -> dict[Path, str]:
        from snpselect.io.results import companion_kinds

        keys = (key for key in self.companions if labelled or key not in self.labelled_companions)
        return companion_kinds(output, self.kind, keys)

    def extras(self, job: Job, inputs: Inputs, made: Any, context: Context) -> dict[Path, Result]:
        """Further results, which only a job on files writes."""
        from snpselect.core.result import Result

        return {job.history: Result("history", made.history)} if job.history else {}

    def write(
        self,
        outputs: Outputs,
        job: Job,
        inputs: Inputs,
        made: Any,
        stamps: Stamps,
        context: Context,
    ) -> None:
        from snpselect.runtime.storage import save

        save(outputs, job.output, made, context, stamps)


class Step(Analysis):
    """A command that makes a selection. Its settings, which are `StepSettings`, say how."""

    by_run: ClassVar[bool] = True

    def compute(self, inputs: Inputs, settings: Any, context: Context) -> Selection:
        from snpselect.selection.execute import apply_step

        return apply_step(self.name, inputs.data, inputs.sources, settings, context, inputs.lists)

    def for_run(
        self, number: int | None, inputs: Inputs, context: Context
    ) -> tuple[Inputs, Context]:
        return inputs, replace(context, only_run=number)


class Search(Step):
    plots = True
    has_history = True
    long = True
