"""Loci with many alleles, beside SNPs and haploid loci, in each format."""

import numpy as np
import pytest
import stocks
from helpers import allele_pairs, names, read_csv, said, tool, write_csv
from stocks import Stocks

import snpselect


@pytest.fixture
def fish():
    """The first locus has two alleles, and the last is haploid."""
    fish = Stocks(1, loci=12).baseline(10)
    fish.sizes[:, 0] = np.where(fish.sizes[:, 0] > 106, 102, 100)
    fish.sizes[:, -1, 1] = 0
    fish.sizes[np.random.default_rng(0).random(fish.sizes.shape[:2]) < 0.05] = 0
    return fish


def as_sequences(fish):
    return [[sorted(map(stocks.repeats, call)) for call in row] for row in fish.calls()]


@pytest.mark.parametrize("writer", [stocks.paired, stocks.rubias, stocks.genepop, stocks.structure])
def test_each_format_gives_the_calls_that_were_written(writer, fish, tmp_path):
    data = snpselect.read(writer(fish, tmp_path))
    assert names(data) == fish.loci and list(data.samples) == fish.samples
    assert allele_pairs(data) == fish.calls()


def test_vcf_and_the_pgen_that_plink_makes_of_it(fish, tmp_path):
    assert allele_pairs(snpselect.read(stocks.vcf(fish, tmp_path))) == as_sequences(fish)
    diploid = fish._replace(sizes=fish.sizes[:, :-1])
    tool("plink2", "--vcf", stocks.vcf(diploid, tmp_path), "--make-pgen", "--out", tmp_path / "p")
    assert allele_pairs(snpselect.read(tmp_path / "p.pgen")) == as_sequences(diploid)


@pytest.mark.parametrize("writer", [stocks.paired, stocks.rubias])
def test_parents_come_with_the_table_and_stay_in_parquet(writer, fish, tmp_path):
    snpselect.convert(writer(fish, tmp_path), tmp_path / "fish.parquet")
    data = snpselect.read(tmp_path / "fish.parquet")
    assert data.parents == dict(zip(fish.labels, fish.parents, strict=True))
    assert allele_pairs(data) == fish.calls()


@pytest.mark.parametrize("kind", ["csv", "genepop", "rubias"])
def test_an_exported_panel_reads_back(kind, fish, tmp_path):
    data = fish.read(tmp_path)
    kept = [0, 3, 5, 11]
    path = tmp_path / ("panel.gen" if kind == "genepop" else "panel.csv")
    snpselect.export(data, snpselect.marker_list([f"L{at}" for at in kept]), path, format=kind)
    back = snpselect.read(path)
    assert allele_pairs(back) == fish._replace(sizes=fish.sizes[:, kept]).calls()


def test_an_assay_has_a_row_for_each_locus(fish, tmp_path):
    data = fish.read(tmp_path)
    panel = snpselect.panel(data, size=4)
    snpselect.export(data, panel, tmp_path / "order.csv", format="assay")
    assert [row["marker"] for row in read_csv(tmp_path / "order.csv")] == panel.marker_ids()


def test_a_code_for_no_call_is_not_taken_for_an_allele(fish, tmp_path):
    calls = fish._replace(sizes=fish.sizes[:, :-1])
    coded = calls._replace(sizes=np.where(calls.sizes, calls.sizes, 999))
    with pytest.raises(snpselect.SnpselectError, match="--missing 999"):
        coded.read(tmp_path)
    assert allele_pairs(coded.read(tmp_path, missing=["999"])) == calls.calls()


def test_two_columns_that_are_no_locus_are_left_out(fish, tmp_path):
    fish.sizes[:, 4] = np.random.default_rng(0).integers([100, 200], [104, 204], (60, 2))
    data = fish.read(tmp_path)
    assert "L4" not in names(data) and "L4" in said(data)


def test_a_class_under_two_parents_is_refused(fish, tmp_path):
    path = stocks.paired(fish, tmp_path)
    path.write_text(path.read_text().replace("s3,A1,A", "s3,A1,B"))
    with pytest.raises(snpselect.SnpselectError, match="A1"):
        snpselect.evaluate(snpselect.read(path), protocol="loo")


def in_one_cell(separator, lone=False):
    def cells(call):
        return [call[0] if lone and call[0] == call[1] else separator.join(call)]

    return [""], cells


@pytest.mark.parametrize(
    ("suffixes", "cells"),
    [
        *(in_one_cell(separator) for separator in "/ -,"),
        in_one_cell("/", lone=True),
        ([" Allele 1", " Allele 2"], list),
        (["", ".1"], lambda call: [call[0], "" if call[0] == call[1] else call[1]]),
    ],
)
def test_sizes_as_labs_write_them(suffixes, cells, tmp_path):
    fish = Stocks(1, loci=12).baseline(10)
    fish.sizes[:] -= 8
    header = ["sample", *(locus + suffix for locus in fish.loci for suffix in suffixes)]
    rows = (
        [sample, *(cell for call in calls for cell in cells(call))]
        for sample, calls in zip(fish.samples, fish.calls(), strict=True)
    )
    data = snpselect.read(write_csv(tmp_path / "lab.csv", [header, *rows]))
    assert names(data) == fish.loci and allele_pairs(data) == fish.calls()


def test_a_call_to_a_line_with_hundreds_of_kinds(tmp_path):
    fish = Stocks(1, loci=12, alleles=30).baseline(20)
    rows = (
        [sample, locus, first, "" if first == second else second]
        for sample, calls in zip(fish.samples, fish.calls(), strict=True)
        for locus, (first, second) in zip(fish.loci, calls, strict=True)
    )
    path = write_csv(
        tmp_path / "long.csv", [["Sample Name", "Marker", "Allele 1", "Allele 2"], *rows]
    )
    assert allele_pairs(snpselect.read(path)) == fish.calls()


def test_a_table_of_only_haploid_loci(fish, tmp_path):
    fish.sizes[:, :, 1] = 0
    assert allele_pairs(fish.read(tmp_path)) == fish.calls()


def test_a_haploid_allele_that_is_typed_twice(fish, tmp_path):
    expected = fish.calls()
    fish.sizes[3, -1, 1] = fish.sizes[3, -1, 0]
    assert allele_pairs(fish.read(tmp_path)) == expected


def test_haplotypes_in_a_vcf_keep_the_end_that_they_share(tmp_path):
    calls = [["ACTT", "GCTT"], ["GATT", "GATT"], ["ACTT", "ACTT"]] * 2
    rows = ([f"s{at}", *call, *call] for at, call in enumerate(calls))
    path = write_csv(tmp_path / "haplotypes.csv", [["sample", "a", "a.1", "b", "b.1"], *rows])
    out = tmp_path / "haplotypes.vcf"
    snpselect.export(snpselect.read(path), snpselect.marker_list(["a"]), out, format="vcf")
    assert allele_pairs(snpselect.read(out)) == [[call] for call in calls]
