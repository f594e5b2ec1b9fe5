"""The tables of rubias: four columns about each fish, then two for each locus."""

from snpselect.core.dataset import Dataset
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.column_names import column_keys
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.kinds import paired_letters
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.numbers import matching, spelled
from snpselect.io.tables.sheet import Sheet

_ABOUT_FISH = ("sampletype", "repunit", "collection")


def read_rubias(request: Request) -> Dataset:
    settings = request.settings
    sheet = Sheet(request.text)
    ids = sheet.require_column(settings.sample_column or "indiv")
    about = [at for at, key in enumerate(column_keys(sheet.header)) if key in _ABOUT_FISH]
    # Its four names also head tables of calls or dosages, with a column to a locus.
    words = sheet.head.flat.unique()
    has_dosages = spelled(words, ["0", "2"]).sum() == 2 and not spelled(words, ["3", "4"]).any()
    has_calls = matching(words, "^[ACGT]/?[ACGT]$").any() and not matching(words, "^[ACGT]$").any()
    paired = settings.columns_per_locus != 1 and not has_dosages and not has_calls
    coding = paired_letters(settings) if paired else None
    return assemble_grid(request.path, read_grid(sheet, Layout(True, ids, coding, about), request))


RUBIAS = Format(
    "a rubias table",
    read_rubias,
    header=(*_ABOUT_FISH, "indiv"),
)
