"""Judging samples whose genotypes are known only from a few reads."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from snpselect.core.arrays import Floats, Ints, softmax
from snpselect.core.reads import PHRED, genotype_likelihoods
from snpselect.core.view import View
from snpselect.loci.biallelic.packing import MISSING, dosages_of, pack
from snpselect.models.assigner import Assigner
from snpselect.models.bayes import Bayes
from snpselect.models.calibration import Calibration
from snpselect.popgen.likelihoods import genotype_posteriors, read_deficit, read_log_likelihoods

if TYPE_CHECKING:
    from snpselect.loci.biallelic.profile import GenotypeProfile

_DRAWS = 50


class ClassFit(NamedTuple):
    # Samples × classes.
    scores: Floats
    probabilities: Floats
    # By sample, in its likeliest class.
    atypicality: Floats


def judge_reads(batch: View, model: Assigner, calibration: Calibration) -> ClassFit:
    dosages = dosages_of(batch.dataset, batch.markers, batch.rows)
    reads = genotype_likelihoods(batch.dataset.memo[PHRED][:, batch.rows], dosages)
    profile = cast("GenotypeProfile", model.profile)
    by_genotype = np.exp(profile.log_probabilities())
    scores = read_log_likelihoods(reads, by_genotype) + profile.log_priors
    if isinstance(model.classifier.engine, Bayes):
        probabilities = calibration.probabilities(scores)
    else:
        drawn = [
            _drawn_scores(batch, model, at, reads[..., at : at + 1], dosages[:, at], scores[at])
            for at in range(len(batch.rows))
        ]
        scores = np.array([each.mean(axis=0) for each in drawn])
        probabilities = np.array([calibration.probabilities(each).mean(axis=0) for each in drawn])
    return ClassFit(
        scores, probabilities, read_deficit(reads, by_genotype, probabilities.argmax(axis=1))
    )


def _drawn_scores(
    batch: View, model: Assigner, at: int, reads: Floats, calls: Ints, class_logs: Floats
) -> Floats:
    """Draws × classes. Other classifiers need genotypes, so a sample's are drawn by its reads."""
    random = np.random.default_rng(batch.dataset.sample_hashes[batch.rows[at]])
    shares = softmax(class_logs[None])[0].cumsum()[:-1]
    classes = np.searchsorted(shares, (np.arange(_DRAWS) + 0.5) / _DRAWS)
    by_genotype = np.exp(cast("GenotypeProfile", model.profile).log_probabilities())
    below = genotype_posteriors(reads, by_genotype, classes).cumsum(axis=0)[:-1]
    drawn = (random.random(below.shape[1:]) > below).sum(axis=0)
    drawn[calls < 0] = MISSING
    names = np.full(_DRAWS, "", object)
    matrix = pack(drawn.astype(np.int8))
    copies = replace(
        batch.dataset, samples=names, labels=names, groups=names, matrix=matrix, memo={}
    )
    return model.classifier.scores(copies, batch.markers, np.arange(_DRAWS))
