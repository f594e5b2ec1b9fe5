"""GEO's series matrix."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.codings import Numbers
from snpselect.io.tables.column_names import find_column
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import Lines
from snpselect.io.tables.sheet import Sheet, find_separator, split_line

_GEO_END = "!series_matrix_table_end"


def read_geo(request: Request) -> Dataset:
    text = request.text
    preamble = text.pop_until(r'^"?[^!"]')
    if len(text.peek(2)) < 2 or text.peek(2)[1].startswith(_GEO_END):
        raise SnpselectError(
            f"{request.path} has no value rows. GEO leaves them out for sequencing studies: "
            "use the series' supplementary files."
        )
    separator = find_separator(text.peek(1))
    header = split_line(text.pop() or "", separator)
    sheet = Sheet(text.rewritten(_up_to_table_end), separator, header)
    accessions = [at for at, name in enumerate(header) if re.fullmatch(r"GSM\d+", name)]
    columns = accessions or list(range(1, len(header)))
    facts = {}
    for key, values in _characteristics(split_line(line, separator) for line in preamble).items():
        by_column = {columns[at]: value for at, value in values.items() if at < len(columns)}
        facts[key] = [by_column.get(at, "") for at in range(len(header))]
    probes = find_column(header, ["idref"]) or 0
    layout = Layout(False, probes, Numbers(request.settings, False), values=accessions)
    return assemble_grid(request.path, read_grid(sheet, layout, request, facts))


def _characteristics(rows: Iterable[list[str]]) -> dict[str, dict[int, str]]:
    """By name and sample. Samples need not list theirs in the same order."""
    facts: dict[str, dict[int, str]] = defaultdict(dict)
    for name, *cells in rows:
        for sample, cell in enumerate(cells):
            if name.startswith("!Sample_characteristics") and ":" in cell:
                key, value = map(str.strip, cell.split(":", 1))
                # A second channel, which is often a reference, has the first's names.
                if sample in facts[key]:
                    key = f"{key} {name.rpartition('_')[2]}"
                facts[key].setdefault(sample, value)
            elif name in ("!Sample_title", "!Sample_source_name_ch1", "!Sample_source_name_ch2"):
                facts[name.removeprefix("!Sample_").removesuffix("_ch1")][sample] = cell
    return facts


def _up_to_table_end(blocks: Iterator[Lines]) -> Iterator[Lines]:
    for lines in blocks:
        if not lines.text[-1].as_py().startswith(_GEO_END):
            yield lines
            continue
        if len(lines.text) > 1:
            yield lines[:-1]
        return
    raise EOFError(f"it lacks the closing {_GEO_END}")


GEO = Format("a GEO series matrix", read_geo, signature=r"\A\W?!(Series|Sample)_")
