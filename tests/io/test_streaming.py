"""Large VCFs: the parser's shortcuts, BGZF on threads, and streaming to a PLINK set."""

import gzip
import io
import os
import pickle
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from helpers import matrix, names, read_csv, tool

import snpselect
from benchmarks import vcf_text
from snpselect.io.files import unpacked
from snpselect.io.formats import vcf
from snpselect.io.packed_files import UnseenFileError
from snpselect.io.tables import text_file

HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
FIELDS = [
    "0",
    "00",
    "7",
    "10",
    ".",
    "",
    "0,0",
    "0,3",
    "0,0,0",
    "0,30,9",
    "0.5",
    "0.0,0.2",
    "-1",
    "x",
]


def simulated_vcf(path, samples=200, records=3000, reads=False):
    with Path(path).open("wb") as stream:
        vcf_text.write(stream, samples, records, reads, seed=0)
    return path


@pytest.mark.parametrize("keys", ["GT", "GT:DP", "GT:AD:DP:PL", "GT:XX:GL:MIN_DP"])
def test_the_shortcuts_give_what_the_whole_parser_does(keys, tmp_path):
    random = np.random.default_rng(0)
    genotypes = ["0/0", "0|1", "1/0", "1/1", "./.", "0/.", "1", "./1"]
    chances = np.array([50, 50, 50, 50, 20, 1, 1, 1]) / 223

    def call():
        fields = random.choice(FIELDS, keys.count(":") - (":" in keys and random.random() < 0.1))
        return ":".join([random.choice(genotypes, p=chances), *fields])

    rows = ["\t".join(call() for _ in range(70)) for _ in range(150)]
    read = []
    # A placeholder as the first ALT leaves the calls of allele 2 to the whole parser.
    for alt, recode in (("G", "1"), ("<*>,G", "2")):
        recoded = (
            "\t".join(
                cell[:3].replace("1", recode) + cell[3:] if cell[:2] != "1:" else recode + cell[1:]
                for cell in row.split("\t")
            )
            for row in rows
        )
        records = (
            f"1\t{at + 1}\tm{at}\tA\t{alt}\t.\t.\t.\t{keys}\t{row}\n"
            for at, row in enumerate(recoded)
        )
        samples = "\t".join(f"s{at}" for at in range(70))
        (tmp_path / "d.vcf").write_text(f"{HEADER}{samples}\n{''.join(records)}")
        read.append(matrix(snpselect.read(tmp_path / "d.vcf")))
    np.testing.assert_array_equal(*read)
    assert 0.05 < np.isnan(read[0]).mean() < 0.8


@pytest.fixture
def bgzf(tmp_path):
    """Its text, and its bytes: more blocks than are inflated together."""
    path = simulated_vcf(tmp_path / "d.vcf")
    tool("bcftools", "view", "--no-version", "-Oz", "-o", tmp_path / "d.vcf.gz", with_header(path))
    packed = (tmp_path / "d.vcf.gz").read_bytes()
    return gzip.decompress(packed), packed


def with_header(path):
    first, rest = path.read_text().split("\n", 1)
    keys = '##contig=<ID=1>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">'
    path.write_text(f"{first}\n{keys}\n{rest}")
    return path


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def contents(packed):
    with unpacked(Pipe(packed)) as stream:
        return stream.read()


def test_bgzf_is_read_whole_even_with_plain_gzip_after_it(bgzf):
    text, packed = bgzf
    assert len(text) > 2**21 and contents(packed) == text
    assert contents(packed + packed + gzip.compress(b"more")) == text + text + b"more"


def test_damaged_bgzf_is_refused_even_from_a_pipe(bgzf, tmp_path):
    _, packed = bgzf
    with pytest.raises(EOFError, match="end-of-file block"):
        contents(packed[:-28])
    for at in np.random.default_rng(0).integers(30, len(packed) - 30, 10).tolist():
        (tmp_path / "bad.vcf.gz").write_bytes(packed[:at] + b"\xff" * 9 + packed[at + 9 :])
        with pytest.raises(snpselect.SnpselectError, match="damaged"):
            snpselect.read(tmp_path / "bad.vcf.gz")


