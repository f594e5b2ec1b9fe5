"""Saving and loading whatever a command makes."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from snpselect.data.arrays import Ints
from snpselect.data.dataset import Dataset
from snpselect.data.limits import MAX_CLASSES
from snpselect.data.result import Result
from snpselect.data.sample_prints import Choosers, SamplePrints
from snpselect.data.selection import Selection
from snpselect.formats.export_records import write_export_record
from snpselect.formats.files import Outputs, writing
from snpselect.formats.ownership import (
    remove_own_companions,
    require_own_companions,
    require_own_records,
    require_unclaimed,
)
from snpselect.formats.records import (
    is_parquet,
    new_record,
    read_record,
    record_kind,
    sidecar,
    table_files,
    understood,
    write_json,
)
from snpselect.formats.results import COMPANIONS, companion_kinds, result_files, write_result
from snpselect.formats.selections import write_selection
from snpselect.formats.stamps import Stamps, stamps_to_json
from snpselect.messages import SnpselectError
from snpselect.settings.analyses import ExportSettings
from snpselect.settings.context import Context

if TYPE_CHECKING:
    from snpselect.classify.model import Model


def save(
    outputs: Outputs,
    path: Path,
    made: "Dataset | Selection | Result | Model",
    context: Context,
    stamps: Stamps | None = None,
) -> None:
    """`stamps` are those of the files that it was made from."""
    inputs = stamps_to_json(stamps or {}, path)
    if isinstance(made, Selection):
        write_selection(outputs, path, made, context, inputs=inputs)
    elif isinstance(made, Result):
        write_result(outputs, path, made, inputs=inputs)
    elif isinstance(made, Dataset):
        from snpselect.formats.readers.stored import write_stored

        write_stored(outputs, data_file(path), made)
    else:
        write_json(outputs, model_file(path), new_record("model", **made.to_json(), inputs=inputs))


def save_alone(path: Path, made: "Dataset | Selection | Result | Model", context: Context) -> None:
    """Outside a job, with a job's care for other files."""
    kind, keys = (made.kind, list(made.extras)) if isinstance(made, Result) else ("", [])
    require_unclaimed([path])
    if isinstance(made, Result | Selection):
        require_own_records(result_files(path, keys))
    require_own_companions(companion_kinds(path, kind, keys))
    with writing() as outputs:
        save(outputs, path, made, context)
    absent = set(COMPANIONS.get(kind, ())) - set(keys)
    remove_own_companions(companion_kinds(path, kind, absent))


def data_file(path: Path) -> Path:
    if not is_parquet(path):
        raise SnpselectError(
            f"{path}: data is stored as Parquet, so end the name in .parquet. "
            "For CSV, see `export`."
        )
    return path


def model_file(path: Path) -> Path:
    if path.suffix.lower() != ".json":
        raise SnpselectError(f"{path}: a model is JSON, so end the name in .json.")
    return path


def load_model(path: Path) -> "Model":
    from snpselect.classify.model import Model

    record = read_record(model_file(path))
    if not record or record_kind(record) != "model":
        raise SnpselectError(f"{path} is not a model. Make one with `fit`.")
    model: Model = understood(path, lambda: Model.from_json(record))
    return model


def export_files(path: Path, settings: ExportSettings) -> list[Path]:
    """The main file comes first, and its record last."""
    from snpselect.formats.exports import plink_files

    if settings.format == "assay":
        return table_files(path)
    files = plink_files(path) if settings.format == "plink" else [path]
    return [*files, sidecar(files[0])]


def require_own_export(path: Path, settings: ExportSettings) -> None:
    files = export_files(path, settings)
    require_unclaimed(files[:1])
    require_own_records(files)
    if settings.format == "plink" and not files[0].exists():
        for other in filter(Path.exists, files[1:-1]):
            raise SnpselectError(
                f"{other} would be overwritten, and is no part of a .bed set. Choose another name."
            )


def export(
    outputs: Outputs,
    path: Path,
    dataset: Dataset,
    selection: Selection,
    settings: ExportSettings,
    context: Context,
) -> None:
    from snpselect.evaluation.assay import assay_table
    from snpselect.formats.exports import WRITERS

    selection = selection.on(dataset.markers, dataset.name)
    if not len(selection.single_run().markers):
        raise SnpselectError(f"{selection.name} has no markers to export.")
    if settings.format == "assay":
        write_result(outputs, path, assay_table(dataset, selection, settings.stand_ins, context))
        return
    markers = selection.single_run().markers
    WRITERS[settings.format](outputs, path, dataset, markers)
    choosers = Choosers.together([selection.choosers, *filter(None, [dataset.chosen_by])])
    # The file will hold only these markers, so its samples must be known by those.
    prints = SamplePrints.of(dataset, np.flatnonzero(choosers.among(dataset)), markers)
    choosers = replace(choosers, prints=tuple(dict.fromkeys([*choosers.prints, *prints])))
    if not choosers.complete and _looks_chosen(dataset, markers, context):
        # Once the other markers are gone, nothing could show that any more.
        choosers = replace(choosers, suspects=dataset.sample_hashes[dataset.labelled])
    main = export_files(path, settings)[0]
    write_export_record(outputs, main, dataset.markers.take(markers), choosers)


def _looks_chosen(dataset: Dataset, markers: Ints, context: Context) -> bool:
    from snpselect.evaluation.suspicion import looks_chosen

    classes = len(dataset.cohort().names)
    return 2 <= classes <= MAX_CLASSES and looks_chosen(dataset, markers, context)
