"""The Python API: each command's function and settings, and ways in and out for objects in memory.

Settings are the command's flags, as keywords (`size=96`) or as a settings object. Keywords win.
`threads` and the cluster's flags are keywords too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snpselect.catalogue import COMMANDS, command_named
from snpselect.core.dataset import Dataset
from snpselect.core.messages import Caveat
from snpselect.core.result import Result
from snpselect.core.selection import Selection, marker_list
from snpselect.core.settings.base import Settings
from snpselect.core.settings.execution import ExecutionSettings
from snpselect.core.settings.inputs import InputSettings, Kind
from snpselect.io.datasets import read_dataset
from snpselect.io.frames import (
    as_frame,
    from_frame,
    with_given_columns,
    with_given_labels,
    with_given_parents,
)
from snpselect.io.request import KnownNames
from snpselect.models.matching import known_names
from snpselect.models.model import Model
from snpselect.runtime.calls import calling, paths_of
from snpselect.runtime.command import File
from snpselect.runtime.inspection import open_any
from snpselect.runtime.session import session
from snpselect.runtime.storage import save_alone

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Made = Dataset | Selection | Result | Model


def read(
    path: File | Sequence[File],
    settings: InputSettings | None = None,
    *,
    model: Model | None = None,
    **options: Any,
) -> Dataset:
    """Any supported data file: `read("herd.bed", labels="breeds.csv")`.

    With a `model`, it is read as `predict` reads it: perhaps in part, and for nothing else.
    Several files must hold expression, or be read for a model.
    """
    with calling(InputSettings, settings, options) as (parsed, _):
        return read_dataset(paths_of(path), parsed, known_names(model) if model else KnownNames())


def dataset(
    values: Any,
    labels: Any = None,
    *,
    samples: Sequence[object] | None = None,
    markers: Sequence[object] | None = None,
    groups: Any = None,
    parents: Mapping[str, str] | None = None,
    batches: Any = None,
    columns: Mapping[str, Any] | None = None,
    kind: Kind | None = None,
    keep_labels: Sequence[str] = (),
    keep_columns: Sequence[str] | bool = (),
) -> Dataset:
    """From an array or data frame of samples × markers, with NaN for missing.

    Labels, groups, batches and each of `columns`, such as covariates, are joined by sample ID if
    they are mappings or pandas Series, and are otherwise in the order of the rows. A named column
    that is the label is left out, unless `keep_columns` names it or is True. `parents` maps
    classes to their parents.
    """
    frame = as_frame(values)
    named = markers is not None or hasattr(values, "columns")
    kept = None if keep_columns is True or not named else set(keep_columns or ())
    data = from_frame(frame.renamed(samples, markers), kind, kept)
    data = with_given_labels(data, labels, groups, keep_labels, kept)
    data = with_given_columns(data, batches, {} if columns is None else columns)
    return with_given_parents(data, parents, keep_labels) if parents else data


def load(path: File) -> Any:
    """A Selection, Model or Result that was saved, or a Dataset."""
    return open_any(Path(path), InputSettings())


def save(made: Made, path: File, *, threads: int | None = None) -> None:
    """In the format that the suffix names, whole or not at all."""
    with session(ExecutionSettings(threads=threads)) as context:
        save_alone(Path(path), made, context)


def plot(made: Selection | Result) -> Figure:
    """The figure that --plot draws."""
    from snpselect.report.plots import plot_of

    return plot_of(made)


def _declared() -> dict[str, Any]:
    names: dict[str, Any] = {}
    for command in map(command_named, COMMANDS):
        names |= command.functions()
        if command.settings is not Settings:
            names[command.settings.__name__] = command.settings
    return names


_OWN: tuple[Any, ...] = (Caveat, Dataset, InputSettings, Model, Result, Selection)
_OWN += (read, dataset, marker_list, load, save, plot)
PUBLIC = {each.__name__: each for each in _OWN} | _declared()
globals().update(PUBLIC)
