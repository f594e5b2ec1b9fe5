"""SNPs' log-likelihoods, with each sample or group out of the counts."""

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints, spans
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort
from snpselect.core.locus_type import BLOCK_POINTS
from snpselect.core.view import View
from snpselect.loci.biallelic.counts import GenotypeCounter
from snpselect.loci.biallelic.packing import dosages_of
from snpselect.loci.leaving_out import as_rivals, removals
from snpselect.popgen.frequencies import FrequencyPrior
from snpselect.popgen.likelihoods import genotype_probabilities, with_miscalls

# A class that keeps more of its samples is as noisy as before, to the prior.
_NEARLY_ALL = 0.95


def left_out_snps(
    view: View,
    cohort: Cohort,
    tested: Bools,
    prior: FrequencyPrior,
    error_rate: float,
    context: Context,
) -> Floats:
    """Tested samples × classes. `prior` was learned from the untested ones."""
    dataset = view.dataset
    learners = np.bincount(cohort.classes[~tested])
    rivals = as_rivals(dataset, cohort, tested)
    counter = GenotypeCounter(dataset, [cohort, rivals])
    whole = prior.with_samples(rivals.sizes / learners)
    units = list(removals(cohort, tested))

    def prior_for(left: Ints) -> FrequencyPrior:
        return (
            whole
            if (left > _NEARLY_ALL * rivals.sizes).all()
            else prior.with_samples(left / learners)
        )

    priors = [prior_for(unit.sizes_left(cohort, rivals)) for unit in units]

    def of_block(part: slice) -> Floats:
        counts, of_rivals = counter(view.markers[part])
        dosages = dosages_of(dataset, view.markers[part], cohort.rows[tested])
        totals = np.zeros((dosages.shape[1], len(learners)))
        for unit, own_prior in zip(units, priors, strict=True):
            own = dosages[:, unit.members]
            left, _, cases = unit.counts_left(counts, of_rivals, own)
            alt, marker_inbreeding = own_prior.estimate(left)
            true = genotype_probabilities(alt, prior.inbreeding, marker_inbreeding)
            logs = np.log(with_miscalls(true, error_rate))
            markers, members = np.nonzero(cases >= 0)
            calls = np.zeros((3, len(marker_inbreeding), len(unit.members)), np.float32)
            calls[own[markers, members], cases[markers, members], members] = 1
            totals[unit.members] = (logs @ calls).sum(axis=0).T
        return totals

    blocks = spans(len(view.markers), BLOCK_POINTS // len(learners))
    return sum(context.map(of_block, blocks), np.zeros((tested.sum(), len(learners))))
