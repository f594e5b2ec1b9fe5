"""Axiom calls, from Analysis Power Tools or the Analysis Suite."""

import re

import numpy as np
import pyarrow as pa

from snpselect.core.dataset import Dataset
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Dosages, Letters
from snpselect.io.tables.column_names import column_keys, find_column
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.numbers import matching
from snpselect.io.tables.sheet import Sheet

_USUAL_CODES = {
    "-2": "OTV",
    "-1": "NoCall",
    "0": "AA",
    "1": "AB",
    "2": "BB",
    "3": "ZeroCN",
    "4": "A",
    "5": "B",
}
# Copies of B. Any other call that a file declares, such as one with a third allele, is missing.
_DOSAGES = {"AA": "0", "AB": "1", "BB": "2", "A": "0", "B": "2"}
_DECLARED = re.compile(r"#%call-code-\d+=(\w+):(-?\d+)")
_ENDING = re.compile(r"(\.CEL)?(_call_code)?$", re.IGNORECASE)
_FACTS = {"chrid": "chromosome", "start": "position", "physicalposition": "position"}


def read_axiom(request: Request) -> Dataset:
    settings = request.settings
    preamble = "\n".join(request.text.pop_until(r'^"?[^#"]'))
    sheet = Sheet(request.text)
    short = [_ENDING.sub("", name) for name in sheet.header]
    samples = [at for at, name in enumerate(short) if name != sheet.header[at]]
    others = sorted(set(range(len(short))) - set(samples)) if samples else []
    ids = find_column(sheet.header, ["probesetid"]) or 0
    if request.known.samples.isdisjoint(sheet.header):
        with_cel = [name.removesuffix("_call_code") for name in sheet.header]
        sheet.header = short if request.known.samples.isdisjoint(with_cel) else with_cel
    for at, key in enumerate(column_keys(sheet.header)):
        sheet.header[at] = _FACTS.get(key, sheet.header[at])

    calls = sheet.head.columns(np.array(samples)) if samples else sheet.head
    if matching(calls.flat.unique(), r"^([ACGT-]+/[ACGT-]+|[ACGT][CGT]|[CGT]A)$").any():
        coding = Letters(settings, False, AlleleCodes(settings.missing, "-", False), presumed=True)
        grid = read_grid(sheet, Layout(False, ids, coding, others, samples), request)
        return assemble_grid(request.path, grid)
    names = {code: name for name, code in _DECLARED.findall(preamble)} or _USUAL_CODES
    respelled = {code: _DOSAGES.get(name, "") for code, name in names.items()}
    respelled |= {name.upper(): _DOSAGES.get(name, "") for name in [*names.values(), "NN"]}
    dosages = Dosages(settings, False, respelled=respelled)
    dosages.noun = "one of Axiom's calls"
    grid = read_grid(sheet, Layout(False, ids, dosages, others, samples), request)
    ref, alt = (pa.repeat(letter, len(grid.row_names)) for letter in "AB")
    return assemble_grid(request.path, grid, ref=ref, alt=alt)


# Expression arrays have the same header, so it takes a sign of calls too.
AXIOM = Format(
    "Axiom calls",
    read_axiom,
    signature=r"^\W?(#Calls: -1|#%call-code|##samples-per-snp)"
    r"|probeset_id(.*_call_code|.*\n(.{0,40}\W)?(AX|Affx)-\d)",
)
