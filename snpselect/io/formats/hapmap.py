"""HapMap text, as TASSEL and GAPIT write it."""

from snpselect.core.arrays import Array, Bools
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.io.assembly import assemble_grid
from snpselect.io.format import Format
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.column_names import find_column
from snpselect.io.tables.grid import read_grid
from snpselect.io.tables.layout import Layout
from snpselect.io.tables.numbers import matching
from snpselect.io.tables.sheet import Cells, Sheet

_LEADING_COLUMNS = 11
# One letter to a call: a deletion, and an insertion beside one.
_INDEL_CALLS = {"-": "--", "0": "+-"}


class _HapMapLetters(Letters):
    """`-` is a deletion at a marker whose two alleles include it, and elsewhere no call."""

    alleles_column = 1

    def decode_rows(self, cells: Cells, values: Cells) -> tuple[Array, Bools]:
        pairs, unfit = self.decode(values)
        if (dash := self.codes.symbols.get("-")) is not None:
            is_indel = matching(cells.column(self.alleles_column), r"^(-/[^/]+|[^/]+/-)$")
            pairs[((pairs[..., 0] == dash) | (pairs[..., 1] == dash)) & ~is_indel[:, None]] = 0
        return pairs, unfit


def read_hapmap(request: Request) -> Dataset:
    request.text.pop_until(r'^"?[^#"]|^#[^#]')
    sheet = Sheet(request.text)
    last = find_column(sheet.header, ["qccode"])
    first = _LEADING_COLUMNS if last is None else last + 1
    if len(sheet.header) <= first:
        raise SnpselectError(f"{request.path} has no samples after HapMap's leading columns.")
    codes = AlleleCodes(request.settings.missing, "-", numbered=False, respelled=_INDEL_CALLS)
    coding = _HapMapLetters(request.settings, False, codes, presumed=True)
    coding.alleles_column = find_column(sheet.header, ["alleles"]) or 1
    layout = Layout(False, find_column(sheet.header, ["rs"]) or 0, coding, range(first))
    return assemble_grid(request.path, read_grid(sheet, layout, request))


HAPMAP = Format("HapMap", read_hapmap, header=("rs", "alleles", "chrom", "strand|qccode"))
