"""A function per command, on objects in memory.

Settings are the command's flags, as keywords (`size=96`) or as a settings object, which type
checkers can see into. Keywords win. `threads` and the cluster's flags are keywords too.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from snpselect.classify.model import Model
from snpselect.data.arrays import texts
from snpselect.data.dataset import Dataset
from snpselect.data.markers import marker_table
from snpselect.data.result import Result
from snpselect.data.sample_columns import dependence_columns
from snpselect.data.selection import Run, Selection
from snpselect.evaluation import compare as _compare
from snpselect.evaluation import evaluate as _evaluate
from snpselect.evaluation import fit as _fit
from snpselect.evaluation import pca as _pca
from snpselect.evaluation import predict as _predict
from snpselect.evaluation import sample_qc
from snpselect.formats.datasets import read_dataset
from snpselect.formats.files import check_outputs, writing
from snpselect.formats.label_checks import as_labels, without_missing_words, without_small_classes
from snpselect.formats.label_copies import without_label_copies
from snpselect.formats.readers.arrays import from_array
from snpselect.formats.readers.frames import as_frame
from snpselect.formats.tables.sheet import clean
from snpselect.messages import Caveat, SnpselectError, collecting
from snpselect.pipeline import storage
from snpselect.pipeline.config import load_config
from snpselect.pipeline.inspection import open_any
from snpselect.pipeline.options import take
from snpselect.pipeline.reruns import run_config
from snpselect.pipeline.session import session
from snpselect.pipeline.starter import copy_starter
from snpselect.report.contents import require_own_report
from snpselect.report.summaries import summarise
from snpselect.report.terminal import show
from snpselect.settings.analyses import (
    CompareSettings,
    EvaluateSettings,
    ExportSettings,
    FitSettings,
    PcaSettings,
    PredictSettings,
)
from snpselect.settings.base import Settings
from snpselect.settings.context import Context
from snpselect.settings.execution import ExecutionSettings
from snpselect.settings.inputs import InputSettings, Kind
from snpselect.settings.steps import (
    MARKER_LIST_FIELDS,
    STEP_SETTINGS,
    BboSettings,
    CutoffSettings,
    FfsSettings,
    GaSettings,
    PanelSettings,
    QcSettings,
    RankSettings,
)
from snpselect.steps.execute import apply_step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "BboSettings",
    "Caveat",
    "CompareSettings",
    "CutoffSettings",
    "Dataset",
    "EvaluateSettings",
    "ExportSettings",
    "FfsSettings",
    "FitSettings",
    "GaSettings",
    "InputSettings",
    "Model",
    "PanelSettings",
    "PcaSettings",
    "PredictSettings",
    "QcSettings",
    "RankSettings",
    "Result",
    "Selection",
    "bbo",
    "check_samples",
    "compare",
    "convert",
    "cutoff",
    "dataset",
    "evaluate",
    "export",
    "ffs",
    "fit",
    "ga",
    "info",
    "init",
    "load",
    "marker_list",
    "panel",
    "pca",
    "plot",
    "predict",
    "qc",
    "rank",
    "read",
    "run",
    "save",
    "write_report",
]

File = str | PathLike[str]
Made = Dataset | Selection | Result | Model
Chosen = TypeVar("Chosen", bound=Settings)
Source = TypeVar("Source", bound=Selection | None)


@contextmanager
def _call(
    model: type[Chosen], settings: Chosen | None, options: dict[str, Any]
) -> Iterator[tuple[Chosen, Context]]:
    execution = ExecutionSettings.parse(take(options, ExecutionSettings.model_fields))
    parsed = model.parse((settings.given() if settings else {}) | options)
    with session(execution) as context:
        yield parsed, context


def _step(
    step: str,
    data: Dataset | None,
    sources: Sequence[Selection | None],
    settings: Settings | None,
    options: dict[str, Any],
) -> Selection:
    run = options.pop("run", None)
    recorded = [key for key in MARKER_LIST_FIELDS if isinstance(options.get(key), Selection)]
    lists = take(options, recorded) if step == "panel" else {}
    with _call(STEP_SETTINGS[step], settings, options) as (parsed, context):
        upstream = list(filter(None, sources))
        return apply_step(step, data, upstream, parsed, replace(context, only_run=run), lists)


def _chosen_run(source: Source, options: dict[str, Any]) -> Source:
    """As --run does for a command that is not a step."""
    run = options.pop("run", None)
    return source if source is None or run is None else source.only(run)


def read(path: File, settings: InputSettings | None = None, **options: Any) -> Dataset:
    """Any supported data file: `read("herd.bed", labels="breeds.csv")`."""
    with _call(InputSettings, settings, options) as (parsed, _):
        return read_dataset(Path(path), parsed)


def dataset(
    values: Any,
    labels: Any = None,
    *,
    samples: Sequence[object] | None = None,
    markers: Sequence[object] | None = None,
    groups: Any = None,
    kind: Kind | None = None,
    keep_labels: Sequence[str] = (),
    keep_columns: Sequence[str] | bool = (),
) -> Dataset:
    """From an array or data frame of samples × markers, with NaN for missing.

    Labels and groups that are mappings or pandas Series are joined by sample ID; others are in
    the order of the rows. A named column that is the label is left out, unless `keep_columns`
    names it or is True.
    """
    array, own_samples, own_markers = as_frame(values)
    rows = len(array)
    row_names = own_samples if samples is None else samples
    column_names = own_markers if markers is None else markers
    if (len(row_names), len(column_names)) != array.shape:
        raise SnpselectError(
            f"{len(row_names)} samples and {len(column_names)} markers are named, for values of "
            f"shape {array.shape}."
        )
    named = markers is not None or hasattr(values, "columns")
    names = list(map(str, column_names))
    tied = dependence_columns(names) if named and keep_columns is not True else []
    aside = {name: names.index(name) for name in tied if name not in (keep_columns or ())}  # type: ignore[operator]
    columns = {name: map(_cell, array[:, at]) for name, at in aside.items()}
    if aside:
        array = np.delete(array, list(aside.values()), axis=1)
        names = np.delete(np.array(names, object), list(aside.values())).tolist()
    data = from_array(array, map(str, row_names), names, kind, columns=columns)

    def column(given: Any) -> np.ndarray:
        if hasattr(given, "items"):
            by_id = {clean(str(sample)): value for sample, value in given.items()}
            given = [by_id.get(sample) for sample in data.samples]
        if given is not None and len(given) != rows:
            raise SnpselectError(f"{len(given)} labels or groups were given for {rows} samples.")
        absent = ("None", "nan", "<NA>")
        return (
            data.labels
            if given is None
            else texts(
                "" if not isinstance(each, str) and str(each) in absent else clean(str(each))
                for each in given
            )
        )

    with collecting() as caveats:
        given = as_labels(column(labels), keep_labels, 1, "the labels")
        data = replace(data, labels=given, groups=without_missing_words(column(groups)))
        if keep_columns is not True and named:
            name = getattr(labels, "name", None)
            name = name if isinstance(name, str) else None
            data = without_label_copies(data, name, set(keep_columns or ()))
        data = without_small_classes(data, 1)
    return replace(data, caveats=caveats.ordered())


def _cell(number: float) -> str:
    return "" if np.isnan(number) else f"{number:.15g}"


def marker_list(markers: Sequence[str]) -> Selection:
    """A selection with no recipe."""
    names = list(dict.fromkeys(markers))
    return Selection(
        marker_table(names),
        (Run(1, np.arange(len(names)), np.full(len(names), np.nan)),),
        name="the list",
    )


def load(path: File) -> Any:
    """A Selection, Model or Result that was saved, or a Dataset."""
    return open_any(Path(path), InputSettings())


def save(made: Made, path: File, *, threads: int | None = None) -> None:
    """In the format that the suffix names, whole or not at all."""
    with session(ExecutionSettings(threads=threads)) as context:
        storage.save_alone(Path(path), made, context)


def convert(
    path: File, output: File, settings: InputSettings | None = None, **options: Any
) -> None:
    """`read`, then `save` as Parquet."""
    if not isinstance(path, str | PathLike):
        raise SnpselectError("convert takes a file's path. For data in memory, use save.")
    check_outputs([storage.data_file(Path(output))], [Path(path)])
    save(read(path, settings, **options), output, threads=options.get("threads"))


def info(made: Made | File) -> str:
    """What it holds, and how it was made."""
    import io

    text = io.StringIO()
    summary = summarise(load(made) if isinstance(made, str | PathLike) else made, details=True)
    show([str(part) if isinstance(part, Caveat) else part for part in summary], text)
    return text.getvalue()


def qc(
    data: Dataset,
    source: Selection | None = None,
    settings: QcSettings | None = None,
    **options: Any,
) -> Selection:
    """Keep markers by call rate, frequency, linkage and chromosome."""
    return _step("qc", data, [source], settings, options)


def check_samples(data: Dataset, settings: QcSettings | None = None, **options: Any) -> Result:
    """The sample table of `qc`: call rates, duplicates, relatives and likely mislabels."""
    with _call(QcSettings, settings, options) as (parsed, context):
        return sample_qc.check_samples(data, parsed, context)


def rank(
    data: Dataset,
    source: Selection | None = None,
    settings: RankSettings | None = None,
    **options: Any,
) -> Selection:
    """Score markers one by one, best first."""
    return _step("rank", data, [source], settings, options)


def cutoff(source: Selection, settings: CutoffSettings | None = None, **options: Any) -> Selection:
    """Keep the head of a ranking."""
    return _step("cutoff", None, [source], settings, options)


def ga(
    data: Dataset,
    source: Selection | None = None,
    settings: GaSettings | None = None,
    **options: Any,
) -> Selection:
    """Search for a subset with a genetic algorithm."""
    return _step("ga", data, [source], settings, options)


def bbo(
    data: Dataset,
    source: Selection | None = None,
    settings: BboSettings | None = None,
    **options: Any,
) -> Selection:
    """Search for a subset by biogeography-based optimisation."""
    return _step("bbo", data, [source], settings, options)


def ffs(*sources: Selection, settings: FfsSettings | None = None, **options: Any) -> Selection:
    """Keep the markers that most runs chose."""
    if not sources:
        raise SnpselectError("ffs needs at least one selection.")
    return _step("ffs", None, sources, settings, options)


def panel(
    data: Dataset,
    source: Selection | None = None,
    settings: PanelSettings | None = None,
    **options: Any,
) -> Selection:
    """Choose a panel, best marker first. `include` and `exclude` are names, or a Selection."""
    return _step("panel", data, [source], settings, options)


def evaluate(
    data: Dataset,
    source: Selection | None = None,
    settings: EvaluateSettings | None = None,
    **options: Any,
) -> Result:
    """A selection's accuracy; by default nested, by replaying its recipe in each fold."""
    with _call(EvaluateSettings, settings, options) as (parsed, context):
        return _evaluate.evaluate(data, source, parsed, context)


