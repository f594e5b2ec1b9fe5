"""A YAML config as a list of jobs, checked in full before any of them starts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from snpselect.catalogue import COMMANDS, command_named
from snpselect.core.messages import SnpselectError, suggestion
from snpselect.core.settings.base import AnyCase, Seed, Settings, key_of
from snpselect.core.settings.execution import ExecutionSettings
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.datasets import data_files
from snpselect.io.files import check_outputs
from snpselect.io.pipes import folder_of
from snpselect.runtime.command import Analysis, Options
from snpselect.runtime.job import Job
from snpselect.runtime.options import as_options, parse_yaml, read_yaml
from snpselect.runtime.wiring import Chain


class TopLevel(InputSettings, ExecutionSettings):
    """The top level of a config."""

    data: Path
    steps: tuple[Any, ...] = Field(min_length=1)
    out: Path | None = None
    seed: Seed | None = None
    format: Annotated[Literal["csv", "tsv", "parquet"], AnyCase] = "csv"
    plots: Annotated[Literal["png", "svg", "pdf", "none"], AnyCase] = "png"
    report: bool = True


@dataclass(frozen=True)
class Config:
    jobs: dict[str, Job]
    out: Path
    report: bool
    execution: ExecutionSettings


class _Faults(list[str]):
    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except SnpselectError as error:
            self.extend(str(error).splitlines())

    def raise_any(self) -> None:
        """A file that every step lacks is one fault."""
        first: dict[str, str] = {}
        for fault in self:
            first.setdefault(
                fault.split(": ", 1)[-1] if fault.endswith("no such file.") else fault, fault
            )
        if first:
            raise SnpselectError("\n".join(first.values()))


def load_config(
    path: Path, overrides: Sequence[str] = (), flags: Mapping[str, Any] | None = None
) -> Config:
    """`overrides` are `key=value` or `step.key=value`; `flags` are top-level keys."""
    faults = _Faults()
    top = read_yaml(path)
    steps: list[tuple[str, Options]] = []
    entries = top["steps"] if isinstance(top.get("steps"), list) else []
    for number, entry in enumerate(entries, 1):
        with faults.noting():
            steps.append(_read_step(entry, f"{path}, step {number}", folder_of(path), steps))
    for override in overrides:
        with faults.noting():
            _apply(override, top, steps)

    settings = _top_level(top | dict(flags or {}), path, faults)
    out = settings.out or folder_of(path) / "results" / path.stem
    jobs = _jobs(steps, Chain(path, settings, out), faults)
    if not faults:
        with faults.noting():
            _check_files(list(jobs.values()), path, settings, out)
    faults.raise_any()
    return Config(jobs, out, settings.report, settings)


def _top_level(top: Options, path: Path, faults: _Faults) -> TopLevel:
    """If it is faulty, a stand-in, against which the steps are still checked."""
    with faults.noting():
        return TopLevel.parse(
            {key: value for key, value in top.items() if value is not None}, str(path)
        )
    data = top.get("data")
    return TopLevel(data=data if isinstance(data, Path) else path, steps=(None,))


def _jobs(steps: list[tuple[str, Options]], chain: Chain, faults: _Faults) -> dict[str, Job]:
    for command_name, options in steps:
        command = command_named(command_name)
        name = str(options["name"])
        # A faulty step keeps its name, so that those after it don't fail on its account.
        job = Job(command, Settings(), chain.out / name)
        with faults.noting():
            if name in chain.jobs:
                raise SnpselectError(f"{chain.path}: two steps are named {name!r}. Rename one.")
            job = chain.job(command, options)
            made = {
                file for each in chain.jobs.values() for file in (each.output, *each.companions())
            }
            absent = (file for file in job.inputs() if file not in made and not file.exists())
            faults.extend(f"{chain.path}, step {name}: {file}: no such file." for file in absent)
        chain.jobs.setdefault(name, job)
    return chain.jobs


def _check_files(jobs: list[Job], path: Path, settings: TopLevel, out: Path) -> None:
    outputs = [file for job in jobs for file in job.outputs()]
    given = {file for job in jobs for file in (*job.sources, *job.lists.values())} - set(outputs)
    if settings.report:
        outputs.append(out / "report.html")
    check_outputs(outputs, [path, *data_files(settings.data, settings), *given])


def _is_step(name: str) -> bool:
    return name in COMMANDS and issubclass(COMMANDS[name], Analysis)


def _read_step(
    entry: Any, place: str, folder: Path, earlier: list[tuple[str, Options]]
) -> tuple[str, Options]:
    entry = {entry: None} if isinstance(entry, str) else entry
    if not isinstance(entry, Mapping) or len(entry) != 1:
        raise SnpselectError(
            f"{place}: write a step as '- command:', with its settings indented further under it."
        )
    [(command, body)] = entry.items()
    if not _is_step(command := key_of(command)):
        raise SnpselectError(
            f"{place}: unknown step {command!r}. {suggestion(command, filter(_is_step, COMMANDS))}"
        )
    repeats = sum(other == command and "unnamed" in options for other, options in earlier)
    options = as_options(body, place, folder)
    if not options.get("name"):
        options |= {"name": f"{command}{repeats + 1 if repeats else ''}", "unnamed": True}
    return command, options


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
