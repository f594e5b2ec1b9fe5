"""Large VCFs: BGZF on threads, and streaming to a PLINK set."""

import gzip
import io
import os
import pickle
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from helpers import allele_pairs, names, read_csv, tool, write_csv
from lab_tables import LAYOUTS, Truth
from writers import GENOTYPE_WRITERS, Calls

import snpselect
from benchmarks import vcf_text
from snpselect.core import limits
from snpselect.core.messages import SnpselectError
from snpselect.io import many_alleles, packed_files, scratch
from snpselect.io.files import unpacked, writing
from snpselect.io.formats import bed, pgen, stored, vcf
from snpselect.io.packed_files import PackedFile, UnseenFileError
from snpselect.io.tables import matrices, sheet, text_file


def simulated_vcf(path, samples=200, records=3000, reads=False):
    with Path(path).open("wb") as stream:
        vcf_text.write(stream, samples, records, reads, seed=0)
    return path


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


@pytest.fixture
def on_disk(monkeypatch):
    """Nothing is small enough to hold, and a few calls make several blocks. Gives the files."""
    for module, name in (
        (packed_files, "_MOST_HELD"),
        (scratch, "_MOST_HELD"),
        (scratch, "_BLOCK_BYTES"),
        (packed_files, "_STRIP_BYTES"),
        (packed_files, "_BLOCK_CALLS"),
        (matrices, "_BLOCK_CALLS"),
        (many_alleles, "_BLOCK_CALLS"),
        (pgen, "_BLOCK_CALLS"),
    ):
        monkeypatch.setattr(module, name, 60 * (name != "_MOST_HELD"))
    with mock.patch.object(bed, "write_plink_in_order", wraps=bed.write_plink_in_order) as writer:
        yield writer


def written(stem):
    return [Path(f"{stem}{suffix}").read_bytes() for suffix in (".bed", ".bim", ".fam")]


def streamed_and_held(path, request, **options):
    """The set from `convert`, whose calls must stay on disk, and that of the data in memory."""
    held = snpselect.read(path, **options)
    with writing() as outputs:
        bed.write_plink_in_order(outputs, Path("held.bed"), held, np.arange(held.n_markers))
    writer = request.getfixturevalue("on_disk")
    snpselect.convert(path, "streamed.bed", **options)
    calls = writer.call_args.args[2].matrix
    return written("streamed"), written("held"), getattr(calls, "packed", calls)


@pytest.mark.parametrize("write", GENOTYPE_WRITERS)
def test_every_format_streams_to_the_set_that_it_gives_in_memory(write, cli, tmp_path, request):
    path = write(Calls.draw(3), tmp_path)
    streamed, held, calls = streamed_and_held(path, request)
    assert streamed == held
    assert isinstance(calls, PackedFile)


TABLES = [layout(Truth.draw(0, 20, 12)) for layout in LAYOUTS]


@pytest.mark.parametrize("table", [each for each in TABLES if each.holds not in ("counts", "cts")])
def test_so_does_every_labs_table(table, cli, tmp_path, request):
    streamed, held, _ = streamed_and_held(table.write(tmp_path), request)
    assert streamed == held


@pytest.mark.parametrize(
    "order", ["by sample", "by marker", "by sample, markers shuffled", "shuffled"]
)
def test_a_table_with_a_call_to_a_line_streams_in_any_order(order, cli, monkeypatch, request):
    monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", 300)
    monkeypatch.setattr(sheet, "_HEAD_CELLS", 10)
    random = np.random.default_rng(0)
    calls = random.choice(["A:A", "A:G", "G:G"], (23, 41))
    places = list(np.ndindex(calls.shape))
    keys = {
        "by sample": lambda place: place,
        "by marker": lambda place: place[::-1],
        "by sample, markers shuffled": lambda place: (place[0], random.random()),
        "shuffled": lambda place: random.random(),
    }
    lines = [f"s{at[0]},m{at[1]},{calls[at]}\n" for at in sorted(places, key=keys[order])]
    Path("long.csv").write_text("sample,marker,call\n" + "".join(lines))
    with mock.patch.object(scratch, "_mapped_zeros", wraps=scratch._mapped_zeros) as mapped:
        streamed_and_held(Path("long.csv"), request)
    assert mapped.called
    back = snpselect.read("streamed.bed")
    found = {
        (sample, marker): ":".join(sorted(call))
        for sample, row in zip(back.samples, allele_pairs(back), strict=True)
        for marker, call in zip(names(back), row, strict=True)
    }
    assert found == {(f"s{at[0]}", f"m{at[1]}"): calls[at] for at in places}


def test_a_conflict_outlasts_the_arrival_of_many_kinds_of_call(tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", 300)
    monkeypatch.setattr(sheet, "_HEAD_CELLS", 10)
    lines = ["s0,m,100:102", "s0,m,104:104"]
    lines += [f"s{at},m,{100 + at % 20}:{100 + at // 20}" for at in range(1, 400)]
    (tmp_path / "long.csv").write_text("\n".join(["sample,marker,call", *lines, ""]))
    data = snpselect.read(tmp_path / "long.csv")
    assert np.flatnonzero(data.genotypes(np.arange(1))[0] < 0).tolist() == [0]


def test_parquet_genotypes_past_the_limit_are_refused_unread(herd, cli, monkeypatch):
    snpselect.save(herd, "herd.parquet")
    monkeypatch.setattr(limits, "MAX_MATRIX_BYTES", 100)
    with (
        mock.patch.object(stored, "_end_to_end") as read,
        pytest.raises(SnpselectError, match="limit"),
    ):
        snpselect.read("herd.parquet")
    assert not read.called


def test_a_third_allele_late_in_a_table_with_a_row_per_marker(tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", 200)
    monkeypatch.setattr(sheet, "_HEAD_CELLS", 30)
    rows = [[f"rs{at}", "AA", "AG", "GG", "AA"] for at in range(60)]
    rows[55][1:] = "GG", "AA", "AT", "AG"
    path = write_csv(tmp_path / "d.csv", [["marker", "a", "b", "c", "d"], *rows])
    calls = [sample[55] for sample in allele_pairs(snpselect.read(path))]
    assert list(map("".join, calls)) == rows[55][1:]


def test_any_rows_of_a_file_that_is_not_held(tmp_path, on_disk, monkeypatch):
    monkeypatch.setattr(packed_files, "_READ_THROUGH_BYTES", 20)
    random = np.random.default_rng(0)
    whole = random.integers(256, size=(300, 6), dtype=np.uint8)
    (tmp_path / "calls").write_bytes(b"abc" + whole.tobytes())
    file = PackedFile.at(tmp_path / "calls", 300, 22, 3)
    whole[:, -1] &= 0b1111
    for rows in (slice(7, 90), slice(0), random.integers(300, size=60), np.array([299])):
        assert np.array_equal(file[rows], whole[rows])


@pytest.mark.parametrize("name", ["d.pgen", "d.parquet", "d.gen", "d.csv"])
def test_loci_with_more_alleles_stream_too(name, cli, request):
    text = with_header(simulated_vcf(Path("d.vcf"), 31, 120))
    tool("plink2", "--vcf", text, "--make-pgen", "--out", "d")
    data = snpselect.read(text)
    snpselect.save(data, "d.parquet")
    everything = snpselect.marker_list(names(data))
    snpselect.export(data, everything, "d.gen", format="genepop")
    snpselect.export(data, everything, "d.csv", format="csv")
    streamed, held, calls = streamed_and_held(name, request)
    assert streamed == held and isinstance(calls, PackedFile)
    assert held[1].count(b"\n") == 123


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
