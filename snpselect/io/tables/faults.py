"""Refusing a cell by its place, with advice that loses no real value."""

import re
import shlex
import unicodedata

import numpy as np

from snpselect.core.arrays import Bools, Ints
from snpselect.core.messages import SnpselectError
from snpselect.io.tables.codings import Coding
from snpselect.io.tables.sheet import Cells, Sheet

# Most likely a value in a spelling that we don't read.
_MAY_BE_A_VALUE = re.compile(r"(?i)\W*[ACGTXY][ACGTXY\W]+|het.*|hom.*|.*\d.*[^\d].*|.*[^\d-].*\d.*")
_FOREIGN_SHARE = 0.2


def cell_fault(
    sheet: Sheet, coding: Coding, cells: Cells, columns: Ints, unfit: Bools
) -> SnpselectError:
    """For the first of the `unfit` among `cells`, which are these columns of the sheet."""
    unfit = unfit.reshape(len(cells), -1)
    row, at = divmod(int(unfit.argmax()), cells.width)
    words = cells.column(at).filter(unfit[:, at]).to_pylist()
    cell = words[0][:40]
    problem = coding.problem(cell)
    alone = np.count_nonzero(unfit) == len(words)
    if alone and len(set(words)) > 1 and len(words) > _FOREIGN_SHARE * len(cells):
        name = shlex.quote(sheet.header[columns[at]] or str(columns[at] + 1))
        if not (problem and "--decimal" in problem):
            problem = f"is not {coding.noun}. If the column holds none, add --ignore-columns {name}"
    if problem is None:
        is_value = _MAY_BE_A_VALUE.fullmatch(cell) or unicodedata.normalize("NFKC", cell) != cell
        cure = f"If it means missing, add --missing={shlex.quote(cell)}"
        problem = f"is not {coding.noun}. " + ("Correct it" if is_value else cure)
    place = sheet.place(cells.line_numbers[row], columns[at])
    return SnpselectError(f"{place}: {cell!r} {problem}.")
