"""Which transform expression values get: library sizes, and a logarithm."""

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats, SampleRows, spread
from snpselect.core.association import differs_by_class
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.core.moments import row_means, row_medians, unit_rows
from snpselect.core.settings.values import TransformSettings
from snpselect.core.view import Transform, View

# No logarithm of a count or an intensity comes near this.
HIGHEST_LOGGED = 50
GENES_INSPECTED = 2000
# Fewer are a panel, whose total says more about its genes than about the depth.
_FEWEST_GENES_OF_A_LIBRARY = 100
# Values rounded to one decimal are whole a tenth of the time.
_WHOLE_SHARE = 0.2
# Estimated counts have exact zeros, and intensities have none.
_ZERO_SHARE = 0.001
# Between deep and shallow samples; tables that are already normalised stay under this.
_UNEVEN_DEPTH = 1.25
# Between classes: more than a few changed genes can move a median.
_CLASS_DEPTH = 1.1
# The logarithm of fewer reads is biased low, and so would carry the depth.
_READS_TO_LOG = 10
# Intensities pass this, and stand this far out of their background noise. Logarithms do neither.
_UNLOGGED_VALUE = 100
_NOISE_WIDTHS = 3
# Ratios have a top this many times their median. Logarithms are far more even.
_UNLOGGED_SKEW = 5
# Between classes: the median gene's shift in standard deviations, and the share of zeros.
_CLASS_LEVEL = 0.5
_CLASS_ZEROS = 0.01
# Fewer genes may be a signature, all of which do rise together.
_FEWEST_FOR_A_LEVEL = 30


def level_follows_class(values: Floats, classes: ClassCodes) -> bool:
    """On any scale: whether most genes are higher, or more are zero, in some classes."""
    if len(values) < _FEWEST_FOR_A_LEVEL:
        return False
    levels = row_medians(unit_rows(values).T) * np.sqrt(values.shape[1])
    zeros = (values == 0).mean(axis=0)
    return differs_by_class(levels, classes, _CLASS_LEVEL) or differs_by_class(
        zeros, classes, _CLASS_ZEROS
    )


def looks_like_counts(values: Floats, classes: ClassCodes) -> bool:
    """Whether samples' values rise and fall with their depth. `values` is genes × samples."""
    present = values[~np.isnan(values)]
    if len(values) < _FEWEST_GENES_OF_A_LIBRARY or not len(present):
        return False
    if present.min() < 0 or present.max() < HIGHEST_LOGGED:
        return False
    whole = np.mean(present == present.round())
    if whole == 1:
        return True
    # Estimated counts have fractions, but unlike intensities they have zeros or whole numbers too.
    estimated = whole >= _WHOLE_SHARE or np.mean(present == 0) >= _ZERO_SHARE
    depths = log_depths(values)
    uneven = np.ptp(np.quantile(depths, [0.1, 0.9])) > np.log(_UNEVEN_DEPTH)
    return bool((estimated and uneven) or depth_follows_class(depths, classes))


def log_depths(values: Floats) -> Floats:
    """Each sample's median log ratio to the usual sample, over the better expressed genes."""
    usual = row_means(values)
    expressed = (usual >= np.median(usual)) & (usual > 0)
    ratios = row_medians(values[expressed].T / usual[expressed]) if expressed.any() else values[0]
    return np.log(np.fmax(ratios, 1e-3))


def depth_follows_class(depths: Floats, classes: ClassCodes) -> bool:
    return differs_by_class(depths, classes, np.log(_CLASS_DEPTH))


def learn_transform(dataset: Dataset, rows: SampleRows, settings: TransformSettings) -> Transform:
    """Settle `auto` from these samples alone."""
    if settings.normalize == settings.log == "none":
        return Transform()
    asked = "transform", settings.normalize, settings.log
    classes = dataset.classes_of(rows)
    return dataset.learned(
        asked, [rows, classes], lambda: _judge_transform(dataset, rows, classes, settings)
    )


def _judge_transform(
    dataset: Dataset, rows: SampleRows, classes: ClassCodes, settings: TransformSettings
) -> Transform:
    values = dataset.values(spread(dataset.n_markers, GENES_INSPECTED), rows)
    cpm = settings.normalize == "cpm" or (
        settings.normalize == "auto" and looks_like_counts(values, classes)
    )
    present = values[~np.isnan(values)]
    if cpm and (present < 0).any():
        raise SnpselectError(f"{dataset.name} has negative values, so --normalize cpm can't apply.")
    if settings.log == "none" or not len(present):
        return Transform(cpm)
    low, middle, high = np.quantile(present, [0.01, 0.5, 0.99])
    large = high > max(_UNLOGGED_VALUE, -_NOISE_WIDTHS * low)
    skewed = present.min() > 0 and high > _UNLOGGED_SKEW * middle
    unlogged = large or skewed
    if settings.log == "auto" and not (cpm or unlogged):
        return Transform(cpm)
    if present.min() < 0:  # Negative intensities show how wide the background noise is.
        return Transform(cpm, 2 * float(np.median(-present[present < 0])))
    if cpm and depth_follows_class(log_depths(values), classes):
        shallow = max(float(np.quantile(dataset.library_sizes[rows], 0.25)), 1.0)
        return Transform(cpm, max(2.0, _READS_TO_LOG * 1e6 / shallow))
    return Transform(cpm, 2.0 if cpm or present.min() == 0 else min(2.0, float(present.min())))


def read_noise(view: View, classes: ClassCodes, centre: Floats) -> tuple[Floats, Floats] | None:
    """What makes every class as noisy as the shallowest, if reads are Poisson counts."""
    if not view.transform.cpm:
        return None
    sizes = np.maximum(view.dataset.library_sizes[view.rows], 1)
    if not depth_follows_class(np.log(sizes), classes):
        return None
    per_read = np.exp(np.bincount(classes, np.log(1e6 / sizes)) / np.bincount(classes))
    by_sample = np.zeros(len(view.dataset.samples))
    by_sample[view.rows] = np.sqrt(per_read.max() - per_read)[classes]
    if not (knee := view.transform.log_knee):
        return np.sqrt(centre), by_sample
    per_million = np.maximum(knee * np.sinh((centre - np.log2(knee / 2)) * np.log(2)), 0)
    return np.sqrt(per_million / (per_million**2 + knee**2)) / np.log(2), by_sample