def compare(
    data: Dataset,
    sources: Mapping[str, Selection],
    settings: CompareSettings | None = None,
    **options: Any,
) -> Result:
    """Several recipes, by name, on the same folds."""
    with _call(CompareSettings, settings, options) as (parsed, context):
        return _compare.compare(data, sources, parsed, context)


def pca(
    data: Dataset,
    source: Selection | None = None,
    settings: PcaSettings | None = None,
    **options: Any,
) -> Result:
    """Principal components of all markers, and of the selected ones."""
    source = _chosen_run(source, options)
    with _call(PcaSettings, settings, options) as (parsed, context):
        return _pca.pca(data, source, parsed, context)


def fit(
    data: Dataset, source: Selection, settings: FitSettings | None = None, **options: Any
) -> Model:
    """The final, calibrated classifier."""
    source = _chosen_run(source, options)
    with _call(FitSettings, settings, options) as (parsed, context):
        return _fit.fit(data, source, parsed, context)


def predict(
    data: Dataset, model: Model, settings: PredictSettings | None = None, **options: Any
) -> Result:
    """Calls for new samples; where they have labels, the model's score is in `extras`."""
    with _call(PredictSettings, settings, options) as (parsed, _):
        return _predict.predict(data, model, parsed)


def export(
    data: Dataset,
    source: Selection,
    output: File,
    settings: ExportSettings | None = None,
    **options: Any,
) -> None:
    """Write a panel in another tool's format."""
    source = _chosen_run(source, options)
    with (
        _call(ExportSettings, settings, options) as (parsed, context),
        writing([Path(data.name), Path(source.name)]) as outputs,
    ):
        storage.require_own_export(Path(output), parsed)
        storage.export(outputs, Path(output), data, source, parsed, context)


def plot(made: Selection | Result) -> "Figure":
    """The figure that --plot draws."""
    from snpselect.report.plots import plot_of

    return plot_of(made)


def write_report(
    folder: File, output: File | None = None, *, plots: File | None = None, plot_format: str = "png"
) -> Path:
    """`report`: write one HTML page on the results in `folder`, and return its path."""
    from snpselect.report import page

    path = Path(output or Path(folder) / "report.html")
    if output is None:
        require_own_report(path)
    page.write_report(Path(folder), path, Path(plots) if plots else None, plot_format)
    return path


def run(
    config: File, overrides: Sequence[str] = (), *, dry_run: bool = False, **options: Any
) -> dict[str, str]:
    """Run a YAML config. `overrides` are as for --set; keywords are top-level keys."""
    return run_config(load_config(Path(config), overrides, options), dry_run)


def init(folder: File) -> list[Path]:
    """Copy the sample data, configs and examples into `folder`."""
    return copy_starter(Path(folder))
