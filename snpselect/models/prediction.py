"""From new samples to what `predict` says of each: its judgement, status and verdict."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Array, Ints
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, remark
from snpselect.io.prevalence import prevalence_of
from snpselect.models.adjustment import cohorts_in, judge_adjusted
from snpselect.models.judgement import Judgement, judge
from snpselect.models.model import Model
from snpselect.models.new_samples import NewSamples
from snpselect.models.settings import PredictSettings
from snpselect.models.statuses import (
    NO_CLAIM,
    claims_of,
    parent_claims_of,
    parent_verdicts_on,
    statuses_of,
    verdicts_on,
)
from snpselect.popgen.pedigrees import Pedigrees


class Prediction(NamedTuple):
    new: NewSamples
    # With the priors that were used.
    model: Model
    judgement: Judgement
    statuses: Array
    # What the labels claim: a class or a cross, and a parent.
    claims: Pedigrees
    parent_claims: Ints
    # Whether the priors are the user's, under which a rare class may rightly go uncalled.
    reweighted: bool

    @classmethod
    def of(
        cls, dataset: Dataset, model: Model, settings: PredictSettings, context: Context
    ) -> Self:
        classes = model.classifier.classes
        given = settings.prevalence
        prevalence = None if given is None else prevalence_of(given, classes)
        if settings.adjust == "cohort" and dataset.loci.inherited:
            raise SnpselectError(f"{dataset.name} holds genotypes, and --adjust is for expression.")
        batches = dataset.batch_rows()
        new = NewSamples.of(dataset, model, settings, batches)
        claims = claims_of(dataset.labels, model)
        if settings.adjust == "cohort":
            cohorts = cohorts_in(dataset)
            rate = settings.min_call_rate
            judgement = judge_adjusted(new.view, model, cohorts, prevalence, rate, context)
        else:
            judgement = judge(new.view, model, settings.cross_prior, claims, context)
        best = judgement.if_purebred.argmax(axis=1)
        if prevalence is not None:
            judgement = judgement.reweighted(prevalence / model.class_priors)
            model = replace(model, class_priors=prevalence)
            shares = (
                f"{share:.1%} {name}" for name, share in zip(classes, prevalence, strict=True)
            )
            remark(f"Probabilities are for a prevalence of {', '.join(shares)}.")
        statuses = statuses_of(judgement, model.parents, settings)
        new.require_same_coding(model, best, statuses == "low_call_rate")
        of_parents = parent_claims_of(dataset.labels, model)
        return cls(new, model, judgement, statuses, claims, of_parents, prevalence is not None)

    def verdicts(self, settings: PredictSettings) -> Array:
        given = self.judgement, self.statuses, self.model, settings
        verdicts = verdicts_on(self.claims, *given)
        if not self.model.parents:
            return verdicts
        by_parent = parent_verdicts_on(self.parent_claims, *given)
        return np.where(self.parent_claims == NO_CLAIM, verdicts, by_parent)
