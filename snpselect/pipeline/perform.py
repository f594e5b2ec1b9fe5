"""Doing a job: read, compute, write. Single commands and YAML runs both come through here."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from snpselect.data.dataset import Dataset
from snpselect.data.markers import digest_table
from snpselect.data.result import Result
from snpselect.data.selection import Selection
from snpselect.formats.datasets import data_files, read_dataset
from snpselect.formats.files import check_outputs, writing
from snpselect.formats.ownership import remove_own_companions
from snpselect.formats.results import companion
from snpselect.formats.selections import read_selection
from snpselect.formats.stamps import Stamps, stamps_of
from snpselect.messages import SnpselectError
from snpselect.pipeline.checkpoints import FolderCheckpoints
from snpselect.pipeline.job import Job
from snpselect.pipeline.storage import export, load_model, save
from snpselect.settings.analyses import ExportSettings
from snpselect.settings.commands import COMMANDS
from snpselect.settings.context import Context
from snpselect.settings.recipe import digest_of
from snpselect.settings.steps import STEP_SETTINGS
from snpselect.steps.execute import apply_step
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
        self._key: object = None
        self._dataset: Dataset | None = None
        self._stamps: dict[Path, str] = {}

    def read(self, job: Job, known_markers: Set[str]) -> tuple[Dataset | None, dict[Path, str]]:
        """The data, and the stamps of its files from when it was read."""
        if not job.data:
            return None, {}
        if self._key != (job.data, job.reading):
            self._key = self._dataset = None
            self._stamps = stamps_of(data_files(job.data, job.reading))
            self._dataset = read_dataset(job.data, job.reading, known_markers)
            self._key = job.data, job.reading
        return self._dataset, self._stamps


def perform(
    job: Job,
    context: Context,
    checkpoint: bool = True,
    cache: DataCache | None = None,
    own: Set[Path] = frozenset(),
) -> Outcome:
    """`own` are files that an earlier run wrote, and so may be replaced whatever they hold."""
    check_outputs(job.outputs(), [*job.inputs(), *filter(None, [job.config])])
    job.require_own_files(own, scored=False)
    stamps = stamps_of([*job.sources, *job.lists.values(), *filter(None, [job.model])])
    sources = [read_selection(path) for path in job.sources]
    if job.run is not None and job.command not in STEP_SETTINGS:
        sources = [source.only(job.run) for source in sources]
    lists = {name: read_selection(path) for name, path in job.lists.items()}
    model = load_model(job.model) if job.model else None
    known_markers = set(model.markers["marker"].to_pylist()) if model else set()
    dataset, data_stamps = (cache or DataCache()).read(job, known_markers)
    scored = bool(dataset and len(dataset.labelled))
    if model and scored:
        job.require_own_files(own, scored)

    if job.command in STEP_SETTINGS:
        context = replace(context, only_run=job.run)
    saved = None
    if checkpoint and COMMANDS[job.command].long:
        saved = FolderCheckpoints(job.output, _identity(job, dataset, sources, context))
        context = replace(context, checkpoints=saved)
    outcome = _compute(job, dataset, sources, lists, model, context)

    written = _write(outcome, dataset, stamps | data_stamps, context)
    if saved:
        saved.remove()
    companions = job.companions()
    remove_own_companions({path: companions[path] for path in companions.keys() - written})
    return replace(outcome, written=written)


def _write(outcome: Outcome, dataset: Any, stamps: Stamps, context: Context) -> list[Path]:
    job = outcome.job
    with writing([*job.inputs(), *filter(None, [job.config])]) as outputs:
        if isinstance(job.settings, ExportSettings):
            export(outputs, job.output, dataset, outcome.made, job.settings, context)
        else:
            save(outputs, job.output, outcome.made, context, stamps)
        for path, result in outcome.extras.items():
            save(outputs, path, result, context, None if path == job.history else stamps)
        if job.plot:
            from snpselect.report.figures import save_figure
            from snpselect.report.plots import plot_of

            save_figure(plot_of(outcome.made), outputs.draft(job.plot), job.plot.suffix)
    return [path for path in job.outputs() if path.resolve() in outputs.drafts]


def _identity(job: Job, dataset: Any, sources: list[Selection], context: Context) -> str:
    """All that was read and asked for, as it is in memory."""
    data = [
        dataset.fingerprints(context),
        digest_table(dataset.markers),
        dataset.labels.tolist(),
        dataset.groups.tolist(),
        {name: column.tolist() for name, column in dataset.columns.items()},
    ]
    selections = [
        [
            source.recipe and source.recipe.to_json(),
            digest_table(source.table),
            [[run.samples.tolist(), [part.tolist() for part in run.merged]] for run in source.runs],
            sorted(source.groups.items()),
        ]
        for source in sources
    ]
    settings = [job.settings.model_dump(), sorted(job.settings.model_fields_set)]
    return digest_of(
        [code_digest(), np.__version__, job.command, settings, job.run, selections, data]
    )


def _compute(
    job: Job,
    dataset: Any,
    sources: list[Selection],
    lists: dict[str, Selection],
    model: Any,
    context: Context,
) -> Outcome:
    settings: Any = job.settings
    source = next(iter(sources), None)
    if job.command in STEP_SETTINGS:
        selection = apply_step(job.command, dataset, sources, settings, context, lists)
        extras = {job.history: Result("history", selection.history)} if job.history else {}
        if job.command == "qc":
            check_samples = _analysis("sample_qc", "check_samples")
            extras[companion(job.output, "samples")] = check_samples(dataset, settings, context)
        return Outcome(job, selection, extras)
    match job.command:
        case "convert":
            return Outcome(job, dataset)
        case "export":
            return Outcome(job, source)
        case "predict":
            return Outcome(job, _analysis("predict")(dataset, model, settings))
        case "compare":
            named = dict(zip(_method_names(job.sources), sources, strict=True))
            return Outcome(job, _analysis("compare")(dataset, named, settings, context))
    return Outcome(job, _analysis(job.command)(dataset, source, settings, context))


def _analysis(module: str, name: str = "") -> Any:
    """Imported on use, so that the quick selection steps don't wait for the rest."""
    return getattr(import_module(f"snpselect.evaluation.{module}"), name or module)


def _method_names(paths: tuple[Path, ...]) -> list[str]:
    for names in ([path.stem for path in paths], [str(path) for path in paths]):
        if len(set(names)) == len(names):
            return names
    raise SnpselectError("compare was given one file twice. Name each selection once.")
