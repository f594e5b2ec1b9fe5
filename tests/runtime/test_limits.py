"""Lists that are too long, and memory that runs out."""

import bz2
import errno
import gzip
import zlib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pytest
import writers

import snpselect
from snpselect.core import limits
from snpselect.io import marker_lists, request
from snpselect.io.formats import bed
from snpselect.io.selections import read_selection
from snpselect.io.tables import text_file

PACKERS = {
    "": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("flag", ["--from", "--exclude", "--labels", "--groups", "--marker-map"])
def test_an_oversized_list_is_refused_unparsed(flag, suffix, refused, herd_stem, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SMALL_FILE_BYTES", 10_000)
    parsed = []
    blocks = request._lines_of

    def watched(path, legacy):
        parsed.append(path.name)
        yield from blocks(path, legacy)

    monkeypatch.setattr(request, "_lines_of", watched)
    Path(f"big{suffix}").write_bytes(PACKERS[suffix](b"rs1\n" * 2501))
    assert "limit" in refused(f"panel {herd_stem}.bed {flag} big{suffix} -o p.csv")
    assert f"big{suffix}" not in parsed


def test_an_endless_stream_is_refused(refused, herd_flags, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SMALL_FILE_BYTES", 10_000)
    assert "limit" in refused(f"panel {herd_flags} --from /dev/zero -o p.csv")


def test_only_a_recorded_selection_may_pass_the_limit(herd, tmp_path, monkeypatch):
    snpselect.save(snpselect.rank(herd), tmp_path / "r.csv")
    monkeypatch.setattr(limits, "MAX_SMALL_FILE_BYTES", 10_000)
    assert len(read_selection(tmp_path / "r.csv").marker_ids()) == herd.n_markers
    (tmp_path / "r.csv.json").unlink()
    with pytest.raises(snpselect.SnpselectError, match="limit"):
        read_selection(tmp_path / "r.csv")


@pytest.mark.parametrize("spelling", ["{}\n", '"{}"\r\n', " {} \n"])
def test_a_long_list_is_not_split_row_by_row(spelling, tmp_path, monkeypatch):
    split = []
    split_line = marker_lists.split_line
    monkeypatch.setattr(
        marker_lists, "split_line", lambda *given: split.append(given) or split_line(*given)
    )
    monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", 1000)
    names = [f"chr1:{at}_A/G" for at in range(2000)]
    odd = "# a note\n'-odd\nPie\u0301\nlast\tcomment\n"
    (tmp_path / "l.txt").write_text("".join(map(spelling.format, ["SNP", *names])) + odd)
    assert read_selection(tmp_path / "l.txt").marker_ids()[:-1] == [*names, "-odd", "Pié"]
    assert len(split) < 50


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


SHORTAGES = [
    pa.ArrowMemoryError("malloc of size 64 failed"),
    pa.ArrowException("Unknown error: Failed to launch worker thread"),
    OSError(errno.ENOMEM, "Cannot allocate memory"),
    OSError("Couldn't deserialize thrift: std::bad_alloc"),
    zlib.error("Error -4 while decompressing data"),
    ImportError("libarrow.so: failed to map segment from shared object"),
    RuntimeError("can't start new thread"),
]


@pytest.mark.parametrize("error", SHORTAGES, ids=str)
@pytest.mark.parametrize("stage", ["reading", "working", "writing"])
def test_out_of_memory_is_exit_3(error, stage, cli, herd_flags, monkeypatch):
    if stage == "reading":
        monkeypatch.setattr(bed, "BED", replace(bed.BED, read=raising(error)))
    elif stage == "working":
        monkeypatch.setattr("snpselect.selection.execute.apply_step", raising(error))
    else:
        monkeypatch.setattr("snpselect.io.records.write_csv", raising(error))
    assert "out of memory" in cli(f"rank {herd_flags} -o r.csv", code=3).err


@pytest.mark.parametrize(
    ("write", "made", "target"),
    [
        (writers.bcf, writers.Calls, "cyvcf2.VCF"),
        (writers.h5ad, writers.Values, "anndata.read_h5ad"),
    ],
)
def test_no_reader_blames_the_file_for_memory(write, made, target, tmp_path, monkeypatch):
    path = write(made.draw(1), tmp_path)
    monkeypatch.setattr(target, raising(MemoryError()))
    with pytest.raises(MemoryError):
        snpselect.read(path)


def test_a_name_is_not_taken_for_a_shortage(refused):
    assert "no such file" in refused("info", "out of memory.csv")
