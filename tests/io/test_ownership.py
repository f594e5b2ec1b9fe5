"""A command touches only its own outputs, and a run's stamps describe what it read."""

import os
import subprocess
from pathlib import Path

import pytest
from helpers import SNPSELECT

import snpselect
from snpselect.runtime import checkpoints, perform


@pytest.fixture
def model(cli, herd_flags):
    cli(f"panel {herd_flags} --size 12 -o panel.csv")
    cli(f"fit {herd_flags} --from panel.csv -o model.json")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_another_commands_output_is_not_a_companion(
    cli, refused, model, herd_flags, herd_stem, suffix
):
    cli(f"evaluate {herd_flags} -o pigs.metrics.{suffix}")
    before = contents()
    line = f"predict {herd_flags} --model model.json -o pigs.{suffix}"
    assert f"pigs.metrics.{suffix} would be overwritten" in refused(line)
    cli(f"predict {herd_stem}.bed --model model.json -o pigs.{suffix}")
    assert before.items() <= contents().items()


def test_a_commands_own_companions_are_replaced_or_removed(cli, model, herd_flags, herd_stem):
    for _ in range(2):
        cli(f"predict {herd_flags} --model model.json -o calls.csv")
    cli(f"predict {herd_stem}.bed --model model.json -o calls.csv")
    left = sorted(path.name.removesuffix(".json") for path in Path().glob("calls*"))
    assert left == ["calls.csv"] * 2 + ["calls.probabilities.csv"] * 2


@pytest.mark.parametrize(
    ("line", "own"),
    [
        ("qc {} -o herd.csv", "herd.samples.csv"),
        ("evaluate {} -o herd.csv", "herd.classes.csv"),
        ("compare {} panel.csv -o herd.tsv", "herd.tests.tsv"),
        ("rank {} -o herd.csv", "herd.csv.json"),
        ("export {} --from panel.csv --format plink -o herd.bed", "herd.fam"),
        ("export {} --from panel.csv --format vcf -o herd.vcf", "herd.vcf.json"),
        ("report .", "report.html"),
    ],
)
def test_a_users_file_is_not_overwritten_unless_named(
    refused, model, herd_flags, line, own, monkeypatch
):
    Path(own).write_text("sample,weight\npig0001,92\n")
    monkeypatch.setattr(perform, "_read", None)
    before = contents()
    assert f"{own} would be overwritten" in refused(line.format(herd_flags))
    assert contents() == before


def test_an_exports_record_does_not_replace_a_model(refused, model, herd_flags):
    line = f"export {herd_flags} --from panel.csv --format extract -o model"
    assert "model.json would be overwritten" in refused(line)


def test_an_edited_companion_is_the_users(cli, refused, herd_flags):
    cli(f"qc {herd_flags} -o herd.csv")
    with Path("herd.samples.csv").open("a") as stream:
        stream.write("checked by the lab\n")
    assert "was edited" in refused(f"qc {herd_flags} -o herd.csv")


def test_a_part_of_another_output_cannot_be_named(cli, refused, model, herd, herd_flags):
    cli(f"evaluate {herd_flags} -o res.csv")
    before = contents()
    assert "part of the output res.csv" in refused(
        f"predict {herd_flags} --model model.json -o res.calls.csv"
    )
    assert "part of the output res.csv" in refused(
        f"fit {herd_flags} --from panel.csv -o res.csv.json"
    )
    with pytest.raises(snpselect.SnpselectError, match="part of the output"):
        snpselect.save(snpselect.qc(herd), "res.classes.csv")
    Path("mine.calls.csv").write_text("mine")
    with pytest.raises(snpselect.SnpselectError, match="would be overwritten"):
        snpselect.save(snpselect.load("res.csv"), "mine.csv")
    assert before.items() <= contents().items()


@pytest.fixture
def config(cli, herd_stem):
    Path("l.csv").write_text(Path(f"{herd_stem}_labels.csv").read_text())
    steps = "[qc, {panel: {size: 12}}, fit, pca]"
    Path("c.yaml").write_text(f"data: {herd_stem}.bed\nlabels: l.csv\nout: out\nsteps: {steps}")


@pytest.mark.parametrize("own", ["panel.csv", "pca.png", "qc.samples.csv", "report.html"])
def test_a_run_refuses_a_users_file_before_any_work(refused, config, own):
    Path("out").mkdir()
    Path("out", own).write_text("mine")
    assert f"{own} would be overwritten" in refused("run c.yaml")


def test_a_run_without_its_ledger_still_knows_its_files(cli, config):
    cli("run c.yaml")
    Path("out/.snpselect-run.json").unlink()
    assert "up to date" not in cli("run c.yaml").out


@pytest.mark.parametrize("put_back", [False, True])
def test_labels_that_change_during_a_run_are_caught_up_with(cli, config, monkeypatch, put_back):
    old = Path("l.csv").read_text()
    new = old.replace("pig0001,breed01", "pig0001,breed02")
    read = perform.read_dataset

    def interrupted(*arguments):
        if put_back:
            Path("l.csv").write_text(new)
        dataset = read(*arguments)
        Path("l.csv").write_text(old if put_back else new)
        return dataset

    with monkeypatch.context() as patched:
        patched.setattr(perform, "read_dataset", interrupted)
        first = cli("run c.yaml --set report=false")
    assert "up to date" not in cli("run c.yaml --set report=false").out
    assert "changed during this run" in first.err
    cli("run c.yaml --set report=false --out fresh")
    assert snpselect.load("out/fit.json").about == snpselect.load("fresh/fit.json").about
    assert ": done" not in cli("run c.yaml --set report=false").out


def test_a_second_run_in_one_folder_is_refused_and_a_killed_one_leaves_no_lock(cli, config):
    os.mkfifo("held.csv")
    first = subprocess.Popen([*SNPSELECT, "run", "c.yaml", "--set", "labels=held.csv"])
    try:
        # Opening the pipe returns once the first run is reading it.
        with Path("held.csv").open("w"):
            assert f"process {first.pid}" in cli("run c.yaml --set panel.size=6", code=2).err
            assert "would run" in cli("run c.yaml --dry-run").out
            first.kill()
    finally:
        first.kill()
        first.wait()
    cli("run c.yaml --set report=false")
    assert not list(Path("out").glob("*.lock"))


@pytest.mark.parametrize("changed", [False, True])
def test_a_checkpoint_is_discarded_when_the_markers_move(cli, herd_stem, monkeypatch, changed):
    for suffix in (".bed", ".bim", ".fam"):
        Path(f"d{suffix}").write_bytes(Path(f"{herd_stem}{suffix}").read_bytes())
    cli("qc d.bed --chromosomes 1-3 -o qc.csv")
    line = "evaluate d.bed --label-column FID --from qc.csv -o e.csv"
    with monkeypatch.context() as killed:
        killed.setattr(checkpoints, "_GRACE_SECONDS", 0)
        killed.setattr(checkpoints.FolderCheckpoints, "remove", lambda self: None)
        cli(line)
    if changed:
        Path("d.bim").write_text(Path("d.bim").read_text().replace("\n4\t", "\n3\t"))
    notices = cli(line).err
    assert ("is discarded" in notices) == changed and ("Resuming" in notices) != changed
