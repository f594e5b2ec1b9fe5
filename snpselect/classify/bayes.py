"""The `bayes` classifier: genotype likelihoods from shrunk allele frequencies."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.classify.engine import Lesson, Plain, arrays_from_json, arrays_to_json
from snpselect.data.arrays import Floats, Ints
from snpselect.data.counts import score_counts
from snpselect.data.frequencies import FrequencyPrior
from snpselect.data.preparation import View
from snpselect.messages import SnpselectError


@dataclass(frozen=True, eq=False)
class Bayes:
    # Classes × markers, of the `alt` allele.
    frequencies: Floats
    # By class, and by marker.
    inbreeding: Floats
    marker_inbreeding: Floats
    log_priors: Floats

    @classmethod
    def train(cls, lesson: Lesson) -> Self:
        dataset, cohort = lesson.view.dataset, lesson.cohort
        if not dataset.is_genotypes:
            raise SnpselectError(
                f"{dataset.name} holds expression values, and bayes needs genotypes. "
                "Try --classifier logistic."
            )
        prior = FrequencyPrior.of(dataset, cohort)

        def learn(counts: Ints, _: object) -> Floats:
            return np.vstack([prior.frequencies(counts), prior.marker_inbreeding(counts)])

        [learned] = score_counts(dataset, [cohort], lesson.view.markers, learn, lesson.context)
        priors = lesson.class_weights * cohort.sizes / len(cohort)
        return cls(learned[:-1], prior.inbreeding, learned[-1], np.log(priors))

    def genotype_probabilities(self, part: slice = slice(None)) -> Floats:
        """Dosage × classes × markers: Hardy-Weinberg's, less heterozygotes lost to inbreeding."""
        alt = self.frequencies[:, part]
        mixed = (
            2
            * alt
            * (1 - alt)
            * (1 - self.inbreeding[:, None])
            * (1 - self.marker_inbreeding[part])
        )
        return np.array([1 - alt - mixed / 2, mixed, alt - mixed / 2])

    def scores(self, view: View) -> Floats:
        """Log-likelihoods; a missing call adds nothing."""
        totals = np.tile(self.log_priors, (len(view.rows), 1))
        for part in view.blocks():
            logs = np.log(self.genotype_probabilities(part))
            totals += sum_by_dosage(view.dataset.dosages(view.markers[part], view.rows), logs)
        return totals

    def to_json(self) -> Plain:
        return arrays_to_json(**vars(self))

    @classmethod
    def from_json(cls, stored: Plain) -> Self:
        return cls(
            *arrays_from_json(
                stored, "frequencies", "inbreeding", "marker_inbreeding", "log_priors"
            )
        )


def sum_by_dosage(dosages: Ints, terms: Floats) -> Floats:
    """Samples × classes: the sum over called markers of `terms[dosage, class, marker]`."""
    return np.asarray(
        sum(terms[dosage] @ (dosages == dosage).astype(terms.dtype) for dosage in range(3))
    ).T
