"""The names in a list of markers that a user typed: one a line, one line of them, or a column."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.limits import check_shape
from snpselect.core.messages import SnpselectError
from snpselect.io.tables.column_names import MARKER_NAMES, find_column
from snpselect.io.tables.lines import Text
from snpselect.io.tables.numbers import matching
from snpselect.io.tables.sheet import PREVIEW_LINES, split_line

_LIST_HEADERS = (
    *MARKER_NAMES,
    "snps",
    "name",
    "id",
    "assay",
    "assayid",
    "failedsnps",
    "failedmarkers",
)
# Only as a whole first line: beside a marker, `failed` is its status.
_TITLES = (*_LIST_HEADERS, "failed")
_OUTCOMES = "pass|passed|ok|working", "fail|failed|failure"
_LONGEST_SHEET = 10_000
_COMMENT = r'^ *"? *(#|sep=)'


def listed_markers(text: Text, separator: str) -> pa.ChunkedArray:
    lines = _uncommented(text)
    head = [split_line(line, separator) for line in lines[:PREVIEW_LINES].to_pylist()]
    if len(lines) <= 1:
        return pa.chunked_array([[name for row in head for name in row if name]], pa.string())
    width = len(split_line(lines[-1].as_py(), separator))
    start, column = _under_header(head, width)
    names = pa.chunked_array(
        [_names_in(block, separator, column) for block in lines[start:].chunks], pa.string()
    )
    return names.filter(pc.not_equal(names, ""))


def require_one_outcome(text: Text) -> None:
    """A lab's sheet names the assays that worked beside those that did not."""
    lines = pa.array(text.peek(_LONGEST_SHEET), pa.string())
    if all(
        matching(lines, rf'(?i)[,;\t\x1f] *"?({words})"? *([,;\t\x1f]|$)').any()
        for words in _OUTCOMES
    ):
        raise SnpselectError(
            f"{text.path} marks some rows as passed and others as failed. Keep only those that "
            "you mean to list."
        )


def _uncommented(text: Text) -> pa.ChunkedArray:
    blocks = []
    count = 0
    for lines in text:
        blocks.append(lines.text.filter(pc.invert(pc.match_substring_regex(lines.text, _COMMENT))))
        count += len(blocks[-1])
        check_shape(markers=count - PREVIEW_LINES, samples=0)  # A title and header name none.
    return pa.chunked_array(blocks, pa.string())


def _under_header(head: list[list[str]], width: int) -> tuple[int, int | None]:
    """The first row of names, and their column if a header gives it."""
    for at, row in enumerate(head):
        column = find_column(row, _LIST_HEADERS)
        if column is not None and sum(map(bool, row)) <= width:
            return at + 1, column
    is_titled = find_column(["".join(head[0])], _TITLES) is not None
    return int(is_titled), None


def _names_in(lines: pa.StringArray, separator: str, column: int | None) -> pa.StringArray:
    """A name, or "", for each line. Only those that hold more than a plain word are split."""
    words = pc.ascii_trim(lines, " ")
    if pc.any(pc.starts_with(words, '"')).as_py():
        words = pc.replace_substring_regex(words, '^"([^"]*)"$', r"\1")
    needs_splitting = pc.match_substring_regex(words, f"""[^!-~]|["']|{re.escape(separator)}""")
    split = [
        _name_in(split_line(line, separator), column)
        for line in lines.filter(needs_splitting).to_pylist()
    ]
    if column:  # A lone word is in the first column.
        words = pa.repeat("", len(words))
    return pc.replace_with_mask(words, needs_splitting, pa.array(split, pa.string()))


def _name_in(row: list[str], column: int | None) -> str:
    if column is None:
        return next(filter(None, row), "")
    return row[column] if column < len(row) else ""
