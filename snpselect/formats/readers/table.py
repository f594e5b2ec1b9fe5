"""CSV, TSV, R's write.table, workbooks and a user's own Parquet: any plain table."""

from snpselect.data.dataset import Dataset
from snpselect.formats.assembly import Request, assemble_grid
from snpselect.formats.tables.grid import read_grid
from snpselect.formats.tables.layout import Layout, find_layout
from snpselect.formats.tables.lines import Text
from snpselect.formats.tables.sheet import Sheet
from snpselect.messages import notice


def read_table(request: Request) -> Dataset:
    def open_sheet() -> tuple[Sheet, Layout]:
        sheet = Sheet(Text(request.path))
        return sheet, find_layout(sheet, request.settings, request.known)

    grid = read_grid(open_sheet, request.settings)
    if request.settings.kind is None:
        if grid.layout.columns_per_locus == 2:
            reason = (
                "genotypes, since its columns come in pairs (overrule with --columns-per-locus 1)"
            )
        elif grid.layout.letters:
            reason = "genotypes, since its values are allele letters"
        elif grid.built.kind == "genotypes":
            reason = "genotypes, since every value is 0, 1, 2 or missing (overrule with --kind)"
        else:
            reason = "expression, since it has other values than 0, 1 and 2 (overrule with --kind)"
        notice(
            f"{request.path} is read as {reason}; "
            f"samples in {'rows' if grid.layout.samples_in_rows else 'columns'}."
        )
    return assemble_grid(request.path, grid)
