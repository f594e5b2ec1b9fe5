"""What the terminal, the report and the API claim, and the caveats beside it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_GA, headline, page_text, said, subset, write_table
from simulations import unrelated

import snpselect


@pytest.fixture
def study(cli):
    """A real difference, and a second cohort in which it does not hold."""
    write_table("d.csv", *unrelated(0, fst=0.1))
    write_table("new.csv", *unrelated(1))
    Path("new.csv").write_text(Path("new.csv").read_text().replace("\ns", "\nnew"))
    cli("panel d.csv --size 24 -o out/panel.csv")
    cli("evaluate d.csv --from out/panel.csv -o out/metrics.csv")
    cli("fit d.csv --from out/panel.csv -o out/model.json")


def test_an_external_test_leads_unless_its_samples_trained_the_model(cli, study):
    assert "24 SNPs tell 2 classes apart" in headline("out")
    assert "without having had any part in choosing" in page_text("out")
    cli("predict d.csv --model out/model.json -o out/again.csv")
    assert "24 SNPs tell 2 classes apart" in headline("out")
    assert re.search(r"(?s)external-biased.*60 samples also trained the model", page_text("out"))

    cli("predict new.csv --model out/model.json --no-check-batch -o out/calls.csv")
    value = snpselect.load("out/calls.csv").rows("metrics", metric="accuracy")[0]["value"]
    assert re.match(rf"In an external test.*{value:.1%}.*not clearly better", headline("out"))
    assert "does not carry over" in page_text("out")


def test_classes_that_the_model_lacks_are_named_beside_the_figure(cli, study):
    Path("new.csv").write_text(Path("new.csv").read_text().replace("new7,1", "new7,yak"))
    line = "predict new.csv --model out/model.json --no-check-batch -o out/calls.csv"
    for text in (cli(line).out, page_text("out"), said(snpselect.load("out/calls.csv"))):
        assert "The model has no class 'yak'" in text


@pytest.mark.parametrize(
    "labels", [np.arange(100) % 2, np.arange(100) < 10], ids=["even", "9 to 1"]
)
def test_a_result_at_chance_says_so(cli, labels):
    write_table("d.csv", unrelated(0, 100)[0], labels)
    assert "not clearly better than chance" in cli("evaluate d.csv -o out/e.csv").out
    assert "do not tell 2 classes apart" in headline("out")
    assert "any part in choosing" not in page_text("out")
    cli("rank d.csv -o r.csv")
    cli("compare d.csv r.csv -o both/c.csv")
    assert "none is clearly better than chance" in headline("both")


def test_a_biased_figure_is_no_headline(cli, study):
    cli("evaluate d.csv --from out/panel.csv --protocol fixed -o biased/e.csv")
    assert headline("biased").startswith("No unbiased accuracy")
    cli("compare d.csv out/panel.csv --protocol fixed -o compared/c.csv")
    assert "may have helped" in headline("compared") and "flatters" in page_text("compared")


@pytest.mark.parametrize("change", ["--size 6", "--size 24 --seed 1 --subsample 0.5"])
@pytest.mark.slow
def test_a_remade_selection_makes_its_results_stale(cli, study, change):
    cli("panel d.csv --size 24 -o out/panel.csv")
    assert "stale" not in page_text("out")
    cli(f"panel d.csv {change} -o out/panel.csv")
    assert "metrics.csv is stale" in cli("report out").err
    assert "metrics.csv is stale, since panel.csv changed" in headline("out")
    assert "model.json is stale" in page_text("out") and "%" not in headline("out")
    cli("evaluate d.csv --from out/panel.csv -o out/metrics.csv")
    assert "tell 2 classes apart" in headline("out")


def test_changed_data_or_a_changed_model_is_noticed_and_a_moved_study_is_not(cli, study):
    cli("predict new.csv --model out/model.json --no-check-batch -o out/calls.csv")
    cli("fit d.csv --from out/panel.csv --classifier logistic -o out/model.json")
    assert "calls.csv is stale" in page_text("out") and "tell 2 classes" in headline("out")
    Path("d.csv").write_text(Path("d.csv").read_text().replace("s0,0", "s0,1"))
    assert "metrics.csv is stale: ../d.csv changed" in page_text("out")
    Path("away").mkdir()
    Path("out").rename("away/out")
    assert "tell 2 classes" in headline("away/out")


def test_results_saved_from_python_go_stale_too(herd, tmp_path):
    panel = snpselect.panel(herd, size=10)
    snpselect.save(snpselect.evaluate(herd, panel), tmp_path / "metrics.csv")
    snpselect.save(snpselect.panel(herd, size=5), tmp_path / "panel.csv")
    assert "stale, since panel.csv" in headline(tmp_path)


def test_the_methods_give_every_setting_that_is_off_its_default(cli, herd_flags):
    Path("first.txt").write_text("sim1\nsim2\n")
    data = f"{herd_flags} --min-class-size 3"
    cli(f"qc {data} --chromosomes 1-9 --window 20 -o qc.csv")
    cli(f"rank {data} --from qc.csv --seed 4 -o rank.csv")
    cli("cutoff rank.csv --method elbow --size 30 -o cut.csv")
    cli(f"ga {data} --from cut.csv {QUICK_GA} --max-size 20 --pm 0.6 -o ga.csv")
    cli(f"panel {data} --from ga.csv --include first.txt --size 12 -o out/panel.csv")
    cli(f"evaluate {data} --from out/panel.csv --repeats 2 -o out/e.csv")
    paragraph = page_text("out").split("In these commands")[0].rsplit("Methods", 1)[1]
    for words in (
        "--chromosomes 1-9",
        "--window 20",
        "--seed 4",
        "up to 30 markers",
        "--max-size 20",
        "--pm 0.6",
        "--include with 2 given markers",
        "--repeats 2",
        "--min-class-size 3",
    ):
        assert words in paragraph


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_every_warning_is_stored_with_what_it_qualifies(herd, suffix, tmp_path, caplog):
    data = snpselect.dataset(*unrelated(0, markers=200, fst=0.2))
    data = replace(data, groups=np.array([str(at // 4) for at in range(60)], object))
    listed = snpselect.marker_list([*snpselect.panel(data, size=30).marker_ids(), "absent"])
    model = snpselect.fit(data, listed, classifier="knn")
    for make, name in (
        (lambda: snpselect.panel(data, size=5, exclude=["absent"], threads=2), f"p.{suffix}"),
        (lambda: snpselect.evaluate(data, listed, protocol="fixed"), f"e.{suffix}"),
        (lambda: snpselect.fit(data, listed, classifier="knn"), "m.json"),
        (lambda: snpselect.predict(subset(data, markers=slice(170)), model), f"c.{suffix}"),
    ):
        caplog.clear()
        made = make()
        warned = {record.message for record in caplog.records if record.levelname == "WARNING"}
        snpselect.save(made, tmp_path / name)
        stored = snpselect.load(tmp_path / name)
        assert warned and warned == {
            each.text for each in stored.caveats if each.level == "warning"
        }
        assert stored.caveats == made.caveats
        assert all(text in snpselect.info(tmp_path / name) for text in warned)


def test_what_was_made_from_a_stale_file_is_stale(cli, study):
    cli("predict new.csv --model out/model.json --no-check-batch -o out/calls.csv")
    Path("d.csv").write_text(Path("d.csv").read_text().replace("s0,0", "s0,1"))
    assert headline("out").startswith("No current accuracy")
    assert "calls.csv is stale" in page_text("out")


def test_a_perfect_score_on_three_donors_is_not_called_chance(tmp_path):
    dosages, codes = unrelated(0, fst=0.2)
    data = snpselect.dataset(dosages, codes, groups=np.arange(60) // 20)
    snpselect.save(snpselect.evaluate(data), tmp_path / "e.csv")
    assert headline(tmp_path).startswith("There are too few independent samples")
