"""Spacing, clear flanks, refilling a panel, and stand-ins."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from helpers import assert_chance, figure, names, noise, read_csv, said, with_calls

import snpselect
from snpselect.core.context import Context
from snpselect.core.places import Places
from snpselect.core.settings.values import TransformSettings
from snpselect.io.selections import read_selection
from snpselect.loci.biallelic.packing import dosages_of
from snpselect.selection.execute import replay
from snpselect.selection.panel import shortlist
from snpselect.selection.panel.greedy import greedy_order, space_of


def gaps(selection):
    rows = sorted((row["chromosome"], row["position"]) for row in selection.table.to_pylist())
    return [b[1] - a[1] for a, b in pairwise(rows) if a[0] == b[0]]


def nested(data, selection):
    size = len(selection.marker_ids())
    return snpselect.evaluate(data, selection, sizes=[size], baselines=["none"])


@pytest.mark.parametrize("pool", [5000, 1])
def test_markers_keep_their_distance(herd, pool, monkeypatch):
    monkeypatch.setattr(shortlist, "_POOL", pool)
    monkeypatch.setattr(shortlist, "_POOL_PER_SLOT", 1)
    assert min(gaps(snpselect.panel(herd, size=48))) < 10_000_000
    spaced = snpselect.panel(herd, size=48, min_distance="10 Mb")
    assert len(spaced.marker_ids()) == 48 and min(gaps(spaced)) >= 10_000_000


def test_a_distance_that_leaves_no_room_gives_a_smaller_panel(herd):
    panel = snpselect.panel(herd, size=48, min_distance="5,000,000,000")
    assert not gaps(panel) and "far enough apart" in said(panel)
    with pytest.raises(snpselect.SnpselectError, match="--marker-map"):
        snpselect.panel(noise(), min_distance=10)


def test_counts_of_neighbours_are_those_of_all_pairs(herd):
    random = np.random.default_rng(0)
    count = herd.n_markers
    chromosomes = random.choice(["1", "chr1", "2", "0"], count)
    starts = random.integers(1, 5000, count)
    lengths = random.choice([1, 1, 6], count)
    data = with_calls(
        herd, chromosome=list(chromosomes), position=starts, ref=["A" * each for each in lengths]
    )
    ends = starts + lengths - 1
    plain = np.char.replace(chromosomes, "chr", "")
    same = (plain[:, None] == plain) & (plain != "0")
    expected = (same & (starts <= ends[:, None] + 4) & (ends >= starts[:, None] - 4)).sum(axis=1)
    everyone = np.arange(count)
    assert (Places.of(data.markers).near(everyone, everyone, 4) == expected).all()
    assert (expected[snpselect.panel(data, size=20, clear_flank=4).runs[0].markers] == 1).all()


def test_a_refill_keeps_every_working_marker_and_the_old_rules(herd):
    passed = snpselect.qc(herd, min_maf=0.3)
    old = snpselect.cutoff(snpselect.panel(herd, passed, size=60, min_distance="5Mb"), size=48)
    failed = old.marker_ids()[::4]
    new = snpselect.panel(herd, refill=old, failed=failed)
    assert new.marker_ids()[:36] == [each for each in old.marker_ids() if each not in failed]
    assert len(new.marker_ids()) == 48 and min(gaps(new)) >= 5_000_000
    assert set(new.marker_ids()) <= set(passed.marker_ids()) - set(failed)
    before, after = nested(herd, old), nested(herd, new)
    assert after.about["protocol"] == "nested" and abs(figure(after) - figure(before)) < 0.08

    for source in (new, snpselect.cutoff(new, size=40)):
        again = snpselect.panel(herd, refill=source, failed=source.marker_ids()[-3:], size=48)
        assert set(again.marker_ids()).isdisjoint([*failed, *source.marker_ids()[-3:]])


def test_a_fold_makes_its_own_old_panel_and_loses_as_many():
    data = noise()
    old = snpselect.panel(data, size=24)
    new = snpselect.panel(data, refill=old, failed=old.marker_ids()[:12:2])
    fold = data.restricted_to(np.arange(45))
    own, refilled = (
        each.marker_ids() for each in replay([old.recipe, new.recipe], fold, Context())
    )
    assert own != old.marker_ids() and len(refilled) == 24
    assert set(own) - set(refilled) == set(own[:12:2])


def test_a_refill_of_noise_is_at_chance_and_a_typed_old_panel_is_refused():
    results = []
    for seed in range(5):
        data = noise(seed=seed)
        old = snpselect.panel(data, size=48)
        results.append(
            nested(data, snpselect.panel(data, refill=old, failed=old.marker_ids()[::8]))
        )
    assert_chance(results)
    typed = snpselect.panel(data, refill=old.marker_ids(), failed=old.marker_ids()[:3])
    with pytest.raises(snpselect.SnpselectError, match="would not be nested"):
        snpselect.evaluate(data, typed)


def test_refilling_from_the_command_line_and_in_a_run(herd, cli, refused, tmp_path):
    snpselect.save(herd, "d.parquet")
    cli("panel d.parquet --size 12 -o old.csv")
    old = [row["marker"] for row in read_csv("old.csv")]
    (tmp_path / "lost.txt").write_text(f"SNP\n{old[0].upper()}\n{old[5]}\n")
    cli("panel d.parquet --refill old.csv --failed lost.txt -o new.csv")
    assert [row["marker"] for row in read_csv("new.csv")][:10] == old[1:5] + old[6:]
    assert "--refill panel.csv" in cli("info new.csv").out
    (tmp_path / "run.yaml").write_text(
        "data: d.parquet\nout: out\nreport: false\nsteps:\n  - panel: {name: first, size: 12}\n"
        "  - panel: {name: second, refill: first, failed: lost.txt}\n"
    )
    cli("run run.yaml")
    assert read_csv("out/second.csv") == read_csv("new.csv")
    assert "needs --refill" in refused("panel d.parquet --failed lost.txt -o x.csv")
    assert "no gap" in refused("panel d.parquet --refill old.csv -o x.csv")
    (tmp_path / "lost.txt").write_text("nothing\n")
    assert "'nothing'" in refused("panel d.parquet --refill old.csv --failed lost.txt -o x.csv")


def assay(data, selection, path, **settings):
    snpselect.export(data, selection, path / "assay.csv", format="assay", **settings)
    return read_csv(path / "assay.csv")


def test_a_stand_in_is_what_a_refill_would_add(herd, tmp_path):
    panel = snpselect.panel(herd, size=24)
    rows = assay(herd, panel, tmp_path)
    used = [row[f"stand_in_{number}"] for row in rows for number in (1, 2)]
    assert len(set(used) - {""} - set(panel.marker_ids())) == 48
    space = space_of(herd, herd.cohort(), TransformSettings())
    markers = panel.runs[0].markers
    others = np.setdiff1d(np.arange(herd.n_markers), markers)
    agreeing = 0
    for at in range(8):
        best = greedy_order(space, others, 24, Context(), np.delete(markers, at)).chosen[-1]
        agreeing += names(herd)[best] in [row["stand_in_1"] for row in rows[: at + 1]]
    assert agreeing >= 6
    facts = {row["marker"]: row for row in herd.markers.to_pylist()}[rows[0]["stand_in_1"]]
    for key in ("chromosome", "position", "ref", "alt"):
        assert rows[0][f"stand_in_1_{key}"] == str(facts[key])


@pytest.mark.parametrize("labelled", [True, False])
def test_a_copy_stands_in_for_its_original(herd, labelled, tmp_path):
    panel = snpselect.marker_list(snpselect.panel(herd, size=12).marker_ids())
    [first] = [at for at, name in enumerate(names(herd)) if name == panel.marker_ids()[0]]
    dosages = dosages_of(herd, slice(None))
    dosages[0] = dosages[first]
    data = with_calls(herd, dosages)
    if not labelled:
        data = replace(data, labels=np.full(len(data.samples), "", object))
    row = assay(data, panel, tmp_path)[0]
    assert (row["stand_in_1"], float(row["stand_in_1_r2"])) == (names(herd)[0], 1)
    assert float(row.get("stand_in_1_gain", 1)) == pytest.approx(1, abs=1e-3)


def test_stand_ins_keep_to_the_recipe(herd, tmp_path):
    passed = snpselect.qc(herd, min_maf=0.3)
    panel = snpselect.panel(herd, passed, size=24, min_distance="20Mb")
    rows = assay(herd, panel, tmp_path)
    for row in rows:
        assert row["stand_in_1"] in passed.marker_ids()
        near = [
            other["marker"]
            for other in rows
            if other["chromosome"] == row["stand_in_1_chromosome"]
            and abs(int(other["position"]) - int(row["stand_in_1_position"])) < 20_000_000
        ]
        assert near in ([], [row["marker"]])


@pytest.mark.parametrize("old", ["qc", "list", "included"])
def test_failures_that_pick_the_best_of_a_constant_panel_are_refused(old):
    data = noise()
    chip = snpselect.marker_list(names(data)[::5])
    if old == "qc":
        chip = snpselect.qc(data)
    elif old == "included":
        chip = snpselect.panel(data, include=chip, size=len(chip.marker_ids()))
    ranked = snpselect.rank(data, chip, method="ftest").marker_ids()
    picked = snpselect.panel(data, refill=chip, failed=ranked[23:], size=24)
    with pytest.raises(snpselect.SnpselectError, match="--failed leaves"):
        snpselect.evaluate(data, picked)
    at_will = snpselect.panel(data, refill=chip, failed=sorted(ranked)[23:], size=24)
    assert nested(data, at_will).about["protocol"] == "nested"


def test_a_refill_can_keep_to_the_ordered_stand_ins(herd, tmp_path):
    old = snpselect.panel(herd, size=24)
    ordered = [row["stand_in_1"] for row in assay(herd, old, tmp_path, stand_ins=1)]
    failed = [*old.marker_ids()[::3], *ordered[:12]]
    new = snpselect.panel(herd, refill=old, failed=failed, stand_ins=1)
    added = [row["marker"] for row in assay(herd, new, tmp_path) if row["new"] == "true"]
    assert added == new.marker_ids()[16:] and set(added) <= set(ordered[12:])
    assert nested(herd, new).about["protocol"] == "nested"


@pytest.mark.slow
def test_a_refill_from_stand_ins_of_noise_is_at_chance():
    results = []
    for seed in range(12):
        data = noise(seed=seed)
        old = snpselect.panel(data, size=24)
        new = snpselect.panel(data, refill=old, failed=old.marker_ids()[4:], stand_ins=1)
        results.append(nested(data, new))
    assert_chance(results)


def test_a_vote_keeps_the_distance(herd):
    runs = snpselect.panel(herd, size=24, runs=4, subsample=0.6, min_distance="40Mb")
    assert min(gaps(snpselect.ffs(runs, size=24))) >= 40_000_000


def test_a_refill_says_what_it_cannot_know_or_do(herd, cli, refused, tmp_path):
    snpselect.save(herd, "d.parquet")
    (tmp_path / "old.txt").write_text("sim1\nsim2\nsim3\n")
    (tmp_path / "lost.txt").write_text("Failed SNPs\nsim1\n")
    refill = "panel d.parquet --refill old.txt --failed lost.txt -o new.csv"
    assert "earlier failures are not known" in cli(refill).out
    assert "name them in --failed" in refused(f"{refill} --exclude old.txt")
    (tmp_path / "lost.txt").write_text("marker,status\nsim1,FAIL\nsim2,PASS\n")
    assert "passed and others as failed" in refused(refill)


@pytest.mark.parametrize("text", ["m1,failed\nm2,failed\n", "Failed\nm1\nm2\n"])
def test_failed_is_a_title_or_a_status_and_no_marker(text, tmp_path):
    (tmp_path / "lost.csv").write_text(text)
    assert read_selection(tmp_path / "lost.csv").marker_ids() == ["m1", "m2"]
