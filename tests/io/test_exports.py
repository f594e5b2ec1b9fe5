"""Exports that PLINK, bcftools and tabix accept, with nothing lost or made up."""

import time
from pathlib import Path

import pytest
from helpers import CASES, genotype_letters, names, tool
from writers import lines

import snpselect

FOLDER = CASES / "specs" / "export"
REPORT = f"{FOLDER}/report.txt --marker-map {FOLDER}/SNP_Map.txt --from {FOLDER}/all.txt"


@pytest.mark.parametrize(("plink", "suffix"), [("plink1.9", "frq"), ("plink2", "afreq")])
def test_sex_and_phenotype_are_kept(plink, suffix, cli):
    lines(Path("l.txt"), "a", "b", "c")
    cli(f"export {FOLDER}/sex.bed --from l.txt --format plink -o ours.bed")
    assert Path("ours.fam").read_text().split() == (FOLDER / "sex.fam").read_text().split()
    for stem, out in ((FOLDER / "sex", "before"), ("ours", "after")):
        tool(plink, "--bfile", stem, "--freq", "--out", out)
    assert Path(f"before.{suffix}").read_text() == Path(f"after.{suffix}").read_text()


def test_parents_are_kept(cli):
    rows = ["F sire 0 0 1 -9", "F dam 0 0 2 1.5", "F pup sire dam 0 0"]
    lines(Path("d.ped"), *(f"{row} A G" for row in rows))
    lines(Path("d.map"), "1 a 0 1")
    cli(f"export d.ped --from {lines(Path('l.txt'), 'a')} --format plink -o ours.bed")
    assert Path("ours.fam").read_text().splitlines() == rows


@pytest.mark.parametrize("form", ["plink", "vcf", "genepop"])
def test_no_allele_is_invented(form, cli, refused):
    lines(Path("l.txt"), "a", "b", "c")
    flags = f"--from l.txt --format {form} -o out.{form}"
    assert "--export A include-alt" in refused(f"export {CASES}/specs/plink/r1.raw {flags}")
    tool(
        "plink2",
        "--bfile",
        CASES / "specs/plink/cls0",
        "--export",
        "A",
        "include-alt",
        "--out",
        "d",
    )
    cli(f"export d.raw {flags}")


@pytest.mark.parametrize("plink", ["plink1.9", "plink2"])
def test_markers_are_sorted_for_plink(plink, cli):
    cli(f"export {REPORT} --format plink -o ours.bed")
    tool(plink, "--bfile", "ours", "--make-bed", "--out", "theirs")
    assert names(snpselect.read("theirs.bed")) == ["snpD", "snpB", "snpC", "snpA"]


@pytest.mark.parametrize("name", ["x.vcf.gz", "x.vcf.bgz", "x.bcf"])
def test_packed_vcfs_can_be_indexed_and_have_the_same_bytes_each_time(name, cli):
    cli(f"export {REPORT} --format vcf -o {name}")
    cli(f"export {REPORT} --format vcf -o again{name}")
    assert Path(name).read_bytes() == Path(f"again{name}").read_bytes()
    tool(*(["bcftools", "index"] if "bcf" in name else ["tabix", "-p", "vcf"]), name)
    assert tool("bcftools", "query", "-r", "2:1-200", "-f", "%ID", name).strip() == "snpC"
    tool("plink2", "--bcf" if "bcf" in name else "--vcf", name, "--make-bed", "--out", "theirs")
    original = genotype_letters(snpselect.read(FOLDER / "report.txt"))
    for path in (name, "theirs.bed"):
        assert (
            genotype_letters(snpselect.read(path))
            == original[::-1][:1] + original[1:3] + original[:1]
        )


def test_gzip_holds_no_time(cli, monkeypatch):
    cli(f"export {REPORT} --format csv -o a.csv.gz")
    monkeypatch.setattr(time, "time", lambda: 5.0)
    cli(f"export {REPORT} --format csv -o b.csv.gz")
    assert Path("a.csv.gz").read_bytes() == Path("b.csv.gz").read_bytes()
