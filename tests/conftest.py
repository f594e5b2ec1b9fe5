import os
from dataclasses import dataclass

import pytest
from helpers import SHARED, simulated

import snpselect
from snpselect.cli.main import invoke

# A test that starts processes must not be at the mercy of the job that runs the tests.
for name in [name for name in os.environ if name.startswith("SLURM_")]:
    del os.environ[name]


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command line in this process, from a scratch folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, code=0):
        finished = Finished(invoke([*line.split(), *map(str, more)]), *capsys.readouterr())
        assert finished.code == code, finished.err
        assert "Traceback" not in finished.err
        return finished

    return run


@pytest.fixture
def refused(cli, tmp_path):
    """Run a command line that must exit 2 with one message and write nothing."""

    def run(line, *more):
        before = set(tmp_path.rglob("*"))
        message = cli(line, *more, code=2).err
        assert set(tmp_path.rglob("*")) == before
        assert message.startswith("Error: ") and message.count("Error: ") == 1
        return message

    return run


@pytest.fixture(scope="session")
def herd_stem(tmp_path_factory):
    return simulated(
        tmp_path_factory.mktemp("herd") / "herd", samples=120, markers=1500, breeds=5, seed=1
    )


@pytest.fixture(scope="session")
def herd(herd_stem):
    """120 simulated animals of five breeds."""
    return snpselect.read(f"{herd_stem}.bed", labels=f"{herd_stem}_labels.csv")


@pytest.fixture(scope="session")
def herd_flags(herd_stem):
    return f"{herd_stem}.bed --labels {herd_stem}_labels.csv"


@pytest.fixture(scope="session")
def colon():
    from helpers import COLON

    return snpselect.read(COLON)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return SHARED
