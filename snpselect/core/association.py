"""Quick tests of whether something technical, such as depth or call rate, follows the class."""

from typing import Any

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, Floats, flagged, ratio

# In standard deviations: chance passes this once in ten thousand.
_BEYOND_CHANCE = 3.7
# One or two samples may fail at a marker by chance.
_FEWEST_TO_LACK_A_MARKER = 3
# So may a whole class, if the marker fails often in the others.
_LACKED_BY_CHANCE = 0.01
# Between classes' call rates. A smaller gap is real in large studies, but harmless.
_CALL_RATE_GAP = 0.2
# A marker that fewer lack is still worth having for the rest.
_MANY_CLASSES = 0.25


def differs_by_class(values: Floats, classes: ClassCodes, gap: float) -> bool:
    """Whether classes' means differ by `gap`, and surely, by ANOVA."""
    sizes = np.bincount(classes)
    between_freedom = np.count_nonzero(sizes) - 1
    within_freedom = len(values) - between_freedom - 1
    if min(between_freedom, within_freedom) < 1:
        return False
    means = ratio(np.bincount(classes, values), sizes)
    if np.ptp(means[sizes > 0]) < gap:
        return False
    between = sizes @ (means - values.mean()) ** 2 / between_freedom
    within = ((values - means[classes]) ** 2).sum() / within_freedom
    f = between / max(within, 1e-12)
    return bool(f_deviate(f, between_freedom, within_freedom) > _BEYOND_CHANCE)


def f_deviate(f: Any, between_freedom: Any, within_freedom: Any) -> Floats:
    """The normal deviate of an F ratio, in Paulson's approximation."""
    root = np.cbrt(f)
    a = 2 / (9 * between_freedom)
    b = 2 / (9 * within_freedom)
    return np.asarray(((1 - b) * root - (1 - a)) / np.sqrt(a + b * root**2))


def chi_square_deviate(squares: Any, freedom: int) -> Floats:
    """The normal deviate of a chi-square, in Wilson and Hilferty's approximation."""
    a = 2 / (9 * freedom)
    return np.asarray((np.cbrt(squares / freedom) - (1 - a)) / np.sqrt(a))


def missing_by_class(missing: Bools, classes: ClassCodes) -> tuple[Bools, Bools]:
    """By marker: whether its failures follow the class, and whether many classes lack it too.

    `missing` is markers × samples.
    """
    sizes = np.bincount(classes)
    if len(sizes) < 2:
        return np.zeros(len(missing), bool), np.zeros(len(missing), bool)
    markers, samples = flagged(missing)
    cells = markers * len(sizes) + classes[samples]
    absent = np.bincount(cells, minlength=len(missing) * len(sizes)).reshape(-1, len(sizes))
    rates = absent / sizes
    overall = absent.sum(axis=1, keepdims=True) / len(classes)

    # The G-test errs in small classes where many calls fail, and Pearson's where few do.
    g = absent * np.log(ratio(rates, overall, 1) + 1e-30)
    g += (sizes - absent) * np.log(ratio(1 - rates, 1 - overall, 1) + 1e-30)
    pearson = ratio(sizes * (rates - overall) ** 2, overall * (1 - overall))
    squares = np.minimum(2 * g.sum(axis=1), pearson.sum(axis=1))
    sure = chi_square_deviate(squares, len(sizes) - 1) > _BEYOND_CHANCE

    wholly = (absent == sizes) & (sizes >= _FEWEST_TO_LACK_A_MARKER)
    in_those = wholly @ sizes
    elsewhere = ratio(absent.sum(axis=1) - in_those, len(classes) - in_those)
    log_chance = wholly.sum(axis=1) * np.log(len(sizes)) + in_those * np.log(elsewhere + 1e-30)
    lacking = log_chance < np.log(_LACKED_BY_CHANCE)
    uneven = (sure | lacking) & (np.ptp(rates, axis=1) >= _CALL_RATE_GAP)
    return uneven, uneven & ((rates >= 0.5).mean(axis=1) >= _MANY_CLASSES)
