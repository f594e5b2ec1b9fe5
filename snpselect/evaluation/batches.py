"""What an evaluation does about batches that follow the labels, and what it says of them."""

from dataclasses import replace
from typing import Any

import numpy as np

from snpselect.core.arrays import Floats, codes_of
from snpselect.core.batches import BatchLayout, Design, cell_counts, confounded_in_words
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.messages import SnpselectError, counted, listing, remark, warn
from snpselect.popgen import families
from snpselect.selection.dependence import joined_by_column, with_groups

# In samples: enough of the classes' overall shares to break ties within a batch.
_BATCH_PRIOR = 0.01


def independent_cohort(dataset: Dataset) -> Cohort:
    """Where batches are the classes' only replicates, they are its groups."""
    cohort = dataset.cohort()
    layout = dataset.layout(cohort)
    if not layout or layout.design != Design.ACROSS:
        return cohort
    groups = np.where(layout.weights > 0, layout.batches, -1 - cohort.groups)
    return replace(cohort, groups=codes_of(groups))


def with_other_batches(dataset: Dataset) -> Dataset:
    """Further columns of batches that follow the labels are kept in one fold, where they can be."""
    cohort = dataset.cohort()
    leaders = given = families.leaders_of(dataset.groups[cohort.rows])
    for name, cells in dataset.other_batches.items():
        design = BatchLayout.of(cohort.classes, cells[cohort.rows]).design
        if design == Design.ACROSS:
            leaders = joined_by_column(leaders, name, cells[cohort.rows], cohort)
        elif design != Design.UNRELATED:
            warn(
                f"The labels also follow {name!r}, which may explain some of the accuracy. To "
                f"allow for it in place of {dataset.batch_column!r}, name it with --batch-column."
            )
    return dataset if leaders is given else with_groups(dataset, leaders)


def scores_from_batch(layout: BatchLayout, cohort: Cohort, priors: str) -> Floats:
    """Samples × classes: from the classes' shares of its batch, and nothing else."""
    counts = cell_counts(cohort.classes, layout.batches)[layout.batches]
    shares = cohort.sizes / len(cohort)
    return np.log((counts + _BATCH_PRIOR * shares) * cohort.weights(priors))


def batch_facts(dataset: Dataset) -> dict[str, Any] | None:
    layout = dataset.layout(dataset.cohort())
    if not layout:
        return None
    count = int(layout.batches.max()) + 1
    return {"column": dataset.batch_column, "count": count, "design": str(layout.design)}


def state_batches(dataset: Dataset, protocol: str) -> None:
    cohort = dataset.cohort()
    layout = dataset.layout(cohort)
    if not layout:
        return
    column = repr(dataset.batch_column)
    if layout.design == Design.UNRELATED:
        remark(f"The labels are not clearly related to {column}, so every call counts alike.")
        return
    if unknown := int((~layout.known).sum()):
        warn(f"{counted(unknown, 'sample')} with no {column}: they have no part in the accuracy.")
    if layout.design == Design.CONFOUNDED:
        warn(confounded_in_words(dataset.batch_column))
        return
    if layout.design == Design.ACROSS:
        if protocol == "holdout":
            raise SnpselectError(
                f"The labels follow {column}, so each has to be held out whole, which the runs' "
                "own splits did not do. Use --protocol nested."
            )
        warn(f"The labels follow {column}, so each {column} was held out whole.")
    else:
        warn(
            f"The labels follow {column}. Calls are weighted so that the classes of each "
            f"{column} count equally, and so it can't explain the accuracy."
        )
    if not layout.checked.all():
        warn(
            f"{listing(np.array(cohort.names)[~layout.checked])} can't be told from their "
            f"{column}, and have no part in the accuracy."
        )
    elif uncounted := int(((layout.weights == 0) & layout.known).sum()):
        remark(
            f"{counted(uncounted, 'sample')} in a {column} of only one class: they have no part "
            "in the accuracy."
        )
