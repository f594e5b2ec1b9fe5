"""A config's step as a job: which earlier steps and files it reads, and what it writes."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from snpselect.core.messages import SnpselectError, suggestion
from snpselect.core.settings.base import Commas, Settings
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.pipes import folder_of
from snpselect.runtime.command import Analysis, Options, Step
from snpselect.runtime.job import Job
from snpselect.runtime.options import make_job, take

_ALL_MARKERS = "all"


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


class Wiring(Settings):
    """The keys of a step that name files, or other steps."""

    name: str = Field(pattern=r"^[^/\\.][^/\\]*$")
    sources: Annotated[tuple[str, ...] | None, Commas] = None
    data: Annotated[tuple[Path, ...], BeforeValidator(_listed)] = ()
    model: str | None = None
    output: str | None = None
    run: int | None = Field(default=None, ge=1)


class Chain:
    """The jobs of a config so far. `top` is its top level."""

    def __init__(self, path: Path, top: Any, out: Path) -> None:
        self.path = path
        self.top = top
        self.out = out
        self.jobs: dict[str, Job] = {}

    def job(self, command: Analysis, options: Options) -> Job:
        place = f"{self.path}, step {options['name']}"
        options = {key: value for key, value in options.items() if key != "unnamed"}
        wiring = _take_wiring(command, options, place)
        if isinstance(old := options.get("refill"), Path):
            # It may name a step, and has its own candidates.
            options["refill"] = self.jobs[old.name].output if old.name in self.jobs else old
            wiring = wiring.model_copy(update={"sources": wiring.sources or ()})
        top = self.top
        suffix = command.suffix(options) or f".{top.format}"
        plotted = command.plots and top.plots != "none"
        return make_job(
            command,
            self._shared(command, wiring) | options,
            place,
            output=self.out / (wiring.output or wiring.name + suffix),
            data=(wiring.data or (top.data,)) if command.reads_data else (),
            sources=self._sources(command, wiring, place),
            model=self._model(wiring, place) if command.takes_model else None,
            run=wiring.run,
            config=self.path,
            plot=self.out / f"{wiring.name}.{top.plots}" if plotted else None,
            history=self.out / f"{wiring.name}.history.{top.format}"
            if command.has_history
            else None,
        )

    def _shared(self, command: Analysis, wiring: Wiring) -> Options:
        """A step with data of its own doesn't share the run's labels, or its ways of reading."""
        shared = {}
        if command.reads_data and not wiring.data:
            shared = self.top.model_dump(
                include=set(InputSettings.model_fields), exclude_unset=True
            )
        if self.top.seed is not None and "seed" in command.settings.model_fields:
            shared["seed"] = self.top.seed
        return shared

    def _sources(self, command: Analysis, wiring: Wiring, place: str) -> tuple[Path, ...]:
        if command.sources == "none":
            return ()
        steps = [name for name, job in self.jobs.items() if isinstance(job.command, Step)]
        names = steps[-1:] if wiring.sources is None else wiring.sources
        files = [
            self._file(name, steps, place)
            for name in names
            if name != _ALL_MARKERS or name in self.jobs
        ]
        too_many = len(files) > 1 and command.sources != "many"
        if too_many or (not files and command.sources != "optional"):
            number = "at least one" if command.sources == "many" else "one"
            raise SnpselectError(f"{place}: it takes {number} selection. Name it with 'from'.")
        return tuple(files)

    def _model(self, wiring: Wiring, place: str) -> Path:
        steps = [name for name, job in self.jobs.items() if job.command.name == "fit"]
        return self._file(wiring.model or (steps[-1] if steps else "fit"), steps, place)

    def _file(self, name: str, steps: list[str], place: str) -> Path:
        """The output of one of `steps`, or else a file."""
        if name in steps:
            return self.jobs[name].output
        if name in self.jobs or not Path(name).suffix:
            raise SnpselectError(
                f"{place}: no earlier step {name!r} makes what it needs. "
                f"{suggestion(name, steps[::-1])}"
            )
        return folder_of(self.path) / name


def _take_wiring(command: Analysis, options: Options, place: str) -> Wiring:
    taken = {"data": command.reads_data, "model": command.takes_model, "run": command.by_run}
    wired = take(options, ["name", "output", *(key for key in taken if taken[key])])
    if command.sources != "none" and "from" in options:
        wired["sources"] = options.pop("from") or _ALL_MARKERS
    wiring = Wiring.parse(wired, place)
    if len(wiring.data) > 1 and not command.several_files:
        raise SnpselectError(f"{place}: {command.name} takes one file of data.")
    return wiring
