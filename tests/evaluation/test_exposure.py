"""Markers that these samples chose are never called nested, however they come back."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ROOT,
    assert_chance,
    figure,
    matrix,
    names,
    page_text,
    said,
    subset,
    tool,
    with_calls,
    write_table,
)
from simulations import unrelated

import snpselect

STORED = ROOT / "tests" / "stored" / "v1"


def best(data, size=48):
    return snpselect.cutoff(snpselect.rank(data, method="ftest"), size=size)


def noise(kind, seed=0, classes=2):
    dosages, codes = unrelated(seed, classes=classes)
    values = (
        dosages if kind == "genotypes" else np.random.default_rng(seed).normal(8, 1, (60, 3000))
    )
    return snpselect.dataset(values, codes)


def through(data, role, listed):
    if role == "from":
        return snpselect.rank(data, snpselect.marker_list(listed), method="ftest")
    return snpselect.panel(data, size=60, **{role: listed})


@pytest.mark.parametrize("kind", ["genotypes", "expression"])
@pytest.mark.parametrize("role", ["from", "include", "exclude"])
def test_a_typed_list_that_these_samples_chose_is_refused(kind, role):
    data = noise(kind, seed=1)
    selection = through(data, role, best(data).marker_ids())
    with pytest.raises(snpselect.SnpselectError, match=r"clearly better.*--chosen-elsewhere"):
        snpselect.evaluate(data, selection)
    with pytest.raises(snpselect.SnpselectError, match="--chosen-elsewhere"):
        snpselect.compare(data, {"typed": selection})
    assert snpselect.fit(data, selection).calibration.protocol == "fixed-biased"

    vouched = snpselect.evaluate(data, selection, chosen_elsewhere=True, baselines="none")
    assert vouched.about["protocol"] == "nested" and "--chosen-elsewhere" in said(vouched)
    assert snpselect.fit(data, selection, chosen_elsewhere=True).calibration.protocol == "nested"


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("size", [5, 300, 1500])
def test_chosen_lists_of_any_length_are_noticed_even_among_others(size, classes):
    data = noise("genotypes", classes=classes)
    padded = [*best(data, size).marker_ids(), *names(data)[::100]]
    with pytest.raises(snpselect.SnpselectError, match="--chosen-elsewhere"):
        snpselect.evaluate(data, through(data, "from", padded))


def test_excluding_the_worst_is_choosing_the_rest():
    data = noise("expression")
    worst = snpselect.rank(data, method="ftest").marker_ids()[500:]
    with pytest.raises(snpselect.SnpselectError, match="what it leaves"):
        snpselect.evaluate(data, through(data, "exclude", worst))


def test_an_unremarkable_list_passes_and_scores_what_it_should(herd):
    def scored(data, seed):
        listed = np.random.default_rng(seed).choice(names(data), 600, replace=False).tolist()
        chip = snpselect.cutoff(through(data, "from", listed), size=96)
        return snpselect.evaluate(data, chip, baselines="none", sizes=[96])

    results = [scored(noise("genotypes", seed), seed) for seed in range(5)]
    assert_chance(results)
    assert all("does not stand out" in said(result) for result in results)
    assert figure(scored(herd, 0)) > 0.65


def test_a_few_failed_assays_may_be_excluded(herd):
    failed = snpselect.panel(herd).marker_ids()[5::12]
    assert figure(snpselect.evaluate(herd, snpselect.panel(herd, exclude=failed))) > 0.7


@pytest.mark.parametrize("name", ["human_hapmap3", "rice_44k", "goat_4breeds"])
def test_plinks_pruned_lists_pass_and_a_typed_panel_does_not(shared, name, tmp_path):
    folder = shared / "genotypes" / name
    pruning = ["--chr-set", 30, "--indep-pairwise", 50, 5, 0.2, "--out", tmp_path / "p"]
    tool("plink1.9", "--bfile", folder / "data", *pruning)
    data = snpselect.read(folder / "data.bed", labels=folder / "labels.csv")
    kept, dropped = ((tmp_path / f"p.prune.{end}").read_text().split() for end in ("in", "out"))
    panel = snpselect.panel(data, snpselect.marker_list(kept), exclude=dropped)
    assert snpselect.evaluate(data, panel, baselines="none").about["protocol"] == "nested"
    with pytest.raises(snpselect.SnpselectError, match="--chosen-elsewhere"):
        snpselect.evaluate(data, snpselect.panel(data, include=panel.marker_ids()))


@pytest.fixture
def files(cli):
    write_table("d.csv", *unrelated(1))
    cli("rank d.csv --method ftest -o rank.csv")
    cli("cutoff rank.csv --size 96 -o top.csv")


@pytest.mark.parametrize("flag", ["--from", "--include", "--exclude"])
@pytest.mark.parametrize("listed", ["top.csv", "top.txt"])
def test_a_record_is_believed_over_a_statement(cli, refused, files, flag, listed):
    cli("export d.csv --from top.csv --format extract -o top.txt")
    Path("other.csv").write_text(Path("d.csv").read_text().replace("\ns", "\nrenamed"))
    cli(f"panel other.csv {flag} {listed} -o p.csv")
    assert "helped to choose" in refused(
        "evaluate other.csv --from p.csv --chosen-elsewhere -o e.csv"
    )


def test_a_list_recorded_on_other_samples_needs_no_statement(herd):
    first, second = subset(herd, slice(0, None, 2)), subset(herd, slice(1, None, 2))
    panel = snpselect.panel(second, include=best(first, 20), size=40)
    assert snpselect.evaluate(second, panel).about["protocol"] == "nested"


def test_a_plain_list_chosen_elsewhere_is_scored_as_it_stands(cli, refused, files):
    Path("typed.txt").write_text("\n".join(snpselect.load("top.csv").marker_ids()))
    assert "--chosen-elsewhere" in refused("evaluate d.csv --from typed.txt -o out/e.csv")
    shown = cli("evaluate d.csv --from typed.txt --chosen-elsewhere -o out/e.csv").out
    assert "fixed accuracy" in shown and "--chosen-elsewhere" in shown
    assert json.loads(Path("out/e.csv.json").read_text())["about"]["chosen_elsewhere"]
    page = page_text("out")
    assert "That was not checked" in page and "any part in choosing" not in page


@pytest.mark.parametrize(
    ("kind", "name"), [("plink", "x.bed"), ("vcf", "x.vcf"), ("csv", "x.csv"), ("genepop", "x.gen")]
)
@pytest.mark.slow
def test_an_exported_panel_is_known_by_its_record_or_its_values(cli, refused, files, kind, name):
    cli(f"export d.csv --from top.csv --format {kind} -o {name}")
    data = f"{name} --labels d.csv"
    assert "an exported panel" in refused(f"evaluate {data} -o e.csv")
    assert "fixed-biased" in cli(f"evaluate {data} --protocol fixed -o e.csv").out
    cli(f"convert {data} -o x.parquet")
    cli("rank x.parquet -o again.csv")
    assert "an exported panel" in refused("evaluate x.parquet --from again.csv -o e.csv")
    Path(f"{name}.json").unlink()
    assert "--chosen-elsewhere" in refused(f"evaluate {data} -o e.csv")


def test_a_panel_exported_for_other_samples_is_scored_honestly(herd, tmp_path):
    first, second = subset(herd, slice(0, None, 2)), subset(herd, slice(1, None, 2))
    snpselect.export(second, snpselect.panel(first), tmp_path / "x.csv", format="csv")
    result = snpselect.evaluate(snpselect.read(tmp_path / "x.csv"))
    assert result.about["protocol"] == "nested" and figure(result) > 0.6


def test_markers_that_all_truly_differ_do_not_look_chosen():
    for seed in range(10):
        codes = np.arange(60) % 2
        dosages = np.random.default_rng(seed).binomial(2, 0.3 + 0.4 * codes[:, None], (60, 40))
        result = snpselect.evaluate(snpselect.dataset(dosages, codes))
        assert figure(result) > 0.95 and "no record of how the 40 markers" in said(result)


@pytest.mark.parametrize("kind", ["genotypes", "expression"])
def test_samples_are_known_by_their_values_under_other_ids(kind):
    data = noise(kind)
    top = best(data, 96)
    model = snpselect.fit(data, top)
    order = np.random.default_rng(0).permutation(60)[:50]
    for markers in (slice(None), top.runs[0].markers):
        part = subset(data, order, markers)
        renamed = replace(part, samples=part.samples + "x")
        assert (
            snpselect.evaluate(renamed, top, protocol="fixed").about["protocol"] == "fixed-biased"
        )
        assert snpselect.predict(renamed, model).rows("metrics")[0]["protocol"] == "external-biased"
    other = noise(kind, seed=5)
    other = replace(other, samples=other.samples + "x", memo={})
    assert snpselect.evaluate(other, top, protocol="fixed").about["protocol"] == "fixed"


def test_samples_are_known_whichever_allele_is_counted(herd):
    markers = herd.markers.to_pydict()
    dosages = np.nan_to_num(2 - matrix(herd).T, nan=-1)
    flipped = with_calls(herd, dosages, ref=markers["alt"], alt=markers["ref"])
    renamed = replace(flipped, samples=herd.samples + "x", memo={})
    result = snpselect.evaluate(renamed, snpselect.panel(herd, size=10), protocol="fixed")
    assert result.about["protocol"] == "fixed-biased"


def test_an_older_recipe_that_now_gives_another_list_says_so(tmp_path):
    dosages, codes = unrelated(0, markers=600, fst=0.1)
    data = with_calls(snpselect.dataset(dosages, codes), chromosome=["X", "1", "2"] * 200)
    snpselect.save(snpselect.qc(data, sex_chromosomes=True), tmp_path / "qc.csv")
    record = json.loads((tmp_path / "qc.csv.json").read_text())
    del record["recipe"]["code"]
    for changed in (False, True):
        (tmp_path / "qc.csv.json").write_text(json.dumps(record))
        result = snpselect.evaluate(data, snpselect.load(tmp_path / "qc.csv"))
        assert ("no longer gives the same list" in said(result)) == changed
        record["recipe"]["settings"].pop("sex_chromosomes", None)


def test_format_ones_mark_of_a_circular_list_still_counts(tmp_path):
    for path in STORED.glob("genotypes_selection.csv*"):
        shutil.copy(path, tmp_path)
    record = tmp_path / "genotypes_selection.csv.json"
    stored = json.loads(record.read_text())
    step = stored["recipe"]
    listed = {"markers": snpselect.load(STORED / "genotypes_selection.csv").marker_ids()}
    while step["inputs"]:
        step = step["inputs"][0]
    step["inputs"] = [
        {"step": "list", "settings": listed, "inputs": [], "sources": {"circular": "list"}}
    ]
    record.write_text(json.dumps(stored))
    data = snpselect.read(STORED / "genotypes.parquet")
    with pytest.raises(snpselect.SnpselectError, match="helped to choose"):
        snpselect.evaluate(data, snpselect.load(record.with_suffix("")), chosen_elsewhere=True)


@pytest.mark.parametrize("size", [8, 48])
def test_a_narrow_export_is_known_under_other_ids(cli, files, size):
    cli(f"cutoff rank.csv --size {size} -o few.csv")
    cli("fit d.csv --from few.csv -o m.json")
    cli("export d.csv --from few.csv --format csv -o x.csv")
    Path("x.csv").write_text(Path("x.csv").read_text().replace("\ns", "\nlab"))
    assert "fixed-biased" in cli("evaluate x.csv --from few.csv --protocol fixed -o e.csv").out
    assert "external-biased" in cli("predict x.csv --model m.json -o c.csv").out


def test_a_large_file_that_was_filtered_on_these_samples_is_noticed():
    data = snpselect.dataset(*unrelated(0, markers=6000))
    with pytest.raises(snpselect.SnpselectError, match="best of many"):
        snpselect.evaluate(subset(data, markers=best(data, 2500).runs[0].markers))


def test_an_external_test_of_a_typed_list_says_what_it_assumes(tmp_path):
    data = noise("expression")
    typed = snpselect.marker_list(best(data).marker_ids())
    model = snpselect.fit(subset(data, slice(40)), typed)
    snpselect.save(snpselect.predict(subset(data, slice(40, None)), model), tmp_path / "c.csv")
    assert "if those samples had no part in choosing" in page_text(tmp_path)
