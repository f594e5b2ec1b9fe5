"""Files that earlier releases wrote (from simulated data) must open, whole. Never rewrite them."""

import numpy as np
import pytest
from helpers import ROOT, matrix, read_csv

import snpselect

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize(
    ("version", "kind"), [("v1", "genotypes"), ("v1", "expression"), ("v2", "genotypes")]
)
def test_data_selections_and_models_open(version, kind):
    folder = STORED / version
    data, plain = snpselect.read(folder / f"{kind}.parquet"), snpselect.read(folder / f"{kind}.csv")
    assert data.kind == kind and np.array_equal(matrix(data), matrix(plain), equal_nan=True)
    assert data.parents == plain.parents
    assert (data.samples == plain.samples).all() and (data.labels == plain.labels).all()

    listed = [row["marker"] for row in read_csv(folder / f"{kind}_selection.csv")]
    for suffix in ("csv", "parquet"):
        selection = snpselect.load(folder / f"{kind}_selection.{suffix}")
        assert selection.marker_ids() == listed
        assert snpselect.evaluate(data, selection, baselines="none").about["protocol"] == "nested"
        assert (
            snpselect.evaluate(data, selection, protocol="fixed").about["protocol"]
            == "fixed-biased"
        )

    models = sorted(folder.glob(f"{kind}_model_*.json"))
    assert len(models) >= 2
    for path in models:
        calls, expected = (
            snpselect.predict(data, snpselect.load(path), cross_prior=0).rows(),
            read_csv(path.with_suffix(".calls.csv")),
        )
        assert [row["best"] for row in calls] == [row["best"] for row in expected]
        assert [row["probability"] for row in calls] == pytest.approx(
            [float(row["probability"]) for row in expected], abs=1e-3
        )
