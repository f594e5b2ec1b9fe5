"""Saving and loading whatever a command makes."""

from pathlib import Path
from typing import TYPE_CHECKING

from snpselect.catalogue import maker_of
from snpselect.core.atomic import Outputs
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.core.result import Result
from snpselect.core.selection import Selection
from snpselect.io.files import writing
from snpselect.io.ownership import (
    remove_own_companions,
    require_own_companions,
    require_own_records,
    require_unclaimed,
)
from snpselect.io.records import (
    from_record,
    is_parquet,
    new_record,
    read_record,
    record_kind,
    version_for,
    write_json,
)
from snpselect.io.results import companion_kinds, result_files, write_result
from snpselect.io.selections import write_selection
from snpselect.io.stamps import Stamps, stamps_to_json

if TYPE_CHECKING:
    from snpselect.models.model import Model


def save(
    outputs: Outputs,
    path: Path,
    made: Dataset | Selection | Result | Model,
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
        from snpselect.io.formats.stored import write_stored

        write_stored(outputs, data_file(path), made)
    else:
        version = version_for(made.markers)
        record = new_record("model", format_version=version, **made.to_json(), inputs=inputs)
        write_json(outputs, model_file(path), record)


def save_alone(path: Path, made: Dataset | Selection | Result | Model, context: Context) -> None:
    """Outside a job, with a job's care for other files."""
    kind, keys = (made.kind, list(made.extras)) if isinstance(made, Result) else ("", [])
    require_unclaimed([path])
    if isinstance(made, Result | Selection):
        require_own_records(result_files(path, keys))
    require_own_companions(companion_kinds(path, kind, keys))
    with writing() as outputs:
        save(outputs, path, made, context)
    if maker := maker_of(kind):
        remove_own_companions(companion_kinds(path, kind, set(maker.companions) - set(keys)))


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


def load_model(path: Path) -> Model:
    from snpselect.models.model import Model

    record = read_record(model_file(path))
    if not record or record_kind(record) != "model":
        raise SnpselectError(f"{path} is not a model. Make one with `fit`.")
    model: Model = from_record(path, lambda: Model.from_json(record))
    return model
