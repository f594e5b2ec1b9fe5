"""A new command, ranking, classifier or format is one file and one line of the catalogue."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, SNPSELECT, read_csv, write_csv

TOYS = Path(__file__).parent / "toys"
# Each toy's place in the package, and its line.
ADDITIONS = {
    "tally": ("commands", 'COMMANDS.add("tally", "tally.Tally", "Count each class.")'),
    "thin": ("commands", 'COMMANDS.add("thin", "thin.Thin", "Space markers out.")'),
    "anneal": ("commands", 'COMMANDS.add("anneal", "anneal.Anneal", "Search by shaking.")'),
    "spread": ("selection/rankings", 'RANKINGS.add("spread", "spread.Spread")'),
    "centroid": ("models", 'CLASSIFIERS.add("centroid", "centroid.Centroid")'),
    "pile": ("io/formats", 'FORMATS.add("pile", "pile.PILE", "read write")'),
}
CONFIG = """
data: herd.pile
labels: {labels}
out: out
steps:
  - tally: {{times: 3}}
  - thin: {{every: 3}}
  - rank: {{method: spread, power: 2}}
  - cutoff: {{size: 30}}
  - anneal: {{population: 4, generations: 2, heat: 0.2}}
  - evaluate: {{classifier: centroid, reach: 2}}
  - fit: {{classifier: centroid}}
  - predict:
  - export: {{format: pile}}
"""
SCRIPT = """
import sys
import numpy as np
import snpselect

data = snpselect.read("herd.pile", labels=sys.argv[1])
assert sum(row["samples"] for row in snpselect.tally(data, times=2).rows()) == 240
assert snpselect.TallySettings().times == 1

ranking = snpselect.rank(data, method="spread", power=2)
best = np.nanvar(data.values(slice(None)), axis=1).argmax()
assert ranking.marker_ids()[0] == data.markers["marker"][best].as_py()

panel = snpselect.anneal(data, snpselect.cutoff(ranking, size=30), generations=2, heat=0.2)
assert panel.recipe.step == "anneal"
snpselect.save(snpselect.fit(data, panel, classifier="centroid"), "model.json")
assert len(snpselect.predict(data, snpselect.load("model.json")).rows()) == 120
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory, herd):
    """A folder with a copy of the package that has the toys, and a herd in the toy format."""
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(ROOT / "snpselect", folder / "snpselect")
    with (package / "catalogue.py").open("a") as catalogue:
        for name, (place, line) in ADDITIONS.items():
            shutil.copy(TOYS / f"{name}.py", package / place)
            print(line, file=catalogue)
    dosages = zip(herd.markers["marker"].to_pylist(), herd.values(slice(200)), strict=False)
    rows = [["pile", *herd.samples], *([name, *values] for name, values in dosages)]
    write_csv(folder / "herd.pile", rows, " ")
    return folder


def output_of(folder, *command):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize(
    ("command", "phrases"),
    [
        ([], ["tally Count each class.", "anneal Search by shaking."]),
        (["tally"], ["Count the samples of each class", "--times", "--labels", "pile"]),
        (["anneal"], ["--heat", "--generations", "--scheduler"]),
        (["rank"], ["spread: the spread of their values", "--power"]),
        (["evaluate"], ["centroid", "--reach"]),
        (["export"], ["|pile"]),
    ],
)
def test_additions_are_in_the_help(extended, command, phrases):
    text = output_of(extended, *SNPSELECT, *command, "--help")
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_additions_are_in_the_api(extended, herd_stem):
    said = output_of(extended, sys.executable, "-c", SCRIPT, f"{herd_stem}_labels.csv")
    # The toy does not say whether its model holds any, so it must not be taken for safe.
    assert "A model for centroid holds training samples' values" in said


def test_additions_are_in_a_run_and_its_report(extended, herd_stem):
    (extended / "toys.yaml").write_text(CONFIG.format(labels=f"{herd_stem}_labels.csv"))
    output_of(extended, *SNPSELECT, "run", "toys.yaml")
    assert sum(int(row["samples"]) for row in read_csv(extended / "out/tally.csv")) == 360
    assert (extended / "out/export.pile").read_text().startswith("pile pig")
    page = (extended / "out/report.html").read_text()
    phrases = [
        "The samples of each class were counted.",
        "One marker in 3 was kept.",
        "ranked by the spread of their values",
        "Shaking at a heat of 0.2",
        "with the nearest class mean",
        "read as a pile",
    ]
    assert [phrase for phrase in phrases if phrase not in page] == []
    assert "biogeography" not in page.lower()
