"""Models on other labs' files."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import expression, matrix, names, simulated, subset, with_calls, without_claims

import snpselect
from snpselect.loci.biallelic.packing import dosages_of

COMPLEMENT = str.maketrans("ACGT", "TGCA")


@pytest.fixture(scope="module")
def animals(tmp_path_factory):
    return snpselect.read(
        simulated(
            tmp_path_factory.mktemp("big") / "s", samples=2400, markers=3000, breeds=8, seed=2
        ),
        label_column="family",
    )


@pytest.fixture(scope="module")
def train(animals):
    return subset(animals, slice(0, None, 4))


@pytest.fixture(scope="module")
def new(animals):
    return subset(animals, slice(1, None, 16))


@pytest.fixture(scope="module")
def model(train):
    return snpselect.fit(
        train, snpselect.panel(train, size=60, exclude_ambiguous=True), build="sim1"
    )


def calls(data, model, **settings):
    return without_claims(snpselect.predict(data, model, **settings).rows())


def swapped(data, which):
    ref, alt, dosages = (
        np.array(data.markers["ref"]),
        np.array(data.markers["alt"]),
        dosages_of(data, slice(None)),
    )
    return with_calls(
        data,
        np.where(which[:, None] & (dosages >= 0), 2 - dosages, dosages),
        ref=np.where(which, alt, ref),
        alt=np.where(which, ref, alt),
    )


def other_strand(data):
    return with_calls(
        data,
        **{
            side: [allele.translate(COMPLEMENT) for allele in data.markers[side].to_pylist()]
            for side in ("ref", "alt")
        },
    )


@pytest.mark.parametrize("classifier", ["bayes", "logistic", "svm", "knn", "ann"])
def test_alleles_order_strand_and_batch_change_no_call(train, new, classifier, tmp_path):
    model = snpselect.fit(
        train, snpselect.panel(train, size=40, exclude_ambiguous=True), classifier=classifier
    )
    snpselect.save(model, tmp_path / "model.json")
    stored, expected, random = (
        json.loads((tmp_path / "model.json").read_text()),
        calls(new, model),
        np.random.default_rng(0),
    )
    assert (
        stored["holds_sample_values"]
        == ("sample_values" in stored["parameters"])
        == (classifier in ("svm", "knn"))
    )
    assert np.mean([row["best"] for row in expected] == new.labels) > 0.55
    model, mixed = snpselect.load(tmp_path / "model.json"), swapped(new, random.random(3000) < 0.5)
    for variant in (new, mixed, other_strand(mixed), subset(new, markers=random.permutation(3000))):
        assert calls(variant, model) == expected
    for row in (0, 70, 149):
        assert calls(subset(mixed, [row]), model) == [expected[row]]


@pytest.mark.parametrize("strand", [lambda data: data, other_strand])
def test_one_sample_whose_markers_show_one_allele(new, model, strand, tmp_path):
    from helpers import genotype_letters, write_csv

    alone = strand(subset(new, [5]))
    write_csv(
        tmp_path / "one.csv",
        [
            ["sample", *names(alone)],
            [alone.samples[0], *(row[0] for row in genotype_letters(alone))],
        ],
    )
    assert calls(snpselect.read(tmp_path / "one.csv"), model) == calls(new, model)[5:6]


def test_ambiguous_snps_are_never_flipped_by_guess(train, new, caplog):
    model = snpselect.fit(train, snpselect.panel(train, size=100))
    ambiguous = [
        row["marker"]
        for row in model.markers.to_pylist()
        if row["ref"] == row["alt"].translate(COMPLEMENT)
    ]
    without = subset(new, markers=~np.isin(names(new), ambiguous))
    assert ambiguous and calls(other_strand(new), model) == calls(without, model) != calls(
        new, model
    )
    assert "A/T and C/G markers count as missing" in caplog.text


def test_a_pair_that_fits_neither_strand_is_missing_and_named(new, model, caplog):
    first = model.markers.to_pylist()[0]
    at, alt = names(new).index(first["marker"]), new.markers["alt"].to_pylist()
    alt[at] = first["ref"].translate(COMPLEMENT)
    assert calls(with_calls(new, alt=alt), model) == calls(
        subset(new, markers=np.arange(3000) != at), model
    )
    assert f"neither strand at 1 marker ('{first['marker']}')" in caplog.text


def test_positions_match_only_on_a_build_that_is_declared_or_shown(new, model):
    renamed, expected = (
        with_calls(new, marker=[f"other{at}" for at in range(3000)]),
        calls(new, model),
    )
    for build in (None, "sim2"):
        with pytest.raises(snpselect.SnpselectError, match="only 0 of the model's 60 markers"):
            calls(renamed, model, build=build)
    assert calls(renamed, model, build="SIM1") == expected
    assert (
        calls(
            with_calls(new, marker=[name + "x" * (at % 2) for at, name in enumerate(names(new))]),
            model,
        )
        == expected
    )


@pytest.mark.parametrize(("alleles", "coding"), [("AB", "A/B alleles"), ("12", "numbered alleles")])
def test_other_allele_codings_are_refused(new, model, alleles, coding):
    with pytest.raises(
        snpselect.SnpselectError, match=f"has {coding}, and the model has nucleotides"
    ):
        calls(with_calls(new, ref=[alleles[0]] * 3000, alt=[alleles[1]] * 3000), model)


def test_dosages_without_letters_are_checked_by_their_frequencies(new, model):
    def bare(data):
        return with_calls(data, ref=None, alt=None)

    one_breed = subset(new, new.labels == new.labels[-1])
    for batch in (new, one_breed):
        assert calls(bare(batch), model) == calls(batch, model)
        for which in (np.nanmean(matrix(batch), axis=0) > 1, np.ones(3000, bool)):
            with pytest.raises(snpselect.SnpselectError, match="seems to count the other allele"):
                calls(bare(swapped(batch, which)), model)


def test_a_failed_sample_gets_no_call(new, model):
    dosages = dosages_of(new, slice(None)).copy()
    dosages[:2400, 0], dosages[:, 1] = -1, -1
    partly, wholly = calls(with_calls(new, dosages), model)[:2]
    assert (
        (partly["status"], partly["call"])
        == (wholly["status"], wholly["best"])
        == ("low_call_rate", None)
    )


@pytest.mark.parametrize("classifier", ["bayes", "logistic", "svm-linear"])
def test_probabilities_are_calibrated_and_few_known_animals_are_unknown(animals, train, classifier):
    model = snpselect.fit(
        train, snpselect.panel(train, size=30), classifier=classifier, priors="sample"
    )
    unseen = subset(animals, np.arange(2400) % 4 > 0)
    table = snpselect.predict(unseen, model, cross_prior=0).table.to_pandas()
    near = table.probability.between(0.85, 0.95)
    assert near.sum() > 100 and (table.best == unseen.labels)[near].mean() == pytest.approx(
        0.9, abs=0.06
    )
    assert (table.status == "unknown").mean() < 0.015
    assert (table.call.notna() == (table.status == "assigned")).all() and table.probability[
        table.call.notna()
    ].min() >= 0.8


def test_a_distinct_class_that_the_model_never_saw_is_unknown(animals):
    # The simulation's lines 1 and 2 are alone in their regions.
    stranger = np.isin(animals.labels, ["breed02", "breed06"])
    known = subset(animals, ~stranger & (np.arange(2400) % 3 == 0))
    statuses = [
        row["status"]
        for row in calls(
            subset(animals, stranger), snpselect.fit(known, snpselect.panel(known, size=384))
        )
    ]
    assert statuses.count("unknown") > 0.8 * len(statuses)


def test_a_model_says_how_it_was_calibrated(train, new, model, caplog):
    selection = snpselect.panel(train, size=10)
    assert model.calibration.protocol == "nested"
    assert (
        snpselect.fit(train, snpselect.marker_list(selection.marker_ids())).calibration.protocol
        == "fixed-unverified"
    )
    calls(new, snpselect.fit(train, selection, calibration="fixed"))
    assert "calibrated without replaying its recipe (fixed-biased)" in caplog.text


def test_labels_score_the_frozen_model(train, new, model):
    labels = new.labels.copy()
    labels[:3] = "boar", "", labels[2].upper()
    result = snpselect.predict(replace(new, labels=labels), model)
    right = [
        row["best"] == label.lower()
        for row, label in zip(result.rows(), labels, strict=True)
        if label
    ]
    [accuracy] = result.rows("metrics", metric="accuracy")
    assert (accuracy["value"], accuracy["protocol"]) == (pytest.approx(np.mean(right)), "external")
    assert snpselect.predict(train, model).rows("metrics")[0]["protocol"] == "external-biased"


def test_a_model_of_values_refuses_another_scale():
    data = expression(samples=160)
    training = subset(data, slice(100))
    model = snpselect.fit(training, snpselect.panel(training, size=12), classifier="logistic")
    new = subset(data, slice(100, None))
    expected, values = calls(new, model), matrix(new)
    assert calls(subset(new, [3]), model) == expected[3:4]
    assert calls(subset(new, slice(0, None, 3)), model) == expected[::3]  # One class alone.
    for changed in (2**values, values - 8, values + 1.5, values / 10, values[:1] * 100):
        with pytest.raises(snpselect.SnpselectError, match="another scale"):
            calls(snpselect.dataset(changed), model)


def test_counts_are_normalised_per_sample_at_prediction():
    data = expression(samples=90)
    counts = np.random.default_rng(0).poisson(2 ** matrix(data))
    train = snpselect.dataset(counts[:60], data.labels[:60])
    model = snpselect.fit(train, snpselect.panel(train, size=10), classifier="logistic")
    assert calls(snpselect.dataset(counts[60:] * 7), model) == calls(
        snpselect.dataset(counts[60:]), model
    )
    for wrong, message in (
        (counts[60:, :30], "whole count table"),
        (np.log2(counts[60:]), "another scale"),
    ):
        with pytest.raises(snpselect.SnpselectError, match=message):
            calls(snpselect.dataset(wrong), model)
