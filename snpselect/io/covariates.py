"""Columns about samples, such as age and stage, as numbers for a learner."""

import re

import numpy as np

from snpselect.core.arrays import Floats, Texts
from snpselect.core.messages import SnpselectError, listing
from snpselect.core.sample_columns import in_one_case
from snpselect.io.label_checks import without_missing_words

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?")
_MOST_LEVELS = 30
# A column of so many different numbers is a measurement, whatever else it holds.
_MOST_CODES = 10


def covariate_features(name: str, cells: Texts) -> Floats:
    """Features × samples, with NaN for missing: its numbers, or an indicator for each level."""
    cells = np.array(in_one_case(without_missing_words(cells)), object)
    levels = sorted(set(cells) - {""})
    words = [level for level in levels if not _NUMBER.fullmatch(level)]
    if len(levels) < 2:
        raise SnpselectError(f"Covariate {name!r} is empty, or the same for every sample.")
    if not words:
        return np.array([[float(cell.replace(",", ".") or "nan") for cell in cells]])
    if len(levels) - len(words) > _MOST_CODES:
        raise SnpselectError(
            f"Covariate {name!r} holds numbers, and also {listing(words)}. Give a number, or "
            "leave the cell empty."
        )
    if len(levels) > _MOST_LEVELS:
        raise SnpselectError(
            f"Covariate {name!r} has {len(levels):,} different words, and at most {_MOST_LEVELS} "
            "can be learned from. Join some."
        )
    indicators = np.array([cells == level for level in levels], float)
    indicators[:, cells == ""] = np.nan
    return indicators[1:] if len(levels) == 2 else indicators
