"""Commands as Python functions."""

import ast

import numpy as np
import pytest
from helpers import ROOT

import snpselect
from snpselect import SnpselectError
from snpselect.core.selection import Run


def test_settings_may_follow_the_last_input(herd):
    expected = snpselect.panel(herd, size=5).marker_ids()
    settings = snpselect.PanelSettings(size=5)
    assert snpselect.panel(herd, settings).marker_ids() == expected
    assert snpselect.panel(herd, None, settings).marker_ids() == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: snpselect.panel(np.ones((9, 9))), "needs a Dataset"),
        (lambda data: snpselect.panel(data, ["a", "b"]), "needs a Selection"),
        (lambda data: snpselect.predict(data, "model.json"), "needs a Model"),
        (lambda data: snpselect.ffs(), "at least one selection"),
        (lambda data: snpselect.cutoff(snpselect.rank(data, runs=2), run=2), "run"),
        (lambda data: snpselect.compare(data, {"all markers": snpselect.qc(data)}), "a baseline"),
    ],
)
def test_a_wrong_argument_is_named(herd, call, message):
    with pytest.raises(SnpselectError, match=message):
        call(herd)


def test_a_step_that_names_no_samples_is_taken_to_have_used_all(herd, monkeypatch):
    def select(self, dataset, upstream, context):
        return snpselect.Selection(dataset.markers, (Run(1, np.arange(3), np.ones(3)),))

    monkeypatch.setattr(snpselect.RankSettings, "select", select)
    panel = snpselect.panel(herd, size=5, include=snpselect.rank(herd))
    assert panel.recipe.origins == {"include": "these samples"}


def test_type_checkers_are_told_of_no_name_that_is_gone():
    stub = ast.parse((ROOT / "snpselect" / "__init__.pyi").read_text())
    names = {node.asname for node in ast.walk(stub) if isinstance(node, ast.alias) and node.asname}
    names |= {node.name for node in stub.body if isinstance(node, ast.FunctionDef)}
    names |= {node.target.id for node in stub.body if isinstance(node, ast.AnnAssign)}
    assert "panel" in names
    assert [name for name in names if not hasattr(snpselect, name)] == []
