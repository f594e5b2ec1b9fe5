"""Doing a job: read, compute, write. Single commands and YAML runs both come through here."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from snpselect.data.dataset import Dataset
from snpselect.data.result import Result
from snpselect.data.selection import Selection
from snpselect.formats.datasets import read_dataset
from snpselect.formats.files import check_outputs, writing
from snpselect.formats.records import file_digest, read_record, sidecar
from snpselect.formats.results import companion
from snpselect.formats.selections import read_selection
from snpselect.messages import SnpselectError
from snpselect.pipeline.checkpoints import FolderCheckpoints
from snpselect.pipeline.job import Job
from snpselect.pipeline.storage import export, load_model, save
from snpselect.settings.analyses import ExportSettings
from snpselect.settings.commands import COMMANDS
from snpselect.settings.context import Context
from snpselect.settings.recipe import digest_of
from snpselect.settings.steps import STEP_SETTINGS
from snpselect.steps.execute import apply_step, with_included
from snpselect.version import code_digest


@dataclass(frozen=True)
class Outcome:
    job: Job
    # A Dataset, Selection, Result or Model.
    made: Any
    # Results for other files than the job's output.
    extras: dict[Path, Result] = field(default_factory=dict)
    written: list[Path] = field(default_factory=list)


class DataCache:
    """The last data file that was read, which the next job of a run is likely to want."""

    def __init__(self) -> None:
        self._held: dict[object, Dataset] = {}

    def read(self, job: Job, known_markers: Set[str]) -> Dataset | None:
        key = job.data, job.reading
        if job.data and key not in self._held:
            self._held.clear()
            self._held[key] = read_dataset(job.data, job.reading, known_markers)
        return self._held.get(key)


def perform(
    job: Job, context: Context, checkpoint: bool = True, cache: DataCache | None = None
) -> Outcome:
    inputs = [*job.inputs(), *filter(None, [job.config])]
    check_outputs(job.outputs(), inputs)
    sources = [read_selection(path) for path in job.sources]
    if job.run is not None and job.command not in STEP_SETTINGS:
        sources = [source.only(job.run) for source in sources]
    lists = {name: read_selection(path) for name, path in job.lists.items()}
    listed = {name: tuple(each.marker_ids()) for name, each in lists.items()}
    job = replace(job, settings=job.settings.model_copy(update=listed))
    model = load_model(job.model) if job.model else None
    dataset = (cache or DataCache()).read(
        job, set(model.markers["marker"].to_pylist()) if model else set()
    )

    if job.command in STEP_SETTINGS:
        context = replace(context, only_run=job.run)
    saved = None
    if checkpoint and COMMANDS[job.command].long:
        saved = FolderCheckpoints(job.output, _identity(job, dataset, context))
        context = replace(context, checkpoints=saved)
    outcome = _compute(job, dataset, sources, model, context)
    if "include" in lists:
        outcome = replace(outcome, made=with_included(outcome.made, lists["include"]))

    with writing(inputs) as outputs:
        if isinstance(job.settings, ExportSettings):
            assert dataset
            export(outputs, job.output, dataset, outcome.made, job.settings, context)
        else:
            save(outputs, job.output, outcome.made, context)
        for path, result in outcome.extras.items():
            save(outputs, path, result, context)
        if job.plot:
            from snpselect.report.figures import save_figure
            from snpselect.report.plots import plot_of

            save_figure(plot_of(outcome.made), outputs.draft(job.plot), job.plot.suffix)
    if saved:
        saved.remove()
    _remove_stale_companions(job, outputs.drafts.keys())
    return replace(
        outcome, written=[path for path in job.outputs() if path.resolve() in outputs.drafts]
    )


def _identity(job: Job, dataset: Any, context: Context) -> str:
    selections = [
        file_digest(path)
        for source in job.sources
        for path in (source, sidecar(source))
        if path.exists()
    ]
    data = [dataset.fingerprints(context), dataset.labels.tolist(), dataset.groups.tolist()]
    return digest_of(
        [
            code_digest(),
            np.__version__,
            job.command,
            job.settings.model_dump(),
            job.run,
            selections,
            data,
        ]
    )


def _compute(
    job: Job, dataset: Any, sources: list[Selection], model: Any, context: Context
) -> Outcome:
    settings: Any = job.settings
    source = next(iter(sources), None)
    if job.command in STEP_SETTINGS:
        selection = apply_step(job.command, dataset, sources, settings, context)
        extras = {job.history: Result("history", selection.history)} if job.history else {}
        if job.command == "qc":
            extras[companion(job.output, "samples")] = _analysis("sample_qc", "check_samples")(
                dataset, settings, context
            )
        return Outcome(job, selection, extras)
    match job.command:
        case "convert":
            return Outcome(job, dataset)
        case "export":
            return Outcome(job, source)
        case "predict":
            return Outcome(job, _analysis("predict")(dataset, model, settings))
        case "compare":
            return Outcome(
                job,
                _analysis("compare")(
                    dataset,
                    dict(zip(_method_names(job.sources), sources, strict=True)),
                    settings,
                    context,
                ),
            )
    return Outcome(job, _analysis(job.command)(dataset, source, settings, context))


def _analysis(module: str, name: str = "") -> Any:
    """Imported on use, so that the quick selection steps don't wait for the rest."""
    return getattr(import_module(f"snpselect.evaluation.{module}"), name or module)


def _method_names(paths: tuple[Path, ...]) -> list[str]:
    for names in ([path.stem for path in paths], [str(path) for path in paths]):
        if len(set(names)) == len(names):
            return names
    raise SnpselectError("compare was given one file twice. Name each selection once.")


def _remove_stale_companions(job: Job, written: Set[Path]) -> None:
    """A companion of an older output must not pass for this one's."""
    for path in job.companions():
        if path.exists() and path.resolve() not in written and read_record(path):
            path.unlink(missing_ok=True)
            sidecar(path).unlink(missing_ok=True)
