"""Other Pythons, array types and data frames; the API's runs and threads."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import QUICK_GA, matrix, names
from threadpoolctl import threadpool_info, threadpool_limits

import snpselect
from snpselect.catalogue import COMMANDS
from snpselect.cli.main import cli as commands
from snpselect.estimators import PanelClassifier, PanelSelector
from snpselect.models.training import TrainedClassifier
from snpselect.runtime.command import Analysis

DOSAGES = np.random.default_rng(0).integers(0, 3, (30, 12))
CLASSES = ["a", "b"] * 15
MARKERS = [f"rs{at}" for at in range(12)]
DTYPES = ["uint8", "uint16", "uint32", "uint64", "int8", "int64", "float16", "bool"]


@pytest.mark.parametrize(
    "name", [name for name in COMMANDS if issubclass(COMMANDS[name], Analysis)]
)
def test_every_setting_is_a_flag(name):
    flags = {parameter.name for parameter in commands.get_command(None, name).params}
    assert {*COMMANDS[name].settings.model_fields, "threads"} <= flags
    assert ("labels" in flags) == COMMANDS[name].reads_data


@pytest.mark.parametrize("dtype", DTYPES)
def test_genotypes_of_any_type(dtype, tmp_path):
    import anndata

    values = DOSAGES.astype(dtype)
    anndata.AnnData(values).write_h5ad(tmp_path / "d.h5ad")
    for data in (snpselect.dataset(values), snpselect.read(tmp_path / "d.h5ad", kind="genotypes")):
        assert data.kind == "genotypes" and (matrix(data) == values).all()
    calls = PanelClassifier().fit(values, CLASSES).predict(values)
    plain = values.astype(float)
    assert (calls == PanelClassifier().fit(plain, CLASSES).predict(plain)).all()


def frame_of(library, columns):
    if library == "polars":
        return pytest.importorskip("polars").DataFrame(columns)
    if library == "pandas":
        return pd.DataFrame(columns).convert_dtypes()
    return pa.table(columns) if library == "pyarrow" else pa.record_batch(columns)


def with_a_gap():
    columns = dict(zip(MARKERS, DOSAGES.T.tolist(), strict=True))
    columns["rs3"][5] = None
    return columns, pd.DataFrame(columns, dtype=float)


@pytest.mark.parametrize("library", ["polars", "pyarrow", "batch", "pandas"])
def test_a_dataset_from_any_frame(library):
    columns, plain = with_a_gap()
    labels = frame_of(library, {"label": [None, *CLASSES[1:]]})["label"]
    data = snpselect.dataset(frame_of(library, columns), labels)
    assert names(data) == MARKERS and data.labels.tolist() == ["", *CLASSES[1:]]
    np.testing.assert_array_equal(matrix(data), plain)
    with pytest.raises(snpselect.SnpselectError, match="table of numbers"):
        snpselect.dataset(frame_of(library, columns | {"breed": CLASSES}))


def test_masked_values_are_missing():
    data = snpselect.dataset(np.ma.masked_equal(DOSAGES.astype("uint8"), 1))
    assert (np.isnan(matrix(data)) == (DOSAGES == 1)).all()


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_estimators_take_any_frame(library):
    columns, plain = with_a_gap()
    frame = frame_of(library, columns)
    labels = frame_of(library, {"label": CLASSES})["label"]
    chosen = PanelSelector(3).fit(frame, labels).selection_.marker_ids()
    assert chosen == PanelSelector(3).fit(plain, CLASSES).selection_.marker_ids()
    classifier = PanelClassifier(selector=PanelSelector(3))
    calls = classifier.fit(frame, labels).predict(frame)
    assert (calls == classifier.fit(plain, CLASSES).predict(plain)).all()


def test_the_api_takes_one_run_as_the_commands_do(herd, herd_flags, cli, tmp_path):
    cli(f"panel {herd_flags} --size 5 --runs 3 -o runs.csv")
    runs = snpselect.load("runs.csv")
    snpselect.save(snpselect.fit(herd, runs, run=2), "api.json")
    snpselect.save(snpselect.pca(herd, runs, run=2), "api.csv")
    snpselect.export(herd, runs, "api.txt", format="extract", run=2)
    for command, suffix in (("fit", "json"), ("pca", "csv"), ("export --format extract", "txt")):
        cli(f"{command} {herd_flags} --from runs.csv --run 2 -o cli.{suffix}")
        # Only the command knows the files that a model was made from.
        api, command = ((tmp_path / f"{by}.{suffix}").read_text() for by in ("api", "cli"))
        assert api.partition('"inputs": {')[0] == command.partition('"inputs": {')[0]
    with pytest.raises(snpselect.SnpselectError, match="no run 4"):
        snpselect.fit(herd, runs, run=4)


LOADED_LATER = """
import os
from threadpoolctl import threadpool_info
from snpselect.runtime.session import session
from snpselect.core.settings.execution import ExecutionSettings

def counts():
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}

before = counts()
with session(ExecutionSettings(threads=1)):
    import sklearn.linear_model
    assert len(counts()) > len(before) and set(counts().values()) == {1}, counts()
assert all(count == before.get(path, 2) for path, count in counts().items()), counts()
assert os.environ["OMP_NUM_THREADS"] == "2" and "OPENBLAS_NUM_THREADS" not in os.environ
"""


def test_libraries_that_load_later_keep_to_the_budget_and_are_then_let_go():
    environment = {key: value for key, value in os.environ.items() if "_NUM_THREADS" not in key}
    environment["OMP_NUM_THREADS"] = "2"
    subprocess.run([sys.executable, "-c", LOADED_LATER], env=environment, check=True)


def test_an_estimator_predicts_within_its_budget(monkeypatch):
    classifier = PanelClassifier(threads=1).fit(DOSAGES, CLASSES)
    scores = TrainedClassifier.scores
    seen = set()

    def watched(*arguments):
        seen.update(pool["num_threads"] for pool in threadpool_info())
        return scores(*arguments)

    monkeypatch.setattr(TrainedClassifier, "scores", watched)
    with threadpool_limits(2):
        before = threadpool_info()
        classifier.predict(DOSAGES)
        assert seen == {1} and threadpool_info() == before


def test_a_log_has_the_thread_count(cli, herd_stem, herd_flags, monkeypatch, tmp_path):
    short = f"rank {herd_flags} -o r.csv"
    long = f"ga {herd_flags} {QUICK_GA} -o g.csv --threads 3"
    (tmp_path / "c.yaml").write_text(f"data: {herd_stem}.bed\nreport: false\nsteps: [convert]")
    assert "thread" not in cli(short).err
    assert "Using 3 threads" in cli(long).err
    assert "Using 3 threads" in cli("run c.yaml --threads 3").err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "thread" not in cli(long).err
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert "Using 1 thread " in cli(short).err
    assert cli(f"{short} --quiet").err == ""
