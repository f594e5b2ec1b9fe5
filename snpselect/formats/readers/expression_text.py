"""Expression tables with a preamble: GCT, GEO series matrix and featureCounts."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

from snpselect.data.dataset import Dataset
from snpselect.formats.assembly import Request, assemble_grid
from snpselect.formats.tables.grid import Grid, read_grid
from snpselect.formats.tables.layout import Layout
from snpselect.formats.tables.lines import Lines, Text
from snpselect.formats.tables.sheet import Sheet, split_line
from snpselect.messages import SnpselectError

_GEO_END = "!series_matrix_table_end"
_FEATURE_COLUMNS = 6


def _read(request: Request, text: Text, header: list[str], first_value: int) -> Grid:
    while header and not header[-1]:
        header.pop()
    if len(header) <= first_value:
        raise SnpselectError(f"{request.path} names no samples in its header.")
    layout = Layout(False, 0, np.arange(first_value, len(header)), kind="expression")
    return read_grid(lambda: (Sheet(text, "\t", header), layout), request.settings)


def read_gct(request: Request) -> Dataset:
    path, text = request.path, Text(request.path)
    version, sizes = (text.pop() or "").strip('"\t '), (text.pop() or "").split()
    if (
        version not in ("#1.2", "#1.3")
        or len(sizes) != (2 if version == "#1.2" else 4)
        or not all(size.isdecimal() for size in sizes)
    ):
        raise SnpselectError(
            f"{path} is not a GCT file: it should start with #1.2 or #1.3, then a line of sizes."
        )
    genes, samples, gene_facts, sample_facts = (*map(int, sizes), 1, 0)[:4]
    header, facts = split_line(text.pop() or "", "\t"), {}
    for _ in range(min(sample_facts, len(text.peek(sample_facts)))):
        row = split_line(text.pop() or "", "\t")
        facts[row[0]] = (row + [""] * len(header))[1 + gene_facts :][: min(samples, len(header))]
    grid = _read(request, text, header, 1 + gene_facts)
    if (len(grid.row_names), len(grid.column_names)) != (genes, samples):
        raise SnpselectError(
            f"{path} promises {genes:,} genes × {samples:,} samples, and holds "
            f"{len(grid.row_names):,} × {len(grid.column_names):,}. Is it truncated?"
        )
    return assemble_grid(path, grid, facts)


def read_feature_counts(request: Request) -> Dataset:
    text = Text(request.path)
    while (line := text.pop() or "").startswith("#"):
        pass
    header = split_line(line, "\t")
    paths = header[_FEATURE_COLUMNS:]
    short = [PurePosixPath(path).name.removesuffix(".bam").removesuffix(".sam") for path in paths]
    if len(set(short)) == len(short) and request.known.samples.isdisjoint(paths):
        header[_FEATURE_COLUMNS:] = short
    return assemble_grid(request.path, _read(request, text, header, _FEATURE_COLUMNS))


def read_geo(request: Request) -> Dataset:
    path, text = request.path, Text(request.path)
    facts: dict[str, dict[int, str]] = defaultdict(dict)
    while (line := text.pop() or "").startswith(("!", '"!')):
        name, *cells = split_line(line, "\t")
        for sample, cell in enumerate(cells):
            # Samples need not list their characteristics in the same order.
            if name.startswith("!Sample_characteristics") and ":" in cell:
                key, value = cell.split(":", 1)
                facts[key.strip()][sample] = value
            elif name in ("!Sample_title", "!Sample_source_name_ch1"):
                facts[name.removeprefix("!Sample_").removesuffix("_ch1")][sample] = cell
    if (
        not line
        or line.startswith("!")
        or "".join(text.peek(1)).startswith(_GEO_END)
        or not text.peek(1)
    ):
        raise SnpselectError(
            f"{path} has no value rows. GEO leaves them out for sequencing studies: "
            "use the series' supplementary files."
        )
    grid = _read(request, text.rewritten(_up_to_table_end), split_line(line, "\t"), 1)
    samples = range(len(grid.column_names))
    return assemble_grid(
        path,
        grid,
        {key: [values.get(sample, "") for sample in samples] for key, values in facts.items()},
    )


def _up_to_table_end(blocks: Iterator[Lines]) -> Iterator[Lines]:
    for lines in blocks:
        if not lines.text[-1].as_py().startswith(_GEO_END):
            yield lines
            continue
        if len(lines.text) > 1:
            yield lines[:-1]
        return
    raise EOFError(f"it lacks the closing {_GEO_END}")
