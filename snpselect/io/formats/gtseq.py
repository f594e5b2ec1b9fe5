"""The genotypes that the GT-seq pipeline compiles."""

import re
from itertools import pairwise

from snpselect.core.dataset import Dataset
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.column_names import SAMPLE_NAMES, column_keys, find_column
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.pairs import locus_name
from snpselect.io.tables.sheet import Sheet

# Its read statistics, and the marker of sex that it appends.
_NO_LOCUS = re.compile(r"rawreads|ontargetreads|ontarget|gt|ifi|.*sexy.*")
_NUMBERED_CALLS = {"11": "AA", "12": "AB", "22": "BB"}


def read_gtseq(request: Request) -> Dataset:
    sheet = Sheet(request.text)
    header = sheet.header
    others = [at for at, key in enumerate(column_keys(header)) if _NO_LOCUS.fullmatch(key)]
    pairs = sum(bool(second and locus_name(first, second)) for first, second in pairwise(header))
    paired = 2 * pairs > 0.75 * (len(header) - len(others) - 1)
    codes = AlleleCodes(request.settings.missing, "-", paired, False, _NUMBERED_CALLS)
    coding = Letters(request.settings, True, codes, paired, presumed=True)
    layout = Layout(True, find_column(header, SAMPLE_NAMES) or 0, coding, others)
    return assemble_grid(request.path, read_grid(sheet, layout, request))


GTSEQ = Format("GT-seq genotypes", read_gtseq, header=("rawreads", "ontargetreads"))
