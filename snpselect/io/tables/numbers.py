"""Cells as numbers."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Bools, Floats
from snpselect.core.markers import numbers

MISSING_WORDS = (
    "", "NA", "N/A", "NAN", "NULL", "NONE", "#N/A", "?", ".", "-", "--", "./.", ".|.", "NC",
)  # fmt: skip
NUMBER = r"^[+\-−]?(\d[\d.,' \x{a0}\x{202f}]*|[.,]\d+)([eE][+-]?\d+)?$"
_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_GAP = r"[ '\x{a0}\x{202f}]"
_NO_TEXT = pa.scalar(None, pa.string())
_MARKS = {"point": r"\.", "comma": ","}
_OTHER = {"point": "comma", "comma": "point"}
# One cell may be a slip. So many show a habit.
_HABIT = 3
_EITHER_MARK = (
    "may have a decimal {} or a thousands separator. Add --decimal comma or --decimal point"
)


def matching(cells: pa.StringArray, pattern: str) -> Bools:
    return numbers(pc.match_substring_regex(cells, pattern).fill_null(False))


def spelled(cells: pa.StringArray, words: Iterable[str]) -> Bools:
    """Which are among `words`, in any case."""
    wanted = pa.array([word.upper() for word in words], pa.string())
    return numbers(pc.is_in(pc.utf8_upper(cells), wanted))


def plain_numbers(words: pa.StringArray) -> Floats:
    """With either decimal mark, for judging a column. Anything else is NaN."""
    pointed = pc.replace_substring(words, ",", ".")
    plain = matching(pointed, _PLAIN_NUMBER)
    values = np.full(len(words), np.nan)
    values[plain] = numbers(pointed.filter(plain).cast(pa.float64()))
    return values


def _grouped(separator: str, mark: str) -> str:
    """Only true groups of three: `74 50892` is two numbers, or a damaged one."""
    return rf"^[+-]?[1-9]\d{{0,2}}({separator}\d{{3}})+({mark}\d*)?$"


def _may_be_thousands(cells: pa.StringArray) -> bool:
    """Counts that reach 999 and go on as 1.013, with no number that tells against that."""
    dotted = numbers(pc.match_substring(cells, "."))
    if dotted.mean() > 0.9 or not matching(cells.filter(dotted), _grouped(r"\.", ",")).all():
        return False
    lengths = numbers(pc.binary_length(cells.filter(~dotted & matching(cells, r"^\d+$"))))
    return bool(lengths.max(initial=0) == 3)


class NumberParser:
    """Its decimal mark is settled once, by a table's first cells, and no later cell changes it."""

    def __init__(
        self, head: pa.StringArray, missing: Iterable[str] = (), decimal: str | None = None
    ) -> None:
        self.missing = (*MISSING_WORDS, *missing)
        self.usual_missing = pa.array({"NaN", "null", *self.missing})
        self.has_fractions = self.in_doubt = False
        self.decimal = decimal or "point"
        # Whether the other mark separates thousands.
        self.grouped = decimal is not None
        if not decimal:
            self._settle(head)
        # Plain casts are tried until a cell needs more.
        self.effort = 2 if self.decimal == "comma" or self.in_doubt else int(bool(missing))

    def _settle(self, head: pa.StringArray) -> None:
        self.has_fractions = pc.any(pc.match_substring(head, ".")).as_py()
        if not pc.any(pc.match_substring(head, ",")).as_py():
            self.in_doubt = self.has_fractions and _may_be_thousands(head)
            return
        head = pc.utf8_trim_whitespace(head)
        head = head.filter(matching(head, NUMBER))
        sure, either, groups = {}, {}, {}
        for name, mark in _MARKS.items():
            other = _MARKS[_OTHER[name]]
            either[name] = int(matching(head, rf"^[+-]?[1-9]\d{{0,2}}{mark}\d{{3}}$").sum())
            groups[name] = int(matching(head, _grouped(other, mark)).sum())
            sure[name] = int(matching(head, rf"^[^.,]*{mark}[^.,]*$").sum()) - either[name]
        for name in _MARKS:
            sure[name] += groups[name] - either[_OTHER[name]]
        commas, points = (sure[name] + either[name] for name in ("comma", "point"))
        if sure["comma"] > sure["point"] and commas > max(points, 1):
            self.decimal = "comma"
        self.has_fractions = sure[self.decimal] + either["point"] > 0
        self.grouped = sure[self.decimal] > 0 and (
            groups[self.decimal] > either[_OTHER[self.decimal]] or groups[self.decimal] >= _HABIT
        )

    def __call__(self, cells: pa.StringArray) -> tuple[Floats, Bools]:
        """The values, and which cells are neither a number nor missing."""
        for effort in range(self.effort, 2):
            try:
                absent = effort and pc.is_in(cells, self.usual_missing)
                text = pc.if_else(absent, _NO_TEXT, cells) if effort else cells
                values = numbers(text.cast(pa.float64()))
                return values, np.isinf(values)
            except pa.ArrowInvalid:
                self.effort = effort + 1
        cells = pc.utf8_trim_whitespace(cells.fill_null(""))
        absent = spelled(cells, self.missing)
        text = self._tidied(cells)
        plain = matching(text, _PLAIN_NUMBER) & ~absent
        values = numbers(pc.if_else(plain, text, _NO_TEXT).cast(pa.float64()))
        return values, (~plain & ~absent) | np.isinf(values)

    def _tidied(self, cells: pa.StringArray) -> pa.StringArray:
        text = pc.replace_substring(cells, "−", "-")
        mark, other = _MARKS[self.decimal], _MARKS[_OTHER[self.decimal]]
        for separator in (_GAP, other) if self.grouped else (_GAP,):
            if (found := matching(text, _grouped(separator, mark))).any():
                text = pc.if_else(found, pc.replace_substring_regex(text, separator, ""), text)
        if self.decimal == "comma" or self.in_doubt:
            text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
        return text

    def problem(self, cell: str) -> str | None:
        """What is wrong with a cell that has the other decimal mark."""
        other = _OTHER[self.decimal]
        cells = pa.array([cell])
        if self.in_doubt and matching(cells, _grouped(r"\.", ","))[0]:
            return _EITHER_MARK.format("point")
        if not matching(cells, rf"^[+-]?[\d.,]*{_MARKS[other]}\d+$")[0] or cell.count(".") > 1:
            return None
        if self.has_fractions:
            return f"has a {other} where other numbers have a decimal {self.decimal}. Correct it"
        if matching(cells, _grouped(_MARKS[other], _MARKS[self.decimal]))[0]:
            return _EITHER_MARK.format(other)
        return f"has a decimal {other}, unlike the rest. Correct it, or add --decimal {other}"
