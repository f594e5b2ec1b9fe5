"""Labels, row numbers, depth, sex and missing calls must not pass for biology."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    CASES,
    assert_chance,
    figure,
    matrix,
    names,
    said,
    with_calls,
    write_csv,
    write_table,
)
from simulations import estimated_counts, nested, two_chips, unrelated

import snpselect
from snpselect.core.association import missing_by_class

SEEDS = range(5)


def values_of(kind, seed):
    if kind == "genotypes":
        return unrelated(seed, markers=300)
    return np.random.default_rng(seed).normal(8, 1, (60, 300)).round(3), np.arange(60) % 2


def labels_file(path, labels, heading="label"):
    return write_csv(path, [["sample", heading], *([f"s{at}", x] for at, x in enumerate(labels))])


@pytest.mark.parametrize("kind", ["genotypes", "expression"])
@pytest.mark.parametrize("copy", ["same", "by name", "by values", "recoded"])
def test_a_column_that_is_the_label_is_no_marker(kind, copy, tmp_path):
    def scored(seed):
        values, codes = values_of(kind, seed)
        column = {"relapse" if copy in ("same", "by name") else "event": codes.copy()}
        if copy == "by name":
            column["relapse"][:3] ^= 1
        labels = np.array(["yes", "no"])[codes] if copy == "recoded" else codes
        data = snpselect.read(
            write_table(tmp_path / "d.csv", values, **column),
            labels=labels_file(tmp_path / "l.csv", labels, "Relapse"),
        )
        assert np.array_equal(matrix(data), values)
        result = nested(data, 8)
        assert "Left out as the label" in said(result)
        return result

    assert_chance([scored(seed) for seed in SEEDS])


def test_diagnostic_markers_stay_and_a_column_can_be_kept(tmp_path):
    dosages, codes = unrelated(0, markers=300)
    words = np.array(["a", "b"])[codes]
    dosages[:, 7] = codes
    data = snpselect.read(write_table(tmp_path / "d.csv", dosages, words, KIT=2 * codes))
    assert data.n_markers == 301 and figure(nested(data, 2)) == 1
    path = write_table(tmp_path / "d.csv", dosages, words, event=codes)
    assert "event" not in names(snpselect.read(path))
    assert "event" in names(snpselect.read(path, keep_columns="event"))
    frame = pd.DataFrame(values_of("expression", 0)[0]).assign(y=codes)
    assert snpselect.dataset(frame, frame.y).n_markers == 300


def test_a_saved_index_is_no_marker():
    saved, plain = (
        snpselect.read(CASES / "specs/libs" / name) for name in ("rownumbers.csv", "noindex.csv")
    )
    assert names(saved) == names(plain) and np.array_equal(matrix(saved), matrix(plain))


@pytest.mark.parametrize("kind", ["genotypes", "expression"])
@pytest.mark.parametrize("index", ["", "shuffled", "Unnamed: 0", "index", "No.", "gaps", "X"])
def test_row_numbers_under_any_name(kind, index, tmp_path):
    values, codes = values_of(kind, 0)
    frame = pd.read_csv(write_table(tmp_path / "d.csv", values, np.sort(codes)))
    if index == "gaps":
        frame.index = np.delete(np.arange(63), [2, 4, 30])
    if index in ("shuffled", "X"):
        frame.index = np.random.default_rng(0).permutation(60)
    frame.to_csv(tmp_path / "d.csv", index_label="" if index == "shuffled" else index)
    data = snpselect.read(tmp_path / "d.csv")
    assert data.kind == kind and np.array_equal(matrix(data), values)


@pytest.mark.parametrize("classifier", ["logistic", "svm-rbf"])
@pytest.mark.parametrize("zeros", [True, False])
@pytest.mark.slow
def test_estimated_counts_at_two_depths_score_at_chance(classifier, zeros):
    def counts(seed, **shape):
        values, codes = estimated_counts(seed, **shape)
        return snpselect.dataset(values if zeros else values + 0.123 * (1 + codes[:, None]), codes)

    assert_chance([snpselect.evaluate(counts(seed), classifier=classifier) for seed in SEEDS])
    assert_chance([nested(counts(seed), 16, classifier=classifier) for seed in SEEDS])
    assert figure(nested(counts(0, changed=20), 16, classifier=classifier)) > 0.95


def test_uneven_estimated_counts_get_library_sizes_and_intensities_do_not(colon):
    values, _ = estimated_counts(0)
    shuffled = snpselect.dataset(values, np.arange(60) // 30)
    assert "counts per million, then log2" in said(snpselect.rank(shuffled, method="ftest"))
    assert "taken as log2" in said(snpselect.rank(colon, method="ftest"))


def test_every_command_says_which_transform_it_chose(cli):
    write_table("d.csv", *estimated_counts(0, 30, 200, changed=20))
    for line in (
        "info d.csv",
        "rank d.csv -o r.csv",
        "panel d.csv --size 4 -o p.csv",
        "ga d.csv --from p.csv --generations 1 -o g.csv",
        "bbo d.csv --from p.csv --generations 1 -o b.csv",
        "evaluate d.csv --from p.csv -o e.csv",
        "compare d.csv p.csv r.csv -o c.csv",
        "pca d.csv -o s.csv",
        "fit d.csv --from p.csv -o m.json",
        "predict d.csv --model m.json -o n.csv",
        "info m.json",
    ):
        assert "taken as counts per million" in cli(line).out, line


def sexed(seed, name):
    """Nine in ten are male in one class, and one in ten in the other."""
    random = np.random.default_rng(seed)
    dosages, codes = unrelated(seed)
    male = random.random(60) < np.where(codes, 0.9, 0.1)
    dosages[male, :300] = 2 * (random.random((male.sum(), 300)) < dosages[male, :300] / 2)
    chromosomes = [name] * 300 + [str(1 + at // 300) for at in range(2700)]
    return with_calls(snpselect.dataset(dosages, codes), chromosome=chromosomes)


@pytest.mark.parametrize("name", ["X", "chrX", "Z", "w", "Y", "MT", "chrM"])
def test_qc_leaves_out_sex_chromosomes_and_counts_them(name):
    data = sexed(0, name)
    kept = snpselect.qc(data)
    assert len(kept.marker_ids()) == 2700 and "--sex-chromosomes): 300" in snpselect.info(kept)
    assert len(snpselect.qc(data, sex_chromosomes=True).marker_ids()) == 3000
    assert len(snpselect.qc(data, chromosomes=f"1,{name}").marker_ids()) == 600
    assert len(snpselect.qc(sexed(0, "23")).marker_ids()) == 3000


def test_sexes_do_not_pass_for_classes_even_in_the_baselines():
    def scored(seed, **settings):
        data = sexed(seed, "X")
        ranking = snpselect.rank(data, snpselect.qc(data, **settings), method="ig")
        return snpselect.evaluate(data, snpselect.cutoff(ranking, size=48))

    results = [scored(seed) for seed in SEEDS]
    assert_chance(results)
    assert np.mean([figure(result, "top") for result in results]) < 0.62
    assert results[0].rows(markers="all")[0]["size"] == 2700
    asked = scored(0, sex_chromosomes=True)
    assert figure(asked) > 0.7 and "has markers on X" in said(asked)


@pytest.mark.parametrize("scattered", [False, True], ids=["two chips", "poor samples"])
@pytest.mark.parametrize("classifier", ["svm-rbf", "knn", "ann", "bayes"])
@pytest.mark.slow
def test_a_filled_value_does_not_carry_the_class(classifier, scattered):
    def scored(seed, fst=0.0):
        data = snpselect.dataset(*two_chips(seed, fst, scattered))
        return snpselect.evaluate(data, classifier=classifier)

    assert_chance([scored(seed) for seed in SEEDS])
    signal = scored(0, fst=0.1)
    assert figure(signal) > 0.9 and ("two chips are merged" in said(signal)) != scattered


def test_a_model_on_two_chips_calls_by_the_shared_markers():
    values, codes = two_chips(0, fst=0.1)
    data = snpselect.dataset(values[:40], codes[:40])
    model = snpselect.fit(data, snpselect.marker_list(names(data)), classifier="svm-rbf")
    # Each new sample is on the other class's chip.
    swapped = np.where(np.isnan(np.roll(values, 1, axis=0)), np.nan, unrelated(0, fst=0.1)[0])
    calls = snpselect.predict(
        snpselect.dataset(swapped[40:]), model, min_call_rate=0.1, check_batch=False
    )
    assert calls.table["best"].to_pylist() == list(map(str, codes[40:]))


def read_labelled(tmp_path, labels, **settings):
    values = np.random.default_rng(0).normal(8, 1, (len(labels), 60))
    return snpselect.read(write_table(tmp_path / "d.csv", values, labels), **settings)


@pytest.mark.parametrize(
    ("label", "slip", "times"),
    [
        ("tumor", "tumor.", 1),
        ("tumor", "tumour", 9),
        ("tumor", "tumro", 1),
        ("Large White", "Large_White", 9),
        ("Piétrain", "Pietrain", 9),
        ("Landrace", "Landrase", 2),
        ("1", "1.0", 9),
    ],
)
def test_a_near_twin_of_a_label_is_refused(label, slip, times, tmp_path):
    labels = [label] * 12 + ["normal"] * 12 + [slip] * times
    with pytest.raises(snpselect.SnpselectError, match=r"look like one class.*--keep-labels"):
        read_labelled(tmp_path, labels)
    assert len(read_labelled(tmp_path, labels, keep_labels=[slip]).cohort().names) == 3


@pytest.mark.parametrize(
    "pair",
    [
        ("ER+", "ER-"),
        ("+", "-"),
        ("HER2", "HER2-"),
        ("1", "-1"),
        ("1.1", "11"),
        ("CHB", "CHD"),
        ("LuminalA", "LuminalB"),
        ("stage II", "stage III"),
        ("breed01", "breed02"),
        ("male", "female"),
        ("treated", "untreated"),
        ("mild", "none"),
    ],
)
def test_labels_that_differ_for_a_reason_are_classes(pair, tmp_path):
    assert set(read_labelled(tmp_path, [pair[0]] * 12 + [pair[1]]).labels) == set(pair)


def test_a_class_of_one_is_named_in_every_step(cli):
    write_table("d.csv", values_of("expression", 0)[0], ["a"] * 30 + ["b"] * 29 + ["stray"])
    for line in ("qc d.csv", "panel d.csv", "rank d.csv --runs 2", "cutoff r.csv --size 9"):
        output = "r.csv" if line.startswith("rank") else f"{line.split()[0]}.csv"
        assert "Only one sample has the label 'stray'" in cli(f"{line} -o {output}").out
    assert "'stray'" in cli("ffs cutoff.csv --min-frequency 0.5 -o f.csv").out


def test_words_for_missing_are_no_class_unless_asked(cli):
    flags = (
        f"{CASES}/labs/cbioportal_na_label/data_mrna.txt --label-column SUBTYPE "
        f"--labels {CASES}/labs/cbioportal_na_label/data_clinical_sample.txt"
    )
    shown = cli(f"evaluate {flags} -o e.csv").out
    assert "18 samples in 2 classes" in shown and "6 samples labelled 'NA'" in shown
    assert "6 samples labelled 'NA'" in Path("e.csv.json").read_text()
    cli(f"convert {flags} --keep-labels NA -o d.parquet")
    assert "24 labelled samples in 3 classes" in cli("info d.parquet").out
    for column in ("breed", "case"):
        data = snpselect.read(CASES / "specs/plink/na.pgen", label_column=column)
        assert len(data.labelled) == 4 and "2 samples labelled" in said(data)


def test_depth_that_cannot_be_taken_out_is_named():
    counts, codes = estimated_counts(0)
    per_million = counts / counts.sum(axis=1, keepdims=True) * 1e6
    sparse = estimated_counts(0, level=1.0)[0]
    for values in (
        counts[:, :80].round(),
        np.log2(counts + 1),
        np.log2(1 + 1e6 * sparse / sparse.sum(1)[:, None]),
    ):
        assert "overall level" in said(nested(snpselect.dataset(values, codes), 8))
    assert "overall level" not in said(
        nested(snpselect.dataset(per_million, np.arange(60) // 30), 8)
    )


@pytest.mark.parametrize("classifier", ["svm-rbf", "knn"])
def test_a_marker_that_one_class_of_many_lacks_still_serves_the_rest(classifier):
    def scored(seed, fst=0.0):
        dosages, codes = unrelated(seed, 120, 600, classes=6, fst=fst)
        values = dosages.astype(float)
        values[codes == 0, 5:] = np.nan
        return snpselect.evaluate(snpselect.dataset(values, codes), classifier=classifier)

    assert_chance([scored(seed) for seed in SEEDS], classes=6)
    assert figure(scored(0, fst=0.1)) > 0.75


@pytest.mark.parametrize(("classes", "size"), [(5, 3), (20, 3), (60, 4), (300, 3), (20, 20)])
def test_calls_that_fail_at_random_do_not_follow_small_classes(classes, size):
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(classes), size)
    for rate in (0.02, 0.3, 0.5):
        missing = random.random((500, len(labels))) < rate
        assert missing_by_class(missing, labels)[0].mean() < 0.04
    merged = (random.random((500, len(labels))) < 0.02) | (labels < classes // 2)
    assert missing_by_class(merged, labels)[1].mean() > 0.98
