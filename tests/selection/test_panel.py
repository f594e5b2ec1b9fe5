"""`panel`, `qc` and the `bayes` classifier."""

import tracemalloc

import numpy as np
import pytest
from helpers import expression, figure, matrix, names, simulated, subset, with_calls

import snpselect
from snpselect.loci.biallelic.packing import dosages_of
from snpselect.popgen.likelihoods import genotype_probabilities


def test_every_prefix_is_the_smaller_panel(herd):
    for data in (herd, expression()):
        assert (
            snpselect.panel(data, size=40).marker_ids()[:9]
            == snpselect.panel(data, size=9).marker_ids()
        )


def test_it_beats_the_top_of_the_ranking(tmp_path):
    data = snpselect.read(
        simulated(tmp_path / "s", samples=300, markers=8000, breeds=10, seed=3), label_column="FID"
    )
    result = snpselect.evaluate(data, snpselect.panel(data, size=24))
    assert figure(result) > figure(result, "top") + 0.05 > figure(result, "random") + 0.1


def test_it_aims_at_confused_classes_and_skips_copies_and_failing_markers():
    random, classes = np.random.default_rng(0), np.arange(150) % 3

    def markers(frequencies, count):
        return random.binomial(2, np.array(frequencies)[classes, None], (150, count)).astype(float)

    easy, hard, failing = (
        markers([0.02, 0.98, 0.98], 30),
        markers([0.5, 0.25, 0.75], 5),
        markers([0.5, 0.25, 0.75], 5),
    )
    failing[random.random(failing.shape) < 0.7] = np.nan
    data = snpselect.dataset(
        np.hstack([easy, hard, hard, failing, markers([0.5] * 3, 100)]), classes
    )
    chosen = snpselect.panel(data, size=7).runs[0].markers
    assert sorted(chosen[chosen >= 30] % 5) == [0, 1, 2, 3, 4] and chosen.max() < 40


def test_include_exclude_and_ambiguous_snps(herd):
    plain = snpselect.panel(herd, size=150).marker_ids()
    table = snpselect.panel(
        herd, size=150, include=["sim7", "sim3"], exclude=plain[:5], exclude_ambiguous=True
    ).table.to_pylist()
    assert [row["marker"] for row in table[:2]] == ["sim7", "sim3"] and len(table) == 150
    assert not any(
        row["marker"] in plain[:5] or {row["ref"], row["alt"]} in ({"A", "T"}, {"C", "G"})
        for row in table[2:]
    )
    for settings, message in (
        ({"include": ["nope"]}, "lacks: 'nope'"),
        ({"include": ["sim1"], "exclude": ["sim1"]}, "both"),
        ({"include": plain, "size": 5}, "more than --size"),
    ):
        with pytest.raises(snpselect.SnpselectError, match=message):
            snpselect.panel(herd, **settings)


def test_markers_with_no_information_do_not_fill_slots():
    values = np.ones((40, 30))
    values[:20, 3], values[:10, 5] = 0, np.nan
    assert snpselect.panel(
        snpselect.dataset(values, [0] * 20 + [1] * 20), size=10
    ).marker_ids() == ["x3"]


