"""`evaluate --challenges`, against fresh simulated animals and for leaks."""

import numpy as np
import pytest
from helpers import expression, page_text, read_csv, said, write_table
from simulations import Breeds

import snpselect
from snpselect.commands.panel import PanelSettings
from snpselect.models.statuses import STATUSES


def challenged(data, size, **settings):
    panel = snpselect.panel(data, size=size)
    return snpselect.evaluate(
        data, panel, challenges=True, baselines="none", sizes=[size], **settings
    )


def assigned(result):
    return result.extras["challenges"].to_pandas().groupby("challenge").assigned.mean()


def test_the_shares_are_those_of_new_animals():
    breeds = Breeds(3, 1000, 0.05)
    reference = breeds.reference(100)
    shares = assigned(challenged(reference, 64))
    model = snpselect.fit(reference, snpselect.panel(reference, size=64))
    for kind, pedigrees in {
        "pure": "AAAA BBBB CCCC",
        "f1": "AABB BBCC AACC",
        "backcross": "AAAB BBBC CCCA AAAC BBBA CCCB",
    }.items():
        dosages = np.vstack([breeds.animals(each, 150) for each in pedigrees.split()])
        calls = snpselect.predict(snpselect.dataset(dosages), model, check_batch=False).table
        fresh = (calls.to_pandas().status == "assigned").mean()
        assert shares[kind] == pytest.approx(fresh, abs=0.03 if kind == "f1" else 0.08)
    assert shares["f1"] < shares["backcross"] < shares["pure"]


def test_no_tried_sample_has_a_part_in_its_models_markers(monkeypatch):
    data = Breeds(3, 300, 0.2).reference(10)
    panel = snpselect.panel(data, size=12)
    seen = []
    select = PanelSettings.select

    def spy(self, dataset, *rest):
        seen.append(dataset.labels[dataset.labelled].tolist())
        return select(self, dataset, *rest)

    monkeypatch.setattr(PanelSettings, "select", spy)
    snpselect.evaluate(data, panel, challenges=True, baselines="none", threads=1)
    # Each fold and each class left out has one selection, and five more for its calibration.
    assert len(seen) == 6 * (5 + 3) and max(map(len, seen)) == 24
    for name in "ABC":
        assert sum(name not in labels for labels in seen) == 6


def test_on_noise_nothing_is_assigned():
    result = challenged(Breeds(3, 2000, 1e-6).reference(20), 48)
    assert assigned(result).max() < 0.05
    assert "rules out" not in snpselect.info(result) and "too few" in snpselect.info(result)


def test_the_table_the_summary_and_the_report(cli, refused):
    breeds = Breeds(3, 800, 0.3)
    dosages, labels = breeds.herd(15)
    # D is A again, under another name.
    write_table("herd.csv", np.vstack([dosages, breeds.animals("AAAA", 15)]), [*labels, *"D" * 15])
    cli("panel herd.csv --size 96 --aim crosses -o panel.csv")
    printed = cli("evaluate herd.csv --from panel.csv --challenges --baselines none -o m.csv").out
    rows = {(row["challenge"], row["class"]): row for row in read_csv("m.challenges.csv")}
    assert len(rows) == 16 and rows["pure", "B"]["samples"] == "15"
    assert all(
        sum(float(row[key]) for key in STATUSES) == pytest.approx(1, abs=1e-4)
        for row in rows.values()
    )
    assert (
        float(rows["stranger", "D"]["assigned"]) > 0.8 and rows["stranger", "D"]["taken_for"] == "A"
    )
    assert float(rows["stranger", "B"]["assigned"]) == 0
    for text in (" ".join(printed.split()), page_text(".")):
        assert (
            "It rules out first crosses" in text
            and "Under half are assigned rightly in A, D." in text
        )
        assert "It cannot rule out an unseen class" in text
    assert "needs folds" in refused(
        "evaluate herd.csv --from panel.csv --challenges --protocol holdout -o x.csv"
    )


def test_two_classes_have_no_stranger_and_genes_have_no_crosses():
    two = challenged(Breeds(2, 200, 0.2).reference(12), 24)
    assert set(assigned(two).index) == {"pure", "f1", "backcross"} and "no stranger" in said(two)
    genes = expression(genes=40)
    assert set(assigned(challenged(genes, 8, folds=2)).index) == {"pure", "stranger"}
    with pytest.raises(snpselect.SnpselectError, match="needs genotypes"):
        snpselect.panel(genes, aim="crosses")
