"""Workers that Slurm refuses, queues or loses, with scripts that stand in for its commands."""

import os
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import QUICK_GA

from snpselect import SnpselectError
from snpselect.runtime import cluster

# Keeps the job's script, and names the job's log as Slurm would.
ACCEPT = """cp "$1" job.sh
log=$(sed -n 's/^#SBATCH -e //p' job.sh | sed s/%J/7/)
echo Submitted batch job 7
"""


@pytest.fixture
def slurm(tmp_path, monkeypatch, herd_flags):
    """Install the scripts, and give a command line that uses them."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setattr(cluster, "_FIRST_PAUSE_SECONDS", 0.05, raising=False)
    (tmp_path / "bin").mkdir()

    def install(sbatch=ACCEPT, squeue="", scancel='echo "$1" >> cancelled'):
        for name, body in {"sbatch": sbatch, "squeue": squeue, "scancel": scancel}.items():
            script = tmp_path / "bin" / name
            script.write_text(f"#!/bin/sh\n{body}\n")
            script.chmod(0o755)
        return (
            f"ga {herd_flags} {QUICK_GA} -o ga.csv --no-checkpoint "
            "--scheduler slurm --workers 1 --scheduler-host 127.0.0.1"
        )

    return install


def test_a_refusal_gives_slurms_own_message(slurm, refused):
    line = slurm("echo 'sbatch: error: invalid partition specified: nope' >&2; exit 1")
    assert "invalid partition specified: nope" in refused(f"{line} --partition nope --workers 3")


@pytest.mark.parametrize(
    ("squeue", "verdict"),
    [
        ("", "ended before its worker connected"),
        ("echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1", "ended before"),
        ("echo '7|RUNNING|None'", "has not connected"),
    ],
)
def test_a_worker_that_never_connects_shows_its_log(slurm, cli, monkeypatch, squeue, verdict):
    monkeypatch.setattr("snpselect.runtime.slurm_watch._CONNECT_SECONDS", 0)
    line = slurm(ACCEPT + '(seq 1000 1100; echo No module named distributed) > "$log"', squeue)
    message = cli(line, code=2).err
    assert verdict in message and "No module named distributed" in message
    assert "  1000\n" not in message
    assert Path("cancelled").read_text() == "7\n" and not list(Path().glob(".snpselect-dask-*"))


def test_a_job_that_can_never_start_is_an_error(slurm, cli):
    line = slurm(squeue="echo '7|PENDING|PartitionTimeLimit'")
    assert "PartitionTimeLimit" in cli(f"{line} --worker-memory 4000", code=2).err
    assert "#SBATCH --mem=4000M\n" in Path("job.sh").read_text()


def test_a_queued_job_is_waited_for_and_its_reason_logged(slurm, cli):
    squeue = """echo >> asked
    case $(wc -l < asked) in
        1) echo 'Unable to contact slurm controller' >&2; exit 1;;
        2) echo '7|PENDING|Priority';;
        3) bash job.sh > worker.log 2>&1 & echo '7|RUNNING|None';;
        *) echo '7|RUNNING|None';;
    esac"""
    assert "Its reason: Priority" in cli(slurm(squeue=squeue)).err
    assert Path("ga.csv").exists() and sys.executable in Path("job.sh").read_text()


def test_one_failed_job_is_no_error_while_others_can_work(slurm, tmp_path, caplog):
    from snpselect.runtime.slurm_watch import SlurmWatch, WorkerJob

    watch = SlurmWatch(tmp_path)
    watch.jobs = {"failed": WorkerJob("7"), "other": WorkerJob("8")}
    slurm(squeue="echo '8|RUNNING|None'")
    watch.check(workers=0)
    watch.check(workers=1)
    assert "fewer workers" in caplog.text and "job 7" in caplog.text
    slurm(squeue="echo '8|PENDING|Priority'")
    with pytest.raises(SnpselectError, match="job 7 ended"):
        watch.check(workers=0)


def test_a_scheduler_with_no_workers_says_so_and_waits(cli, herd_flags, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(cluster, "_FIRST_PAUSE_SECONDS", 0.05)
    alert = cluster.alert
    with LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as own:
        monkeypatch.setattr(cluster, "alert", lambda message: (alert(message), own.scale(1)))
        finished = cli(f"ga {herd_flags} {QUICK_GA} -o ga.csv --scheduler {own.scheduler_address}")
    assert "has no workers" in finished.err


@pytest.mark.parametrize(
    ("typed", "asked"), [("4000", "4000M"), ("4G", "4G"), ("4GB", "4G"), ("1.5 gib", "1536M")]
)
def test_worker_memory_is_as_in_slurm(slurm, cli, typed, asked):
    cli(slurm('cp "$1" job.sh; exit 1'), "--worker-memory", typed, code=2)
    assert f"#SBATCH --mem={asked}\n" in Path("job.sh").read_text()


@pytest.mark.parametrize("typed", ["lots", "4X", "-4G", "0", "4", "4K", "nan", "", "4G 4G"])
def test_nonsense_is_no_worker_memory(refused, herd_flags, typed):
    line = f"ga {herd_flags} {QUICK_GA} -o ga.csv --worker-memory"
    assert "worker_memory" in refused(line, typed)


def test_a_closed_tls_connection_does_not_break_the_next():
    from distributed import Security

    from snpselect.runtime.tls_errors import keep_tls_errors_apart

    keep_tls_errors_apart()
    security = Security.temporary()
    serving = security.get_listen_args("scheduler")["ssl_context"]
    calling = security.get_connection_args("client")["ssl_context"]

    def connected():
        near, far = socket.socketpair()
        with ThreadPoolExecutor() as pool:
            caller = pool.submit(calling.wrap_socket, far)
            return serving.wrap_socket(near, server_side=True), caller.result()

    first, leaver = connected()
    second, stayer = connected()
    with first, second, stayer:
        leaver.close()
        with suppress(OSError):
            first.send(b"anyone there?")
        with suppress(OSError):
            first.recv(1)
        second.setblocking(False)
        with pytest.raises(ssl.SSLWantReadError):
            second.recv(1)
