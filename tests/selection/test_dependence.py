"""Relatives, and samples of one patient, stay on one side of every split."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_chance, figure, read_csv, said, with_calls, write_csv, write_table
from simulations import chained_litters, litters, nested, unrelated

import snpselect
from snpselect.core import splits

SEEDS = range(5)


def folds_of(result):
    return result.extras["calls"]["fold"].to_numpy()


def whole(groups, parts):
    return all(len(set(parts[groups == group])) == 1 for group in set(groups))


@pytest.mark.parametrize("shape", [{}, {"markers": 300}, {"half_sibs": True}, {"count": 4}])
def test_litters_of_one_population_score_at_chance(shape):
    sets = [snpselect.dataset(*litters(seed, **shape)[:2]) for seed in SEEDS]
    results = [nested(data) for data in sets]
    assert_chance(results)
    assert all("close relative" in said(result) for result in results)
    parted = nested(sets[0], group_relatives=False)
    assert figure(parted) > 0.75 and "--no-group-relatives" in said(parted)


def test_litters_of_two_breeds_still_score_well():
    dosages, labels, litter_of = litters(0, fst=0.1)
    result = nested(snpselect.dataset(dosages, labels))
    assert figure(result) > 0.95 and whole(litter_of, folds_of(result))


def test_the_starter_config_keeps_litters_whole_and_says_so(cli):
    dosages, labels, litter_of = litters(1)
    write_table("d.csv", dosages, labels)
    Path("c.yaml").write_text("data: d.csv\nout: out\nsteps: [qc, panel, evaluate, fit]")
    assert "160 samples have a close relative" in cli("run c.yaml").out
    assert whole(litter_of, folds_of(snpselect.load("out/evaluate.csv")))
    assert whole(litter_of, np.array([row["group"] for row in read_csv("out/qc.samples.csv")]))
    assert "160 samples have a close relative" in Path("out/report.html").read_text()
    assert snpselect.load("out/fit.json").about.held_out.accuracy[0] < 0.75


def test_runs_searches_and_tuning_keep_litters_whole(monkeypatch):
    dosages, labels, litter_of = litters(0)
    data = snpselect.dataset(dosages, labels)
    dealt = []
    deal = splits._deal_groups

    def watched(cohort, shares, random):
        parts = deal(cohort, shares, random)
        dealt.append(whole(litter_of[cohort.rows], parts))
        return parts

    monkeypatch.setattr(splits, "_deal_groups", watched)
    cut = snpselect.cutoff(snpselect.rank(data, runs=2), size=40)
    search = snpselect.ga(data, cut, classifier="svm", population=4, generations=1)
    assert dealt == [True] * 4
    snpselect.evaluate(data, search, baselines="none")
    # The outer folds; then in each, two runs, two searches and two tunings.
    assert dealt == [True] * (4 + 1 + 5 * 6)


def test_unrelated_samples_are_not_grouped():
    for seed in range(10):
        result = snpselect.evaluate(snpselect.dataset(*unrelated(seed, 100, 2500, 4, fst=0.2)))
        assert not result.about["grouped"] and not result.caveats


def test_a_chain_of_litters_is_cut_between_them():
    dosages, labels, litter_of = chained_litters(0)
    result = nested(snpselect.dataset(dosages, labels))
    folds = folds_of(result)
    assert whole(litter_of, folds) and "chains too long" in said(result)
    assert np.bincount(folds[labels == "A"])[1:].min() >= 12


def test_where_relatives_cannot_be_kept_together_the_result_says_so():
    assert "one family" in said(nested(snpselect.dataset(*litters(0, count=2, size=20)[:2])))
    dosages, codes = unrelated(0)
    assert "inbred lines" in said(nested(snpselect.dataset(2 * (dosages > 0), codes)))
    assert "too few informative markers" in said(nested(snpselect.dataset(dosages[:, :96], codes)))
    one = with_calls(snpselect.dataset(dosages, codes), chromosome=["7"] * 3000)
    assert "one chromosome" in said(nested(one))


def test_holdout_scores_no_sib_of_a_training_sample():
    dosages, labels, litter_of = litters(0, count=40, size=2)
    data = snpselect.dataset(dosages, labels)
    runs = snpselect.rank(data, runs=3, group_relatives=False)
    result = snpselect.evaluate(data, snpselect.cutoff(runs, size=20), protocol="holdout")
    for run in runs.runs:
        trained = set(litter_of[np.isin(data.sample_hashes, run.samples)])
        scored = {litter_of[int(row["sample"])] for row in result.rows("calls", run=run.number)}
        assert not trained & scored
    assert "left unscored" in said(result)


def patients(seed, effect=0.0):
    random = np.random.default_rng(seed)
    patient = np.repeat(np.arange(30), 2)
    values = random.normal(8, 1, (30, 400))[patient] + random.normal(0, 0.6, (60, 400))
    values[:, :10] += effect * (patient % 2)[:, None]
    return values.round(3), np.array(["no", "yes"])[patient % 2], patient


@pytest.mark.parametrize(
    "column", ["patient", "Subject ID", "subject id:ch1", "cases.submitter_id", "LITTER"]
)
@pytest.mark.parametrize("where", ["table", "labels"])
def test_a_column_of_patients_is_a_group(column, where, tmp_path):
    def scored(seed, effect=0.0):
        values, labels, patient = patients(seed, effect)
        if where == "table":
            data = snpselect.read(
                write_table(tmp_path / "d.csv", values, labels, **{column: patient})
            )
        else:
            rows = [[f"s{at}", patient[at], labels[at]] for at in range(60)]
            file = write_csv(tmp_path / "l.csv", [["sample", column, "relapse"], *rows])
            data = snpselect.read(write_table(tmp_path / "d.csv", values), labels=file)
        assert data.n_markers == 400
        result = nested(data, 16)
        assert whole(patient, folds_of(result)) and repr(column) in said(result)
        return result

    assert_chance([scored(seed) for seed in SEEDS])
    assert figure(scored(0, effect=2.0)) > 0.9


def test_patients_are_no_sample_ids_and_survive_conversion(tmp_path):
    values, labels, patient = patients(0)
    path = write_table(tmp_path / "d.csv", values, labels, patient=[f"P{at}" for at in patient])
    path.write_text(path.read_text().replace("sample,", "id,", 1))
    snpselect.convert(path, tmp_path / "d.parquet")
    assert whole(patient, folds_of(nested(snpselect.read(tmp_path / "d.parquet"), 16)))


def test_columns_that_hold_a_class_or_chain_it_are_named_and_not_used(tmp_path):
    values, labels, patient = patients(0)
    path = write_table(tmp_path / "d.csv", values, labels, donor=labels)
    assert "has the same 'donor'" in said(nested(snpselect.read(path), 16))
    crossed = {"dam": np.arange(60) // 4, "sire": (np.arange(60) + 2) // 4}
    result = nested(snpselect.read(write_table(path, values, labels, **crossed)), 16)
    assert whole(crossed["dam"], folds_of(result)) and "same 'sire' may be" in said(result)
    absent = np.where(patient < 20, "NA", patient.astype(str))
    result = nested(snpselect.read(write_table(path, values, labels, patient=absent)), 16)
    assert "20 samples share their 'patient'" in said(result)


def test_a_fam_files_parents_are_groups(tmp_path):
    dosages, labels, litter_of = litters(0, markers=60)
    data = snpselect.dataset(dosages, labels)
    listed = snpselect.marker_list([f"x{at}" for at in range(60)])
    snpselect.export(data, listed, tmp_path / "d.bed", format="plink")
    lines = [f"{labels[at]} s{at} f{n} m{n} 0 -9\n" for at, n in enumerate(litter_of)]
    (tmp_path / "d.fam").write_text("".join(lines))
    result = snpselect.evaluate(snpselect.read(tmp_path / "d.bed", label_column="FID"))
    assert whole(litter_of, folds_of(result))


@pytest.mark.parametrize("form", ["merged cells", "either case", "barcodes", "frame"])
def test_patients_as_people_record_them(form, tmp_path):
    values, labels, patient = patients(0)
    first = np.arange(60) % 2 == 0
    cells = np.array([f"P{at}" for at in patient])
    if form == "frame":
        data = snpselect.dataset(pd.DataFrame(values).assign(patient=patient), labels)
    elif form == "barcodes":
        ids = [f"TCGA-A1-{at // 2:04}-0{at % 2}A" for at in range(60)]
        data = snpselect.dataset(values, labels, samples=ids)
    else:
        cells = np.where(first, cells, "" if form == "merged cells" else np.char.lower(cells))
        data = snpselect.read(write_table(tmp_path / "d.csv", values, labels, patient=cells))
    assert data.n_markers == 400 and whole(patient, folds_of(nested(data, 16)))


def test_an_unknown_sire_is_nobody(tmp_path):
    values, labels, _ = patients(0)
    path = write_table(tmp_path / "d.csv", values, labels, sire=[0] * 60, dam=["UNK"] * 60)
    result = nested(snpselect.read(path), 16)
    assert not result.about["grouped"] and "'sire'" not in said(result)


def test_a_second_visit_is_no_external_test(tmp_path):
    values, labels, patient = patients(0)
    path = write_table(tmp_path / "d.csv", values, labels, patient=patient)
    data = snpselect.read(path)
    first = data.restricted_to(np.arange(0, 40, 2))
    model = snpselect.fit(first, snpselect.cutoff(snpselect.rank(first), size=16))
    for rows, protocol in (
        (np.arange(1, 40, 2), "external-biased"),
        (np.arange(40, 60), "external"),
    ):
        calls = snpselect.predict(data.restricted_to(rows), model, check_batch=False)
        assert calls.rows("metrics")[0]["protocol"] == protocol


def test_carriers_of_one_inversion_are_seldom_taken_for_relatives():
    linked = 0
    for seed in range(6):
        dosages, classes = unrelated(seed, markers=2000, fst=0.03)
        dosages[:, :200] = np.random.default_rng(seed).binomial(2, 0.15 + 0.7 * classes)[:, None]
        ranking = snpselect.rank(snpselect.dataset(dosages, classes), method="ig", runs=2)
        linked += sum(map(int, re.findall(r"(\d+) samples have a close relative", said(ranking))))
    assert linked <= 8
