"""HDF5 has no checksum on most of a file, and can crash or loop on a damaged one."""

import os
import signal

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import snpselect

COUNTS = np.random.default_rng(0).poisson(3, (12, 9)).astype(np.float32)


def written(path, layout=np.asarray):
    samples = pd.DataFrame({"label": pd.Categorical(["a", "b"] * 6)}, [f"s{n}" for n in range(12)])
    anndata.AnnData(layout(COUNTS), samples).write_h5ad(path)
    return path


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.slow
def test_random_damage_gives_one_clear_message(layout, tmp_path, monkeypatch):
    path = written(tmp_path / "d.h5ad", layout)
    assert (snpselect.read(path).values(slice(None)) == COUNTS.T).all()
    monkeypatch.setattr("snpselect.io.formats.h5ad._H5AD_SECONDS", 0.3)
    whole = path.read_bytes()
    random = np.random.default_rng(0)
    messages = []
    for at in random.choice(np.flatnonzero(np.frombuffer(whole, np.uint8)), 15):
        path.write_bytes(whole[:at] + random.bytes(4) + whole[at + 4 :])
        try:
            snpselect.info(snpselect.read(path))
        except snpselect.SnpselectError as error:
            messages.append(str(error))
    assert messages and all("d.h5ad" in text and "\n" not in text for text in messages)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("X", None),
        ("X", COUNTS[:5]),
        ("X", COUNTS.astype("S3")),
        ("X/indices", np.full(np.count_nonzero(COUNTS), 10**9)),
        ("X/indptr", np.arange(13)[::-1]),
        ("obs/label/codes", np.full(12, 7)),
    ],
)
def test_parts_that_do_not_fit_are_refused(key, value, tmp_path, refused):
    path = written(tmp_path / "d.h5ad", sparse.csr_matrix)
    with h5py.File(path, "r+") as stored:
        del stored[key]
        if value is not None:
            stored[key] = value
    assert "d.h5ad is damaged" in refused("info d.h5ad")


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("fate", "code", "message"),
    [
        (spin, 2, "never ends"),
        (os.abort, 2, "crashes"),
        (lambda: signal.raise_signal(signal.SIGKILL), 3, "out of memory"),
    ],
)
def test_the_library_takes_only_itself_down(fate, code, message, cli, monkeypatch):
    written("d.h5ad")
    tests = os.getpid()

    def read(*arguments, **options):
        assert os.getpid() != tests
        fate()

    monkeypatch.setattr(anndata, "read_h5ad", read)
    monkeypatch.setattr("snpselect.io.formats.h5ad._H5AD_SECONDS", 0.1)
    assert message in cli("info d.h5ad", code=code).err
