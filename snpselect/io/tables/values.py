"""Cells as numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Floats
from snpselect.core.markers import numbers
from snpselect.core.settings.inputs import InputSettings

MISSING_WORDS = (
    "",
    "NA",
    "N/A",
    "NAN",
    "NULL",
    "NONE",
    "#N/A",
    "?",
    ".",
    "-",
    "--",
    "./.",
    ".|.",
    "NC",
)
NUMBER = r"^[+\-−]?(\d[\d.,' \x{a0}\x{202f}]*|[.,]\d+)([eE][+-]?\d+)?$"
_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# Such a number could have a decimal comma, or a thousands separator.
_EITHER_WAY = r"^[+-]?[1-9]\d{0,2},\d{3}$"
_GAP = r"[ '\x{a0}\x{202f}]"
# Only true groups of three: `74 50892` is two numbers, or a damaged one.
_SPACED_THOUSANDS = rf"^[+-]?\d{{1,3}}({_GAP}\d{{3}})+([.,]\d*)?$"
_NO_TEXT = pa.scalar(None, pa.string())


class BadCellError(Exception):
    """Raised with a cell's text; the caller knows its line and column."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(cell, problem)
        self.cell = cell
        self.problem = problem


class NumberParser:
    """Parses plainly until a cell needs more, and from then on tidies every cell first."""

    def __init__(self, settings: InputSettings) -> None:
        words = [*MISSING_WORDS, *settings.missing]
        self.missing = pa.array(
            {form for word in words for form in (word, word.lower(), word.title(), "NaN")}
        )
        self.decimal: str | None = settings.decimal
        self.effort = 2 if settings.decimal == "comma" else int(bool(settings.missing))

    def __call__(self, cells: pa.StringArray) -> Floats:
        while True:
            effort = self.effort
            text = self._tidied(cells) if effort == 2 else self._nulled(cells) if effort else cells
            try:
                values = numbers(text.cast(pa.float64()))
                break
            except pa.ArrowInvalid:
                if effort == 2:
                    first = pc.index(pc.match_substring_regex(text, _PLAIN_NUMBER), False).as_py()
                    raise BadCellError(
                        cells[first].as_py(), "is not a number. If it means missing, add --missing"
                    ) from None
                self.effort = effort + 1
        if np.isinf(values).any():
            raise BadCellError(
                cells[int(np.isinf(values).argmax())].as_py(),
                "is infinite. If it means missing, add --missing",
            )
        return values

    def _nulled(self, cells: pa.StringArray) -> pa.StringArray:
        return pc.if_else(pc.is_in(cells, self.missing), _NO_TEXT, cells)

    def _tidied(self, cells: pa.StringArray) -> pa.StringArray:
        text = pc.replace_substring(self._nulled(pc.utf8_trim_whitespace(cells)), "−", "-")
        spaced = pc.match_substring_regex(text, _SPACED_THOUSANDS)
        text = pc.if_else(spaced, pc.replace_substring_regex(text, _GAP, ""), text)
        with_comma = text.filter(
            pc.and_(pc.match_substring(text, ","), pc.match_substring_regex(text, NUMBER))
        )
        if len(with_comma) and self.decimal is None:
            self.decimal = self._decimal_mark(text, with_comma)
        if self.decimal is None:
            return text
        # Only true groups of three lose their separators; anything else then fails to parse.
        group, mark = (r"\.", ",") if self.decimal == "comma" else (",", r"\.")
        grouped = pc.match_substring_regex(
            text, rf"^[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+({mark}\d*)?$"
        )
        text = pc.if_else(grouped, pc.replace_substring(text, group[-1], ""), text)
        return pc.replace_substring(text, ",", ".") if self.decimal == "comma" else text

    @staticmethod
    def _decimal_mark(text: pa.StringArray, with_comma: pa.StringArray) -> str:
        def some(cells: pa.StringArray, pattern: str) -> bool:
            return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())

        if some(with_comma, r",.*[.,]"):
            return "point"
        if not pc.all(pc.match_substring_regex(with_comma, _EITHER_WAY)).as_py():
            return "comma"
        if some(text, r"\.(\d{1,2}|\d{4,})$|^[+-]?0\."):
            return "point"
        raise BadCellError(
            with_comma[0].as_py(),
            "may have a decimal comma or a thousands separator. "
            "Add --decimal comma or --decimal point",
        )
