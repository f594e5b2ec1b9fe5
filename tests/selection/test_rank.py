"""Rankings and cuts, against Weka, PLINK, scikit-learn and slow obvious versions."""

import numpy as np
import pytest
from helpers import SHARED, expression, matrix, names, read_csv, scores_of, subset, tool
from sklearn.feature_selection import f_classif

import snpselect
from snpselect.core.selection import Run, Selection
from snpselect.loci.biallelic.counts import GenotypeCounter
from snpselect.loci.biallelic.packing import pack, unpack

EXPRESSION_SETS = [
    "cervical_mirnaseq",
    "colon",
    "colon_masked10",
    "golub_train_gct",
    "prostate",
    "srbct",
    "tumors9",
]


def entropy(counts):
    shares = counts[counts > 0] / counts.sum()
    return -(shares * np.log2(shares)).sum()


def slow_gain(dosages, classes):
    table = np.array(
        [[np.sum((dosages == g) & (classes == c)) for c in np.unique(classes)] for g in range(3)],
        float,
    )
    table += np.outer(table.sum(axis=1) / table.sum(), np.bincount(classes) - table.sum(axis=0))
    return entropy(table.sum(axis=0)) - sum(row.sum() / table.sum() * entropy(row) for row in table)


def weka(path):
    return {name: float(gain) for name, gain in (row.values() for row in read_csv(path))}


@pytest.mark.parametrize("samples", [2, 3, 31, 61, 64, 65, 130, 1300])
def test_packed_counts_are_plain_counts(samples):
    random = np.random.default_rng(samples)
    dosages = random.integers(-1, 3, (147, samples)).astype(np.int8)
    dosages[5] = 2
    assert (unpack(pack(dosages), samples) == dosages).all()
    data = snpselect.dataset(dosages.T, random.geometric(0.4, samples), kind="genotypes")
    cohorts = [data.cohort(), data.cohort(np.arange(0, samples, 2))]
    for cohort, counts in zip(cohorts, GenotypeCounter(data, cohorts)(slice(None)), strict=True):
        own = [dosages[:, cohort.rows[cohort.classes == code]] for code in range(len(cohort.names))]
        assert counts.tolist() == [
            [(block == dosage).sum(axis=1).tolist() for block in own] for dosage in range(3)
        ]


def test_genotype_gain_is_the_slow_one_in_every_run(herd):
    data = subset(herd, markers=slice(60))
    ranking = snpselect.rank(data, method="ig", runs=3)
    for run in ranking.runs:
        cohort = data.cohort(np.flatnonzero(np.isin(data.sample_hashes, run.samples)))
        assert np.abs(cohort.sizes - 0.8 * data.cohort().sizes).max() <= 0.5
        assert run.scores == pytest.approx(
            [slow_gain(matrix(data)[cohort.rows, at], cohort.classes) for at in run.markers],
            abs=1e-11,
        )
    assert len({run.samples.tobytes() for run in ranking.runs}) == 3


def test_genotype_gain_is_wekas(shared):
    folder = shared / "genotypes" / "rice_44k"
    ours = scores_of(
        snpselect.rank(
            snpselect.read(folder / "data.bed", labels=folder / "labels.csv"), method="ig"
        )
    )
    theirs = weka(folder / "weka_infogain.csv")
    assert (
        len(theirs) == 2000 and max(abs(ours[name] - gain) for name, gain in theirs.items()) < 1e-9
    )


@pytest.mark.parametrize("name", EXPRESSION_SETS)
def test_expression_gain_is_wekas(shared, name):
    ranking = snpselect.rank(
        snpselect.read(SHARED / "expression" / name / "data.csv.gz"), normalize="none"
    )
    ours, theirs = scores_of(ranking), weka(SHARED / "expression" / name / "weka_infogain.csv")
    assert (
        ours.keys() == theirs.keys()
        and max(abs(ours[gene] - gain) for gene, gain in theirs.items()) < 1e-9
    )
    kept = len(snpselect.cutoff(ranking, method="nonzero").marker_ids())
    assert kept == sum(gain > 0 for gain in theirs.values()) == {"prostate": 2016}.get(name, kept)