def test_memory_does_not_grow_as_classes_squared_by_markers(tmp_path):
    data = snpselect.read(
        simulated(tmp_path / "s", samples=500, markers=30_000, breeds=100), label_column="family"
    )
    tracemalloc.start()
    snpselect.panel(data, size=10, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4950 * 30_000 * 4 / 6


def test_bayes_counts_an_inbred_lines_allele_once():
    random, classes = np.random.default_rng(0), np.arange(400) % 2
    frequencies = random.uniform(0.2, 0.8, (2, 200))
    data = snpselect.dataset(2 * (random.random((400, 200)) < frequencies[classes]), classes)
    bayes = snpselect.fit(data, snpselect.rank(data)).classifier.engine.likelihoods
    ref, mixed, alt = genotype_probabilities(
        bayes.frequencies, bayes.inbreeding, bayes.marker_inbreeding
    )
    assert (
        mixed.max() < 0.02
        and alt == pytest.approx(bayes.frequencies, abs=0.01)
        and ref + mixed + alt == pytest.approx(1)
    )


def test_shrunk_frequencies_are_nearer_the_truth_than_raw_ones():
    random, classes = np.random.default_rng(0), np.arange(48) % 6
    truth = np.clip(
        random.uniform(0.2, 0.8, 3000)
        + random.normal(0, 0.15, (2, 3000))[np.arange(6) // 3]
        + random.normal(0, 0.04, (6, 3000)),
        0.01,
        0.99,
    )
    values = random.binomial(2, truth[classes])
    data = snpselect.dataset(values, classes)
    shrunk = snpselect.fit(
        data, snpselect.qc(data, min_maf=0)
    ).classifier.engine.likelihoods.frequencies
    raw = np.array([values[classes == code].mean(axis=0) / 2 for code in range(6)])
    assert np.mean((shrunk - truth) ** 2) < 0.6 * np.mean((raw - truth) ** 2)


def test_qc_filters_are_the_slow_ones(herd):
    values, chromosomes = matrix(herd), np.array(herd.markers["chromosome"].to_pylist(), int)
    frequency = np.nanmean(values, axis=0) / 2
    passing = (
        (np.isfinite(values).mean(axis=0) >= 0.975)
        & (np.minimum(frequency, 1 - frequency) >= 0.2 - 1e-12)
        & np.isin(chromosomes, [1, 3, 7])
    )
    kept = []
    for marker in np.flatnonzero(passing):
        pairs = (
            values[:, [marker, other]]
            for other in [k for k in kept if chromosomes[k] == chromosomes[marker]][-5:]
        )
        if all(
            np.corrcoef(pair[np.isfinite(pair).all(axis=1)].T)[0, 1] ** 2 <= 0.2 for pair in pairs
        ):
            kept.append(marker)
    selection = snpselect.qc(
        herd,
        min_call_rate=0.975,
        min_maf=0.2,
        chromosomes="1-3,chr7",
        exclude_chromosomes="2",
        max_r2=0.2,
        window=5,
    )
    assert 20 < len(kept) < passing.sum() and selection.marker_ids() == [
        names(herd)[at] for at in kept
    ]


def test_the_sample_table_finds_what_was_planted(tmp_path):
    data = snpselect.read(
        simulated(tmp_path / "s", samples=90, markers=6000, breeds=3, seed=4), label_column="family"
    )
    dosages, random = dosages_of(data, slice(None)).copy(), np.random.default_rng(0)
    dosages[:, 1] = dosages[:, 0]
    dosages[:, 4] = np.where(
        (dosages[:, 2:4] < 0).any(axis=1),
        -1,
        random.binomial(1, dosages[:, 2:4].clip(0) / 2).sum(axis=1),
    )
    dosages[::2, 6] = -1
    data = with_calls(subset(data), dosages)
    true_label, data.labels[89] = data.labels[89], data.labels[0]
    rows = snpselect.check_samples(data).rows()
    flagged = {at: row["flags"] for at, row in enumerate(rows) if row["flags"]}
    assert flagged == {
        0: "duplicate",
        1: "duplicate",
        2: "relative",
        3: "relative",
        4: "relative",
        6: "low_call_rate",
        89: "mislabel",
    }
    assert [row["group"] for row in rows[:6]] == ["pig0001"] * 2 + ["pig0003"] * 3 + ["pig0006"]
    assert (
        rows[4]["kinship"] == pytest.approx(0.25, abs=0.04)
        and rows[89]["likely_label"] == true_label
    )


def test_alleles_that_are_private_to_one_of_many_classes_are_found():
    """Classes come in pairs, which differ at just one SNP."""
    random = np.random.default_rng(0)
    pairs, markers = 65, 2500
    drift = random.normal(0, 0.2, (pairs, markers))
    frequencies = (random.uniform(0.2, 0.8, markers) + drift).clip(0.01, 0.99).repeat(2, axis=0)
    frequencies[:, :pairs] = np.eye(2 * pairs)[:, ::2]
    labels = np.repeat(np.arange(2 * pairs), 10)
    dosages = random.binomial(2, frequencies[labels]).astype(float)
    data = snpselect.dataset(dosages, labels=[f"c{code}" for code in labels], kind="genotypes")
    chosen = snpselect.panel(data, size=pairs + 60).runs[0].markers
    assert (chosen < pairs).sum() >= 0.9 * pairs
