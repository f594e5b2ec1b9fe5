"""What a VCF says beyond its calls. A dataset's memo holds it."""

from dataclasses import dataclass

import numpy as np

from snpselect.core.arrays import Array, Bools, Floats, Ints

READS = "reads"
# In the memo of a dataset that is aligned to a model: `Reads.phred`, at the model's markers.
PHRED = "phred"
# In a memo: a function of a model's `KnownNames`, which reads the file again for that model.
FOR_MODEL = "for model"
# A call is sure where every other genotype is a thousand times less likely.
_SURE_PHRED = 30


@dataclass(frozen=True, eq=False)
class Reads:
    # Markers × samples × genotypes: how unlikely each is, or all zero where the call is sure.
    # Only a model's markers have it, and only if some call is not sure.
    phred: Array | None
    # By marker: the last position that its record covers, as a block or a deletion does.
    ends: Ints
    # Whether any record of the file has no ALT, so that it lists more than variants.
    lists_reference: bool


def unsure(phred: Array) -> Bools:
    """By call."""
    return np.asarray(((phred < _SURE_PHRED).sum(axis=-1) > 1) & phred.any(axis=-1))


def genotype_likelihoods(phred: Array | None, dosages: Ints) -> Floats:
    """Genotypes × markers × samples. A missing call is as likely under each."""
    called = (dosages == np.arange(3, dtype=np.int8)[:, None, None]) | (dosages < 0)
    if phred is None:
        return called.astype(np.float32)
    given = 10 ** (np.moveaxis(phred, -1, 0) / np.float32(-10))
    return np.where(phred.any(axis=-1) & (dosages >= 0), given, called)