def test_nonzero_keeps_the_papers_135_colon_genes(colon):
    assert len(snpselect.cutoff(snpselect.rank(colon), method="nonzero").marker_ids()) == 135


@pytest.mark.parametrize("method", ["ig", "fst", "ftest"])
def test_missingness_is_not_a_genotype(method):
    values = np.ones((40, 3))
    values[:10, 0], values[:, 1], values[:20, 2] = np.nan, np.nan, 2
    scores = scores_of(
        snpselect.rank(snpselect.dataset(values, [0] * 20 + [1] * 20), method=method)
    )
    assert scores["x0"] == scores["x1"] == 0 < scores["x2"]


def test_fst_is_plinks(herd, herd_stem, tmp_path):
    tool(
        "plink1.9",
        "--bfile",
        herd_stem,
        "--family",
        "--fst",
        "--allow-no-sex",
        "--out",
        tmp_path / "p",
    )
    theirs = {
        row[1]: float(row[4])
        for row in map(str.split, (tmp_path / "p.fst").read_text().splitlines()[1:])
    }
    ours = scores_of(snpselect.rank(herd, method="fst"))
    assert [ours[name] for name in theirs] == pytest.approx(
        np.nan_to_num(list(theirs.values())), abs=1e-5
    )


def test_f_test_is_scikit_learns():
    data = expression()
    ours = scores_of(snpselect.rank(data, method="ftest"))
    assert [ours[name] for name in names(data)] == pytest.approx(
        f_classif(matrix(data), data.labels)[0]
    )


def test_pearson_counts_unrelated_genes_and_puts_constant_ones_last(colon):
    values = matrix(colon)[:, :1200]
    expected = (np.abs(np.corrcoef(values.T)) < 0.4).sum(axis=1)
    data = snpselect.dataset(np.column_stack([values, np.full(62, 0.1)]), colon.labels)
    ours = scores_of(snpselect.rank(data, method="pearson", threshold=0.4, log="none"))
    assert [ours[name] for name in names(data)] == [*expected, 0]


def test_mrmr_is_the_slow_one():
    data = expression(genes=80)
    relevance, redundancy = (
        f_classif(matrix(data), data.labels)[0],
        np.abs(np.corrcoef(matrix(data).T)).clip(0.001),
    )
    chosen = [relevance.argmax()]
    while len(chosen) < 12:
        chosen.append(
            max(
                set(range(80)) - set(chosen),
                key=lambda gene: relevance[gene] / redundancy[gene, chosen].mean(),
            )
        )
    assert snpselect.rank(data, method="mrmr", depth=12).runs[0].markers.tolist() == chosen


def cut(scores, **settings):
    listed = snpselect.marker_list([f"m{at}" for at in range(len(scores))])
    ranking = Selection(listed.markers, (Run(1, np.arange(len(scores)), np.array(scores, float)),))
    return len(snpselect.cutoff(ranking, **settings).marker_ids())


def test_the_elbow_is_the_corner_whatever_the_tail():
    head = [*np.linspace(1, 0.2, 50), *np.linspace(0.2, 0.1, 1951)[1:]]
    assert cut(head) == cut(head + [0.05] * 30_000) == cut(head + [0] * 30_000) == 50


def test_other_cuts(caplog):
    caplog.set_level("INFO", "snpselect")
    assert cut([0.5] * 8 + [0, 0]) == 8 and "no elbow" in caplog.text
    assert cut([9, 8] + [1] * 30, method="zscore") == 2
    assert cut([3, 2, 1], size=2) == 2 and cut([3, 2, 1], size=9) == 3
    with pytest.raises(snpselect.SnpselectError, match="no marker passes the nonzero rule"):
        cut([0, 0], method="nonzero")
    with pytest.raises(snpselect.SnpselectError, match="no falling scores"):
        snpselect.cutoff(snpselect.marker_list(["a", "b", "c"]))
