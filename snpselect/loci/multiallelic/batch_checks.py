"""Refusing a batch whose alleles are not named as the model's were."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from snpselect.core.arrays import Floats, Ints
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import FEWEST_IN_A_BATCH, OVERRULE_BATCH_CHECK, Alignment
from snpselect.core.markers import allele_lists
from snpselect.core.messages import SnpselectError, counted
from snpselect.popgen.shifts import SHIFTS, Sizes, shift_evidence

if TYPE_CHECKING:
    from snpselect.loci.multiallelic.profile import AlleleProfile

# The log odds against a shift before any evidence, beyond the number of ways to have one.
_PRESUMPTION = 9.0
_LOCI_NAMED = 8
# Another population shares most of its alleles with some class.
_MOST_NEW = 0.5


def require_same_sizes(
    batch: str, alignment: Alignment, copies: Sequence[Mapping[str, int]]
) -> None:
    """`copies` are the batch's, by allele, at each of the model's loci that is no SNP."""
    if not copies:
        return
    profile = cast("AlleleProfile", alignment.profile)
    loci = np.flatnonzero(profile.layout.several)
    sized = {
        locus: Sizes(known, profile.frequencies_at(locus), sizes, np.array([*found.values()]))
        for locus, names, found in zip(
            loci.tolist(), allele_lists(alignment.markers.take(loci)), copies, strict=True
        )
        if len(known := tenths_of(names)) and len(sizes := tenths_of(list(found)))
    }
    if not sized:
        return
    markers = alignment.markers.take(list(sized))
    presumption = _PRESUMPTION + np.log1p(len(alignment.batches))
    shifted, shifts = _shifted(shift_evidence(list(sized.values())), presumption)
    if len(shifted):
        names = markers["marker"].take(shifted[:_LOCI_NAMED]).to_pylist()
        named = ", ".join(
            f"{name!r} {shift:+d}" for name, shift in zip(names, shifts, strict=False)
        )
        raise SnpselectError(
            f"{batch} seems to give other allele sizes than the training data, at "
            f"{counted(len(shifted), 'locus')} or more ({named}). Bring them to the same ladder, "
            f"unless these samples are far from all of the model's classes. {OVERRULE_BATCH_CHECK}"
        )


def tenths_of(names: Sequence[str | None]) -> Ints:
    """Alleles' sizes in tenths of a base, or none if any has letters."""
    if not all((name or "0")[0].isdigit() for name in names):
        return np.empty(0, int)
    return np.array([round(10 * min(float(name or 0), 1e9)) for name in names], int)


def _shifted(evidence: Floats, presumption: float) -> tuple[Ints, Ints]:
    """The loci, and by how much: all of them alike, or each by its own, or a few that stand out."""
    others = SHIFTS != 0
    evidence = evidence[:, others]
    shifts = SHIFTS[others]
    in_common = evidence.sum(axis=0)
    if in_common.max() > presumption:
        return np.arange(len(evidence)), np.full(len(evidence), shifts[in_common.argmax()])
    own = evidence.max(axis=1) - np.log(len(shifts))
    order = np.argsort(-own, kind="stable")
    counts = np.arange(1, len(own) + 1)
    ways = np.log((len(own) + 1 - counts) / counts).cumsum()
    odds = own[order].cumsum() - ways
    found = order[: odds.argmax() + 1 if odds.max() > presumption else 0]
    return found, shifts[evidence[found].argmax(axis=1)]


def require_known_alleles(dataset: Dataset, new: int, copies: int) -> None:
    if len(dataset.samples) >= FEWEST_IN_A_BATCH and new > _MOST_NEW * copies:
        raise SnpselectError(
            f"{dataset.name}: {new / copies:.0%} of its alleles are new to the model. Are they "
            f"numbered or named as in the training data? {OVERRULE_BATCH_CHECK}"
        )
