"""Giving a dataset its labels and groups, from wherever the settings say."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from snpselect.data.arrays import Texts
from snpselect.data.dataset import Dataset
from snpselect.formats.sample_files import SampleFile
from snpselect.formats.tables.column_names import LABEL_NAMES
from snpselect.formats.tables.sheet import PREVIEW_LINES, find_column
from snpselect.messages import SnpselectError, counted, listing, notice, suggestion
from snpselect.settings.inputs import InputSettings

_ALIASES = {"fid": "family", "familyid": "family", "pheno": "phenotype"}


def with_labels(
    dataset: Dataset, labels_file: SampleFile | None, settings: InputSettings
) -> Dataset:
    labels, groups = dataset.labels, dataset.groups
    if labels_file:
        labels = labels_file.column_for(
            dataset, "label", settings.label_column, settings.sample_column
        )
    elif settings.label_column:
        labels = _own_column(dataset, settings.label_column)
    elif (
        not len(dataset.labelled)
        and (at := find_column(list(dataset.columns), LABEL_NAMES)) is not None
    ):
        labels = list(dataset.columns.values())[at]

    in_labels_file = (
        labels_file
        and settings.group_column
        and any(
            find_column(row, [settings.group_column]) is not None
            for row in labels_file.rows[:PREVIEW_LINES]
        )
    )
    if (
        groups_file := SampleFile.read(settings.groups)
        if settings.groups
        else labels_file
        if in_labels_file
        else None
    ):
        groups = groups_file.column_for(
            dataset, "group", settings.group_column, settings.sample_column
        )
    elif settings.group_column:
        groups = _own_column(dataset, settings.group_column)
    return checked_labels(
        replace(dataset, labels=labels, groups=groups),
        settings.min_class_size,
        str(settings.labels or dataset.name),
    )


def _own_column(dataset: Dataset, name: str) -> Texts:
    names = list(dataset.columns)
    at = find_column(names, [name, _ALIASES.get(name.lower(), name)])
    if at is None:
        raise SnpselectError(f"{dataset.name} has no column {name!r}. {suggestion(name, names)}")
    return dataset.columns[names[at]]


def checked_labels(dataset: Dataset, min_class_size: int, source: str) -> Dataset:
    spellings = defaultdict(list)
    for label in dict.fromkeys(dataset.labels):
        spellings[label.casefold()].append(label)
    for variants in spellings.values():
        if len(variants) > 1:
            raise SnpselectError(
                f"{source}: labels {listing(variants)} differ only by case. "
                "Spell each class one way."
            )
    if len(dataset.labelled) and len(blank := dataset.samples[dataset.labels == ""]):
        notice(
            f"{counted(len(blank), 'sample')} with no label ({listing(blank, 3)}): "
            "no part in selecting, fitting or scoring."
        )
    cohort = dataset.cohort()
    small = cohort.sizes < min_class_size
    if not small.any():
        return dataset
    notice(
        f"Classes under {min_class_size} samples are left out: "
        f"{listing(np.array(cohort.names)[small], 20)}."
    )
    return replace(
        dataset.restricted_to(cohort.rows[~small[cohort.classes]]), labels_as_given=dataset.labels
    )
