"""HapMap text, as TASSEL and GAPIT write it."""

import numpy as np

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import Request, assemble_grid
from snpselect.io.format import Format
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import Sheet

_LEADING_COLUMNS = 11


def read_hapmap(request: Request) -> Dataset:
    def open_sheet() -> tuple[Sheet, Layout]:
        sheet = Sheet(Text(request.path))
        if len(sheet.header) <= _LEADING_COLUMNS:
            raise SnpselectError(
                f"{request.path} has no samples after HapMap's {_LEADING_COLUMNS} leading columns."
            )
        return sheet, Layout(False, 0, np.arange(_LEADING_COLUMNS, len(sheet.header)), letters=True)

    return assemble_grid(request.path, read_grid(open_sheet, request.settings))


HAPMAP = Format("HapMap", read_hapmap, first_line=r"\W?rs#?\W+alleles\W+chrom")
