"""Every layout, whole and tampered with: the true values, or a refusal that names the place."""

import re

import lab_tables
import numpy as np
import pytest
from helpers import matrix, names
from lab_tables import LAYOUTS, Truth

import snpselect
from snpselect.catalogue import formats_that
from snpselect.io.tables import sheet, text_file

PLACE = re.compile(
    r"line \d|column [\d']|sample number \d|sample '|marker '|at which column|header"
)
SPOILED = ["7,5", "x7", "A?G", "#REF!", "1.2.3"]
LONG = (
    lab_tables.kasp, lab_tables.taqman, lab_tables.quantstudio, lab_tables.fluidigm,
    lab_tables.long_table, lab_tables.final_report, lab_tables.ct_wells, lab_tables.long_vcf_calls,
)  # fmt: skip


@pytest.fixture(autouse=True)
def short_head(monkeypatch):
    """So that, as in a large file, most rows lie beyond those that are looked at first."""
    monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", 8000)
    monkeypatch.setattr(sheet, "_HEAD_CELLS", 100)


def drawn(layout, seed):
    truth = Truth.draw(seed, 20, 12) if layout in LONG else Truth.draw(seed)
    return truth, layout(truth)


def expected(truth, table):
    if table.holds in ("counts", "cts"):
        return getattr(truth, table.holds).astype(float)
    return np.where(truth.dosages < 0, np.nan, truth.dosages)


def as_truth(data, truth, table):
    """Markers × samples, counting the truth's second allele."""
    values = matrix(data).T
    if table.holds in ("letters", "numbers"):
        spell = lab_tables.number if table.holds == "numbers" else str
        seconds = [str(spell(pair[1])) for pair in truth.alleles]
        pairs = zip(data.markers["ref"].to_pylist(), seconds, strict=True)
        values = np.where([[ref == second] for ref, second in pairs], 2 - values, values)
    return values


def check(table, truth, folder, blanked=False):
    """Whether it was read. A cell that was `blanked` may be missing."""
    try:
        data = snpselect.read(table.write(folder))
    except snpselect.SnpselectError as error:
        assert PLACE.search(str(error)), error
        return False
    right = expected(truth, table)[:, : 1 if table.file.startswith("fish000") else None]
    assert (data.n_markers, len(data.samples)) == right.shape
    # In these formats, whatever comes first is the ID.
    by_place = table.form in ("genalex", "structure", "genepop")
    assert by_place or data.samples.tolist() == truth.samples[: right.shape[1]]
    values = as_truth(data, truth, table)
    differs = (values != right) & ~(np.isnan(values) & (blanked | np.isnan(right)))
    assert not np.count_nonzero(differs)
    return True


def test_every_text_format_has_a_layout_here():
    covered = {layout(Truth.draw(0, 6, 6)).form for layout in LAYOUTS}
    assert covered == set(formats_that("read")) - {"plink", "pgen", "h5ad", "parquet"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_is_known_by_its_signature_and_can_be_forced(layout, tmp_path):
    truth, table = drawn(layout, 0)
    assert check(table, truth, tmp_path)
    data = snpselect.read(tmp_path / table.file)
    assert data.format == table.form
    assert table.form == "dart" or names(data) == truth.markers
    renamed = (tmp_path / table.file).rename(tmp_path / "d.other")
    forced = snpselect.read(renamed, input_format=table.form)
    assert np.array_equal(matrix(forced), matrix(data), equal_nan=True)


def added_columns(rows, random):
    words = random.choice(["north bank", "south", "re-run", "see notes"], rows).tolist()
    return {
        "spare": [""] * rows,
        "": [""] * rows,
        "remark": [word.replace(" ", "_") for word in words],
        "late remark": [""] * (rows - 5) + ["re-run"] * 5,
        "caught": random.integers(2015, 2024, rows).tolist(),
        "no": list(range(1, rows + 1)),
    }


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.slow
def test_an_added_column_changes_no_value(layout, tmp_path, seed=0):
    truth, table = drawn(layout, seed)
    random = np.random.default_rng([seed, LAYOUTS.index(layout)])
    width = len(table.header or table.body[0])
    for name, cells in added_columns(len(table.body), random).items():
        if table.separator == " " and not cells[0]:
            continue
        for at in {0, width, int(random.integers(width))}:
            was_read = check(table.with_column(at, name.replace(" ", "_"), cells), truth, tmp_path)
            # A plain table has no excuse, unless the column parts two alleles.
            assert was_read or table.form != "table" or (layout is lab_tables.pairs and not name)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.slow
def test_a_column_that_starts_blank_changes_no_other_value(layout, tmp_path, seed=0):
    truth, table = drawn(layout, seed)
    random = np.random.default_rng([seed, LAYOUTS.index(layout)])
    width = len(table.header or table.body[0])
    for at in {0, table.lead - 1, table.lead, int(random.integers(width))}:
        blanked = table.with_cells(range(100), at, "")
        was_read = check(blanked, truth, tmp_path, blanked=True)
        assert was_read or table.form != "table" or at < table.lead


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_spoiled_cell_is_refused_by_its_place(layout, tmp_path, seed=0):
    truth, table = drawn(layout, seed)
    random = np.random.default_rng([seed, LAYOUTS.index(layout)])
    width = len(table.header or table.body[0])
    read = []
    for cell, row in zip(SPOILED, [1, 5, 50, 100, 105], strict=True):
        at = int(random.integers(table.lead, width))
        read.append(check(table.with_cells([row], at, cell), truth, tmp_path))
    assert not any(read) or table.form in ("star", "gtseq", "axiom")


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_more_seeds(layout, tmp_path):
    for seed in (1, 2):
        test_an_added_column_changes_no_value(layout, tmp_path, seed)
        test_a_column_that_starts_blank_changes_no_other_value(layout, tmp_path, seed)
        test_a_spoiled_cell_is_refused_by_its_place(layout, tmp_path, seed)
