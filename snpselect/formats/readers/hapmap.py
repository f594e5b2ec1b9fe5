"""HapMap text, as TASSEL and GAPIT write it."""

import numpy as np

from snpselect.data.dataset import Dataset
from snpselect.formats.assembly import Request, assemble_grid
from snpselect.formats.tables.grid import read_grid
from snpselect.formats.tables.layout import Layout
from snpselect.formats.tables.lines import Text
from snpselect.formats.tables.sheet import Sheet
from snpselect.messages import SnpselectError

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
