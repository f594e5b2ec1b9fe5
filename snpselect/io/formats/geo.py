"""GEO's series matrix."""

from collections import defaultdict
from collections.abc import Iterator

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import Request, assemble_grid, read_under_header
from snpselect.io.format import Format
from snpselect.io.tables.lines import Lines, Text
from snpselect.io.tables.sheet import split_line

_GEO_END = "!series_matrix_table_end"


def read_geo(request: Request) -> Dataset:
    path = request.path
    text = Text(request.path)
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
    grid = read_under_header(request, text.rewritten(_up_to_table_end), split_line(line, "\t"), 1)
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


GEO = Format("a GEO series matrix", read_geo, first_line=r"\W?!(Series|Sample)_")
