"""A toy format: a row of dosages for each marker."""

import numpy as np

from snpselect.core.markers import marker_table
from snpselect.io.assembly import assemble
from snpselect.io.exports import write_lines
from snpselect.io.format import Format
from snpselect.loci.biallelic.packing import MISSING, pack


def read_pile(request):
    cells = np.loadtxt(request.path, str)
    dosages = np.nan_to_num(cells[1:, 1:].astype(float), nan=MISSING).astype(np.int8)
    markers = marker_table(cells[1:, 0].tolist())
    return assemble(request.path, "genotypes", cells[0, 1:], markers, pack(dosages))


def write_pile(outputs, path, dataset, markers):
    names = dataset.markers["marker"].take(markers).to_pylist()
    rows = ([name, *values] for name, values in zip(names, dataset.values(markers), strict=True))
    write_lines(
        outputs, path, (" ".join(map(str, row)) for row in [["pile", *dataset.samples], *rows])
    )


PILE = Format("a pile", read_pile, suffixes=(".pile",), write=write_pile, export_suffix=".pile")
