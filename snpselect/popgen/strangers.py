"""Allele frequencies of classes that a model never saw, as far as the known ones imply them."""

from typing import Any, NamedTuple

import numpy as np

from snpselect.core.arrays import Floats, Ints
from snpselect.popgen.blends import nearest_blends
from snpselect.popgen.noise import MOST_INBRED
from snpselect.popgen.pedigrees import Pedigrees, pedigrees_of, purebreds

# The shares of a known class's own drift that its sisters have too.
_SHARED_DRIFT = np.array([0.0, 0.5, 0.8])
# The priors of a stranger that is near no class, of sisters, and of those between two classes.
_SHARES = (0.25, 0.5, 0.25)
# A stranger may have drifted more or less than the known classes have.
_DRIFT_SCALES = np.array([0.4, 1.0, 2.0])
# Any more, and a stranger between two classes would be an inbred line of their cross.
_MOST_DRIFT_BETWEEN = 0.3
_BLEND_ROUNDS = 30


class Hypotheses(NamedTuple):
    """Samples × strangers."""

    # Rows among the classes' frequencies, followed by the strangers'.
    pedigrees: Pedigrees
    inbreeding: Floats
    log_priors: Floats


class Strangers:
    """A stranger's drift from the frequencies expected of it shows as a lack of heterozygotes."""

    def __init__(self, frequencies: Floats, inbreeding: Floats, priors: Floats) -> None:
        """From the known classes' frequencies (classes × markers), inbreeding and priors."""
        mean = frequencies.mean(axis=0)
        centred = frequencies - mean
        blends = nearest_blends(centred @ centred.T, _BLEND_ROUNDS) @ frequencies
        sisters = (shared * frequencies + (1 - shared) * blends for shared in _SHARED_DRIFT)
        # The one that is near no class comes first.
        self.frequencies = np.vstack([mean, *sisters])
        squares = (frequencies - blends) ** 2
        self._own_drift = squares.sum(axis=1) / (blends * (1 - blends) + squares / 2).sum(axis=1)
        self._overall_drift = frequencies.var(axis=0).sum() / (mean * (1 - mean)).sum()
        self._inbreeding = inbreeding
        self._priors = priors

    def near(self, listed: Ints) -> Hypotheses:
        """Those that might pass for these classes (samples × some classes)."""
        classes = len(self._priors)
        unrelated = np.full((len(listed), 1), classes)
        outbred = 1 - self._inbreeding
        # Each: pedigrees, drift, the share of heterozygotes kept otherwise, and prior.
        sorts: list[tuple[Any, ...]] = [
            (purebreds(unrelated), self._overall_drift, outbred.mean(), _SHARES[0])
        ]
        for number, shared in enumerate(_SHARED_DRIFT, 1):
            drift = self._own_drift[listed] * (1 - shared**2)
            prior = self._priors[listed] * _SHARES[1] / len(_SHARED_DRIFT)
            sorts.append((purebreds(1 + number * classes + listed), drift, outbred[listed], prior))
        a, b = listed[:, np.triu_indices(listed.shape[1], 1)].transpose(1, 0, 2)
        prior = 2 * self._priors[a] * self._priors[b] / (1 - self._priors @ self._priors)
        drift = np.minimum((self._own_drift[a] + self._own_drift[b]) / 2, _MOST_DRIFT_BETWEEN)
        kept = (outbred[a] + outbred[b]) / 2
        # Between inbred classes, it could not be told from a line that was bred from their cross.
        sorts.append((pedigrees_of(a, b, a, b), drift, kept, prior * kept * _SHARES[2]))

        parts = [_at_scale(scale, *sort) for sort in sorts for scale in _DRIFT_SCALES]
        return Hypotheses(*map(np.hstack, zip(*parts, strict=True)))


def _at_scale(
    scale: float, pedigrees: Pedigrees, drift: Any, outbred: Any, prior: Any
) -> Hypotheses:
    shape = pedigrees.shape[:2]
    inbreeding = np.minimum(1 - outbred * (1 - scale * drift), MOST_INBRED)
    log_prior = np.log(prior / len(_DRIFT_SCALES))
    return Hypotheses(pedigrees, np.full(shape, inbreeding), np.full(shape, log_prior))
