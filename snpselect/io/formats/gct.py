"""GenePattern's GCT, 1.2 and 1.3."""

import re

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.codings import Numbers
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.sheet import Sheet, find_separator, split_line


def read_gct(request: Request) -> Dataset:
    path = request.path
    text = request.text
    version = (text.pop() or "").strip('"\t ,;\x1f')
    sizes = re.findall(r'[^\s,;"]+', text.pop() or "")
    if (
        version not in ("#1.2", "#1.3")
        or len(sizes) != (2 if version == "#1.2" else 4)
        or not all(size.isdecimal() for size in sizes)
    ):
        raise SnpselectError(
            f"{path} is not a GCT file: it should start with #1.2 or #1.3, then a line of sizes."
        )
    genes, samples, gene_facts, sample_facts = (*map(int, sizes), 1, 0)[:4]
    separator = find_separator(text.peek(1))
    header = split_line(text.pop() or "", separator)
    while header and not header[-1]:
        header.pop()
    first = 1 + gene_facts
    if len(header) - first != samples:
        raise SnpselectError(
            f"{path} promises {samples:,} samples on line 2, and its header names "
            f"{max(len(header) - first, 0):,}. Is a column added or missing?"
        )
    facts = {}
    for _ in range(len(text.peek(sample_facts))):
        row = split_line(text.pop() or "", separator)
        facts[row[0]] = row + [""] * len(header)
    coding = Numbers(request.settings, False)
    layout = Layout(False, 0, coding, range(first), range(first, len(header)), False)
    grid = read_grid(Sheet(text, separator, header), layout, request, facts)
    if len(grid.row_names) + grid.other_rows != genes:
        raise SnpselectError(
            f"{path} promises {genes:,} genes, and holds "
            f"{len(grid.row_names) + grid.other_rows:,}. Is it truncated?"
        )
    return assemble_grid(path, grid)


GCT = Format("GCT", read_gct, suffixes=(".gct",), signature=r"\A\W?#1\.[23]\W*$")
