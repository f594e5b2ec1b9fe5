"""Signs that a table's header is damaged, and would give its columns the wrong names."""

import re
from collections.abc import Sequence

Rows = Sequence[Sequence[str]]
_DECIMAL = re.compile(r"-?\d+\.\d+")
# In a narrower row, a few repeated names prove nothing.
_FEWEST_CALLS = 8


def is_a_row_of_calls(row: Sequence[str], below: Rows) -> bool:
    """Its cells are a few words over and over, and those of the rows below."""
    cells = [cell for cell in row if cell]
    if len(cells) < _FEWEST_CALLS or 2 * len(set(cells)) > len(cells):
        return False
    usual = {cell.strip() for other in below for cell in other}
    return 2 * sum(cell in usual for cell in cells) > len(cells)


def second_column_holds_values(rows: Rows) -> bool:
    """And so not names: they are decimals, or calls that the columns beyond it have too."""
    cells = [row[1] for row in rows if len(row) > 2]
    beyond = {cell for row in rows for cell in row[3:]}
    return bool(cells) and all(cell in beyond or _DECIMAL.fullmatch(cell) for cell in cells)
