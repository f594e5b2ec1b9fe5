"""Caveats on how values are prepared, and on what else than biology could tell classes apart."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from snpselect.data.arrays import spread
from snpselect.data.association import missing_by_class
from snpselect.data.dataset import Dataset
from snpselect.data.markers import SEX_CHROMOSOMES, plain_chromosome
from snpselect.data.preparation import (
    GENES_INSPECTED,
    Transform,
    depth_follows_class,
    learn_transform,
    level_follows_class,
    log_depths,
)
from snpselect.data.selection import Selection
from snpselect.messages import remark, warn
from snpselect.settings.learning import TransformSettings

_SAMPLES_INSPECTED = 2000
# Below this share of markers, a few null alleles explain it as well as two platforms do.
_MERGED_SHARE = 0.05


def state_transform(transform: Transform, dataset: Dataset) -> None:
    if not dataset.is_genotypes:
        steps = transform.describe() or "they are, with no library sizes and no logarithm"
        remark(f"Values were taken as {steps}.")


def state_preparation(dataset: Dataset, settings: TransformSettings) -> Transform:
    """Say which transform the labelled samples give, and return it."""
    rows = dataset.labelled
    transform = learn_transform(dataset, rows, settings)
    state_transform(transform, dataset)
    if dataset.is_genotypes:
        return transform
    values = dataset.values(spread(dataset.n_markers, GENES_INSPECTED), rows)
    classes = dataset.classes_of(rows)
    if transform.cpm and depth_follows_class(log_depths(values), classes):
        warn(
            "The classes differ in sequencing depth, or in overall level. Library sizes take "
            "that out, but genes with few reads, and any batch behind it, may still show it."
        )
    elif not transform.cpm and level_follows_class(values, classes):
        warn(
            "The classes differ in their overall level, or in their share of zeros. If that is "
            "sequencing depth or a batch, so is the accuracy. Give raw counts of all genes."
        )
    return transform


def state_confounds(dataset: Dataset, selections: Sequence[Selection]) -> None:
    rows = dataset.labelled[spread(len(dataset.labelled), _SAMPLES_INSPECTED)]
    missing = np.isnan(dataset.values(spread(dataset.n_markers, GENES_INSPECTED), rows))
    uneven = missing_by_class(missing, dataset.classes_of(rows))[0].mean()
    if uneven >= _MERGED_SHARE:
        warn(
            f"About {uneven:.0%} of the markers are missing far more in some classes than in "
            "others, as when two chips are merged. Classifiers are kept from using that, but "
            "platforms can differ in their calls too."
        )
    if "chromosome" in dataset.markers.column_names:
        for selection in selections:
            chosen = np.concatenate([run.markers for run in selection.runs])
            _state_sex_linked(selection.name, dataset.markers["chromosome"].take(chosen))
        if not selections:
            _state_sex_linked(dataset.name, dataset.markers["chromosome"])


def _state_sex_linked(owner: str, chromosomes: object) -> None:
    names = pc.unique(chromosomes).to_pylist()
    if sexed := sorted(name for name in names if plain_chromosome(name) in SEX_CHROMOSOMES):
        warn(
            f"{owner} has markers on {', '.join(sexed)}, which can tell sexes or maternal lines "
            "apart in place of the classes. `qc` leaves them out."
        )
