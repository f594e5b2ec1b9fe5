"""A YAML config as a list of jobs, checked in full before any of them starts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from snpselect.formats.datasets import data_files
from snpselect.formats.files import check_outputs
from snpselect.formats.pipes import folder_of
from snpselect.messages import SnpselectError, suggestion
from snpselect.pipeline.job import Job
from snpselect.pipeline.options import Options, as_options, make_job, parse_yaml, read_yaml, take
from snpselect.settings.base import AnyCase, Commas, Settings, key_of
from snpselect.settings.commands import COMMANDS
from snpselect.settings.execution import ExecutionSettings
from snpselect.settings.inputs import InputSettings
from snpselect.settings.steps import STEP_SETTINGS

_EXPORT_SUFFIXES = {
    "extract": ".txt",
    "plink": ".bed",
    "vcf": ".vcf",
    "genepop": ".gen",
    "csv": ".csv",
}
_ALL_MARKERS = "all"


class TopLevel(InputSettings, ExecutionSettings):
    """The top level of a config."""

    data: Path
    steps: tuple[Any, ...] = Field(min_length=1)
    out: Path | None = None
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    format: Annotated[Literal["csv", "tsv", "parquet"], AnyCase] = "csv"
    plots: Annotated[Literal["png", "svg", "pdf", "none"], AnyCase] = "png"
    report: bool = True


class Wiring(Settings):
    """The keys of a step that name files, or other steps."""

    name: str = Field(pattern=r"^[^/\\.][^/\\]*$")
    sources: Annotated[tuple[str, ...] | None, Commas] = None
    data: Path | None = None
    model: str | None = None
    output: str | None = None
    run: int | None = Field(default=None, ge=1)


@dataclass(frozen=True)
class Config:
    jobs: dict[str, Job]
    out: Path
    report: bool
    execution: ExecutionSettings


def load_config(
    path: Path, overrides: Sequence[str] = (), flags: Mapping[str, Any] | None = None
) -> Config:
    """`overrides` are `key=value` or `step.key=value`; `flags` are top-level keys."""
    top, faults = read_yaml(path), list[str]()

    @contextmanager
    def noting_faults() -> Iterator[None]:
        try:
            yield
        except SnpselectError as error:
            faults.extend(str(error).splitlines())

    steps: list[tuple[str, Options]] = []
    for number, entry in enumerate(top["steps"] if isinstance(top.get("steps"), list) else (), 1):
        with noting_faults():
            steps.append(_read_step(entry, f"{path}, step {number}", folder_of(path), steps))
    for override in overrides:
        with noting_faults():
            _apply(override, top, steps)
    top = {key: value for key, value in (top | dict(flags or {})).items() if value is not None}
    # With a faulty top level, the steps are still checked, against a stand-in for it.
    data = top.get("data")
    settings = TopLevel(data=data if isinstance(data, Path) else path, steps=(None,))
    with noting_faults():
        settings = TopLevel.parse(top, str(path))
    out = settings.out or folder_of(path) / "results" / path.stem

    jobs: dict[str, Job] = {}
    for command, options in steps:
        name = str(options["name"])
        # A faulty step keeps its name, so that those after it don't fail on its account.
        job = Job(command, Settings(), out / name)
        with noting_faults():
            if name in jobs:
                raise SnpselectError(f"{path}: two steps are named {name!r}. Rename one.")
            job = _job(command, options, settings, out, jobs, path)
            made = {
                file
                for earlier in jobs.values()
                for file in (earlier.output, *earlier.companions())
            }
            faults += [
                f"{path}, step {name}: {file}: no such file."
                for file in job.inputs()
                if file not in made and not file.exists()
            ]
        jobs.setdefault(name, job)
    if not faults:
        made = {file for job in jobs.values() for file in job.outputs()}
        given = {
            file
            for job in jobs.values()
            for file in (*job.sources, *job.lists.values())
            if file not in made
        }
        with noting_faults():
            outputs = [
                *(file for job in jobs.values() for file in job.outputs()),
                *[out / "report.html"] * settings.report,
            ]
            check_outputs(outputs, [path, *data_files(settings.data, settings), *given])
    if faults:
        raise SnpselectError("\n".join(_without_repeats(faults)))
    return Config(jobs, out, settings.report, settings)


def _without_repeats(faults: list[str]) -> list[str]:
    """A file that every step lacks is one fault."""
    first: dict[str, str] = {}
    for fault in faults:
        first.setdefault(
            fault.split(": ", 1)[-1] if fault.endswith("no such file.") else fault, fault
        )
    return list(first.values())


def _read_step(
    entry: Any, place: str, folder: Path, earlier: list[tuple[str, Options]]
) -> tuple[str, Options]:
    entry = {entry: None} if isinstance(entry, str) else entry
    if not isinstance(entry, Mapping) or len(entry) != 1:
        raise SnpselectError(
            f"{place}: write a step as '- command:', with its settings indented further under it."
        )
    [(command, body)] = entry.items()
    if (command := key_of(command)) not in COMMANDS:
        raise SnpselectError(f"{place}: unknown step {command!r}. {suggestion(command, COMMANDS)}")
    repeats = sum(other == command and "unnamed" in options for other, options in earlier)
    options = as_options(body, place, folder)
    return command, options if options.get("name") else options | {
        "name": f"{command}{repeats + 1 if repeats else ''}",
        "unnamed": True,
    }


def _apply(override: str, top: Options, steps: list[tuple[str, Options]]) -> None:
    """A path typed here is from the current folder. A command's name stands for all its steps."""
    key, equals, value = override.partition("=")
    if not equals:
        raise SnpselectError(f"--set {override}: write it as key=value, or step.key=value.")
    target, _, key = key.rpartition(".")
    setting = as_options(
        {key: parse_yaml(value, f"--set {override}") if value.startswith("[") else value},
        "--set",
        Path(),
    )
    chosen = (
        [options for command, options in steps if target in (command, options["name"])]
        if target
        else [top]
    )
    if not chosen:
        raise SnpselectError(
            f"--set {override}: no step is called {target!r}. "
            f"{suggestion(target, (str(options['name']) for _, options in steps))}"
        )
    for options in chosen:
        options.update(setting)


