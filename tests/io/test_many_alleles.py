"""Loci with many alleles, beside SNPs and haploid loci, in each format."""

import numpy as np
import pytest
import stocks
from helpers import allele_pairs, names, read_csv, said, tool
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


def test_calls_in_one_cell(fish, tmp_path):
    diploid = fish._replace(sizes=fish.sizes[:, :-1])
    assert allele_pairs(snpselect.read(stocks.slashed(diploid, tmp_path))) == diploid.calls()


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
