"""Caveats on what else than biology could tell classes apart."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from snpselect.core.arrays import spread
from snpselect.core.association import missing_by_class
from snpselect.core.dataset import Dataset
from snpselect.core.markers import SEX_CHROMOSOMES, plain_chromosome
from snpselect.core.messages import warn
from snpselect.core.selection import Selection
from snpselect.core.view import View

_SAMPLES_INSPECTED = 2000
_MARKERS_INSPECTED = 2000
# Below this share of markers, a few null alleles explain it as well as two platforms do.
_MERGED_SHARE = 0.05


def state_confounds(dataset: Dataset, selections: Sequence[Selection]) -> None:
    rows = dataset.labelled[spread(len(dataset.labelled), _SAMPLES_INSPECTED)]
    missing = View(dataset, spread(dataset.n_markers, _MARKERS_INSPECTED), rows).missing()
    uneven = missing_by_class(missing, dataset.classes_of(rows))[0].mean()
    if uneven >= _MERGED_SHARE:
        warn(
            f"About {uneven:.0%} of the markers are missing far more in some classes than in "
            "others, as when two chips are merged. Classifiers are kept from using that, but "
            "platforms can differ in their calls too."
        )
    if shifted := dataset.loci.ladders(dataset, dataset.cohort()):
        warn(
            f"{shifted}. If they were sized in different labs, bring them to one ladder: "
            "until then, the accuracy is that of telling the labs apart."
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
