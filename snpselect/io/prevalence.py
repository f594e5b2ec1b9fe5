"""How common each class is among new samples: a file of classes and shares, or a mapping."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from snpselect.core.arrays import Floats
from snpselect.core.messages import SnpselectError, listing, suggestion
from snpselect.io.files import reading
from snpselect.io.request import small_text
from snpselect.io.tables.sheet import read_rows

_SHARE = re.compile(r"(\d*[.,]?\d+(?:[eE][-+]?\d+)?)\s*(%?)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_TOTALS = ("total", "sum", "grand total")
_PERCENT = re.compile(r"%|per ?cent|pct", re.IGNORECASE)
# Rounded fractions may miss one by this much.
_ROUNDING = 0.05


def prevalence_of(given: Path | Mapping[str, float], classes: Sequence[str]) -> Floats:
    """By class, summing to one. Classes that are not named share what fractions leave over."""
    source = str(given) if isinstance(given, Path) else "prevalence"
    named = _read(given, classes) if isinstance(given, Path) else list(given.items())
    shares = np.full(len(classes), np.nan)
    for name, share in named:
        code = _code_of(name, classes)
        if code is None:
            raise SnpselectError(
                f"{source}: the model has no class {name!r}. {suggestion(name, classes)}"
            )
        if not np.isnan(shares[code]):
            raise SnpselectError(f"{source} gives {name!r} twice. Keep one.")
        if not 0 <= share < math.inf:
            raise SnpselectError(f"{source}: the share of {name!r} must be zero or more.")
        shares[code] = share
    unnamed = np.isnan(shares)
    total = np.nansum(shares)
    if unnamed.all() or (unnamed.any() and total >= 1):
        raise SnpselectError(
            f"{source} gives no share for {listing(np.array(classes)[unnamed])}. Name every "
            "class, or give fractions that leave some over."
        )
    if not unnamed.any() and shares.max() < 1 and abs(total - 1) > _ROUNDING:
        raise SnpselectError(f"{source}: the shares add up to {total:.0%}. Make that 100%.")
    shares[unnamed] = (1 - total) / max(unnamed.sum(), 1)
    if np.count_nonzero(shares) < 2:
        raise SnpselectError(f"{source}: two classes need a share above zero.")
    return np.asarray(shares / shares.sum())


def _code_of(name: str, classes: Sequence[str]) -> int | None:
    if name in classes:
        return classes.index(name)
    folded = [each.casefold() for each in classes]
    return folded.index(name.casefold()) if name.casefold() in folded else None


def _read(path: Path, classes: Sequence[str]) -> list[tuple[str, float]]:
    with reading(path):
        rows = [list(filter(None, row)) for row in read_rows(small_text(path))]
    rows = list(filter(None, rows))
    names, shares = [[], [], *rows][-2:]
    in_columns = len(names) == len(shares) and all(map(_SHARE.fullmatch, shares))
    if in_columns and all(_code_of(name, classes) is not None for name in names):
        rows = [list(pair) for pair in zip(names, shares, strict=True)]
    named: list[tuple[str, float]] = []
    in_percent = False
    for row in rows:
        if not any(map(_SHARE.fullmatch, row[2:])):  # Further columns are notes.
            del row[2:]
        if row[0].casefold() in _TOTALS and _code_of(row[0], classes) is None:
            continue
        if len(row) == 2 and _code_of(row[0], classes) is None and _SHARE.fullmatch(row[0]):
            row.reverse()
        match = _SHARE.fullmatch(row[1]) if len(row) == 2 else None
        if match and _THOUSANDS.fullmatch(row[1]):
            raise SnpselectError(
                f"{path}: {row[1]!r} may have a decimal mark or a thousands separator. Write a "
                "count without one, or a share with more or fewer decimals."
            )
        if match:
            unit = 100 if match[2] or in_percent else 1
            named.append((row[0], float(match[1].replace(",", ".")) / unit))
        elif named or _code_of(row[0], classes) is not None:
            raise SnpselectError(
                f"{path}: the row {listing(row)} is not a class and its share, such as "
                f"{classes[0]},0.2"
            )
        else:
            in_percent = bool(_PERCENT.search(row[-1]))
    if not named:
        raise SnpselectError(f"{path} needs a row for each class: its name, and then its share.")
    return named
