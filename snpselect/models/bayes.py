"""`bayes`: each class's likelihood under the locus type's model of inheritance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, cast

from pydantic import Field

from snpselect.core.settings.base import Settings
from snpselect.core.settings.values import HIGHEST_ERROR_RATE, USUAL_ERROR_RATE
from snpselect.models.classifier import Classifier, StoredShape, TrainingSet

if TYPE_CHECKING:
    from snpselect.core.arrays import Bools, Floats
    from snpselect.core.locus_type import Likelihoods
    from snpselect.core.stored import Plain, Section
    from snpselect.core.view import View


class BayesSettings(Settings):
    error_rate: float = Field(
        default=USUAL_ERROR_RATE,
        ge=0,
        le=HIGHEST_ERROR_RATE,
        description="Genotypes: the share of SNP calls that are expected to be wrong.",
    )


@dataclass(frozen=True, eq=False)
class Bayes(Classifier):
    settings = BayesSettings
    wording = "an allele-frequency Bayes classifier"
    holds_sample_values = False
    weighs_families = True
    takes_loci = True
    gives_log_odds = True
    leaves_one_out = True

    likelihoods: Likelihoods

    @classmethod
    def train(cls, training: TrainingSet) -> Self:
        dataset = training.view.dataset
        dataset.loci.require_alleles(dataset, "bayes", "Try --classifier logistic.")
        return cls(cast("Likelihoods", training.profile()))

    @classmethod
    def left_out(cls, training: TrainingSet, tested: Bools) -> Floats:
        import numpy as np

        view, cohort, settings, context = training
        profile = cast("type[Likelihoods]", view.dataset.loci.profile)
        learners = view.dataset.cohort(cohort.rows[~tested])
        log_priors = np.log(learners.priors(settings.priors))
        return profile.left_out(view, cohort, tested, settings.error_rate, context) + log_priors

    def scores(self, view: View) -> Floats:
        return self.likelihoods.log_likelihoods(view)

    def to_json(self) -> Plain:
        return self.likelihoods.to_json()

    @classmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self:
        stored.require("frequencies", shape.loci.inherited, "those of genotypes")
        profile = shape.loci.profile.from_json(stored, shape.classes, shape.markers)
        return cls(cast("Likelihoods", profile))
