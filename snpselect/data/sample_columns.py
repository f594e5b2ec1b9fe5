"""The names of columns that say which samples are not independent."""

import re
from collections.abc import Iterable

# The closest tie comes first, since a later column is passed over where it would chain groups.
_TIES = (
    "patient", "subject", "donor", "participant", "person", "proband", "individual", "animal",
    "mouse", "cellline", "litter", "clutch", "brood", "nest", "sibship", "fullsib", "family",
    "pedigree", "dam", "mother", "sire", "father",
)  # fmt: skip
_ENDINGS = ("", "s", "id", "identifier", "no", "nr", "num", "number", "code", "name", "barcode")
DEPENDENCE_NAMES = (
    "caseid",
    "casesubmitterid",
    "bcrpatientbarcode",
    "usubjid",
    "subjid",
    *(tie + ending for tie in _TIES for ending in _ENDINGS),
)


def dependence_columns(names: Iterable[str]) -> list[str]:
    """Those of `names` that hold a patient, a litter or the like, the closest tie first."""
    keys = {name: re.sub(r"[\W_]", "", name).casefold() for name in names}
    if {"family", "individual"} <= keys.keys():
        # PLINK's two IDs: its family is often a breed, and its individuals repeat across them.
        del keys["family"], keys["individual"]
    tied = (name for name, key in keys.items() if key in DEPENDENCE_NAMES)
    return sorted(tied, key=lambda name: DEPENDENCE_NAMES.index(keys[name]))
