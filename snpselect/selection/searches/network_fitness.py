"""The network's fitness."""

import numpy as np

from snpselect.core.arrays import Bools, ClassCodes, Floats, Ints
from snpselect.core.view import View
from snpselect.kernels.network import draw_noise, train_network
from snpselect.loci.features import Scaling
from snpselect.selection.searches.settings import SearchSettings


class NetworkFitness:
    """Cross-validated accuracy. Starting weights follow from the seed and the subset alone."""

    batch = 1

    def __init__(
        self,
        view: View,
        scaling: Scaling,
        classes: ClassCodes,
        fold_of: Ints,
        settings: SearchSettings,
        seed: int,
    ) -> None:
        self.values = scaling.dense(view)
        self.classes = classes
        self.settings = settings
        self.held_out = [fold_of == fold for fold in np.unique(fold_of)]
        self.noise = draw_noise(len(self.values), classes.max() + 1, settings.hidden, seed)

    def __call__(self, subsets: Bools) -> Floats:
        return np.array([self._right(subset) for subset in subsets]) / len(self.classes)

    def _right(self, subset: Bools) -> int:
        values = self.values[subset]
        noise = np.concatenate([self.noise[: len(subset)][subset], self.noise[len(subset) :]])
        right = 0
        for held in self.held_out:
            classes = self.classes[~held]
            network = train_network(
                values.compress(~held, axis=1),
                classes,
                np.ones(len(classes)),
                noise,
                self.settings.epochs,
                self.settings.learning_rate,
            )
            calls = network.logits(values.compress(held, axis=1)).argmax(axis=1)
            right += int((calls == self.classes[held]).sum())
        return right
