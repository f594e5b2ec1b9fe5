"""Classes that are themselves a cross of other classes, such as a line of F1 sows."""

import numpy as np

from snpselect.core.arrays import ClassCodes, log_sum_exp
from snpselect.popgen.origins import Origins
from snpselect.popgen.pedigrees import Hybrids, in_order


def hybrids_among(origins: Origins, classes: ClassCodes, known: int) -> Hybrids:
    """Those of which most members fit one cross of other `known` classes better than their own.

    A class's frequencies can't show that its members are all heterozygous, so they would be
    taken for that cross.
    """
    crosses = in_order(origins.likeliest_crosses())
    of_others = ((crosses != classes[:, None]) & (crosses < known)).all(axis=1)
    crossed = of_others & (origins.crosses.max(axis=1) > log_sum_exp(origins.pure))
    found, counts = np.unique(
        np.column_stack([classes, crosses])[crossed], axis=0, return_counts=True
    )
    return np.asarray(found[2 * counts > np.bincount(classes)[found[:, 0]]])
