"""Output that nobody reads, and input that can be read only once."""

import gzip
import os
import subprocess
import threading
from pathlib import Path

import pytest
import writers
from helpers import QUICK_GA, SNPSELECT, genotype_letters, read_csv

import snpselect

# More than a pipe holds, and than the head that an encoding is judged on.
PADDING = "\n" * 70_000


@pytest.mark.parametrize("redirection", ["", "2>&1", ">&- <&-", "2>&-", ">/dev/full 2>&1"])
@pytest.mark.slow
def test_the_work_finishes_whoever_listens(redirection, herd_stem, tmp_path):
    (tmp_path / "c.yaml").write_text(
        f"data: {herd_stem}.bed\nlabels: {herd_stem}_labels.csv\nout: .\nreport: false\n"
        "plots: none\nsteps: [rank, cutoff]"
    )
    reader, writer = os.pipe()
    os.close(reader)  # As `head` does when it has had enough.
    finished = subprocess.run(
        ["sh", "-c", f'exec "$@" {redirection}', "sh", *SNPSELECT, "run", "c.yaml"],
        cwd=tmp_path,
        stdout=writer,
        stderr=subprocess.PIPE,
        text=True,
    )
    os.close(writer)
    assert finished.returncode == 0 and "Error" not in finished.stderr
    assert snpselect.load(tmp_path / "cutoff.csv").recipe.step == "cutoff"


def test_an_error_keeps_its_code_with_nowhere_to_say_it():
    command = ["sh", "-c", 'exec "$@" 2>/dev/full', "sh", *SNPSELECT, "no-such-command"]
    assert subprocess.run(command).returncode == 2


@pytest.fixture(params=["pipe", "fifo"])
def piped(request, tmp_path):
    """Gives the name of something that yields these contents once."""
    readers = []

    def feed(target, content):
        with open(target, "wb") as stream:  # noqa: PTH123
            stream.write(content)

    def make(content, suffix=""):
        if request.param == "pipe":
            reader, target = os.pipe()
            readers.append(reader)
            name = f"/dev/fd/{reader}"
        else:
            name = target = tmp_path / f"fifo{os.urandom(4).hex()}{suffix}"
            os.mkfifo(name)
        content = content.encode() if isinstance(content, str) else content
        threading.Thread(target=feed, args=(target, content), daemon=True).start()
        return name

    yield make
    for reader in readers:
        os.close(reader)


def sample_table(herd):
    rows = [
        f"{sample},{label},litter{at // 2}\n"
        for at, (sample, label) in enumerate(zip(herd.samples, herd.labels, strict=True))
    ]
    return "".join(["sample,label,group\n", *rows[:60], PADDING, *rows[60:]])


def test_labels_groups_and_a_map_from_pipes(piped, herd, herd_stem):
    table = sample_table(herd)
    places = "".join(f"{name},9,5\n" for name in herd.markers["marker"].to_pylist())
    both = piped(table)
    for labels, groups in ((piped(table), piped(gzip.compress(table.encode()))), (both, both)):
        marker_map = piped(f"Name,Chromosome,Position\n{PADDING}{places}")
        data = snpselect.read(herd_stem, labels=labels, groups=groups, marker_map=marker_map)
        assert (data.labels == herd.labels).all()
        assert data.groups.tolist() == [f"litter{at // 2}" for at in range(120)]
        assert set(data.markers["chromosome"].to_pylist()) == {"9"}


def test_lists_and_settings_from_pipes(piped, cli, herd, herd_flags):
    markers = herd.markers["marker"].to_pylist()

    def listed(part):
        return piped(PADDING.join(markers[part]))

    cli(
        f"panel {herd_flags} --from {listed(slice(6))} --include {listed(slice(2))} "
        f"--exclude {listed(slice(2, 4))} --config {piped(f'size: 4{PADDING}seed: 1')} -o p.csv"
    )
    assert {row["marker"] for row in read_csv("p.csv")} == {*markers[:2], *markers[4:6]}
    # A command with checkpoints also takes its source's digest.
    cli(f"ga {herd_flags} {QUICK_GA} --from {listed(slice(6))} -o g.csv")
    assert {row["marker"] for row in read_csv("g.csv")} <= set(markers[:6])


def test_a_run_config_from_a_pipe_has_its_paths_from_here(piped, cli, herd):
    snpselect.save(herd, "herd.parquet")
    config = piped(f"data: herd.parquet\nreport: false{PADDING}steps: [rank]")
    cli(f"run {config}")
    assert len(list(Path("results").glob("*/rank.csv"))) == 1


def test_a_fifo_is_read_afresh_by_the_next_call(tmp_path):
    from snpselect.io.selections import read_selection

    fifo = tmp_path / "list"
    os.mkfifo(fifo)
    for name in ("rs1", "rs2"):
        threading.Thread(target=fifo.write_text, args=(name,), daemon=True).start()
        assert read_selection(fifo).marker_ids() == [name]


@pytest.mark.parametrize("suffix", [".bed", ".xlsx", ".parquet", ".h5ad"])
def test_only_text_comes_from_a_pipe(suffix, refused):
    os.mkfifo(f"data{suffix}")
    assert "pipe" in refused(f"rank data{suffix} -o r.csv")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("write", [writers.vcf, writers.final_report_long, writers.two_columns])
def test_data_from_a_pipe_is_the_files(write, pack, piped, tmp_path):
    calls = writers.Calls.draw(3)
    content = write(calls, tmp_path).read_bytes()
    data = snpselect.read(piped(pack(content + PADDING.encode())))
    assert (data.samples.tolist(), genotype_letters(data)) == (calls.samples, calls.letters)


def test_a_pipe_of_data_is_not_held_to_the_limit_of_a_list(piped, cli, monkeypatch):
    monkeypatch.setattr("snpselect.core.limits.MAX_SMALL_FILE_BYTES", 1000)
    # Its first rows could be dosages, and it is never read twice.
    rows = "".join(f"g{at},{at % 2},{at // 500 * at / 7}\n" for at in range(1000))
    assert "Expression: 2 samples × 1,000" in cli("info", piped(f"gene,a,b\n{rows}")).out
