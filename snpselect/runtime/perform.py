"""Doing a job: read, compute, write. Single commands and YAML runs both come through here."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from snpselect.core.context import Context, digest_of
from snpselect.core.dataset import Dataset
from snpselect.core.markers import digest_table
from snpselect.core.result import Result
from snpselect.core.selection import Selection
from snpselect.core.version import code_digest
from snpselect.io.datasets import read_dataset
from snpselect.io.files import check_outputs, writing
from snpselect.io.ownership import remove_own_companions
from snpselect.io.records import sidecar
from snpselect.io.request import KnownNames
from snpselect.io.selections import read_selection
from snpselect.io.stamps import Stamps, stamps_of
from snpselect.report.grids import Summary
from snpselect.report.summaries import summarise
from snpselect.runtime.checkpoints import FolderCheckpoints
from snpselect.runtime.command import Inputs
from snpselect.runtime.job import Job
from snpselect.runtime.storage import load_model, save

# A command that takes no model is not to wait for their imports.
if TYPE_CHECKING:
    from snpselect.models.model import Model


@dataclass(frozen=True)
class Outcome:
    job: Job
    # A Dataset, Selection, Result or Model.
    made: Any
    # Results for other files than the job's output.
    extras: dict[Path, Result] = field(default_factory=dict)
    written: list[Path] = field(default_factory=list)

    def summary(self) -> Summary:
        shown = [
            self.made,
            *(result for path, result in self.extras.items() if path != self.job.history),
        ]
        parts = [part for made in shown for part in summarise(made, maker=self.job.command)]
        # A caveat that several of them share is given once, at the end.
        parts = [part for at, part in enumerate(parts) if part not in parts[at + 1 :]]
        records = set(map(sidecar, self.written))
        return [
            *parts,
            "Wrote " + ", ".join(str(path) for path in self.written if path not in records),
        ]


class DataCache:
    """The last data file that was read, which the next job of a run is likely to want."""

    def __init__(self) -> None:
        self._key: object = None
        self._dataset: Dataset | None = None
        self._stamps: dict[Path, str] = {}

    def read(self, job: Job, model: Model | None) -> tuple[Dataset | None, dict[Path, str]]:
        """The data, and the stamps of its files from when it was read."""
        if not job.data:
            return None, {}
        # What was read for a model may lack other markers, so it serves no other job.
        if self._key != (job.data, job.reading):
            self._key = self._dataset = None
            self._stamps = stamps_of(job.data_files())
            known = _known_names(model) if model else KnownNames()
            spill = job.command.spill(job.output)
            self._dataset = read_dataset(job.data, job.reading, known, spill)
            self._key = None if model else (job.data, job.reading)
        return self._dataset, self._stamps


def _known_names(model: Model) -> KnownNames:
    from snpselect.models.matching import known_names

    return known_names(model)


def perform(
    job: Job,
    context: Context,
    checkpoint: bool = True,
    cache: DataCache | None = None,
    own: Set[Path] = frozenset(),
) -> Outcome:
    """`own` are files that an earlier run wrote, and so may be replaced whatever they hold."""
    command = job.command
    read = [*job.inputs(), *filter(None, [job.config])]
    check_outputs(job.outputs(), read)
    job.require_own_files(own)
    inputs, stamps = _read(job, cache or DataCache())
    if command.labelled_companions and len(inputs.data.labelled):
        job.require_own_files(own, labelled=True)

    inputs, context = command.for_run(job.run, inputs, context)
    saved = None
    if checkpoint and command.long:
        saved = FolderCheckpoints(job.output, _identity(job, inputs.data, inputs.sources, context))
        context = replace(context, checkpoints=saved)
    made = command.compute(inputs, job.settings, context)
    extras = command.extras(job, inputs, made, context)

    with writing(read) as outputs:
        command.write(outputs, job, inputs, made, stamps, context)
        for path, result in extras.items():
            save(outputs, path, result, context, None if path == job.history else stamps)
        if job.plot:
            from snpselect.report.figures import save_figure
            from snpselect.report.plots import plot_of

            save_figure(plot_of(made), outputs.draft(job.plot), job.plot.suffix)
    if saved:
        saved.remove()
    written = [path for path in job.outputs() if path.resolve() in outputs.drafts]
    companions = job.companions()
    remove_own_companions({path: companions[path] for path in companions.keys() - written})
    return Outcome(job, made, extras, written)


def _read(job: Job, cache: DataCache) -> tuple[Inputs, Stamps]:
    named = [*job.sources, *job.lists.values(), *job.setting_files()]
    stamps = stamps_of([*named, *filter(None, [job.model])])
    sources = [read_selection(path) for path in job.sources]
    names = [path.stem for path in job.sources]
    if len(set(names)) < len(names):
        names = list(map(str, job.sources))
    lists = {name: read_selection(path) for name, path in job.lists.items()}
    model = load_model(job.model) if job.model else None
    dataset, data_stamps = cache.read(job, model)
    return Inputs(dataset, sources, names, lists, model), stamps | data_stamps


def _identity(job: Job, dataset: Any, sources: Sequence[Selection], context: Context) -> str:
    """All that was read and asked for, as it is in memory."""
    data = [
        dataset.fingerprints(context),
        digest_table(dataset.markers),
        dataset.labels.tolist(),
        dataset.groups.tolist(),
        dataset.batch_column,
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
        [code_digest(), np.__version__, job.command.name, settings, job.run, selections, data]
    )
