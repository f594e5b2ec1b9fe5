"""Crosses as breeders write them: `A x B`, `A x (A x B)`, `(A x B) x (C x D)`."""

import re
from collections.abc import Sequence

STRANGER = "(stranger)"
_TIMES = re.compile(r"\s+x\s+|(?<=\))\s*x\s*|\s*x\s*(?=\()|\s*[×*]\s*")


def cross_name(pedigree: Sequence[int], classes: Sequence[str]) -> str:
    """A purebred parent comes first, and a stranger last. A class named as a cross is in [ ]."""
    names = [*(f"[{name}]" if _TIMES.search(name) else name for name in classes), STRANGER]
    parents = [sorted({*pedigree[:2]}), sorted({*pedigree[2:]})]
    parents.sort(key=lambda parent: (len(parent), parent))
    words = [
        names[parent[0]] if len(parent) == 1 else f"({names[parent[0]]} x {names[parent[1]]})"
        for parent in parents
    ]
    return " x ".join(words)


def pedigree_named(label: str, classes: Sequence[str]) -> tuple[int, ...] | None:
    """Of a class or a cross of classes, in any letter case. None if it is neither."""
    codes = {name.casefold(): code for code, name in enumerate(classes)}
    codes |= {f"[{name}]": code for name, code in codes.items()}
    if label in classes:
        return (classes.index(label),) * 4
    found = _ancestors(label.casefold(), {STRANGER: len(classes)} | codes, 4)
    return found if found and min(found) < len(classes) else None


def _ancestors(text: str, codes: dict[str, int], count: int) -> tuple[int, ...] | None:
    text = text.strip()
    if text in codes:
        return (codes[text],) * count
    if count == 1:
        return None
    for inner in (text, text.removeprefix("(").removesuffix(")")):
        # A class's own name may have the sign in it, so each place is tried.
        for sign in _TIMES.finditer(inner):
            sire = _ancestors(inner[: sign.start()], codes, count // 2)
            dam = sire and _ancestors(inner[sign.end() :], codes, count // 2)
            if sire and dam:
                return sire + dam
    return None
