"""PLINK's .ped and .map."""

import numpy as np

from snpselect.core.dataset import Dataset
from snpselect.io.assembly import Request, positions
from snpselect.io.format import Format
from snpselect.io.pedigree import FAM_COLUMNS, read_fields, with_pedigree
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import SPACES, Sheet


def read_ped(request: Request) -> Dataset:
    map_path = request.path.with_suffix(".map")
    has_distance = len("".join(Text(map_path).peek(1)).split()) != 3
    header = (
        ("chromosome", "name", "cM", "position")
        if has_distance
        else ("chromosome", "name", "position")
    )
    chromosome, name, position = read_fields(map_path, header, [0, 1, len(header) - 1])

    def open_sheet() -> tuple[Sheet, Layout]:
        text = Text(request.path)
        per_locus = 1 if len("".join(text.peek(1)).split()) == len(FAM_COLUMNS) + len(name) else 2
        names = [*FAM_COLUMNS, *np.repeat(name.to_pylist(), per_locus).tolist()]
        return Sheet(text, SPACES, names, quote="\0"), Layout(
            True, 1, np.arange(len(FAM_COLUMNS), len(names)), True, per_locus
        )

    grid = read_grid(open_sheet, request.settings)
    return with_pedigree(
        request.path,
        grid,
        name,
        {"chromosome": chromosome, "position": positions(map_path, position)},
    )


PED = Format("PLINK text", read_ped, suffixes=(".ped",), siblings=(".map",))
