"""What an evaluation does about batches that follow the labels, and what it says of them."""

from dataclasses import replace
from typing import Any

import numpy as np

from snpselect.core.arrays import Floats, codes_of
from snpselect.core.batches import BatchLayout, Design, cell_counts, confounded_in_words
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.messages import SnpselectError, counted, listing, remark, warn
from snpselect.popgen import families

# In samples: what the classes' overall shares count for within a batch.
_BATCH_PRIOR = 0.5


def independent_cohort(dataset: Dataset) -> Cohort:
    """Where batches are the classes' only replicates, each is one more group."""
    cohort = dataset.cohort()
    layout = dataset.layout(cohort)
    if not layout or layout.design != Design.ACROSS:
        return cohort
    everyone = np.arange(len(cohort))
    counted_batches = np.where(layout.weights > 0, layout.batches, -1 - everyone)
    leaders = families.leaders_of(cohort.groups.astype(str))
    joined = families.joined(leaders, everyone, families.leaders_of(counted_batches.astype(str)))
    return replace(cohort, groups=codes_of(joined))


def scores_from_batch(layout: BatchLayout, cohort: Cohort, priors: str) -> Floats:
    """Samples × classes: from the labels of the other samples in its batch, and nothing else."""
    others = cell_counts(cohort.classes, layout.batches)[layout.batches]
    others[np.arange(len(cohort)), cohort.classes] -= 1
    shares = cohort.sizes / len(cohort)
    return np.log((others + _BATCH_PRIOR * shares) * cohort.weights(priors))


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
    elif uncounted := int((layout.weights == 0).sum()):
        remark(
            f"{counted(uncounted, 'sample')} in a {column} of only one class: they have no part "
            "in the accuracy."
        )
