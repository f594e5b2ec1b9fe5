"""PLINK's .raw: a table of dosages."""

import re

import numpy as np
import pyarrow as pa

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import Request, alleles
from snpselect.io.format import Format
from snpselect.io.pedigree import FAM_COLUMNS, with_pedigree
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import SPACES, Sheet

_RAW_COLUMN = re.compile(r"(.+)_([^_(]+)(?:\(/([^)]+)\))?")


def read_raw(request: Request) -> Dataset:
    def open_sheet() -> tuple[Sheet, Layout]:
        text = Text(request.path)
        header = (text.pop() or "").split()
        if header[:2] not in (["FID", "IID"], ["#FID", "IID"]) or len(header) <= len(FAM_COLUMNS):
            raise SnpselectError(
                f"{request.path} is not a PLINK .raw file: "
                "its header should start FID IID PAT MAT SEX PHENOTYPE."
            )
        additive = [
            at for at in range(len(FAM_COLUMNS), len(header)) if not header[at].endswith("_HET")
        ]
        return Sheet(text, SPACES, [*FAM_COLUMNS, *header[len(FAM_COLUMNS) :]], quote="\0"), Layout(
            True, 1, np.array(additive), kind="genotypes"
        )

    grid = read_grid(open_sheet, request.settings)
    parts = [
        match.groups() if (match := _RAW_COLUMN.fullmatch(name)) else (name, None, None)
        for name in grid.column_names
    ]
    names, alt, ref = (pa.array(column, pa.string()) for column in zip(*parts, strict=True))
    return with_pedigree(request.path, grid, names, {"ref": alleles(ref), "alt": alleles(alt)})


RAW = Format(
    "PLINK dosages",
    read_raw,
    suffixes=(".raw",),
    first_line=r"FID\s+IID\s+PAT\s+MAT\s+SEX\s+PHENOTYPE",
)
