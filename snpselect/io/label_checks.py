"""Labels that are no class: words for a missing value, and misspellings of another label."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from snpselect.core.arrays import Texts
from snpselect.core.dataset import Dataset
from snpselect.core.limits import MAX_CLASSES
from snpselect.core.messages import SnpselectError, counted, listing, remark, warn

# In any case, and with or without brackets.
_NO_LABEL = (
    "na", "n/a", "n.a.", "#n/a", "nan", "null", "?", ".", "--", "-9", "missing", "unknown",
    "not available", "not applicable", "not reported", "not recorded", "unk",
)  # fmt: skip
# A label this rare, beside a like one that is common, is a slip of the finger.
_MOST_SLIPS = 2
_COMMON_OVER_RARE = 4
# One wrong letter in five, in a word long enough not to be a code.
_LIKENESS = 0.8
_SHORTEST_WORD = 5


def without_missing_words(cells: Texts, kept: Collection[str] = ()) -> Texts:
    """`None` can be a treatment and `-` a test's result; `NONE` is PLINK's word for missing."""
    words = set(cells) - set(kept)
    absent = {word for word in words if word.casefold().strip("[]<>") in _NO_LABEL}
    absent |= words & {"NONE"}
    # Programs write NaN or nan. Among codes in capitals, such as those of rivers, NAN is one more.
    if any(re.fullmatch("[A-Z]{3}", word) for word in words - absent):
        absent.discard("NAN")
    if not any("+" in word for word in words):
        absent |= words & {"-"}
    return np.array(["" if cell in absent else cell for cell in cells], object)


def as_labels(cells: Texts, kept: Collection[str], min_class_size: int, source: str) -> Texts:
    """A column as it was typed, checked. `kept` are labels that the user vouches for."""
    labels = without_missing_words(cells, kept)
    if blanked := Counter(cells[labels != cells]):
        warn(
            f"{counted(blanked.total(), 'sample')} labelled {listing(blanked)} count as "
            f"unlabelled. If that is a class, add --keep-labels {next(iter(blanked))!r}."
        )
    sizes = Counter(filter(None, labels))
    _require_one_case(sizes, source)
    for label in sizes.keys() & {"None", "none"} - set(kept):
        remark(f"{label!r} counts as a class. If it means no label, empty those cells.")
    used = {label: size for label, size in sizes.items() if size >= min_class_size}
    for twins in _near_twins(used):
        if not set(twins) & set(kept):
            named = " and ".join(f"{label!r} ({sizes[label]})" for label in twins)
            raise SnpselectError(
                f"{source}: labels {named} look like one class. Spell it one way or, if they do "
                f"differ, add --keep-labels {twins[0]!r}."
            )
    return labels


def _require_one_case(labels: Collection[str], source: str) -> None:
    spellings = defaultdict(list)
    for label in labels:
        spellings[label.casefold()].append(label)
    for variants in spellings.values():
        if len(variants) > 1:
            raise SnpselectError(
                f"{source}: labels {listing(variants)} differ only by case. "
                "Spell each class one way."
            )


def _near_twins(sizes: dict[str, int]) -> list[tuple[str, str]]:
    """Pairs of labels, the rarer first."""
    by_size = sorted(sizes, key=sizes.__getitem__, reverse=True)
    first_spelled: dict[str, str] = {}
    twins = []
    for label in by_size:
        if (other := first_spelled.setdefault(_plain(label), label)) != label:
            twins.append((label, other))
    common = [label for label in by_size if sizes[label] >= _COMMON_OVER_RARE]
    for label in by_size:
        if sizes[label] <= _MOST_SLIPS and len(sizes) <= MAX_CLASSES:
            rivals = (other for other in common if sizes[other] >= _COMMON_OVER_RARE * sizes[label])
            twins += [(label, other) for other in rivals if _is_slip(label, other)]
    return twins


def _plain(label: str) -> str:
    """Without case, accents or idle punctuation. Signs, and marks between digits, have meaning."""
    letters = unicodedata.normalize("NFKD", label.casefold())
    text = re.sub(r"[\u0300-\u036f\u200b-\u200d\ufeff]", "", letters)
    text = re.sub(r"(?<=\d)\.0+$", "", text)
    text = re.sub(r"(?<=\d)[\s._,;:/-]+(?=\d)", "|", text)
    text = re.sub(r"[\s._,;:\"]|(?<=[^\W\d])-(?=\w)", "", text)
    return re.sub(r"(?<=\w{3})our", "or", text)


def _is_slip(label: str, other: str) -> bool:
    """One word is misspelled. Codes and numerals, as in `LumA` or `stage III`, are not words."""
    words, other_words = (re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\S", each) for each in (label, other))
    if len(words) != len(other_words):
        return False
    differing = [(a.lower(), b.lower()) for a, b in zip(words, other_words, strict=True) if a != b]
    if len(differing) != 1:
        return False
    [(word, right)] = differing
    close = difflib.SequenceMatcher(None, word, right).ratio() >= _LIKENESS
    return close and len(right) >= _SHORTEST_WORD and abs(len(word) - len(right)) <= 1


def without_small_classes(dataset: Dataset, min_class_size: int) -> Dataset:
    if len(dataset.labelled) and len(blank := dataset.samples[dataset.labels == ""]):
        remark(
            f"{counted(len(blank), 'sample')} with no label ({listing(blank, 3)}): "
            "no part in selecting, fitting or scoring."
        )
    cohort = dataset.cohort()
    small = cohort.sizes < min_class_size
    if not small.any():
        return dataset
    remark(
        f"Classes under {min_class_size} samples are left out: "
        f"{listing(np.array(cohort.names)[small], 20)}."
    )
    return replace(
        dataset.restricted_to(cohort.rows[~small[cohort.classes]]), labels_as_given=dataset.labels
    )
