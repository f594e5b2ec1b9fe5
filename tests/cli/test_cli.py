"""The command line: chains, configs, files and errors."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import QUICK_GA, ROOT, SNPSELECT, matrix, names, read_csv, write_csv

import snpselect
from snpselect.catalogue import COMMANDS
from snpselect.report.methods import commands

CHAIN = """
data: {stem}.bed
labels: {stem}_labels.csv
out: run
plots: none
report: false
seed: 3
steps:
  - rank: {{runs: 4}}
  - cutoff:
  - ga: {{name: linear, population: 8, generations: 3}}
  - ga: {{name: rbf, from: cutoff, kernel: rbf, population: 8, generations: 3, gamma: 1e-2}}
  - ffs: {{from: [linear, rbf], min_frequency: 0.75}}
  - evaluate:
  - pca:
"""


@pytest.fixture
def config(herd_stem, tmp_path):
    (tmp_path / "c.yaml").write_text(CHAIN.format(stem=herd_stem))
    return tmp_path / "c.yaml"


@pytest.mark.slow
def test_a_run_and_chained_commands_give_identical_files_at_any_thread_count(
    cli, config, herd_flags
):
    cli("run c.yaml --threads 1")
    data = f"{herd_flags} --seed 3 --threads 4"
    cli(f"rank {data} --runs 4 -o rank.csv")
    cli("cutoff rank.csv -o cutoff.csv")
    cli(f"ga {data} --from cutoff.csv {QUICK_GA} -o linear.csv --history linear.history.csv")
    cli(
        f"ga {data} --from cutoff.csv {QUICK_GA} --kernel rbf --gamma 0.01 -o rbf.csv --history "
        "rbf.history.csv"
    )
    cli("ffs rbf.csv linear.csv --min-frequency 0.75 -o ffs.csv")
    cli(f"evaluate {data} --from ffs.csv -o evaluate.csv")
    cli(f"pca {data} --from ffs.csv -o pca.csv")
    made = sorted(Path("run").glob("*.csv"))
    assert len(made) == 15 and all(
        path.read_bytes() == Path(path.name).read_bytes() for path in made
    )
    assert list(read_csv("ffs.csv")[0]) == [
        "run",
        "marker",
        "rank",
        "score",
        "chromosome",
        "position",
        "ref",
        "alt",
    ]
    assert list(read_csv("evaluate.csv")[0]) == [
        "markers",
        "classifier",
        "protocol",
        "size",
        "metric",
        "value",
        "low",
        "high",
    ]
    assert list(read_csv("rbf.history.csv")[0]) == [
        "run",
        "generation",
        "best_fitness",
        "mean_fitness",
        "size",
        "evaluations",
    ]

    # The commands that the recipe prints make the same selection.
    Path("again").mkdir()
    os.chdir("again")
    for line in commands(snpselect.load("../ffs.csv").recipe):
        cli(" ".join(shlex.split(line)[1:]).replace("DATA", herd_flags))
    assert Path("ffs.csv").read_bytes() == Path("../ffs.csv").read_bytes()


@pytest.mark.slow
def test_a_rerun_does_only_what_changed_by_content(cli, config, herd_stem):
    def redone(*flags):
        lines = cli("run c.yaml --set labels=l.csv", *flags).out.splitlines()
        return [
            line.split()[1].rstrip(":")
            for line in lines
            if line.startswith("==") and "up to date" not in line
        ]

    labels = Path(f"{herd_stem}_labels.csv").read_text()
    Path("l.csv").write_text(labels)
    assert len(redone("--dry-run")) == 7 and not Path("run").exists()
    assert len(redone()) == 7
    Path("l.csv").write_text(labels)
    assert redone("--threads", "1") == []
    assert redone("--set", "rbf.c=1,2", "--dry-run") == ["rbf", "ffs", "evaluate", "pca"]
    Path("run/cutoff.csv").write_text("spoiled")
    Path("run/evaluate.calls.csv").unlink()
    assert redone() == ["cutoff", "evaluate"]
    Path("l.csv").write_text(labels.replace("pig0001,breed01", "pig0001,breed02"))
    assert len(redone("--dry-run")) == 7


def test_every_fault_of_a_config_is_reported_before_any_work(refused, config):
    config.write_text(
        config.read_text()
        .replace("runs: 4", "rnus: 4")
        .replace("kernel: rbf", "kernel: cubic")
        .replace("seed:", "sede:")
        .replace("[linear, rbf]", "[linear, rfb]")
        + "  - plot:\n"
    )
    message = refused("run c.yaml")
    assert len(message.splitlines()) == 5
    assert all(
        part in message
        for part in ("Did you mean 'runs'", "'cubic'", "'sede'", "'rfb'", "unknown step 'plot'")
    )


def test_flags_win_over_a_config_whose_paths_are_its_own(cli, refused, herd_stem):
    Path("sub").mkdir()
    Path("sub/l.csv").write_text(Path(f"{herd_stem}_labels.csv").read_text())
    Path("sub/c.yaml").write_text("\ufeffSize: 7\r\nexclude-ambiguous: yes\r\nlabels: l.csv\r\n")
    cli(f"panel {herd_stem} --config sub/c.yaml --size 5 -o p.csv")
    assert snpselect.load("p.csv").recipe.settings == snpselect.PanelSettings(
        size=5, exclude_ambiguous=True
    )
    assert "unknown key 'size'" in refused(f"rank {herd_stem} --config sub/c.yaml -o r.csv")


def test_the_panel_chain(cli, herd, herd_flags):
    Path("keep.txt").write_text("sim9\n")
    cli(f"convert {herd_flags} -o herd.parquet")
    cli(f"qc {herd_flags} -o qc.parquet")
    cli("panel herd.parquet --from qc.parquet --size 24 --include keep.txt -o panel.csv")
    Path("keep.txt").unlink()
    assert (
        "smallest size"
        in cli(
            f"evaluate {herd_flags} --from panel.csv --groups qc.samples.parquet --target "
            "0.4 -o m.csv"
        ).out
    )
    cli("fit herd.parquet --from panel.csv -o model.json")
    cli("predict herd.parquet --model model.json -o calls.csv")
    cli("export herd.parquet --from panel.csv --format assay -o assay.csv")
    assert " ".join(read_csv("calls.csv")[0]) == (
        "sample call best probability runner_up status call_rate candidates cross "
        "cross_probability stranger_probability claim verdict"
    )
    assert pq.read_table("herd.parquet").column_names[:6] == [
        "marker",
        "chromosome",
        "position",
        "ref",
        "alt",
        "pig0001",
    ]
    for name, fact in (
        ("herd.parquet", "120 samples × 1,500 markers"),
        ("panel.csv", "snpselect qc DATA"),
        ("model.json", "holds no sample's values"),
        ("m.csv", "nested accuracy"),
    ):
        assert fact in cli(f"info {name}").out

    row, values = read_csv("assay.csv")[0], matrix(herd)
    assert row["marker"] == "sim9" and float(row["frequency_breed02"]) == pytest.approx(
        np.nanmean(values[herd.labels == "breed02", 8]) / 2, abs=1e-4
    )
    pair = values[:, [8, list(names(herd)).index(row["stand_in_1"])]]
    pair = np.where(np.isnan(pair), np.nanmean(pair, axis=0), pair)
    assert float(row["stand_in_1_r2"]) == pytest.approx(np.corrcoef(pair.T)[0, 1] ** 2, abs=1e-3)

    cli("evaluate herd.parquet -o m.csv")
    assert not Path("m.curve.csv").exists()


def test_an_edited_list_is_noticed_and_a_resaved_one_is_not(cli, refused, herd_flags):
    cli(f"panel {herd_flags} --size 12 -o p.csv")
    rows = [line.split(",") for line in Path("p.csv").read_text().splitlines()]
    write_csv(
        "p.csv",
        [[cell.replace(".", ",") for cell in row] for row in rows],
        ";",
        "utf-8-sig",
        lineterminator="\r\n",
    )
    cli(f"evaluate {herd_flags} --from p.csv -o m.csv")
    write_csv("p.csv", rows[:-1])
    assert "was edited" in refused(f"evaluate {herd_flags} --from p.csv -o n.csv")
    assert (
        "fixed-biased" in cli(f"evaluate {herd_flags} --from p.csv --protocol fixed -o n.csv").out
    )
    cli(f"ga {herd_flags} --from p.csv {QUICK_GA} -o ga.csv")
    assert "helped to choose" in refused(f"evaluate {herd_flags} --from ga.csv -o o.csv")


def test_a_panel_that_includes_an_earlier_one_is_not_called_nested(cli, refused, herd_flags):
    cli(f"panel {herd_flags} --size 6 -o old.csv")
    cli(f"panel {herd_flags} --size 12 --include old.csv -o new.csv")
    assert "helped to choose" in refused(f"evaluate {herd_flags} --from new.csv -o m.csv")


def test_small_classes_are_checked_for_every_level_of_folds(cli, refused, herd, herd_stem):
    write_csv(
        "l.csv",
        [
            ["sample", "label"],
            *zip(herd.samples, "a" * 20 + "b" * 20 + "c" * 6 + "dde", strict=False),
        ],
    )
    data = f"{herd_stem} --labels l.csv"
    assert "'d' (2), 'e' (1). Leave them out with --min-class-size 5" in refused(
        f"ga {data} -o ga.csv"
    )
    cli(f"ga {data} --min-class-size 5 {QUICK_GA} -o ga.csv")
    assert "need 7 samples of each class, and these have fewer: 'c' (6)" in refused(
        f"evaluate {data} --min-class-size 5 --from ga.csv -o m.csv"
    )
    cli(f"evaluate {data} --min-class-size 7 --from ga.csv -o m.csv")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rank absent.bed -o r.csv", "absent.bed: no such file"),
        ("rank {data} -o r.txt", "end the name in .csv"),
        ("rank {data} --runs many -o r.csv", "runs is 'many'"),
        ("rank {data} --colour red -o r.csv", "No such option"),
        ("rank {stem}.bed -o r.csv", "no sample has a label"),
        ("rank {stem}.bed --labels other.csv -o r.csv", "no sample ID matches"),
        ("rank {data} -o {stem}_labels.csv", "would overwrite an input"),
        ("cutoff runs.csv -o link.csv", "would overwrite an input"),
        ("cutoff runs.csv --method top -o r.csv", "needs a size"),
        ("ga {data} --from runs.csv --runs 2 -o r.csv", "already has 2 runs"),
        ("ga {data} --from runs.csv --run 3 -o r.csv", "no run 3"),
        ("ga {data} -o r.csv --history r.csv", "would overwrite another output"),
        ("fit {data} --from runs.csv -o m.json", "Merge them with `ffs`"),
        ("fit {data} --from other.csv -o m.json", "not in"),
        ("predict {data} --model runs.csv.json -o c.csv", "not a model"),
        ("evaluate {data} --positive boar -o m.csv", "'boar' is not a class"),
        ("evaluate runs.csv -o m.csv", "holds a selection"),
        ("report nowhere", "not a folder"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(
    cli, refused, herd_stem, herd_flags, line, message
):
    cli(f"panel {herd_flags} --size 5 --runs 2 -o runs.csv")
    Path("link.csv").symlink_to("runs.csv")
    write_csv("other.csv", [["sample", "label"], ["x", "a"], ["y", "b"]])
    assert message in refused(line.format(data=herd_flags, stem=herd_stem))


def test_names_that_look_like_formulas_stay_text_and_come_back(cli, herd):
    markers = ["=1+1", "@cmd", "-x", "'y", 'a,"b"', "-5"]
    write_csv(
        "d.csv",
        [
            ["sample", "label", *markers],
            *(
                [f"+{sample}", f"={label}", *row]
                for sample, label, row in zip(
                    herd.samples, herd.labels, matrix(herd)[:, :6].tolist(), strict=True
                )
            ),
        ],
    )
    cli("rank d.csv -o r.csv")
    cli("qc d.csv -o q.csv")
    cli("evaluate d.csv --from r.csv --groups q.samples.csv -o m.csv")
    cli("export d.csv --from r.csv --format csv -o e.csv")
    assert (
        sorted(snpselect.load("r.csv").marker_ids())
        == sorted(markers)
        == sorted(names(snpselect.read("e.csv")))
    )
    for path in set(Path().glob("*.csv")) - {Path("d.csv")}:
        cells = {cell for row in read_csv(path) for pair in row.items() for cell in pair}
        assert not [cell for cell in cells if cell.startswith(("=", "@", "+", "-x"))]


def test_files_from_a_later_release_are_refused(cli, refused, herd_flags):
    cli(f"rank {herd_flags} -o r.csv")
    Path("r.csv.json").write_text(
        json.dumps(json.loads(Path("r.csv.json").read_text()) | {"format_version": 99})
    )
    assert "Upgrade snpselect" in refused("cutoff r.csv -o c.csv")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example(cli, command):
    assert f"snpselect {command} " in cli(f"{command} --help").out.split("Example:")[1]


def test_help_and_completion_import_nothing_heavy():
    script = (
        "import sys; from snpselect.cli.main import invoke; invoke(['ga', '--help']); "
        "print(*sys.modules)"
    )
    assert not {"numpy", "pandas", "pyarrow", "numba"} & set(
        subprocess.check_output([SNPSELECT[0], "-c", script], text=True).split()
    )
    asked = {
        "_SNPSELECT_COMPLETE": "bash_complete",
        "COMP_WORDS": "snpselect ga --kernel r",
        "COMP_CWORD": "3",
    }
    assert subprocess.check_output(SNPSELECT, env=os.environ | asked, text=True).split() == [
        "plain,rbf"
    ]


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "configs").glob("*.yaml")))
@pytest.mark.slow
def test_each_starter_config_runs(cli, herd_stem, name):
    cli("init study")
    text = Path("study/configs", name).read_text()
    flags = [
        f"--set {search}.{setting}"
        for search in ("ga", "bbo")
        if f"- {search}:" in text
        for setting in ("population=3", "generations=1")
    ]
    flags += [f"--set data={herd_stem}.bed --set labels={herd_stem}_labels.csv"] * (
        "pigs" in text
    ) + ["--set ffs.min_frequency=0.5"] * ("ffs" in text)
    cli(f"run study/configs/{name} {' '.join(flags)} --set plots=none")
    assert (
        "% accuracy" in (page := Path("study/results", Path(name).stem, "report.html").read_text())
        or "methods scored" in page
    )


def test_every_command_has_a_function_that_no_subpackage_hides():
    assert all(callable(getattr(snpselect, name)) for name in snpselect.__all__)
    assert set(COMMANDS) - set(snpselect.__all__) == {"report"} and snpselect.write_report
