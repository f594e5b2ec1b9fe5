"""The columns that say which samples are not independent: a patient, a litter or a batch."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from snpselect.core.arrays import Array, SampleRows, Texts
from snpselect.core.messages import by_number

# The closest tie comes first, since a later column is passed over where it would chain groups.
_INDIVIDUALS = (
    "patient", "pt", "pid", "mrn", "subject", "subj", "usubj", "donor", "participant", "person",
    "proband", "individual", "indiv", "animal", "mouse", "cellline", "case(?=s?(?:submitter)?id)",
)  # fmt: skip
_LITTERS = ("litter", "clutch", "brood", "nest", "sibship", "fullsib", "family", "pedigree")
_PARENTS = ("dam", "mother", "sow", "sire", "father", "boar")
_TIES = (*_INDIVIDUALS, *_LITTERS, *_PARENTS)
_BEFORE = "characteristics|source|study|submitted|original|unique|bcr"
_AFTER = "s|id|identifier|no|nr|num|number|code|name|barcode|tag|submitter|ch1"
_NAME = re.compile(f"(?:{_BEFORE})*(?:{'|'.join(f'({tie})' for tie in _TIES)})(?:{_AFTER})*")
_BATCHES = (
    "batch[0-9xy]?", "plate", "site", "cohort", "study", "center", "centre", "lab", "dataset",
    "platform", "flowcell", "sentrix", "lot", "(?:seq|sequencing)run", "scandate",
)  # fmt: skip
_STAGES = "characteristics|tissue|source|sample|study|seq|sequencing|genotyping|extraction|dna|rna"
_BATCH_NAME = re.compile(f"(?:{_STAGES})*(?:{'|'.join(_BATCHES)})(?:{_AFTER}|accession)*")
# The first fields of these projects' sample IDs name the donor.
_BARCODE = re.compile(r"(TCGA[-._]\w\w[-._]\w{4}|TARGET[-._]\d\d[-._]\w{6}|GTEX[-._]\w{4,5})[-._]")
# Merged cells leave at least this share of a column empty; a few gaps are only gaps.
_FEWEST_BLANK = 0.2


def tie_of(key: str) -> int | None:
    """How close a tie a column names, 0 being closest. `key` is lower-case letters and digits."""
    # Most markers' names end in a digit, and only GEO's `ch1` does here.
    if key[-1:].isdigit() and not key.endswith("ch1"):
        return None
    match = _NAME.fullmatch(key)
    return match.lastindex - 1 if match and match.lastindex else None


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def dependence_columns(names: Iterable[str]) -> list[str]:
    """Those of `names` that hold a patient, a litter or the like, the closest tie first."""
    ties = {name: tie_of(_key(name)) for name in names}
    if {"family", "individual"} <= ties.keys():
        # PLINK's two IDs: its family is often a breed, and its individuals repeat across them.
        del ties["family"], ties["individual"]
    return sorted(
        (name for name in ties if ties[name] is not None), key=lambda name: ties[name] or 0
    )


def tie_keys(name: str, cells: Iterable[str]) -> list[str]:
    """Equal for one patient or litter, in any file and any case. Empty where it is not known."""
    tie = tie_of(_key(name)) or 0
    kind = "individual" if tie < len(_INDIVIDUALS) else _TIES[tie]
    unknown = ("", "0") if kind in _PARENTS else ("",)
    return ["" if cell in unknown else f"{kind}: {cell.casefold()}" for cell in cells]


def filled_down(cells: Sequence[str]) -> list[str]:
    """A name that heads its rows, as merged cells do, stands for each of them."""
    named = list(filter(None, cells))
    mostly_named = len(named) > (1 - _FEWEST_BLANK) * len(cells)
    if not named or not cells[0] or mostly_named or len(set(named)) < len(named):
        return list(cells)
    filled = [cells[0]]
    for cell in cells[1:]:
        filled.append(cell or filled[-1])
    return filled


def barcode_donors(samples: Iterable[str]) -> list[str]:
    return [match[1] if (match := _BARCODE.match(sample)) else "" for sample in samples]


def is_batch_name(key: str) -> bool:
    """`key` is lower-case letters and digits."""
    return not key[-2:].isdigit() and bool(_BATCH_NAME.fullmatch(key))


def batch_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if is_batch_name(_key(name))]


def in_one_case(names: Iterable[str]) -> list[str]:
    """`Week1` and `week1` are one batch, under the commoner spelling."""
    names = list(names)
    spellings = Counter(sorted(names)).most_common()
    usual = {name.casefold(): name for name, _ in reversed(spellings)}
    return [usual[name.casefold()] for name in names]


def rows_by_name(names: Texts, hashes: Array) -> dict[str, SampleRows]:
    """Each name's samples, in an order that does not depend on the file's."""
    order = np.argsort(hashes)
    distinct, codes = np.unique(names[order].astype(str), return_inverse=True)
    members = np.split(order[np.argsort(codes, kind="stable")], np.bincount(codes).cumsum()[:-1])
    by_name = dict(zip(distinct.tolist(), members, strict=True))
    return {name: by_name[name] for name in sorted(by_name, key=by_number)}
