"""Every key of every kind of model, removed or spoiled."""

import copy
import json
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from helpers import expression, subset
from stocks import Stocks

import snpselect
from snpselect.io.records import from_record
from snpselect.models.model import Model

REMOVED = object()
# Nothing is computed from what is in these, so some edits to them are harmless.
NOTES = [
    ("recipe",),
    ("about", "settings"),
    ("about", "build"),
    ("about", "doubtful_markers"),
    ("caveats",),
    ("sample_prints",),
]
# A marker can lack any of these.
OPTIONAL = ("chromosome", "position", "ref", "alt")
OUT_OF_RANGE = {
    "frequencies": [0, 1, 1.5],
    "inbreeding": [-0.5, 1],
    "marker_inbreeding": [-0.5, 1],
    "log_priors": [1],
    "novelty": [0, 1.5],
    "ploidy": [0, 3],
    "spread": [-1],
    "factor": [-1, 1e25],
    "variance": [-1],
    "sharpness": [0, -1],
    "power": [0, -1, 1000],
    "trust": [0, 1.5],
    "slope": [0, -1],
    "midpoints": [2],
    "correlations": [2],
    "genes": [-1, 99],
    "pairs": [-1, 99],
    "shift": [-1],
    "error_rate": [-1, 0.9],
    "order_factor": [-1],
    "most_misfit": [-1],
    "neighbors": [0, 1.5, 10**9],
    "class_weights": [0, -1],
    "sample_classes": [-1, 0.5, 99],
    "gamma": [-1],
    "c": [-1],
    "log_knee": [0, -1],
    "accuracy": [2],
    "markers_in_data": [0],
    "kind": ["methylation"],
    "classifier": ["svm-poly"],
    "sample_hashes": ["AAAA", "!"],
}


@pytest.fixture(
    scope="module",
    params=[
        *(("genotypes", name) for name in ("bayes", "svm-rbf", "knn")),
        ("alleles", "bayes"),
        *(("expression", name) for name in ("pairs", "logistic", "ann", "svm-linear", "svm")),
    ],
    ids="-".join,
)
def fitted(request, herd, tmp_path_factory):
    kind, classifier = request.param
    data = subset(herd, markers=slice(60)) if kind == "genotypes" else expression(genes=30)
    if kind == "alleles":
        data = Stocks(0, 2, loci=8).baseline(10).read(tmp_path_factory.mktemp("fish"))
    selection = snpselect.cutoff(snpselect.rank(data), method="top", size=6)
    model = snpselect.fit(data, selection, classifier=classifier)
    return data, json.loads(json.dumps(model.to_json()))


def places(value, place=()):
    """Every key, and the first item of every list."""
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else [0]:
            yield (*place, key), value[key]
            yield from places(value[key], (*place, key))


def spoiled(place, value):
    yield from (REMOVED, float("nan"), float("inf"), [[1], 2])
    for other in (None, "1", True, 7, [], {}):
        is_number = type(other) is int and type(value) is float
        if type(other) is not type(value) and not is_number:
            yield other
    if isinstance(value, list) and value:
        yield from ([], value[:1], [value], [*value, value[-1]])
    elif not isinstance(value, dict):
        name = next(key for key in reversed(place) if isinstance(key, str))
        yield from OUT_OF_RANGE.get(name, [])
        if isinstance(value, float) and name not in ("sharpness", "c"):
            yield 1e300


def edited(stored, place, value):
    stored = copy.deepcopy(stored)
    holder = reduce(getitem, place[:-1], stored)
    if value is REMOVED:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    return stored


def is_still_a_model(stored, place, value):
    if any(place[: len(note)] == note for note in NOTES):
        return True
    if place in (("crosses",), ("parents",)) or str(place[-1]).startswith("parent_"):
        return value is REMOVED
    if place[-1] == "error_rate":
        return value is REMOVED
    if place[0] == "markers" and len(place) == 2:
        return value is REMOVED and place[1] in ("chromosome", "position")
    if place[0] == "markers" and len(place) == 3:
        return value is None and place[1] in OPTIONAL
    if place == ("transfer", "slope"):
        return value == 0
    if place[-1] == "gamma":
        return stored["classifier"] == "svm" and value in (None, 7)
    return place[-1] == "log_knee" and stored["kind"] == "expression" and value == 7


@pytest.mark.slow
def test_an_edit_is_refused_at_load_or_is_harmless(fitted):
    data, stored = fitted
    wrongly_loaded = []
    for place, original in places(stored):
        for value in spoiled(place, original):
            try:
                model = from_record("m.json", lambda: Model.from_json(edited(stored, place, value)))  # noqa: B023
            except snpselect.SnpselectError as error:
                assert "m.json" in str(error)
                continue
            if not is_still_a_model(stored, place, value):
                wrongly_loaded.append((place, value))
                continue
            snpselect.info(model)
            if place[0] not in ("recipe", "about", "caveats"):
                calls = snpselect.predict(data, model, check_batch=False).table
                assert np.isfinite(calls["probability"].to_numpy()).all()
    assert not wrongly_loaded


def test_the_message_names_the_file_and_the_key(fitted, cli, refused, tmp_path):
    data, stored = fitted
    snpselect.save(data, "d.parquet")
    stored = {"format": "snpselect-model", "format_version": 1, **stored}
    line = "predict d.parquet --model m.json -o calls.csv"
    path = tmp_path / "m.json"
    path.write_text(json.dumps(edited(stored, ("calibration", "sharpness", 0), float("nan"))))
    assert "m.json: the model is damaged: 'calibration.sharpness'" in refused(line)
    path.write_text(json.dumps(stored | {"format_version": float("inf")}))
    assert "m.json is damaged" in refused(line)
    path.write_text(json.dumps(stored | {"a_later_addition": [1]}))
    cli(line)
