"""GenePattern's GCT, 1.2 and 1.3."""

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import Request, assemble_grid, read_under_header
from snpselect.io.format import Format
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import split_line


def read_gct(request: Request) -> Dataset:
    path = request.path
    text = Text(request.path)
    version = (text.pop() or "").strip('"\t ')
    sizes = (text.pop() or "").split()
    if (
        version not in ("#1.2", "#1.3")
        or len(sizes) != (2 if version == "#1.2" else 4)
        or not all(size.isdecimal() for size in sizes)
    ):
        raise SnpselectError(
            f"{path} is not a GCT file: it should start with #1.2 or #1.3, then a line of sizes."
        )
    genes, samples, gene_facts, sample_facts = (*map(int, sizes), 1, 0)[:4]
    header = split_line(text.pop() or "", "\t")
    facts = {}
    for _ in range(min(sample_facts, len(text.peek(sample_facts)))):
        row = split_line(text.pop() or "", "\t")
        facts[row[0]] = (row + [""] * len(header))[1 + gene_facts :][: min(samples, len(header))]
    grid = read_under_header(request, text, header, 1 + gene_facts)
    if (len(grid.row_names), len(grid.column_names)) != (genes, samples):
        raise SnpselectError(
            f"{path} promises {genes:,} genes × {samples:,} samples, and holds "
            f"{len(grid.row_names):,} × {len(grid.column_names):,}. Is it truncated?"
        )
    return assemble_grid(path, grid, facts)


GCT = Format("GCT", read_gct, suffixes=(".gct",), first_line=r"#1\.[23]\s*$")
