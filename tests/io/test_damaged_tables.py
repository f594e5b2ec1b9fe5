"""Damage that can pass for a sound table with other values."""

import pytest
import writers
from helpers import matrix

import snpselect


@pytest.mark.parametrize(
    ("write", "old", "new", "message"),
    [
        (writers.letters_in_columns, "s0\ts1", "s0s1", "one name fewer"),
        (writers.letters_in_rows, "rs6,rs7", "rs6rs7", "one name fewer"),
        (writers.letters_in_rows, "rs10", "r\ns10", "no header"),
        (writers.vcf, "\ts11", "\t\0", "zero bytes"),
    ],
)
def test_a_damaged_header_renames_no_column(write, old, new, message, tmp_path):
    path = write(writers.Calls.draw(1), tmp_path)
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(snpselect.SnpselectError, match=message):
        snpselect.read(path)


def test_only_true_thousands_are_joined(tmp_path):
    def read(cell):
        rows = ["sample,g1,g2", "a,1.5,2.5", "b,3.5,4.5", f"c,{cell},5.5"]
        return matrix(snpselect.read(writers.lines(tmp_path / "d.csv", *rows)))[2, 0]

    assert read("1 234 567.5") == read("1'234'567.5") == 1234567.5
    for cell in ("74 50892", "59.374'228", "1234 567"):
        with pytest.raises(snpselect.SnpselectError, match="not a number"):
            read(cell)


def test_two_sparse_rows_do_not_pass_for_one(tmp_path):
    path = writers.sparse_arff(writers.Values.draw(1), tmp_path)
    path.write_text(path.read_text().replace("}\n{", ",", 1))
    with pytest.raises(snpselect.SnpselectError, match="out of order"):
        snpselect.read(path)
