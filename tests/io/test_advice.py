"""Each refusal names its cause, and its advice, followed to the letter, gives the right values."""

import re
import shlex

import lab_tables
import numpy as np
import pytest
from helpers import genotype_letters, matrix, names, write_csv
from lab_tables import Truth
from openpyxl import Workbook
from writers import lines

import snpselect
from snpselect.io import files

TRUTH = Truth.draw(5, 40, 12)
DOSAGES = np.where(TRUTH.dosages < 0, np.nan, TRUTH.dosages).T
LETTERS = TRUTH.calls(lambda *pair: "".join(sorted(pair)), "")


@pytest.fixture
def follow(refused, cli):
    """Convert with the first flag that the refusal offers, or with the one at `choice`."""

    def run(path, cause, choice=0):
        message = refused("convert -o d.parquet", path)
        assert re.search(cause, message), message
        offered = re.findall(r"--[a-z-]+[= ](?:'[^']*'|[\w-]+)", message)
        cli("convert -o d.parquet", path, *shlex.split(offered[choice]))
        return snpselect.read("d.parquet")

    return run


def same(data, values):
    return np.array_equal(matrix(data), values, equal_nan=True)


def respelled(table, old, new):
    body = [[new if cell == old else cell for cell in row] for row in table.body]
    return lab_tables.replace(table, body=body)


@pytest.mark.parametrize("code", ["9", "-99", "low signal"])
def test_a_code_for_missing_dosages(code, follow, tmp_path):
    path = respelled(lab_tables.dosages_in_rows(TRUTH), "NA", code).write(tmp_path)
    assert same(follow(path, rf"line \d+, column 'rs1\d\d': '{code}'"), DOSAGES)


def test_a_word_for_missing_letters(follow, tmp_path):
    path = respelled(lab_tables.letters_in_rows(TRUTH), "--", "not typed").write(tmp_path)
    assert genotype_letters(follow(path, "'not typed' is not a genotype")) == LETTERS


@pytest.mark.parametrize("call", ["A\\G", "AAG", "Het", "A+G"])
def test_a_call_in_another_spelling_is_never_advised_away(call, refused, tmp_path):
    path = lab_tables.letters_in_rows(TRUTH).with_cells([3], 2, call).write(tmp_path)
    message = refused("info", path)
    assert "line 5, column 'rs101'" in message and "--" not in message.split("rs101")[1]


@pytest.mark.parametrize(
    ("layout", "cells"),
    [
        (lab_tables.dosages_in_rows, [1, 2, 3, 4, 5]),
        (lab_tables.letters_in_rows, ["A", "B", "C", "F", "E"]),
        (lab_tables.pairs, [1, 2, 3, 4, 1]),
        (lab_tables.genes_in_columns, [1, 2, "III", "IV", 1]),
    ],
)
def test_a_covariate_that_is_half_like_the_values(layout, cells, follow, tmp_path):
    right = matrix(snpselect.read(layout(TRUTH).write(tmp_path)))
    path = layout(TRUTH).with_column(1, "pen no", cells * 8).write(tmp_path)
    assert same(follow(path, "column 'pen no'"), right)


def test_a_misnamed_partner(follow, tmp_path):
    table = lab_tables.pairs(TRUTH)
    right = matrix(snpselect.read(table.write(tmp_path)))
    table.header[4] = "rs1O1.1"
    assert same(follow(table.write(tmp_path), "column 'rs101'.*partner"), right)


def test_dosages_whose_names_pair_up(follow, tmp_path):
    table = lab_tables.dosages_in_rows(TRUTH)
    table.header[1:] = [f"tag{at // 2}_{at % 2 + 1}" for at in range(12)]
    assert same(follow(table.write(tmp_path), "named in pairs"), DOSAGES)


def test_the_kind_and_the_way_round(follow, tmp_path):
    table = lab_tables.dosages_in_rows(TRUTH)
    imputed = respelled(table, 1, 0.98).write(tmp_path)
    assert same(follow(imputed, "'0.98' is no dosage"), DOSAGES)
    counts = respelled(table, "NA", 3).write(tmp_path)
    assert same(follow(counts, "'3' is no dosage", 1), np.nan_to_num(DOSAGES, nan=3))
    table.header[0] = "tag"
    assert same(follow(table.write(tmp_path), "can't tell whether"), DOSAGES)


