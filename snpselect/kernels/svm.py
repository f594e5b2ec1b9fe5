"""The SVM on a distance matrix: its grids, and its cross-validation."""

from collections.abc import Sequence

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, aligned_zeros
from snpselect.kernels.duels import FIRST_TOLERANCE, TOLERANCE, Tally, cross_validate
from snpselect.kernels.smo import PROGRESS, Layout, Solution
from snpselect.kernels.vectors import LANES

_DEFAULT_C = {"linear": (0.01, 0.1, 1.0), "rbf": (1.0, 10.0)}
_C_IN_32_BITS = (1e-30, 1e30)
_DEFAULT_GAMMA_FACTORS = (0.25, 1.0)


def c_grid(given: Sequence[float], kernel: str) -> Floats:
    return np.array(sorted(set(given or _DEFAULT_C[kernel])))


def gamma_grid(given: Sequence[float], kernel: str, variance: float) -> Sequence[float | None]:
    """None stands for the linear kernel. `variance` is summed over the markers."""
    if kernel == "linear":
        return [None]
    return given or [factor / (variance or 1) for factor in _DEFAULT_GAMMA_FACTORS]


def kernel_matrix(linear: Floats, gamma: float | None, out: Floats | None = None) -> Floats:
    """`linear` is minus half the squared distance: as weights sum to zero, the linear kernel."""
    if gamma is None:
        return linear
    scaled = np.multiply(linear, np.float32(2 * gamma), out=out)
    return np.exp(scaled, out=scaled)


class Solver:
    """One-against-one SVMs for samples sorted by class. A fold of -1 is never held out."""

    def __init__(self, classes: Ints, fold_of: Ints, class_weights: Floats) -> None:
        count = len(class_weights)
        sizes = np.bincount(classes, minlength=count)
        slots = -(-sizes // LANES) * LANES
        class_start, slot_start = (
            np.concatenate([[0], np.cumsum(each)]) for each in (sizes, slots)
        )
        folds = max(int(fold_of.max()) + 1, 1)
        pair_size = folds * np.triu(slots[:, None] + slots, 1)
        pair_start = (np.cumsum(pair_size) - pair_size.ravel()).reshape(count, count)

        slot_of = (slot_start - class_start)[classes] + np.arange(len(classes))
        held = fold_of == np.arange(folds)[:, None]
        by_fold = (folds, int(slots.sum()))
        cap, held_out = aligned_zeros(by_fold), aligned_zeros(by_fold)
        cap[:, slot_of] = ~held * class_weights[classes]
        held_out[:, slot_of] = held
        self.layout = Layout(class_start, slot_start, pair_start, fold_of, cap, held_out)
        self.state = Solution(
            weight=aligned_zeros((pair_size.sum(),), float),
            gradient=aligned_zeros((pair_size.sum(),)),
            bias=np.zeros((count, count, folds)),
            violation=np.zeros((count, count, folds)),
            rise_barrier=aligned_zeros((cap.size,)),
            fall_barrier=aligned_zeros((cap.size,)),
            column_of=np.empty(slots.sum() // LANES, np.int64),
            progress=np.zeros(folds, PROGRESS),
        )
        self.tally = Tally(*aligned_zeros((2, int(slots.sum()))))

    def right_when_held_out(
        self, gram: Floats, grid: Floats, tolerance: float = FIRST_TOLERANCE
    ) -> Bools:
        """Grid × samples."""
        right = np.empty((len(grid), len(self.layout.fold_of)), bool)
        grid = grid.clip(*_C_IN_32_BITS)
        cross_validate(gram, self.layout, self.state, self.tally, grid, tolerance, right)
        return right

    def fit(self, gram: Floats, c: float) -> tuple[Floats, Floats]:
        """Each sample's weight against each class, and the bias of each class against each.

        Both are signed so that a positive sum favours the sample's own class, or the row's.
        """
        self.right_when_held_out(gram, np.array([c]), TOLERANCE)
        starts = self.layout.class_start
        count = len(self.layout.pair_start)
        weights = np.zeros((starts[-1], count))
        for a, b in zip(*np.triu_indices(count, 1), strict=True):
            own = self.state.weight[self.layout.pair_start[a, b] :]
            other = own[self.layout.slot_start[a + 1] - self.layout.slot_start[a] :]
            weights[starts[a] : starts[a + 1], b] = own[: starts[a + 1] - starts[a]]
            weights[starts[b] : starts[b + 1], a] = -other[: starts[b + 1] - starts[b]]
        bias = self.state.bias[:, :, 0]
        return weights, bias - bias.T