@pytest.mark.parametrize("reads", [False, True])
def test_a_streamed_set_is_the_exported_one(reads, cli, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", 5000)
    data = snpselect.read(simulated_vcf("d.vcf", 31, 300, reads))
    everything = snpselect.marker_list(data.markers["marker"].to_pylist())
    snpselect.export(data, everything, "exported.bed", format="plink")
    cli("convert d.vcf -o new/streamed.bed")
    for suffix in (".bed", ".bim", ".fam"):
        assert Path(f"new/streamed{suffix}").read_bytes() == Path(f"exported{suffix}").read_bytes()
    assert len(list(Path("new").iterdir())) == 3


def test_a_streamed_set_is_plinks(herd, cli):
    snpselect.export(herd, snpselect.qc(herd), "d.vcf", format="vcf")
    tool("plink2", "--vcf", "d.vcf", "--make-bed", "--out", "theirs")
    cli("convert d.vcf -o ours.bed")
    assert Path("ours.bed").read_bytes() == Path("theirs.bed").read_bytes()


@pytest.mark.slow
def test_streaming_does_not_hold_the_calls(tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", 2**16)
    peaks = []
    # The first compiles the parser.
    for records in (100, 5000, 15_000):
        path = simulated_vcf(tmp_path / "d.vcf", 8000, records)
        tracemalloc.start()
        snpselect.convert(path, tmp_path / "d.bed", threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 10_000 * 8000 / 4 / 2


def test_a_converted_panel_still_knows_who_chose_it(herd, cli, refused):
    snpselect.export(herd, snpselect.panel(herd, size=24), "panel.csv", format="csv")
    assert "--label-column family" in cli("convert panel.csv -o panel.bed").err
    cli("rank panel.bed --label-column family -o rank.csv")
    assert "an exported panel" in refused(
        "evaluate panel.bed --label-column family --from rank.csv -o m.csv"
    )


def test_an_address_opens_only_the_same_file(tmp_path):
    snpselect.convert(simulated_vcf(tmp_path / "d.vcf", 20, 50), tmp_path / "d.bed")
    calls = snpselect.read(tmp_path / "d.bed").matrix
    address = pickle.loads(pickle.dumps(calls.address))
    assert (address.open()[:] == calls[:]).all()
    snpselect.convert(simulated_vcf(tmp_path / "d.vcf", 20, 60), tmp_path / "d.bed")
    with pytest.raises(UnseenFileError):
        address.open()


@pytest.mark.parametrize(
    ("change", "index", "is_used"),
    [
        (None, "--tbi", True),
        ("no IDs", "--csi", True),
        ("another build", "--tbi", False),
        ("stale", "--tbi", False),
        ("damaged", "--tbi", False),
    ],
)
def test_an_index_gives_the_calls_of_the_whole_file(herd, cli, change, index, is_used, monkeypatch):
    model = snpselect.fit(herd, snpselect.panel(herd, size=24), calibration="fixed")
    snpselect.save(model, "model.json")
    snpselect.export(herd, snpselect.marker_list(names(herd)), "d.vcf", format="vcf")
    rows = [line.split("\t") for line in Path("d.vcf").read_text().splitlines()]
    for row in (row for row in rows if row[0][0] != "#"):
        row[1] = str(int(row[1]) + 7 * (change == "another build"))
        row[2] = "." if change == "no IDs" else row[2]
    Path("d.vcf").write_text("".join("\t".join(row) + "\n" for row in rows))
    tool("bcftools", "view", "-Oz", "-o", "d.vcf.gz", "d.vcf")
    cli("predict d.vcf.gz --model model.json -o whole.csv")

    tool("bcftools", "index", index, "d.vcf.gz")
    if change == "stale":
        os.utime("d.vcf.gz.tbi", (0, 0))
    if change == "damaged":
        Path("d.vcf.gz.tbi").write_text("no index")
    scan = mock.Mock(wraps=vcf._straight_through)
    monkeypatch.setattr(vcf, "_straight_through", scan)
    cli("predict d.vcf.gz --model model.json -o indexed.csv")
    assert scan.called != is_used and read_csv("indexed.csv") == read_csv("whole.csv")


def test_a_depth_counts_after_forty_other_fields(tmp_path):
    keys = ":".join(["GT", *(f"X{at}" for at in range(40)), "DP"])
    calls = "\t".join(f"0/1{':5' * 40}:{depth}" for depth in (0, 9))
    (tmp_path / "d.vcf").write_text(f"{HEADER}a\tb\n1\t1\tm\tA\tG\t.\t.\t.\t{keys}\t{calls}\n")
    np.testing.assert_array_equal(matrix(snpselect.read(tmp_path / "d.vcf")).ravel(), [np.nan, 1])


def test_labelled_samples_are_not_read_again_by_the_index(cli, monkeypatch):
    simulated_vcf("d.vcf", 40, 60, reads=True)
    Path("labels.csv").write_text(
        "sample,label\n" + "".join(f"s{at},c{at % 2}\n" for at in range(40))
    )
    data = snpselect.read("d.vcf", labels="labels.csv")
    model = snpselect.fit(data, snpselect.panel(data, size=8), calibration="fixed")
    index = mock.Mock(return_value=None)
    monkeypatch.setattr(vcf, "indexed_records", index)
    snpselect.predict(data, model)
    assert not index.called
    snpselect.predict(snpselect.read("d.vcf"), model)
    assert index.called
