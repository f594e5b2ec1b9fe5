"""PLINK's .raw: a table of dosages."""

import re

import pyarrow as pa

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import alleles
from snpselect.io.format import Format
from snpselect.io.pedigree import FAM_COLUMNS, with_pedigree
from snpselect.io.request import Request
from snpselect.io.tables.codings import Dosages
from snpselect.io.tables.column_names import column_keys
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.sheet import NO_QUOTE, SPACES, Sheet

_LEAD = ["fid", "iid", "pat", "mat", "sex", "phenotype"]
_RAW_COLUMN = re.compile(r"(.+)_([^_(]+)(?:\(/([^)]+)\))?")


def read_raw(request: Request) -> Dataset:
    header = (request.text.pop() or "").split()
    lead = len(FAM_COLUMNS)
    if column_keys(header[:lead]) not in (_LEAD, [*_LEAD[:-1], "pheno1"]) or len(header) == lead:
        raise SnpselectError(
            f"{request.path} is not a PLINK .raw file: "
            "its header should start FID IID PAT MAT SEX PHENOTYPE."
        )
    header[:lead] = FAM_COLUMNS
    dominance = [at for at, name in enumerate(header) if name.endswith("_HET")]
    additive = [at for at, name in enumerate(header) if "_" in name]
    coding = Dosages(request.settings, True)
    layout = Layout(True, 1, coding, [*range(lead), *dominance], additive, telling_names=False)
    grid = read_grid(Sheet(request.text, SPACES, header, NO_QUOTE), layout, request)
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
    signature=r"\AFID\s+IID\s+PAT\s+MAT\s+SEX\s+PHENOTYPE",
)
