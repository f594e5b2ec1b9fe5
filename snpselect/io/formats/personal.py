"""One person's genotypes, as 23andMe, AncestryDNA, MyHeritage and FamilyTreeDNA give them."""

import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import assemble_grid, sample_of
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.column_names import SAMPLE_NAMES, column_keys, find_column
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.sheet import Sheet, find_separator, split_line

_HEADER = r"(?i)^.{0,40}\brsid\W.*\bposition\W"
_CALL_COLUMNS = ("genotype", "result", "allele1", "allele2")
# AncestryDNA numbers these.
_CHROMOSOMES = {"23": "X", "24": "Y", "25": "XY", "26": "MT"}


def read_personal(request: Request) -> Dataset:
    text = request.text
    preamble = "\n".join(text.pop_until(_HEADER))
    line = (text.pop() or "").lstrip("# ")
    separator = find_separator([line])
    header = split_line(line, separator)
    keys = column_keys(header)
    calls = [at for at, key in enumerate(keys) if key in _CALL_COLUMNS]
    if find_column(header, SAMPLE_NAMES) is not None:
        raise SnpselectError(
            f"{request.path} has a column of samples, so it is no one person's. "
            "Add --input-format long."
        )
    if "rsid" not in keys or len(calls) != 1 + ("allele1" in keys):
        raise SnpselectError(
            f"{request.path} has no header with rsid, position, and a genotype or two alleles."
        )
    # FamilyTreeDNA repeats its header before the X chromosome.
    sheet = Sheet(text.uncommented().without(_HEADER, 'R"'), separator, header)
    codes = AlleleCodes(request.settings.missing, numbered=False, single_letters=False)
    coding = Letters(request.settings, False, codes, paired=len(calls) == 2)
    others = [at for at in range(len(header)) if at not in calls]
    grid = read_grid(
        sheet, Layout(False, keys.index("rsid"), coding, others, calls, False), request
    )
    grid.column_names = [sample_of(request.path)]
    if "AncestryDNA" in preamble and "chromosome" in grid.aside:
        numbered = grid.aside["chromosome"]
        named = pa.array(_CHROMOSOMES.values()).take(pc.index_in(numbered, pa.array(_CHROMOSOMES)))
        grid.aside["chromosome"] = pc.coalesce(named, numbered)
    return assemble_grid(request.path, grid)


PERSONAL = Format(
    "one person's genotypes",
    read_personal,
    header=("rsid", "position", "genotype|result|allele1"),
)
