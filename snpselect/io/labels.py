"""Giving a dataset its labels and groups, from wherever the settings say."""

from collections.abc import Collection
from dataclasses import replace

from snpselect.core.arrays import Texts, texts
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, suggestion
from snpselect.core.sample_columns import dependence_columns, filled_down
from snpselect.core.settings.inputs import InputSettings
from snpselect.io.batch_column import NO_BATCHES, with_batches, with_usual_batches
from snpselect.io.label_checks import as_labels, without_missing_words, without_small_classes
from snpselect.io.label_copies import without_label_copies
from snpselect.io.parents import NO_PARENTS, parents_in
from snpselect.io.sample_files import SampleFile
from snpselect.io.tables.column_names import LABEL_NAMES, find_column
from snpselect.io.tables.sheet import PREVIEW_LINES

_PARENT = "parent"
_ALIASES = {"fid": "family", "familyid": "family", "pheno": "phenotype"}


def with_labels(
    dataset: Dataset,
    labels_file: SampleFile | None,
    settings: InputSettings,
    known_markers: Collection[str] = (),
) -> Dataset:
    label_name, cells = _label_column(dataset, labels_file, settings)
    columns = dict(dataset.columns)
    for name in dependence_columns(columns):
        columns[name] = texts(filled_down(columns[name].tolist()))
    columns |= _file_columns(dataset, labels_file, settings)
    for name in dependence_columns(columns):
        columns[name] = without_missing_words(columns[name])
    dataset = replace(dataset, groups=_groups(dataset, labels_file, settings), columns=columns)
    if cells is not None:
        source = str(settings.labels or dataset.name)
        labels = as_labels(cells, settings.keep_labels, settings.min_class_size, source)
        kept = {*settings.keep_columns, *known_markers}
        dataset = replace(dataset, labels=labels, parents={})
        dataset = without_label_copies(dataset, label_name, kept)
    # New samples' parents are those of the model.
    if not known_markers:
        dataset = replace(dataset, parents=_parents(dataset, settings))
    dataset = without_small_classes(dataset, settings.min_class_size)
    return _with_batch_column(dataset, settings.batch_column or dataset.batch_column, label_name)


def _with_batch_column(dataset: Dataset, wanted: str | None, label_name: str | None) -> Dataset:
    if not wanted:
        return with_usual_batches(dataset, label_name)
    if wanted.casefold() == NO_BATCHES:
        return replace(dataset, batch_column=NO_BATCHES)
    return with_batches(dataset, wanted, column_of(dataset, wanted))


def _label_column(
    dataset: Dataset, labels_file: SampleFile | None, settings: InputSettings
) -> tuple[str | None, Texts | None]:
    """Its name, if it has one, and its cells; no cells if the dataset's labels stand."""
    if labels_file:
        return labels_file.column_for(
            dataset, "label", settings.label_column, settings.sample_column
        )
    if settings.label_column:
        return settings.label_column, column_of(dataset, settings.label_column)
    names = list(dataset.columns)
    if not len(dataset.labelled) and (at := find_column(names, LABEL_NAMES)) is not None:
        return names[at], dataset.columns[names[at]]
    return None, None


def _groups(dataset: Dataset, labels_file: SampleFile | None, settings: InputSettings) -> Texts:
    wanted = settings.group_column
    source = None
    if settings.groups:
        source = SampleFile.read(settings.groups, settings.encoding)
    elif wanted and labels_file:
        top = labels_file.rows[:PREVIEW_LINES]
        source = labels_file if any(find_column(row, [wanted]) is not None for row in top) else None
    if source:
        _, cells = source.column_for(dataset, "group", wanted, settings.sample_column)
        return without_missing_words(cells)
    return without_missing_words(column_of(dataset, wanted)) if wanted else dataset.groups


def _parents(dataset: Dataset, settings: InputSettings) -> dict[str, str]:
    wanted = settings.parent_column
    if wanted and wanted.casefold() == NO_PARENTS:
        return {}
    if not wanted and (dataset.parents or find_column(list(dataset.columns), [_PARENT]) is None):
        return dataset.parents
    name = wanted or _PARENT
    cells = column_of(dataset, name)
    return parents_in(dataset.labels, cells, name, bool(wanted), settings.keep_labels)


def _file_columns(
    dataset: Dataset, labels_file: SampleFile | None, settings: InputSettings
) -> dict[str, Texts]:
    """Those of the labels file. One of a patient or the like never hides the data's own."""
    if not labels_file:
        return {}
    found = labels_file.other_columns(dataset, settings.label_column, settings.sample_column)
    hidden = dataset.columns.keys() & dependence_columns(found)
    return {f"{name} ID" if name in hidden else name: found[name] for name in found}


def column_of(dataset: Dataset, name: str) -> Texts:
    names = list(dataset.columns)
    # The last of a name is the labels file's.
    names.reverse()
    at = find_column(names, [name, _ALIASES.get(name.lower(), name)])
    if at is None:
        raise SnpselectError(
            f"{dataset.name} has no column {name!r}. {suggestion(name, dataset.columns)}"
        )
    return dataset.columns[names[at]]
