"""A profile's gene pool, and samples in the form in which it weighs them."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from snpselect.core.arrays import ClassCodes, Floats, spans, spread
from snpselect.core.locus_type import Profile
from snpselect.core.reads import PHRED, genotype_likelihoods
from snpselect.core.view import View
from snpselect.loci.inherited import InheritedProfile
from snpselect.popgen.admixture import standardised_errors
from snpselect.popgen.hybrids import hybrids_among
from snpselect.popgen.likelihoods import with_miscalls
from snpselect.popgen.origins import GenePool
from snpselect.popgen.pedigrees import NO_HYBRIDS, Hybrids
from snpselect.popgen.samples import Genotypes, Samples

# More markers than this are mostly linked to those kept, and add only time.
_MOST_MARKERS = 2**15
_BLOCK_VALUES = 2**20
_MOST_SAMPLES = 256
_MEMBERS_ASKED = 7


class Inheritance:
    def __init__(self, profile: Profile, hybrids: Hybrids) -> None:
        whole = cast(InheritedProfile, profile)
        # Positions among the profile's markers.
        self.used = spread(len(whole.layout), _MOST_MARKERS)
        self.profile = whole.of_markers(self.used)
        # How many samples are weighed at once.
        self.block = min(_MOST_SAMPLES, _BLOCK_VALUES // self.profile.layout.total)
        snps = self.profile.snps
        self.pool = GenePool(
            snps.frequencies,
            snps.inbreeding,
            snps.marker_inbreeding,
            snps.log_priors,
            hybrids,
            self.profile.alleles,
        )

    def blocks(self, samples: int) -> Iterator[slice]:
        return spans(samples, self.block)

    def genotypes(self, view: View) -> Genotypes:
        """At the used markers. `view` has all of the profile's."""
        snps, pairs = self.profile.split(view.of_markers(view.markers[self.used]))
        return Genotypes(with_miscalls(snp_likelihoods(snps), self.profile.error_rate), pairs)

    def evidence(self, view: View) -> Floats:
        """`Origins.evidence`."""
        return np.vstack([self.pool.origins(block).evidence() for _, block in self._samples(view)])

    def errors(self, view: View, first: ClassCodes, second: ClassCodes) -> Floats:
        """`standardised_errors` of samples that are half of one class and half of another."""
        corners = np.eye(self.pool.classes)
        truth = (corners[first] + corners[second]) / 2
        directions = corners[first] - corners[second]
        parts = self._samples(view)
        return np.hstack([standardised_errors(own, truth[at], directions[at]) for at, own in parts])

    def _samples(self, view: View) -> Iterator[tuple[slice, Samples]]:
        for part in self.blocks(len(view.rows)):
            yield part, self.pool.samples(self.genotypes(view.of_rows(view.rows[part])))


def snp_likelihoods(view: View) -> Floats:
    """Genotypes × SNPs × samples."""
    phred = view.dataset.memo.get(PHRED)
    own = None if phred is None else phred[view.markers[:, None], view.rows]
    return genotype_likelihoods(own, view.dataset.genotypes(view.markers, view.rows))


def find_hybrids(profile: Profile, view: View, classes: ClassCodes) -> Hybrids:
    """Among the classes of the training samples in `view`."""
    inheritance = Inheritance(profile, NO_HYBRIDS)
    pool = inheritance.pool
    # A class that lacks heterozygotes is no first cross.
    codes = np.flatnonzero(pool.inbreeding == 0) if pool.classes > 2 else np.empty(0, int)
    by_hash = np.argsort(view.dataset.sample_hashes[view.rows])
    found = [NO_HYBRIDS]
    for part in spans(len(codes), inheritance.block // _MEMBERS_ASKED):
        asked = np.concatenate(
            [by_hash[classes[by_hash] == code][:_MEMBERS_ASKED] for code in codes[part]]
        )
        origins = pool.origins(pool.samples(inheritance.genotypes(view.of_rows(view.rows[asked]))))
        found.append(hybrids_among(origins, classes[asked], pool.classes))
    return np.vstack(found)
