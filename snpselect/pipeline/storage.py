"""Saving and loading whatever a command makes."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from snpselect.data.dataset import Dataset
from snpselect.data.result import Result
from snpselect.data.selection import Selection
from snpselect.formats.files import Outputs
from snpselect.formats.records import (
    is_parquet,
    new_record,
    read_record,
    record_kind,
    table_files,
    understood,
    write_json,
)
from snpselect.formats.results import write_result
from snpselect.formats.selections import write_selection
from snpselect.messages import SnpselectError
from snpselect.settings.analyses import ExportSettings
from snpselect.settings.context import Context

if TYPE_CHECKING:
    from snpselect.classify.model import Model


def save(
    outputs: Outputs, path: Path, made: "Dataset | Selection | Result | Model", context: Context
) -> None:
    if isinstance(made, Selection):
        write_selection(outputs, path, made, context)
    elif isinstance(made, Result):
        write_result(outputs, path, made)
    elif isinstance(made, Dataset):
        from snpselect.formats.readers.stored import write_stored

        write_stored(outputs, data_file(path), made)
    else:
        write_json(outputs, model_file(path), new_record("model", **made.to_json()))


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
    from snpselect.formats.exports import plink_files

    files: dict[str, Any] = {"plink": plink_files, "assay": table_files}
    return list(files[settings.format](path)) if settings.format in files else [path]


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
    else:
        WRITERS[settings.format](outputs, path, dataset, selection.single_run().markers)