def _job(
    command: str, options: Options, run: TopLevel, out: Path, earlier: dict[str, Job], path: Path
) -> Job:
    spec, options, place = COMMANDS[command], dict(options), f"{path}, step {options['name']}"
    options.pop("unnamed", None)
    wired = take(
        options,
        [
            "name",
            "output",
            *["data"] * spec.reads_data,
            *["model"] * (command == "predict"),
            *["run"] * spec.by_run,
        ],
    )
    if spec.sources != "none" and "from" in options:
        wired["sources"] = options.pop("from") or _ALL_MARKERS
    wiring = Wiring.parse(wired, place)

    def file_of(name: str, commands: Sequence[str]) -> Path:
        if name in earlier and earlier[name].command in commands:
            return earlier[name].output
        if name in earlier or not Path(name).suffix:
            raise SnpselectError(
                f"{place}: no earlier step {name!r} makes what it needs. "
                f"{suggestion(name, latest(commands))}"
            )
        return folder_of(path) / name

    def latest(commands: Sequence[str]) -> list[str]:
        return [name for name, job in reversed(earlier.items()) if job.command in commands]

    selecting = list(STEP_SETTINGS)
    names = (
        []
        if spec.sources == "none"
        else latest(selecting)[:1]
        if wiring.sources is None
        else wiring.sources
    )
    sources = tuple(
        file_of(name, selecting) for name in names if name != _ALL_MARKERS or name in earlier
    )
    if (len(sources) > 1 and spec.sources != "many") or (
        not sources and spec.sources in ("one", "many")
    ):
        raise SnpselectError(
            f"{place}: it takes {'at least ' * (spec.sources == 'many')}one selection. "
            "Name it with 'from'."
        )
    model = (
        file_of(wiring.model or next(iter(latest(["fit"])), "fit"), ["fit"])
        if command == "predict"
        else None
    )

    # A step with data of its own doesn't share the labels, or the ways of reading, of the run's.
    shared = (
        run.model_dump(include=set(InputSettings.model_fields), exclude_unset=True)
        if spec.reads_data and not wiring.data
        else {}
    )
    if run.seed is not None and "seed" in spec.settings.model_fields:
        shared["seed"] = run.seed
    suffix = {
        "convert": ".parquet",
        "fit": ".json",
        "export": _EXPORT_SUFFIXES.get(str(options.get("format")).lower()),
    }.get(command) or f".{run.format}"
    return make_job(
        command,
        shared | options,
        place,
        output=out / (wiring.output or wiring.name + suffix),
        data=(wiring.data or run.data) if spec.reads_data else None,
        sources=sources,
        model=model,
        run=wiring.run,
        config=path,
        plot=out / f"{wiring.name}.{run.plots}" if spec.plots and run.plots != "none" else None,
        history=out / f"{wiring.name}.history.{run.format}" if spec.searches else None,
    )
