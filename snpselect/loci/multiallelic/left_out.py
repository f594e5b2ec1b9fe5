"""Log-likelihoods at loci with many alleles, with each sample or group out of the counts."""

import numpy as np

from snpselect.core.arrays import Bools, Floats, Ints
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort
from snpselect.core.locus_type import features_of
from snpselect.core.segments import Segments
from snpselect.core.view import View
from snpselect.loci.biallelic.packing import dosages_of
from snpselect.loci.leaving_out import as_rivals, removals
from snpselect.loci.multiallelic.counts import (
    allele_counts,
    allele_prior,
    blocks_of_loci,
    layout_of,
)
from snpselect.popgen.alleles import AlleleFrequencies
from snpselect.popgen.dirichlet import copies_and_totals


def left_out_alleles(view: View, cohort: Cohort, tested: Bools, context: Context) -> Floats:
    """Tested samples × classes. The priors' strengths come from the untested ones."""
    dataset = view.dataset
    rows = cohort.rows[tested]
    learners = dataset.cohort(cohort.rows[~tested])
    prior = allele_prior(dataset, learners)
    rivals = as_rivals(dataset, cohort, tested)
    units = list(removals(cohort, tested))

    def of_block(part: slice) -> Floats:
        loci = view.markers[part]
        strengths, inbreeding, novelty = prior.at_loci(*allele_counts(dataset, learners, loci))
        counts, layout, _ = allele_counts(dataset, cohort, loci)
        of_rivals = allele_counts(dataset, rivals, loci)[0]
        by_allele = features_of(view.of_markers(loci)).view
        dosages = dosages_of(by_allele.dataset, by_allele.markers, rows)
        pairs = dataset.allele_pairs(loci, rows)
        totals = np.zeros((len(rows), len(cohort.names)))
        for unit in units:
            # Only the alleles that these samples carry are needed.
            carried = dosages[:, unit.members]
            left, alleles, cases = unit.counts_left(counts, of_rivals, carried, lowest=1)
            owners = layout.owners[alleles]
            frequencies = prior.frequencies(
                *copies_and_totals(left), strengths.take(owners, axis=1)
            )
            new = np.flatnonzero(frequencies[0] == 0)
            frequencies[:, new] = novelty[owners[new]]
            by_case = Segments(np.bincount(owners, minlength=len(layout)))
            model = AlleleFrequencies(frequencies, by_case, inbreeding)
            own = _as_cases(pairs[unit.members], layout, cases)
            totals[unit.members] = model.log_likelihoods(own, prior.inbreeding)
        return totals

    blocks = blocks_of_loci(layout_of(dataset)[view.markers], len(cohort.names))
    return sum(context.map(of_block, blocks), np.zeros((len(rows), len(cohort.names))))


def _as_cases(pairs: Ints, layout: Segments, cases: Ints) -> Ints:
    members = np.arange(len(pairs))[:, None, None]
    return np.where(pairs < 0, -1, cases[pairs + layout.starts[:, None], members])
