"""PLINK's .ped and .map."""

import numpy as np

from snpselect.core.dataset import Dataset
from snpselect.io.format import Format
from snpselect.io.pedigree import FAM_COLUMNS, read_sites, with_pedigree, without_excluded
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.sheet import NO_QUOTE, SPACES, Sheet


def read_ped(request: Request) -> Dataset:
    sites = read_sites(request.sibling(".map"))
    names = sites.pop("name")
    text = request.text.uncommented()
    lead = len(FAM_COLUMNS)
    paired = len("".join(text.peek(1)).split()) != lead + len(names)
    header = [*FAM_COLUMNS, *np.repeat(names.to_pylist(), 1 + paired).tolist()]
    codes = AlleleCodes(request.settings.missing, "-")
    coding = Letters(request.settings, True, codes, paired, presumed=True)
    layout = Layout(True, 1, coding, range(lead), range(lead, len(header)), False)
    grid = read_grid(Sheet(text, SPACES, header, NO_QUOTE), layout, request)
    return without_excluded(with_pedigree(request.path, grid, names, sites))


PED = Format("PLINK text", read_ped, suffixes=(".ped",), siblings=(".map",))
