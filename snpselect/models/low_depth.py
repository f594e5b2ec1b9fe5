"""Judging samples whose genotypes are known only from a few reads."""

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from snpselect.core.arrays import Floats, softmax
from snpselect.core.locus_type import features_of, with_genotypes
from snpselect.core.view import View
from snpselect.loci.inherited import InheritedProfile
from snpselect.models.assigner import Assigner
from snpselect.models.bayes import Bayes
from snpselect.models.calibration import Calibration
from snpselect.models.inheritance import snp_likelihoods
from snpselect.popgen.likelihoods import genotype_posteriors, read_deficit, read_log_likelihoods

_DRAWS = 50


class ClassFit(NamedTuple):
    # Samples × classes.
    scores: Floats
    probabilities: Floats
    # By sample, in its likeliest class.
    atypicality: Floats


def judge_reads(batch: View, model: Assigner, calibration: Calibration) -> ClassFit:
    """Reads are weighed at SNPs. Calls at other loci are taken as they stand."""
    profile = cast(InheritedProfile, model.profile)
    snps, pairs = profile.split(batch)
    reads = snp_likelihoods(snps)
    by_genotype = np.exp(profile.snps.log_probabilities())
    scores = read_log_likelihoods(reads, by_genotype) + profile.log_priors
    scores += profile.alleles.log_likelihoods(pairs, profile.inbreeding)
    if isinstance(model.classifier.engine, Bayes):
        probabilities = calibration.probabilities(scores)
    else:
        drawn = [
            _drawn_scores(batch.of_rows(rows), model, by_genotype, reads[..., [at]], scores[at])
            for at, rows in enumerate(batch.rows[:, None])
        ]
        scores = np.array([each.mean(axis=0) for each in drawn])
        probabilities = np.array([calibration.probabilities(each).mean(axis=0) for each in drawn])
    best = probabilities.argmax(axis=1)
    of_others = profile.alleles.pure_deficit(pairs, profile.inbreeding, best)
    deficit = read_deficit(reads, by_genotype, best).plus(of_others)
    return ClassFit(scores, probabilities, deficit.standardised)


def _drawn_scores(
    sample: View, model: Assigner, by_genotype: Floats, reads: Floats, class_logs: Floats
) -> Floats:
    """Draws × classes. Other classifiers need genotypes, so a sample's are drawn by its reads."""
    dataset = sample.dataset
    random = np.random.default_rng(dataset.sample_hashes[sample.rows[0]])
    shares = softmax(class_logs[None])[0].cumsum()[:-1]
    classes = np.searchsorted(shares, (np.arange(_DRAWS) + 0.5) / _DRAWS)
    below = genotype_posteriors(reads, by_genotype, classes).cumsum(axis=0)[:-1]
    calls = np.repeat(dataset.genotypes(sample.markers, sample.rows), _DRAWS, axis=1)
    snps = ~features_of(sample).markers.several
    drawn = (random.random(below.shape[1:]) > below).sum(axis=0)
    calls[snps] = np.where(calls[snps] < 0, calls[snps], drawn)
    names = np.full(_DRAWS, "", object)
    copies = replace(dataset, samples=names, labels=names, groups=names)
    copies = with_genotypes(copies, dataset.markers.take(sample.markers), calls)
    return model.classifier.scores(copies, np.arange(len(calls)), np.arange(_DRAWS))
