"""The table that featureCounts writes."""

import re
from pathlib import PurePosixPath

from snpselect.core.dataset import Dataset
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.codings import Numbers
from snpselect.io.tables.column_names import find_column
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.sheet import Sheet

_FEATURE_COLUMNS = 6


def read_feature_counts(request: Request) -> Dataset:
    request.text.pop_until(r'^"?[^#"]')
    sheet = Sheet(request.text)
    last = find_column(sheet.header, ["length"])
    first = min(_FEATURE_COLUMNS, len(sheet.header)) if last is None else last + 1
    paths = sheet.header[first:]
    short = [re.sub(r"(?i)\.[bs]am$", "", PurePosixPath(path).name) for path in paths]
    if len(set(short)) == len(short) and request.known.samples.isdisjoint(paths):
        sheet.header[first:] = short
    genes = find_column(sheet.header, ["geneid"]) or 0
    layout = Layout(False, genes, Numbers(request.settings, False), annotations=range(first))
    return assemble_grid(request.path, read_grid(sheet, layout, request))


FEATURE_COUNTS = Format(
    "featureCounts output",
    read_feature_counts,
    signature=r"\A\W*Program:featureCounts",
    header=("geneid", "chr", "start", "end", "strand", "length"),
)
