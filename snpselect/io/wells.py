"""What the exports of plate instruments share: sections, controls and omitted wells."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from snpselect.core.arrays import Bools
from snpselect.io.tables.column_names import column_keys
from snpselect.io.tables.lines import Lines, Text, up_to
from snpselect.io.tables.numbers import matching
from snpselect.io.tables.sheet import Cells, Sheet, find_separator, split_line

SAMPLE_COLUMNS = (
    "subjectid", "sampleid", "samplename", "sample", "individual", "indiv", "animalid", "animal",
)  # fmt: skip
_CONTROL_SAMPLE = r"^(?i)(ntc[-_ ]?\d*|blank|water|h2o|\[? ?empty ?\]?)$"
# By column: what marks a well as no sample's.
_NO_SAMPLE = {
    "task": r"^(?i)(ntc|standard|negative|no template)",
    "content": r"^(?i)(ntc|std|nrt|neg|pos)",
    "type": r"^(?i)(ntc|standard)$",
    "call": r"^(?i)(ntc$|negative control)",
    "omit": r"^(?i)true$",
}
# The start of a section, or of TaqMan Genotyper's table of frequencies.
_NEXT_SECTION = r'^"?\[[A-Z]|Allele 1 Freq'
_MOST_COLUMNS = 100


def header_of(line: str) -> list[str]:
    header = split_line(line, find_separator([line]))
    return header if sum(map(bool, header)) <= _MOST_COLUMNS else []


def results_sheet[Columns](
    text: Text, hint: str, find: Callable[[list[str]], Columns | None]
) -> tuple[Sheet, Columns] | None:
    """The table under the first header in which `find` finds its columns. It matches `hint`."""
    # Applied Biosystems' software leaves out the empty cells that end a row.
    ragged = "".join(text.peek(1)).lstrip('"').startswith(("* ", "Block Type"))
    while text.peek(1):
        text.pop_until(hint)
        line = text.pop() or ""
        header = header_of(line)
        if (columns := find(header)) is not None:
            rows = text.rewritten(partial(_one_section, line))
            separator = find_separator([line])
            if ragged:  # Its results end with notes, each a name and a value.
                rows = rows.without(rf"^[^{separator}]*({separator}[^{separator}]*)?$")
            return Sheet(rows, separator, header, ragged=ragged), columns
    return None


def _one_section(header: str, blocks: Iterator[Lines]) -> Iterator[Lines]:
    """Exports that were joined repeat their header."""
    for lines in up_to(_NEXT_SECTION, blocks):
        yield lines.without(rf"^\Q{header}\E$")


def controls(sheet: Sheet, sample: int) -> Callable[[Cells], Bools]:
    keys = column_keys(sheet.header)
    patterns = {keys.index(key): pattern for key, pattern in _NO_SAMPLE.items() if key in keys}
    patterns[sample] = _CONTROL_SAMPLE

    def is_control(cells: Cells) -> Bools:
        return np.any([matching(cells.column(at), each) for at, each in patterns.items()], axis=0)

    return is_control