def test_structures_leading_columns(follow, refused, cli, tmp_path):
    table = lab_tables.replace(lab_tables.structure_two_rows(TRUTH), preamble=[], file="d.str")
    right = matrix(snpselect.read(table.write(tmp_path)))
    path = table.with_column(2, "", [1] * 80).write(tmp_path)
    assert "--leading-columns N" in refused("info", path)
    assert same(snpselect.read(path, leading_columns=3), right)


def test_a_late_non_detect(follow, tmp_path):
    truth = Truth.draw(0, 150, 4)
    table = lab_tables.genes_in_columns(truth).with_cells([140], 2, "Undetermined")
    right = truth.cts.T.copy()
    right[140, 1] = 40
    assert same(follow(table.write(tmp_path), "line 142, column 'rs101'.*non-detect"), right)


def test_a_decimal_mark_in_doubt(follow, tmp_path):
    path = lines(tmp_path / "d.tsv", "sample\ta\tb", "x\t1,234\t7", "y\t12,500\t9")
    assert same(follow(path, "line 2, column 'a'"), [[1.234, 7], [12.5, 9]])
    assert same(follow(path, "line 2, column 'a'", 1), [[1234, 7], [12500, 9]])


def workbook(path, rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("cell", ["7,5", "7,512"])
@pytest.mark.parametrize("suffix", [".tsv", ".xlsx"])
def test_one_decimal_comma_changes_no_other_cell(cell, suffix, refused, tmp_path):
    values = np.random.default_rng(0).integers(1001, 9999, (30, 6)) // 10 * 10 + 1
    rows = [
        ["sample", *"abcdef"],
        *([f"s{at}", *row] for at, row in enumerate((values / 1000).tolist())),
    ]
    rows[8][3] = cell
    path = tmp_path / f"d{suffix}"
    workbook(path, rows) if suffix == ".xlsx" else write_csv(path, rows, "\t")
    assert f"line 9, column 'c': '{cell}'" in (message := refused("info", path))
    assert ("--decimal" in message) == (suffix == ".xlsx")
    if suffix == ".xlsx":
        right = values / 1000
        right[7, 2] = float(cell.replace(",", "."))
        assert same(snpselect.read(path, decimal="comma"), right)


def test_a_split_cell_in_a_row_that_ends_blank(refused, tmp_path):
    rows = ["sample,a,b,c", "w,1.5,2.5,3.5", "x,7,5,2.5,", "y,1.5,2.5,", "z,1.5,2.5,3.5"]
    assert "line 3: 5 cells where 4" in refused("info", lines(tmp_path / "d.csv", *rows))


BREEDS = "sample,label,a,b\n" + "".join(f"s{at},Duroc,1.5,{at}.5\n" for at in range(300))


def test_an_accent_past_the_head(follow, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_HEAD_BYTES", 1000)
    (tmp_path / "d.csv").write_bytes((BREEDS + "z,Piétrain,1,2\n").encode("cp1252"))
    assert follow(tmp_path / "d.csv", "line 302").labels[-1] == "Piétrain"


def test_one_bad_byte_spoils_no_other_text(refused, tmp_path):
    text = BREEDS.replace("Duroc", "Piétrain").encode().replace(b"s7,", b"s7\xa0,")
    (tmp_path / "d.csv").write_bytes(text)
    assert re.search("line 9.*--encoding", refused("info", tmp_path / "d.csv"))


def test_an_encoding_is_overruled_for_data_and_labels(refused, tmp_path):
    (tmp_path / "d.csv").write_bytes(BREEDS.replace(",a,", ",č,").encode("cp1250"))
    for encoding in ("cp1250", "utf-8", "utf-16"):
        (tmp_path / "l.csv").write_bytes("s1,Přeštické\ns2,Duroc\n".encode(encoding))
        data = snpselect.read(tmp_path / "d.csv", labels=tmp_path / "l.csv", encoding="cp1250")
        assert (names(data)[0], data.labels[1]) == ("č", "Přeštické")
    assert "Name an encoding" in refused("info d.csv --encoding rot13")


def test_counts_with_points_between_thousands(follow, tmp_path):
    path = lines(tmp_path / "d.tsv", "gene\ta\tb", "x\t1.013\t7", "y\t12\t950", "z\t0\t25.500")
    assert same(follow(path, "line 2, column 'a'"), [[1013, 12, 0], [7, 950, 25500]])


def test_numbered_alleles_are_not_advised_away(follow, tmp_path):
    truth = lab_tables.replace(TRUTH, dosages=np.abs(TRUTH.dosages))
    table = lab_tables.pairs(truth)
    right = matrix(snpselect.read(table.write(tmp_path)))
    table.header[1:] = [f"c{at}" for at in range(24)]
    assert same(follow(table.write(tmp_path), "is no dosage"), right)


@pytest.mark.parametrize(
    "layout", [lab_tables.final_report, lab_tables.gdc_star, lab_tables.htseq, lab_tables.genalex]
)
def test_a_title_hides_no_format(layout, tmp_path):
    table = layout(TRUTH)
    right = matrix(snpselect.read(table.write(tmp_path)))
    titled = lab_tables.replace(table, preamble=[["Spring batch"], [], *table.preamble])
    assert same(snpselect.read(titled.write(tmp_path)), right)


def test_dosages_in_any_notation(tmp_path):
    table = respelled(respelled(lab_tables.dosages_in_rows(TRUTH), 1, "1E+00"), 2, "2.00")
    assert same(snpselect.read(table.write(tmp_path)), DOSAGES)


def test_alleles_whose_names_do_not_pair_are_no_homozygotes(follow, tmp_path):
    table = lab_tables.rubias(TRUTH)
    table.header[5::2] = [f"second{at}" for at in range(12)]
    assert genotype_letters(snpselect.read(table.write(tmp_path))) == LETTERS
    table.header[0] = "kind"
    assert genotype_letters(follow(table.write(tmp_path), "two by two")) == LETTERS


def read_lines(tmp_path, *rows):
    return snpselect.read(lines(tmp_path / "d.csv", *rows))


def test_letters_count_the_alt_that_their_table_names(tmp_path):
    header = "# [1]CHROM,[2]POS,[3]REF,[4]ALT,[5]x:GT,[6]y:GT"
    data = read_lines(tmp_path, header, "1,5,C,T,T/T,C/T", "1,9,C,T,T/T,./.")
    assert same(data, [[2, 2], [1, np.nan]]) and data.markers["ref"].to_pylist() == ["C", "C"]
    assert (data.samples.tolist(), names(data)) == (["x", "y"], ["1:5", "1:9"])


def test_statistics_are_no_samples(tmp_path):
    by_gene = read_lines(tmp_path, "gene,a,a.Detection Pval,b,sd,padj", "MAX,5.5,0.1,6.5,0.7,0.3")
    assert (by_gene.samples.tolist(), names(by_gene)) == (["a", "b"], ["MAX"])
    by_sample = read_lines(tmp_path, "sample,m,n", "pos,15,90", "a,0,1", "b,2,1", "MAF,0.5,0.5")
    assert by_sample.kind == "genotypes" and same(by_sample, [[0, 1], [2, 1]])


def test_replicate_cts(tmp_path):
    rows = ["Sample,Target,Ct,Ct,Ct", "a,g,Undetermined,21,22", "b,g,20,0,-1", "c,g,0,0,"]
    assert same(read_lines(tmp_path, *rows), [[21.5], [20], [40]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["Sample,Target,Ct,Day", "a,g,20,1", "a,g,30,2"], "column 'Day': it differs"),
        (["sample,m,n", "a,AA,Aa", "b,Aa,aa", "c,aa,AA"], "'Aa' is not a genotype"),
        (["sample,gene,value", "a,g,1.5", "a,h,2.5", "b,g,3.5", "b,h,1"], "a value to a line"),
        (["7157\t10", "1956\t25", "672\t3"], "Add a header"),
    ],
)
def test_what_no_flag_cures(rows, message, refused, tmp_path):
    said = refused("info", lines(tmp_path / "d.csv", *rows))
    assert message in said and " --" not in said


def test_an_unsorted_population_and_its_flag_are_no_locus(refused, tmp_path):
    table = lab_tables.replace(lab_tables.structure_one_row(TRUTH), preamble=[])
    right = matrix(snpselect.read(table.write(tmp_path)))
    mixed = table.with_cells(range(0, 40, 3), 1, 2).with_column(2, "", [1] * 40)
    assert "--leading-columns N" in refused("info", mixed.write(tmp_path))
    assert same(snpselect.read(tmp_path / "d.str", leading_columns=3), right)
    spoiled = table.with_cells([0], -1, "x").write(tmp_path)
    assert "line 1, column 'locus12'" in refused("info", spoiled)
