"""`predict` and `ancestry` on simulated crosses and strangers whose truth is known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import COLON, read_csv, said, subset, write_csv, write_table
from simulations import Breeds, child

import snpselect
from snpselect.models.cross_names import cross_name, pedigree_named
from snpselect.models.model import Model
from snpselect.models.purity import Purity

BREEDS = Breeds(4, 1500, 0.2)
PEDIGREES = {"AABB": "A x B", "CCBC": "C x (B x C)", "DDAB": "D x (A x B)"}


@pytest.fixture(scope="module")
def reference():
    return BREEDS.reference(30)


@pytest.fixture(scope="module")
def panel(reference):
    return snpselect.panel(reference, size=192)


@pytest.fixture(scope="module")
def model(reference, panel):
    return snpselect.fit(reference, panel)


def predicted(dosages, model, labels=None, **settings):
    names = [f"new{at}" for at in range(len(dosages))]
    data = snpselect.dataset(dosages, labels, samples=names, kind="genotypes")
    return snpselect.predict(data, model, check_batch=False, **settings)


def calls(dosages, model, labels=None, **settings):
    return predicted(dosages, model, labels, **settings).table.to_pandas()


def as_of_the_first_release(model):
    return Model.from_json({key: part for key, part in model.to_json().items() if key != "crosses"})


@pytest.mark.parametrize("classifier", ["bayes", "logistic", "svm-rbf", "knn", "old"])
def test_crosses_are_named_and_purebreds_are_assigned(reference, panel, model, classifier):
    if classifier == "old":
        model = as_of_the_first_release(model)
    elif classifier != "bayes":
        model = snpselect.fit(reference, panel, classifier=classifier, calibration="fixed")
    assert (calls(BREEDS.animals("BBBB", 100), model).call == "B").mean() > 0.95
    for pedigree, name in PEDIGREES.items():
        found = calls(BREEDS.animals(pedigree, 100), model)
        assert (found.status == "assigned").mean() <= 0.03
        assert ((found.status == "crossbred") & (found.cross == name)).mean() > 0.85
        assert found.call[found.status != "assigned"].isna().all()


def test_another_species_is_no_inbred_animal_and_no_line(model):
    # It is fixed at nearly every marker, mostly for the allele that is common here.
    common = BREEDS.frequencies[:4].mean(axis=0)
    fixed = 2 * (
        np.random.default_rng(0).random((30, 1500)) < common**3 / (common**3 + (1 - common) ** 3)
    )
    assert set(calls(fixed, model).status) == {"unknown"}


def test_f2s_are_often_named_though_a_stranger_may_look_the_same(model):
    assert (calls(BREEDS.animals("ABAB", 100), model).cross == "(A x B) x (A x B)").mean() > 0.4


def test_a_cross_prior_of_zero_weighs_no_cross(model):
    found = calls(BREEDS.animals("CCBC", 100), model, cross_prior=0)
    assert set(found.status) <= {"assigned", "unknown", "uncertain"}
    assert (found.status == "assigned").mean() > 0.1 and found.cross_probability.isna().all()


def test_strangers_sisters_and_their_offspring_are_not_assigned(reference):
    model = snpselect.fit(reference, snpselect.qc(reference))
    for pedigree in ("????", "aaaa"):
        assert (calls(BREEDS.animals(pedigree, 60), model).status == "unknown").mean() > 0.9
    found = calls(BREEDS.animals("AA??", 60), model)
    named = found.cross == "A x (stranger)"
    assert named.mean() > 0.5 and set(found.status[~named]) == {"unknown"}
    assert found.call.isna().all()


def test_an_inbred_purebred_is_no_stranger():
    close = Breeds(4, 1500, 0.02)
    model = snpselect.fit(close.reference(40))
    found = calls(close.animals("AAAA", 60, inbreeding=0.25), model, ["A"] * 60)
    assert found.stranger_probability.mean() < 0.1 and (found.verdict == "confirmed").mean() > 0.8


def test_wrong_calls_reject_no_claim_and_mixed_dna_gets_no_pedigree(model):
    random = np.random.default_rng(0)
    one, other = np.split(BREEDS.animals("AAAA", 120), 2)
    spoiled = np.where(random.random(one.shape) < 0.03, random.integers(3, size=one.shape), one)
    assert (calls(spoiled, model, ["A"] * 60).verdict == "rejected").mean() < 0.05
    mixed = np.where(one == BREEDS.animals("BBBB", 60), one, 1)
    assert (calls(mixed, model).status == "unknown").mean() > 0.9
    assert "60 of 60 samples are unknown" in said(predicted(np.ones_like(other), model))


def test_varieties_that_are_single_lines():
    random = np.random.default_rng(0)
    lines = 2 * random.integers(2, size=(5, 400))
    reference = snpselect.dataset(np.repeat(lines, 8, axis=0), np.repeat(list("ABCDE"), 8))
    panel = snpselect.panel(reference, size=96)
    model = snpselect.fit(reference, panel, group_twins=False, calibration="fixed")
    miscalled = np.tile(lines[0], (20, 1))
    miscalled[np.arange(20), panel.runs[0].markers[:20]] ^= 2
    assert (calls(miscalled, model).call == "A").all()
    selfed = np.where(random.random((20, 400)) < 0.5, lines[0], lines[1])
    assert (calls(selfed, model).cross == "(A x B) x (A x B)").mean() > 0.8
    data = snpselect.dataset(selfed)
    assert snpselect.ancestry(data, model, check_batch=False).about["statuses"] == {"fitted": 20}


def test_a_class_of_f1s_keeps_its_members():
    dosages, labels = BREEDS.herd(30)
    reference = snpselect.dataset(
        np.vstack([dosages, BREEDS.animals("AABB", 30, seed=7)]), [*labels, *["sow"] * 30]
    )
    model = snpselect.fit(reference, snpselect.panel(reference, size=192))
    assert model.hybrids.tolist() == [[4, 0, 0, 1, 1]]
    sows = calls(BREEDS.animals("AABB", 60), model, ["sow", "B x A"] * 30)
    assert (sows.verdict == "confirmed").mean() > 0.9
    piglets = calls(BREEDS.animals("DDAB", 60), model, ["D x sow"] * 60)
    assert (piglets.cross == "D x (A x B)").mean() > 0.7
    assert set(piglets.verdict) == {"confirmed", "inconclusive"}


def test_a_reference_of_one_litter_is_named_with_the_verdicts():
    dosages, labels = BREEDS.herd(16)
    random = np.random.default_rng(0)
    dosages[:16] = [child(dosages[0], dosages[1], random) for _ in range(16)]
    model = snpselect.fit(snpselect.dataset(dosages, labels))
    assert "one family in 'A'" in said(predicted(BREEDS.animals("AAAA", 5), model))


def test_inbred_lines_their_hybrids_and_lines_bred_from_those():
    reference = BREEDS.reference(30, inbreeding=1)
    model = snpselect.fit(reference, snpselect.panel(reference, size=192))
    assert (calls(BREEDS.animals("AAAA", 100, inbreeding=1), model).call == "A").mean() > 0.9
    assert (calls(BREEDS.animals("AABB", 100), model).cross == "A x B").mean() > 0.9
    for pedigree, most in (("ABAB", 0.02), ("AAAB", 0.15)):
        lines = calls(BREEDS.animals(pedigree, 100, inbreeding=1), model)
        assert (lines.status == "assigned").mean() <= most


def test_inbred_classes_are_calibrated_against_inbred_crosses():
    close = Breeds(3, 60, 0.1)
    dosages, labels = close.herd(60, inbreeding=1)
    # Each marker five times over makes the likelihood five times too sure.
    model = snpselect.fit(snpselect.dataset(np.repeat(dosages, 5, axis=1), labels))
    lines = calls(np.repeat(close.animals("ABAB", 3000, inbreeding=1), 5, axis=1), model)
    assert (lines.status == "assigned").mean() < 0.2


def test_probabilities_are_calibrated_among_purebreds_and_crosses():
    close = Breeds(4, 1500, 0.04)
    reference = close.reference(60)
    model = snpselect.fit(reference, snpselect.panel(reference, size=96))
    shares = {"AAAA": 70, "AABB": 7, "AAAB": 12, "ABAB": 1, "AABC": 4, "aaaa": 6}
    pedigrees = [
        pattern.translate(str.maketrans("ABCa", order + order[0].lower()))
        for pattern, count in shares.items()
        for order in ("ABC", "BCD", "CAD", "DBA")
        for _ in range(count)
    ]
    dosages = np.vstack([close.animals(each, 6, seed=at) for at, each in enumerate(pedigrees)])
    found = calls(dosages, model)
    right = np.repeat(pedigrees, 6) == found.best.str.repeat(4)
    for low, high in ((0, 0.3), (0.3, 0.7), (0.7, 0.9), (0.9, 1)):
        near = found.probability.between(low, high)
        assert near.sum() > 100
        assert right[near].mean() == pytest.approx(found.probability[near].mean(), abs=0.08)
    by_class = predicted(dosages, model).extras["probabilities"].to_pandas()[[*"ABCD"]]
    for row in found.dropna(subset="candidates")[::10].itertuples():
        shares = by_class.loc[row.Index, row.candidates.split(";")] / by_class.loc[row.Index].sum()
        assert (
            shares.is_monotonic_decreasing and shares.iloc[:-1].sum() < 0.951 < shares.sum() + 0.002
        )
    pure = np.char.isupper(pedigrees) & np.array([len(set(each)) == 1 for each in pedigrees])
    listed = (
        found[np.repeat(pure, 6)]
        .assign(truth=[each[0] for each in np.repeat(pedigrees, 6)[np.repeat(pure, 6)]])
        .dropna(subset="candidates")
    )
    assert np.mean([row.truth in row.candidates.split(";") for row in listed.itertuples()]) > 0.95
    assert listed.candidates.str.count(";").mean() < 0.5


def test_the_line_is_fitted_to_evidence_that_is_too_sure_and_biased():
    random = np.random.default_rng(0)
    crossed = np.arange(4000) % 2 == 1
    # With means of ∓2 and a variance of 4, a value is its own log Bayes factor.
    true = random.normal(np.where(crossed, 2, -2), 2)
    evidence = np.repeat(5 * true[:, None] + 5, 2, axis=1)
    fitted = Purity.usual(100).fitted(evidence, crossed, np.ones(4000), random.normal(0, 2, 4000))
    assert (fitted.slope, fitted.offset, fitted.trust) == pytest.approx((0.2, -1, 0.25), rel=0.15)


@pytest.mark.parametrize("inbreeding", [0, 1])
def test_linked_markers_are_trusted_less(inbreeding):
    few = Breeds(3, 150, 0.05)
    dosages = np.vstack([few.animals(name * 4, 40, inbreeding) for name in "ABC"])
    labels = np.repeat(list("ABC"), 40)
    plain, repeated = (
        snpselect.fit(
            snpselect.dataset(np.repeat(dosages, copies, axis=1), labels), group_relatives=False
        ).purity
        for copies in (1, 6)
    )
    assert plain.trust > 0.5 and repeated.trust < 0.7 * plain.trust
    assert repeated.slope < 0.7 * plain.slope


def test_each_classs_probability_is_written_out(model):
    result = predicted(BREEDS.animals("CCBC", 30), model)
    table = result.extras["probabilities"].to_pandas().set_index("sample")
    assert list(table) == [*"ABCD", "(crossbred)", "(stranger)"]
    assert table.sum(axis=1).tolist() == pytest.approx([1] * 30, abs=1e-5)
    assert table.C.tolist() == pytest.approx(result.table["probability"].to_pylist(), abs=1e-4)


@pytest.mark.parametrize(
    ("pedigree", "claim", "verdict"),
    [
        ("AAAA", "A", "confirmed"),
        ("AAAA", "a", "confirmed"),
        ("AAAA", "A x A", "confirmed"),
        ("AAAA", "B", "rejected"),
        ("AAAA", "A x (stranger)", "rejected"),
        ("AAAA", "A x B", "rejected"),
        ("AAAA", "Mangalitsa", "inconclusive"),
        ("AABB", "A", "rejected"),
        ("AABB", "b × a", "confirmed"),
        ("AABB", "A x C", "rejected"),
        ("DDAB", "(B x A) x D", "confirmed"),
        ("????", "A", "rejected"),
    ],
)
def test_verdicts(model, pedigree, claim, verdict):
    dosages = BREEDS.animals(pedigree, 41).astype(float)
    dosages[0, 150:] = np.nan
    found = calls(dosages, model, [claim] * 40 + [""])
    assert (found.verdict[1:40] == verdict).mean() > 0.8
    assert found.verdict[0] == "inconclusive" and found.verdict.isna()[40]


def test_a_panel_that_knows_nothing_rejects_no_claim():
    alike = Breeds(25, 40, 1e-6)
    model = snpselect.fit(alike.reference(6))
    assert (
        calls(alike.animals("AAAA", 100), model, ["A"] * 100).verdict == "rejected"
    ).mean() < 0.04


def test_a_crosss_name_reads_back_whatever_the_classes_are_called():
    classes = ("Large White", "LW x LR", "Piétrain (old)", "x")
    for pedigree in [(0, 0, 2, 2), (2, 2, 0, 2), (3, 3, 0, 1), (0, 2, 1, 3), (1, 1, 3, 3)]:
        name = cross_name(pedigree, classes)
        assert cross_name(pedigree_named(name.upper(), classes), classes) == name
    assert pedigree_named("lw x lr", classes) == (1, 1, 1, 1)
    assert pedigree_named("Large White x Duroc", classes) is None


def test_no_row_depends_on_the_batch_or_the_threads(model):
    dosages = np.vstack([BREEDS.animals(each, 100) for each in ("AAAA", "CCBC", "ABCD")])
    data = snpselect.dataset(dosages)
    for command in (snpselect.predict, snpselect.ancestry):
        whole = command(data, model, threads=2, check_batch=False)
        for row in (7, 150, 299):
            alone = command(subset(data, [row]), model, threads=1, check_batch=False).rows()
            assert alone == whole.rows(sample=data.samples[row])


def test_ancestry_from_the_command_line(cli, refused, reference):
    write_table("herd.csv", BREEDS.herd(30)[0], reference.labels)
    dosages = np.vstack([BREEDS.animals(each, 6) for each in ("AABB", "CCBC", "????", "AAAA")])
    cells = dosages.astype(object)
    cells[-1] = "NA"
    header = ["sample", *(f"g{at}" for at in range(1500))]
    write_csv("new.csv", [header, *([f"=n{at}", *row] for at, row in enumerate(cells))])
    cli("fit herd.csv -o model.json")
    printed = cli("ancestry new.csv --model model.json -o anc.csv --plot anc.svg").out
    assert "17 fitted, 6 poor_fit, 1 low_call_rate" in printed and "A 50.0%" in printed
    rows = read_csv("anc.csv")
    assert list(rows[0]) == ["sample", "class", "fraction", "low", "high", "status"]
    assert rows[0]["sample"] == "'=n0" and rows[-1]["fraction"] == ""
    fractions = np.array([float(row["fraction"]) for row in rows[:48]]).reshape(2, 6, 4)
    assert fractions.mean(axis=1) == pytest.approx(
        np.array([[2, 2, 0, 0], [0, 1, 3, 0]]) / 4, abs=0.02
    )
    assert Path("anc.svg").stat().st_size > 5000
    assert "ancestry: anc" in snpselect.write_report(".").read_text()
    assert "needs genotypes" in refused(f"ancestry {COLON} --model model.json -o x.csv")


def test_a_cross_with_a_stranger_fits_no_mix(reference):
    random = np.random.default_rng(0)
    gametes = random.binomial(1, BREEDS.frequencies[0], (30, 1500))
    data = snpselect.dataset(gametes + random.binomial(1, random.beta(0.5, 0.5, 1500), (30, 1500)))
    found = snpselect.ancestry(data, snpselect.fit(reference), check_batch=False)
    assert found.about["statuses"]["poor_fit"] > 25
    assert "poor fit" in [text.get_text() for text in snpselect.plot(found).legends[0].texts]


def test_ancestry_says_which_samples_trained_the_model(reference, model):
    assert "120 samples also trained" in said(snpselect.ancestry(reference, model))


def test_less_trust_widens_the_intervals(model):
    data = snpselect.dataset(BREEDS.animals("ABCD", 20))
    widths = []
    for trust in (1, 0.25):
        tempered = replace(model, purity=replace(model.purity, trust=trust))
        table = snpselect.ancestry(data, tempered, check_batch=False).table.to_pandas()
        widths.append((table.high - table.low).mean())
    assert widths[1] / widths[0] == pytest.approx(2, abs=0.4)


def test_a_panel_for_crosses_lets_fewer_backcrosses_through():
    breeds = Breeds(4, 4000, 0.2)
    # The fifth class is so close to A that `--aim label` spends most of its markers on the two.
    alt = np.vstack(
        [breeds.frequencies[:4], (3 * breeds.frequencies[0] + breeds.frequencies[4]) / 4]
    )
    codes = np.arange(500) % 5
    reference = snpselect.dataset(np.random.default_rng(0).binomial(2, alt[codes]), codes)

    def passing(aim):
        [run] = snpselect.panel(reference, size=96, aim=aim).runs
        own = alt[:, None, run.markers]
        mixed = (own + alt[:, run.markers]) / 2
        affinity = np.sqrt(own * mixed) + np.sqrt((1 - own) * (1 - mixed))
        return affinity.prod(axis=2)[~np.eye(5, dtype=bool)].mean()

    assert passing("crosses") < 0.7 * passing("label")
